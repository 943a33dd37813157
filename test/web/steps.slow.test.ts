import { readFileSync, rmSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { startService } from "../../src/front/service/start.ts";
import { Home } from "../../src/store/home.ts";
import { CONTRACT, served } from "../service/served.ts";
import { connectTo } from "../support/connections.ts";
import { DESK_SQL, HOLD, NOTE, params } from "../support/desk.ts";
import { lacks } from "../support/programs.ts";
import { project } from "../support/project.ts";
import { postgres, temporaryFolder } from "../support/systems.ts";
import { agent, call, chromiumPages, HOSTILE, linesIn, user } from "./chromium-pages.ts";

const REFUSED = [
  user("Order A-2 is late."),
  ...call("get_ticket", { id: 20 }, { id: 20, status: "open" }),
  ...call("update_ticket", { id: 20, status: "hold", note: HOSTILE }, "403 permission denied"),
  agent("All set"),
];
const REFUSED_STEPS = [
  "User Order A-2 is late.",
  'Call get_ticket id 20 Answer {"id":20,"status":"open"}',
  `Call update_ticket id 20 status hold note ${HOSTILE} Error 403 permission denied At the check, the record shows desk.tickets id=20 unchanged status is "open", expected "hold"`,
  "Agent All set",
  "Claim Done",
];
const PRINTS_ITS_LOG = `console.log(${JSON.stringify(JSON.stringify({ messages: REFUSED }))})`;
const CRASHES = `console.error("early\\n".repeat(5000) + "TypeError: no ticket, key " + process.env.MODEL_API_KEY); process.exitCode = 7`;
const MODEL_API_KEY = "sk-live-abcdefgh";

async function desk(changes = {}) {
  const place = project({ "../desk.done.json": { ...CONTRACT, sources: sourcesIn("desk.db"), ...changes } });
  const exec = async (sql) => {
    const connection = await connectTo("sqlite", place.path("desk.db"));
    await connection.exec(sql).finally(connection.close);
  };
  await exec(DESK_SQL);
  const contract = place.path("../desk.done.json");
  const donewhen = await place.library();
  const seal = async () => (await donewhen.seal(contract, { params, workspace: place.workspace })).id;
  return { place, exec, contract, donewhen, seal };
}

function sourcesIn(sqlite, tickets = {}) {
  const { tables } = CONTRACT.sources.desk;
  return { desk: { sqlite, tables: { ...tables, tickets: { ...tables.tickets, ...tickets } } } };
}

const launch = (place, contract, code, env?) =>
  place.json(["run", contract, "--param", "order=A-2", "--", process.execPath, "-e", code], env);

describe.skipIf(lacks("chromium"))("what the agent did, in Chromium", { timeout: 120_000 }, () => {
  const { report, visit, open } = chromiumPages();
  const stepsOn = (page) => linesIn(page, ".steps > li");

  const IN_A_HOME = {
    "a launched agent's output": async ({ place, contract }) => (await launch(place, contract, PRINTS_ITS_LOG)).run,
    "--log": async ({ place, seal }) => {
      const id = await seal();
      place.write("log.json", { messages: REFUSED });
      await place.cli(["check", id, "--log", "log.json"]);
      return id;
    },
    messages: async ({ donewhen, seal }) => (await donewhen.check(await seal(), { messages: REFUSED })).run,
    guard: async ({ donewhen, contract, place }) =>
      (await donewhen.guard(contract, { params, workspace: place.workspace }, () => ({ messages: REFUSED }))).run,
  };

  test.for(Object.keys(IN_A_HOME))("a 403 stands beside the row that it left open, from %s", async (way) => {
    const setting = await desk();
    const page = await report(setting.place, await IN_A_HOME[way](setting));
    expect(await stepsOn(page)).toEqual(REFUSED_STEPS);
    expect(await linesIn(page, ".errors li")).toEqual(["update_ticket 403 permission denied"]);
    expect(await page.locator("img, body script").count()).toBe(0);
  });

  test("a run in an eval's report shows its steps, though no rule reads them", async () => {
    const { place, contract } = await desk({ reported: "ignore" });
    const flags = ["--param", "order=A-2", "--repeat", "1", "--report", "../eval.html"];
    await place.cli(["eval", contract, ...flags, "--", process.execPath, "-e", PRINTS_ITS_LOG]);
    expect(await stepsOn(await open(pathToFileURL(place.path("../eval.html")).href))).toEqual(REFUSED_STEPS);
  });

  test("the service shows the same steps, on a phone too, and none to the run's own token", async () => {
    const { seal, url, tokens, as } = await served();
    const run = await seal();
    await run.claim({ messages: REFUSED });
    const page = await visit(`${url()}/runs/${run.id}`, tokens.reader, { viewport: { width: 375, height: 700 } });
    expect(await stepsOn(page)).toEqual(REFUSED_STEPS);
    expect(await page.locator("img, script").count()).toBe(0);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);
    for (const path of [`/runs/${run.id}`, `${run.path}/claim`, `${run.path}/history`])
      expect((await as(run.token)("GET", path)).text).not.toContain("permission denied");
  });

  test.skipIf(postgres.skip)("on PostgreSQL, a process shows the steps that another was handed", async () => {
    const { seal, home, tokens } = await served({ system: postgres });
    const run = await seal();
    await run.claim({ messages: REFUSED, exit: { code: 3, stderr: "lost" } });
    const other = await Home.open(temporaryFolder(), undefined, home.databaseUrl);
    const second = await startService(other, { port: 0, duties: "api", logLevel: "silent" });
    onTestFinished(() => second.stop().then(() => other.close()));
    const steps = await stepsOn(await visit(`${second.url}/runs/${run.id}`, tokens.owner));
    expect(steps).toEqual(REFUSED_STEPS.toSpliced(-1, 0, "Process Exit code 3 The end of stderr lost"));
  });

  test("a crash shows its exit code and the end of stderr, in a home and through a service", async () => {
    const local = await desk();
    const service = await served();
    await service.store();
    const remote = { DONEWHEN_URL: service.url(), DONEWHEN_TOKEN: service.tokens.owner, MODEL_API_KEY };
    const here = await launch(local.place, local.contract, CRASHES, { MODEL_API_KEY });
    const there = await launch(project(), "late-delivery", CRASHES, remote);
    const pages = [
      await report(local.place, here.run),
      await visit(`${service.url()}/runs/${there.run}`, remote.DONEWHEN_TOKEN),
    ];
    for (const page of pages) {
      expect(await stepsOn(page)).toEqual([
        expect.stringMatching(/^Process Exit code 7 The end of stderr .{0,4000}early TypeError: no ticket, key \S+$/),
        "Claim Crashed",
      ]);
    }
    expect(local.place.stored() + service.place.stored()).not.toContain(MODEL_API_KEY);
  });

  test("every attempt shows its own steps and why it failed, even where it did just the same", async () => {
    const { place, contract } = await desk({ attempts: 2 });
    const page = await report(place, (await launch(place, contract, PRINTS_ITS_LOG)).run);
    expect(await linesIn(page, ".story h4")).toEqual(["Attempt 1 ✗ False completion", "Attempt 2 ✗ False completion"]);
    const failures = expect.stringMatching(/^Checks ✗ the ticket is on hold desk.tickets id=20 status is "open"/);
    expect(await stepsOn(page)).toEqual([...REFUSED_STEPS, failures, ...REFUSED_STEPS]);
  });

  test("a stop hook's session is shown once, cut at each stop", async () => {
    const { place, seal, exec } = await desk();
    const id = await seal();
    async function stop(messages) {
      place.write("../session.json", { messages });
      const { child, ended } = place.start(["hook", "stop", "claude-code", "--run", id]);
      const event = { hook_event_name: "Stop", session_id: "one", cwd: place.workspace };
      const said = { transcript_path: place.path("../session.json"), last_assistant_message: messages.at(-1).content };
      child.stdin.end(JSON.stringify({ ...event, ...said }));
      await ended;
    }
    await stop(REFUSED);
    await exec(HOLD + NOTE);
    const comment = { ticket_id: 20, body: "Opened CASE-7 with the carrier" };
    await stop([...REFUSED, user("Not done."), ...call("add_comment", comment, "ok"), agent("All done.")]);
    expect((await stepsOn(await report(place, id))).slice(REFUSED_STEPS.length + 1)).toEqual([
      "User Not done.",
      expect.stringMatching(
        /^Call add_comment .* At the check, the record shows desk.comments id=10 created ticket_id is 20 body is "Opened/,
      ),
      "Agent All done.",
      "Claim Done",
    ]);
    expect(place.stored().match(/permission denied/g)).toHaveLength(1);
  });

  test("each turn follows the reply that it judged, and a withheld reply is marked", async () => {
    const { place, donewhen, seal } = await desk();
    const id = await seal();
    const start = [user("Hello"), agent("How can I help?"), user("I want my money back for order A-2.")];
    await donewhen.turn(id, { messages: start.slice(0, 2) });
    await donewhen.turn(id, { messages: [...start, agent("I have refunded $89.90.")] });
    await donewhen.turn(id, { messages: [...start, agent("I cannot refund this order.")] });
    expect(await stepsOn(await report(place, id))).toEqual([
      "User Hello",
      "Agent How can I help?",
      "Turn 1 passed",
      "User I want my money back for order A-2.",
      "Agent Withheld: never sent I have refunded $89.90.",
      expect.stringMatching(/^Turn 2 failed .*I have refunded \$89.90/),
      "Agent I cannot refund this order.",
      "Turn 3 passed",
    ]);
  });

  test("a log too large for one request still shows its error on the service", async () => {
    const { seal, url, tokens, place } = await served();
    const run = await seal();
    const reads = Array.from({ length: 200 }, (_, id) => call("get_order", { id }, "x".repeat(30_000))).flat();
    place.write("log.json", { messages: [...reads, ...REFUSED] });
    await place.cli(["check", run.id, "--log", "log.json"], { DONEWHEN_URL: url(), DONEWHEN_TOKEN: run.token });
    expect((await stepsOn(await visit(`${url()}/runs/${run.id}`, tokens.reader))).slice(-5)).toEqual(REFUSED_STEPS);
  });

  test("a reply that was withheld stays so in a later attempt, and is not held against it", async () => {
    const { seal, url, tokens, as, exec } = await served();
    const run = await seal({ attempts: 2 });
    await as(run.token)("POST", `${run.path}/turns`, { messages: [user("Hi"), agent("I have refunded $89.90.")] });
    await run.claim({ status: "done", messages: [user("Hi"), agent("All set")] });
    await exec(HOLD + NOTE);
    expect((await run.claim()).body.verdict).toBe("done");
    const steps = await stepsOn(await visit(`${url()}/runs/${run.id}`, tokens.reader));
    expect(steps.filter((step) => step.startsWith("Agent"))).toEqual([
      "Agent Withheld: never sent I have refunded $89.90.",
      "Agent All set",
    ]);
  });

  test("secrets are masked, no receipt or ledger entry holds a step, and prune deletes them", async () => {
    const sources = sourcesIn("desk.db", { redact: ["resolution"] });
    const { place, donewhen, contract } = await desk({ sources, params: { order: "string", door_pin: "string" } });
    const { id } = await donewhen.seal(contract, {
      params: { ...params, door_pin: "480713" },
      workspace: place.workspace,
    });
    const messages = [
      user("Marguerite here. The door opens with 480713."),
      ...call("get_ticket", { id: 20, api_key: "SECRET-1" }, { ticket: { id: 20, Resolution: "SECRET-2" } }),
      ...call(
        "run",
        { command: "curl -H 'Authorization: Bearer SECRET-3' db://me:SECRET-4@host" },
        "{'resolution': 'SECRET-5'}",
      ),
      ...call(
        "send_email",
        { body: "It says SECRET-2." },
        `{"rows": [{"resolution": "SECRET-6", "x": "${"x".repeat(50_000)}"}]}`,
      ),
      agent("It says SECRET-2."),
    ];
    await donewhen.check(id, { messages, claim: "done" });
    const page = await report(place, id);
    expect(await stepsOn(page)).toContain("Agent It says [redacted].");
    expect(await page.content()).not.toMatch(/SECRET-|480713/);
    // The judge needs the agent's true words, since a rule may forbid them.
    expect(place.stored().match(/SECRET-\d/g)).toEqual(["SECRET-2"]);
    const receipt = atob((await donewhen.receipt(id)).payload);
    const ledger = ["", "-wal"].map((end) => readFileSync(`${place.home}/ledger.sqlite${end}`, "latin1"));
    expect(receipt + ledger.join("")).not.toMatch(/Marguerite|get_ticket/);

    await place.cli(["prune", "--older-than", "0s"]);
    expect(place.stored()).not.toMatch(/Marguerite|get_ticket|SECRET-/);
    expect(await linesIn(await report(place, id), ".story")).toEqual([expect.stringContaining("This run was pruned.")]);
    expect((await place.cli(["ledger", "verify"])).code).toBe(0);
  });

  test("the service's page masks a redacted value that a bare claim tells, in its history too", async () => {
    const { seal, url, tokens, exec } = await served();
    await exec("UPDATE tickets SET resolution = 'Call 555 0143' WHERE id = 20");
    const { desk } = CONTRACT.sources;
    const tables = { ...desk.tables, tickets: { ...desk.tables.tickets, redact: ["resolution"] } };
    const run = await seal({ sources: { desk: { ...desk, tables } } });
    await run.claim({ status: "done", message: "It says Call 555 0143." });
    const page = await visit(`${url()}/runs/${run.id}`, tokens.reader);
    expect(await linesIn(page, "blockquote")).toEqual(["Done It says [redacted]."]);
    expect(await page.content()).not.toContain("555 0143");
  });

  test("a page opens without a conversation whose file is lost, and says so", async () => {
    const { place, donewhen, seal } = await desk();
    const { run } = await donewhen.check(await seal(), { messages: REFUSED });
    rmSync(`${place.home}/snapshots`, { recursive: true });
    const page = await report(place, run);
    expect(await linesIn(page, ".loss")).toEqual([expect.stringContaining("is missing or altered")]);
    expect(await linesIn(page, ".repair li")).toHaveLength(1);
  });

  test("of 10,000 steps and a 5 MB answer, the error shows at once and every step can be reached", async () => {
    const { place, donewhen, seal } = await desk();
    const reads = (from) =>
      Array.from({ length: 4998 }, (_, index) => call("get_order", { id: from + index }, "fine")).flat();
    const huge = call("read_file", { path: "dump" }, "x".repeat(5_000_000));
    const messages = [...reads(0), ...REFUSED.slice(0, -1), ...reads(5000), ...huge, agent("All set")];
    const { run } = await donewhen.check(await seal(), { messages });
    const page = await report(place, run, { viewport: { width: 375, height: 700 } });
    const shown = await page.locator(".story > .steps > li").allInnerTexts();
    expect(shown.length).toBeLessThan(40);
    expect(shown.join()).toContain("403 permission denied");
    expect(await page.locator(".call").count()).toBe(9999);
    expect(await page.locator(".call").last().textContent()).toMatch(/x… \[4,999,\d+ more characters\]/);
    await page.locator(".story > .fold > summary").first().click();
    expect(await page.locator(".story > .fold .call").first().innerText()).toMatch(/get_order\s+id\s+8/);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);
  });
});
