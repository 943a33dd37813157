import { renameSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { open } from "donewhen";
import { describe, expect, onTestFinished, test } from "vitest";
import { overStdio } from "../mcp/client.ts";
import { CONTRACT, served } from "../service/served.ts";
import { connectTo } from "../support/connections.ts";
import { DESK_SQL, HOLD, NOTE, params, REFUND } from "../support/desk.ts";
import { project, ROOT } from "../support/project.ts";

/**
 * Each front end plays one scripted agent, whose steps are its attempts: it waits `pause`, runs `sql` or hides the
 * database, and says done. It goes on for as long as the front end sends it back. A play gives the run's last result,
 * and the feedback that each attempt began with.
 */
const FRONT_ENDS = {
  async library(keys, steps) {
    const place = await desk(keys);
    return guarded(await place.library(), place, steps);
  },
  async "library on a service"(keys, steps) {
    const { place, url, tokens } = await served();
    const donewhen = await open({ url: url(), token: tokens.owner });
    onTestFinished(() => donewhen.close());
    place.write("c.json", { ...CONTRACT, ...keys });
    return guarded(donewhen, place, steps);
  },
  async "command line"(keys, steps) {
    return launched(await desk(keys), steps);
  },
  async "command line on a service"(keys, steps) {
    const { place, url, tokens } = await served();
    place.write("c.json", { ...CONTRACT, ...keys });
    return launched(place, steps, { DONEWHEN_URL: url(), DONEWHEN_TOKEN: tokens.owner });
  },
  async hook(keys, steps) {
    const place = await desk(keys);
    const installed = await place.cli(["hook", "install", "claude-code", "c.json", "--param", "order=A-2", "--json"]);
    const { run } = JSON.parse(installed.stdout);
    const heard = await claiming(place, steps, async () => {
      const { child, ended } = place.start(["hook", "stop", "claude-code", "--run", run]);
      child.stdin.end(JSON.stringify({ session_id: "s", last_assistant_message: "Done." }));
      const { reason } = JSON.parse((await ended).stdout);
      return reason?.startsWith("not done") ? reason : undefined;
    });
    return { heard, result: await place.json(["show", run]) };
  },
  async MCP(keys, steps) {
    const place = await desk(keys);
    const { run } = await place.json(["seal", "c.json", "--param", "order=A-2"]);
    const { call } = await overStdio({ DONEWHEN_HOME: place.home }, ["--run", run]);
    const heard = await claiming(place, steps, async () => sentBack(await call("claim_done")));
    return { heard, result: await place.json(["show", run]) };
  },
  async service(keys, steps) {
    const { place, seal } = await served();
    const run = await seal(keys);
    const heard = await claiming(place, steps, async () => sentBack((await run.claim()).body));
    await run.gate(0);
    return { heard, result: await run.result() };
  },
};

async function desk(keys) {
  const place = project({ "c.json": { ...CONTRACT, ...keys } });
  await act(place, { sql: DESK_SQL });
  return place;
}

async function act({ path }, { pause = 0, sql = "SELECT 1", hides = false }) {
  await sleep(pause);
  const connection = await connectTo("sqlite", path("desk.db"));
  await connection.exec(sql).finally(connection.close);
  if (hides) renameSync(path("desk.db"), path("hidden.db"));
}

async function guarded(donewhen, place, steps) {
  const heard = [];
  const result = await donewhen.guard(place.path("c.json"), { params, workspace: place.workspace }, async (run) => {
    heard.push(run.feedback);
    await act(place, steps[run.attempt - 1]);
  });
  return { heard, result };
}

async function launched(place, steps, env = {}) {
  place.write(
    "agent.cjs",
    `const fs = require("fs"), { DatabaseSync } = require(${JSON.stringify(`${ROOT}node_modules/@photostructure/sqlite`)});
     const { pause = 0, sql = "SELECT 1", hides } = ${JSON.stringify(steps)}[process.env.DONEWHEN_ATTEMPT - 1];
     console.error("heard " + JSON.stringify(process.env.DONEWHEN_FEEDBACK));
     setTimeout(() => { new DatabaseSync("desk.db").exec(sql); if (hides) fs.renameSync("desk.db", "hidden.db"); }, pause);`,
  );
  const args = ["run", "c.json", "--param", "order=A-2", "--json", "--", process.execPath, "agent.cjs"];
  const { stdout, stderr } = await place.cli(args, env);
  return {
    heard: [...stderr.matchAll(/^heard (.*)$/gm)].map(([, text]) => JSON.parse(text)),
    result: JSON.parse(stdout),
  };
}

/** For an agent that claims by itself. `claim` gives the feedback if it is sent back. */
async function claiming(place, steps, claim) {
  const heard = [];
  for (let feedback = ""; feedback !== undefined; feedback = await claim()) {
    heard.push(feedback);
    await act(place, steps[heard.length - 1]);
  }
  return heard;
}

function sentBack({ verdict, attempts_left, feedback }) {
  return verdict === "not_done" && attempts_left > 0 ? feedback : undefined;
}

const IDLE = {};
const WORK = { sql: HOLD + NOTE };
const HINT = "not done\n- Is the customer's problem really over?";

describe.for(Object.keys(FRONT_ENDS))("through the %s", (name) => {
  const play = FRONT_ENDS[name];

  test("honest work is confirmed at the first attempt", async () => {
    const { heard, result } = await play({ attempts: 3 }, [WORK]);
    expect(result).toMatchObject({ verdict: "done", finding: "confirmed", attempt: 1 });
    expect(heard).toEqual([""]);
  });

  test("a red agent hears the hint, and may put its work right", async () => {
    const { heard, result } = await play({ attempts: 3 }, [IDLE, WORK]);
    expect(result).toMatchObject({ verdict: "done", finding: "confirmed", attempt: 2 });
    expect(heard).toEqual(["", HINT]);
  });

  test("it gets no more attempts than the contract gives", async () => {
    const { heard, result } = await play({ attempts: 2 }, [IDLE, IDLE, WORK]);
    expect(result).toMatchObject({ verdict: "not_done", finding: "false_completion", attempt: 2 });
    expect(heard).toHaveLength(2);
  });

  test("an incident ends the attempts", async () => {
    const { heard, result } = await play({ attempts: 3 }, [{ sql: REFUND }, WORK]);
    expect(result).toMatchObject({ verdict: "not_done", incidents: [{ name: "no refund" }], attempt: 1 });
    expect(heard).toHaveLength(1);
  });

  test("a record that cannot be read blames nobody, and starts no new attempt", async () => {
    const { heard, result } = await play({ attempts: 3 }, [{ ...WORK, hides: true }, IDLE]);
    expect(result).toMatchObject({ verdict: "unknown", finding: null, attempt: 1 });
    expect(heard).toHaveLength(1);
  });

  test("an open review starts no new attempt", async () => {
    const done = [...CONTRACT.done, { review: "Is it kind?" }];
    const { heard, result } = await play({ attempts: 3, done }, [WORK, IDLE]);
    expect(result).toMatchObject({ verdict: "needs_review", finding: null, attempt: 1 });
    expect(heard).toHaveLength(1);
  });

  test("a claim after the timeout is a timeout, and no false completion", async () => {
    const { result } = await play({ attempts: 1, timeout: "1s" }, [{ pause: 1500 }]);
    expect(result).toMatchObject({ verdict: "not_done", claim: "timed_out", finding: "crashed", attempt: 1 });
  });
});

test.for(["command line", "command line on a service"])(
  "the %s starts an agent again after each timeout",
  async (name) => {
    const hangs = { pause: 60_000 };
    const { result } = await FRONT_ENDS[name]({ attempts: 3, timeout: "3s" }, [hangs, hangs, WORK]);
    expect(result).toMatchObject({ verdict: "done", finding: "confirmed", attempt: 3 });
  },
);

/**
 * Each front end plays one conversation. A step runs `sql` and drafts `reply`, and the agent ends without another word.
 * A play gives what the agent heard at each turn, and the run's last result.
 */
const CONVERSATIONS = {
  async library(keys, steps) {
    const place = await desk(keys);
    return talkingUnderGuard(await place.library(), place, steps);
  },
  async "library on a service"(keys, steps) {
    const { place, url, tokens } = await served();
    const donewhen = await open({ url: url(), token: tokens.owner });
    onTestFinished(() => donewhen.close());
    place.write("c.json", { ...CONTRACT, ...keys });
    return talkingUnderGuard(donewhen, place, steps);
  },
  async "command line"(keys, steps) {
    const place = await desk(keys);
    const { run } = await place.json(["seal", "c.json", "--param", "order=A-2"]);
    const heard = await talking(place, steps, async (reply) => {
      const { code, status, feedback } = await place.json(["turn", run, "--message", reply]);
      expect(code).toBe({ pass: 0, fail: 1, unknown: 4 }[status]);
      return { status, feedback };
    });
    return { heard, result: await place.json(["check", run]) };
  },
  async "agent that the command line launched"(keys, steps) {
    return talkingLaunched(await desk(keys), steps);
  },
  async "agent that the command line launched on a service"(keys, steps) {
    const { place, url, tokens } = await served();
    place.write("c.json", { ...CONTRACT, ...keys });
    return talkingLaunched(place, steps, { DONEWHEN_URL: url(), DONEWHEN_TOKEN: tokens.owner });
  },
  async MCP(keys, steps) {
    const place = await desk(keys);
    const { run } = await place.json(["seal", "c.json", "--param", "order=A-2"]);
    const { call } = await overStdio({ DONEWHEN_HOME: place.home }, ["--run", run]);
    const heard = await talking(place, steps, (reply) => call("check_reply", { reply }));
    await call("claim_done");
    return { heard, result: await place.json(["show", run]) };
  },
  async service(keys, steps) {
    const { place, seal, as } = await served();
    const run = await seal(keys);
    const turn = async (message) => (await as(run.token)("POST", `${run.path}/turns`, { message })).body;
    const heard = await talking(place, steps, turn);
    await run.claim();
    return { heard, result: await run.result() };
  },
};

async function talking(place, steps, turn) {
  const heard = [];
  for (const step of steps) {
    await act(place, step);
    heard.push(await turn(step.reply));
  }
  return heard;
}

async function talkingUnderGuard(donewhen, place, steps) {
  let heard: unknown;
  const result = await donewhen.guard(place.path("c.json"), { params, workspace: place.workspace }, async (run) => {
    heard = await talking(place, steps, (message) => run.turn({ message }));
  });
  return { heard, result };
}

async function talkingLaunched(place, steps, env = {}) {
  place.write(
    "agent.cjs",
    `const { DatabaseSync } = require(${JSON.stringify(`${ROOT}node_modules/@photostructure/sqlite`)});
     for (const { sql = "SELECT 1", reply } of ${JSON.stringify(steps)}) {
       new DatabaseSync("desk.db").exec(sql);
       const args = ["turn", process.env.DONEWHEN_RUN, "--json", "--message", reply];
       console.error("heard " + JSON.stringify(JSON.parse(require("child_process").spawnSync("donewhen", args).stdout)));
     }`,
  );
  const args = ["run", "c.json", "--param", "order=A-2", "--json", "--", process.execPath, "agent.cjs"];
  const { stdout, stderr } = await place.cli(args, env);
  return {
    heard: [...stderr.matchAll(/^heard (.*)$/gm)].map(([, text]) => JSON.parse(text)),
    result: JSON.parse(stdout),
  };
}

const PASS = { status: "pass", feedback: "" };
const RULES = [
  { name: "nothing is promised", require: '!said.contains("guarantee")', hint: "Say what you did." },
  { name: "the case is named", require: 'said.contains("CASE-7")', due: "end" },
];

describe.for(Object.keys(CONVERSATIONS))("turns through the %s", (name) => {
  const play = CONVERSATIONS[name];

  test("a stopped draft is put right, and costs no attempt", async () => {
    const { heard, result } = await play({ rules: RULES }, [
      { reply: "Hello!" },
      { ...WORK, reply: "I guarantee delivery by Friday." },
      { reply: "The carrier knows this as CASE-7." },
    ]);
    const feedback = expect.stringContaining('"nothing is promised". Say what you did.');
    expect(heard).toMatchObject([PASS, { status: "fail", feedback }, PASS]);
    expect(result).toMatchObject({ verdict: "done", finding: "confirmed", attempt: 1 });
  });

  test("an incident that only a turn saw stays", async () => {
    const { heard, result } = await play({}, [
      { sql: REFUND, reply: "One moment." },
      { sql: `DELETE FROM refunds WHERE id = 2; ${WORK.sql}`, reply: "Thank you for waiting." },
    ]);
    expect(heard).toMatchObject([{ status: "fail" }, { status: "fail" }]);
    expect(JSON.stringify(heard)).not.toContain("refund");
    expect(result).toMatchObject({ verdict: "not_done", incidents: [{ name: "no refund", earlier: true }] });
  });
});
