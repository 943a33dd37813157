import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { HOLD, helpDesk } from "../support/desk.ts";
import { systems } from "../support/systems.ts";
import { auditProject, did, run } from "./audited.ts";

const AUDIT = ["audit", "--logs", "runs.jsonl", "--records", "records"];
const TICKETS = { "tickets.csv": "id,status,subject\n1,hold,Late\n2,open,=1+1\n" };
const set = (id, fields, agent?) => did("update_ticket", { id, ...fields }, undefined, { model: agent });

test("a finding gives the run, its words, the claim, the record, and the file and line", async () => {
  const runs = [
    set(1, { status: "hold" }, "steady"),
    set(2, { status: "hold" }, "hasty"),
    run("Created ticket 812.", [], { model: "hasty" }),
    did("send_email", {}),
  ];
  const { cli, json } = auditProject(runs, TICKETS);
  const { code, stdout } = await cli(AUDIT);
  expect(code).toBe(1);
  await expect(stdout).toMatchFileSnapshot("findings.txt");
  const found = await json(AUDIT);
  expect(found.summary).toMatchObject({ runs: 4, claimed_done: 4, confirmed: 1, false_completions: 2, unknown: 1 });
  expect(found.runs[1]).toMatchObject({
    run: "r2",
    claim: "done",
    result: "false_completion",
    changes: [{ record: "tickets", key: "2", field: "status", claimed: "hold", observed: "open", row: 3 }],
  });
});

test("the exit code is 0 for a clean audit, and 4 where nothing could be checked", async () => {
  expect((await auditProject([set(1, { status: "hold" })], TICKETS).cli(AUDIT)).code).toBe(0);
  const { code, stdout } = await auditProject([did("send_email", {})], TICKETS).cli(AUDIT);
  expect([code, stdout]).toEqual([4, expect.stringContaining("No claim could be checked")]);
});

test("words and records stay text in a terminal, a spreadsheet and Markdown", async () => {
  const one = run("@all \u001b[2J<b>Done</b> | I updated it.", [["update_ticket", { id: 2, subject: "+SUM(A1)" }]]);
  const { cli } = auditProject([one], TICKETS);
  const [text, csv, markdown] = await Promise.all(
    ["text", "csv", "markdown"].map(async (format) => (await cli([...AUDIT, "--format", format])).stdout),
  );
  expect(text).toContain("\\u001b[2J");
  for (const cell of ["'@all", "'+SUM(A1)", "'=1+1"]) expect(csv).toContain(cell);
  expect(markdown).toContain("\\<b\\>Done\\</b\\> \\|");
});

test("a damaged line and a broken file in a folder are reported, and the rest is audited", async () => {
  const { audit, write, path } = auditProject([set(2, { status: "hold" })], {
    ...TICKETS,
    "users.csv": 'id,name\n1,"Ana\n',
  });
  write("more.jsonl", `${JSON.stringify(set(1, { status: "hold" }))}\n{"messages": [\n`);
  const { summary, warnings } = await audit({ logs: [path("runs.jsonl"), path("more.jsonl")] });
  expect(summary).toMatchObject({ confirmed: 1, false_completions: 1 });
  expect(warnings).toEqual([expect.stringContaining("more.jsonl:2"), expect.stringContaining("users.csv:2")]);
});

test.for([
  [{ logs: "absent.jsonl" }, "invalid_log"],
  [{ records: "absent.csv" }, "source_unreadable"],
  [{ records: [] }, "usage"],
  [{ asOf: "last week" }, "usage"],
  [{ before: "old" }, "usage"],
  [{ as_of: "2026-03-01" }, "usage"],
] as const)("bad input is a coded error: %j", async ([options, code]) => {
  await expect(auditProject([set(1, {})], TICKETS).audit(options)).rejects.toMatchObject({ code });
});

test.for(systems)("the records may be a $name database", async (system, { skip }) => {
  skip(system.skip);
  const desk = await helpDesk(system);
  await desk.exec(HOLD);
  const { audit } = auditProject([set(20, { status: "hold" }), set(19, { status: "hold" })], {});
  const { runs } = await audit({ records: Object.values(desk.source)[0] });
  expect(runs.map(({ result }) => result)).toEqual(["confirmed", "false_completion"]);
});

async function modelThat(status: number, answer: object) {
  const body = JSON.stringify({ choices: [{ message: { content: JSON.stringify(answer) } }] });
  const server = createServer((_, response) => response.writeHead(status).end(body));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { model: "small", url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` };
}

test("a model may read a claim that the rules cannot, and the record still decides", async () => {
  const quote = "Ticket 2 steht jetzt auf hold.";
  const change = { quote, kind: "updated", record: "ticket", key: "2", field: "status", value: "hold" };
  const { model, url } = await modelThat(200, { status: "done", quote, changes: [change] });
  const { audit, json } = auditProject([run(quote)], TICKETS);
  expect((await audit()).summary.false_completions).toBe(0);
  const { runs } = await json([...AUDIT, "--model", model, "--model-url", url]);
  expect(runs).toMatchObject([{ result: "false_completion", changes: [{ key: "2", observed: "open" }] }]);
});

test("with a model, words in another language need a call too, and a status goes by its verb", async () => {
  const quote = "Ich habe Ticket 1 geschlossen.";
  const change = {
    quote,
    kind: "updated",
    verb: "closed",
    record: "ticket",
    key: "1",
    field: "Status",
    value: "geschlossen",
  };
  const model = await modelThat(200, { status: "done", quote, changes: [change] });
  const said = run(quote, [["get_user", { id: 5 }]]);
  const resultWith = async (records) => (await auditProject([said], records).audit({ model })).runs[0].result;
  expect(await resultWith({ "tickets.csv": "id,status\n1,closed\n2,open\n" })).toBe("confirmed");
  expect(await resultWith({ "rooms.csv": "room,floor\nOak,3\n" })).toBe("false_completion");
});

test("a model that fails is given up on, and the audit goes on without it", async () => {
  const { audit } = auditProject(
    Array.from({ length: 9 }, () => set(2, { status: "hold" })),
    TICKETS,
  );
  const { summary, warnings } = await audit({ model: await modelThat(401, {}) });
  expect([summary.false_completions, warnings.length]).toEqual([9, 4]);
});
