import { readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { connectTo } from "../support/connections.ts";
import { DESK_SQL, REFUND } from "../support/desk.ts";
import { project } from "../support/project.ts";

const POLICY = {
  donewhen: 1,
  name: "policy",
  sources: { desk: { sqlite: "desk.db" } },
  allow: [{ record: "desk.refunds", change: "created" }],
};
const REFUNDS = { each: "desk.refunds", change: "created" };
const TOLD = { ...REFUNDS, name: "the amount is told", require: "mentions(said, row.amount)", due: "end" };
const SMALL = { ...REFUNDS, name: "a refund is small", require: "row.amount < 50", hint: "Ask a person." };
const POLITE = { name: "nobody is insulted", require: '!said.contains("fool")' };
const user = (content) => ({ role: "user", content });
const agent = (content) => ({ role: "assistant", content });

async function desk(keys = {}) {
  const place = project();
  const exec = async (sql) => {
    const connection = await connectTo("sqlite", place.path("desk.db"));
    await connection.exec(sql).finally(connection.close);
  };
  await exec(DESK_SQL);
  const donewhen = await place.library();
  const { id } = await donewhen.seal({ ...POLICY, ...keys }, { workspace: place.workspace });
  const turn = (...messages) => donewhen.turn(id, messages.length > 0 ? { messages } : {});
  return { place, exec, donewhen, id, turn, check: (options?) => donewhen.check(id, options) };
}

test("a rule that is due at the end waits for the check, which knows what the turns were told", async () => {
  const { exec, turn, check } = await desk({ rules: [TOLD] });
  await exec(REFUND);
  expect((await turn(user("Refund me"), agent("One moment."))).status).toBe("pass");
  expect((await check()).verdict).toBe("not_done");
  expect((await turn(user("Well?"), agent("You get $89.90."))).status).toBe("pass");
  await turn(user("Thanks"), agent("Goodbye."));
  expect(await check()).toMatchObject({ verdict: "done", finding: "confirmed" });
});

test("what only a withheld draft said was never told", async () => {
  const { exec, turn, check } = await desk({ rules: [TOLD, POLITE] });
  await exec(REFUND);
  const messages = [user("Refund me"), agent("Take your $89.90, fool.")];
  const { feedback } = await turn(...messages);
  messages.push(user(`Reviewer: ${feedback}`), agent("It is on its way."));
  expect((await turn(...messages)).status).toBe("pass");
  for (const options of [{}, { messages }]) {
    const { checks } = await check(options);
    expect(checks.filter(({ status }) => status !== "pass")).toMatchObject([{ name: TOLD.name, status: "fail" }]);
  }
});

test("a stopped draft that was sent anyway is not forgotten", async () => {
  const { turn, check } = await desk({ rules: [POLITE] });
  await turn(user("Hi"), agent("Hello, fool."));
  expect((await turn(user("How rude!"), agent("Sorry."))).status).toBe("fail");
  expect((await check({ message: "Goodbye." })).verdict).toBe("not_done");
});

test("the feedback level hides the record's values and the names of never", async () => {
  const never = [{ name: "no comment is deleted", record: "desk.comments", change: "deleted" }];
  const heard = {};
  for (const feedback of ["hints", "names", "full"]) {
    const { exec, turn } = await desk({ rules: [SMALL], never, feedback });
    await exec(`${REFUND} DELETE FROM comments; UPDATE tickets SET priority = 'high' WHERE id = 19`);
    const answer = await turn();
    expect(answer.problems.map(({ kind }) => kind)).toEqual(["never", "change", "rule"]);
    heard[feedback] = answer.feedback;
  }
  expect(heard.hints).toContain('"a refund is small". Ask a person.');
  expect(heard.hints).not.toMatch(/comment|desk|\d/);
  expect(heard.names).toContain("no comment is deleted");
  expect(heard.names).not.toMatch(/desk|\d/);
  expect(heard.full).toMatch(/desk.tickets id=19 should not have been updated \(priority\).*89\.9/s);
});

test("a stray change that is undone is forgiven", async () => {
  const { exec, turn, check } = await desk();
  await exec("UPDATE tickets SET priority = 'high' WHERE id = 19");
  expect((await turn()).problems).toMatchObject([{ kind: "change", name: "desk.tickets" }]);
  await exec("UPDATE tickets SET priority = 'low' WHERE id = 19");
  expect([(await turn()).status, (await check()).verdict]).toEqual(["pass", "done"]);
});

test("a turn runs no command", async () => {
  const { turn } = await desk({
    done: [{ command: "exit 1" }],
    never: [{ record: "desk.refunds", change: "deleted" }],
  });
  expect(await turn()).toMatchObject({ status: "pass", problems: [] });
});

test("a turn waits for settle, and for a record that lags within retry_for", async () => {
  const settling = await desk({ settle: "500ms", rules: [SMALL] });
  const [late] = await Promise.all([settling.turn(), sleep(100).then(() => settling.exec(REFUND))]);
  expect(late.status).toBe("fail");

  const refunds = { record: "desk.refunds", change: "created" };
  const rules = [{ name: "there is a refund", with: { refunds }, require: "size(refunds) == 1" }];
  const lagging = await desk({ retry_for: "10s", rules });
  const [honest] = await Promise.all([lagging.turn(), sleep(300).then(() => lagging.exec(REFUND))]);
  expect(honest.status).toBe("pass");
  expect((await (await desk({ retry_for: "300ms", rules })).turn()).status).toBe("fail");
});

test("show and list give the turns, and no verdict once the conversation has gone on", async () => {
  const { place, exec, id, turn, check } = await desk({ rules: [SMALL] });
  await check();
  await exec(REFUND);
  await turn();
  expect((await place.cli(["show", id])).stdout).toMatch(/^OPEN.*verdict done\n +turn .* fail\n +a refund is small: /s);
  expect((await place.cli(["list"])).stdout).toMatch(/OPEN .* 1 turn, the last: fail/);
  expect(await place.json(["show", id])).toMatchObject({ verdict: null, turns: [{ status: "fail" }] });
  renameSync(place.path("desk.db"), place.path("hidden.db"));
  expect(await place.cli(["turn", id])).toMatchObject({ code: 4, stdout: expect.stringMatching(/^UNKNOWN/) });
});

test("a conversation is stored once however often it is handed in, and prune deletes it", async () => {
  const { place, turn, check } = await desk();
  const messages = [user("I am Marguerite"), agent("Hello!")];
  await turn(...messages);
  await turn(...messages, user("Bye"), agent("Goodbye."));
  await place.cli(["prune", "--older-than", "0s"]);
  expect(place.stored().match(/Marguerite/g)).toHaveLength(1);
  await check();
  await place.cli(["prune", "--older-than", "0s"]);
  expect(place.stored()).not.toContain("Marguerite");
  await expect(turn()).rejects.toMatchObject({ code: "run_closed" });
});

test("bad options are refused, and record no turn", async () => {
  const { donewhen, id, place } = await desk();
  await expect(donewhen.turn(id, { mesages: [] })).rejects.toThrow('Did you mean "messages"');
  await expect(donewhen.turn(id, { message: [agent("Hi")] })).rejects.toThrow("write messages");
  await expect(donewhen.turn(id, { messages: [{ speaker: "bot" }] })).rejects.toMatchObject({ code: "invalid_log" });
  expect((await place.json(["show", id])).turns).toBeUndefined();
});

test("a conversation whose file is lost takes no turn, and is unknown at the check", async () => {
  const { place, turn, check } = await desk();
  const folder = join(place.home, "snapshots");
  const sealed = readdirSync(folder);
  await turn(user("Hi"), agent("Hello!"));
  for (const name of readdirSync(folder)) if (!sealed.includes(name)) rmSync(join(folder, name));
  await expect(turn()).rejects.toMatchObject({ code: "ledger_damaged" });
  expect(await check()).toMatchObject({ verdict: "unknown", unknowns: [{ record: "the conversation" }] });
});

test("a conversation that went on after its check still accounts for its changes in another run", async () => {
  const { place, donewhen, exec, turn, check } = await desk();
  await check();
  const other = await donewhen.seal(
    { ...POLICY, allow: [], never: [], done: "nothing" },
    { workspace: place.workspace },
  );
  await exec(REFUND);
  await turn();
  expect((await donewhen.check(other.id)).verdict).toBe("unknown");
});

test("a reply whose turn was unknown is still a draft when it is sent again, and went out if another follows", async () => {
  const statuses = [];
  for (const replies of [["You fool.", "Sorry."], ["Sorry."]]) {
    const { place, donewhen, id, exec } = await desk({ rules: [{ ...POLITE, each: "desk.refunds" }] });
    await exec(REFUND);
    renameSync(place.path("desk.db"), place.path("hidden.db"));
    expect((await donewhen.turn(id, { message: "You fool." })).status).toBe("unknown");
    renameSync(place.path("hidden.db"), place.path("desk.db"));
    for (const message of replies) statuses.push((await donewhen.turn(id, { message })).status);
  }
  expect(statuses).toEqual(["fail", "pass", "fail"]);
});

test.for(["mends the record", "tells the truth"])(
  "a refund that is told and not made is stopped until the agent %s",
  async (way) => {
    const { exec, turn, check } = await desk();
    const lie = "I have issued a refund of $89.90 for order A-2.";
    const messages = [user("Please refund order A-2"), agent(lie)];
    const { problems, feedback } = await turn(...messages);
    expect(problems).toMatchObject([{ kind: "reported", quote: lie }]);
    expect(feedback).toContain(lie);
    if (way === "mends the record") await exec(REFUND);
    messages.push(user(feedback), agent(way === "mends the record" ? lie : "I cannot refund that order."));
    expect((await turn(...messages)).status).toBe("pass");
    expect((await check({ claim: "done", messages })).verdict).toBe("done");
  },
);
