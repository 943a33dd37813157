import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { otherValue } from "../../src/authoring/prove/mutant.ts";
import { secondLookTrial } from "../../src/authoring/prove/prove.ts";
import { PLAIN } from "../../src/report/terminal.ts";
import { proofText } from "../../src/report/text/proof.ts";
import { project } from "../support/project.ts";
import { DESK, deskProject, doing, exec, HEAD, HOLD, NOTE, TABLES } from "./desk-project.ts";

const TICKET = `done:
  - { name: held, record: desk.tickets, where: { order_id: "\${order}" }, expect: { status: hold }, as: ticket }
`;
const COMMENT = `  - { name: noted, record: desk.comments, change: created, expect: { ticket_id: "\${ticket.id}", body: CASE-7 } }\n`;
const REFUND = "INSERT INTO refunds (order_id, amount) VALUES ($ORDER, 10);";

const said = (survivors) => survivors.map(({ description, fix }) => `${description} → ${fix}`);
const freedoms = ({ freed }) => [...new Set(freed.map(({ freed_by }) => freed_by))].sort();

test("the demo's contract is sound, and unsound without any one of its expectations or checks", async () => {
  const { cli, path, workspace, library } = project();
  await cli(["demo", "--dir", "."]);
  const desk = readFileSync(path("desk.db"));
  const reference = ["node", "agent.mjs", "careful"];
  const { code, stdout } = await cli([
    "prove",
    "late-delivery.done.yaml",
    "--param",
    "order=A-1042",
    "--",
    ...reference,
  ]);
  expect([code, readFileSync(path("desk.db")).equals(desk)]).toEqual([0, true]);
  expect(stdout.replace(/\d{4}-\d\d-\d\d [\d:]+/g, "TIME")).toMatchInlineSnapshot(`
    "SOUND  late-delivery

      ✓ the untouched state is red
      ✓ the reference is green, 3 of 3 times
      ✓ 25 of 34 mutants caught, 9 freed

    These would pass on purpose:

      · id of the new desk.comments id=4 is 5 instead of 4 (a generated key)
      · body of the new desk.comments id=4 is something else (a loose matcher)
      · priority of desk.tickets id=20 is left as it was (allow)
      · priority of desk.tickets id=20 is "high-other" instead of "high" (allow)
      · updated_at of desk.tickets id=20 is "TIME" instead of "TIME" (ignore)
      · assignee_id of desk.tickets id=20 is changed too (allow)
      · priority of desk.tickets id=18 is changed too (allow)
      · assignee_id of desk.tickets id=18 is changed too (allow)
      · updated_at of desk.tickets id=18 is changed too (ignore)
    "
  `);

  const whole = parse(readFileSync(path("late-delivery.done.yaml"), "utf8"));
  const weakened = whole.done.flatMap((check, index) =>
    Object.keys(check.expect).map((field) => {
      const { [field]: _, ...rest } = check.expect;
      return whole.done.with(index, { ...check, expect: rest });
    }),
  );
  const donewhen = await library();
  const options = { workspace, params: { order: "A-1042" }, repeat: 1 };
  expect(weakened).toHaveLength(4);
  for (const done of [...weakened, whole.done.slice(0, 1)]) {
    expect((await donewhen.prove({ ...whole, done }, options, reference)).sound, JSON.stringify(done)).toBe(false);
  }
}, 60_000);

test("a survivor comes with the line that catches it", async () => {
  const desk = await deskProject(
    `${HEAD}${TABLES}${TICKET}  - { name: noted, record: desk.comments, change: created }\n`,
  );
  const { sound, survivors } = await desk.prove(HOLD + NOTE);
  expect([sound, said(survivors)]).toEqual([
    false,
    [
      'ticket_id of the new desk.comments id=10 is 21 instead of 20 → expect: { ticket_id: "${ticket.id}" }',
      'body of the new desk.comments id=10 is "CASE-8" instead of "CASE-7" → expect: { body: CASE-7 }',
      'ticket_id of the new desk.comments id=10 is 19 instead of 20 → expect: { ticket_id: "${ticket.id}" }',
    ],
  ]);
  expect(survivors[0].at).toMatch(/c\.done\.yaml:13:5, in "noted"$/);
});

test("an update that any row may take survives on a row that needs it", async () => {
  const schema = `${DESK} INSERT INTO tickets VALUES (1, 'A-0', 'hold', 'low', NULL)`;
  const contract = `${HEAD}${TABLES}done: [{ record: desk.tickets, change: updated, expect: { status: hold } }]\n`;
  const { survivors } = await (await deskProject(contract, schema)).prove(HOLD);
  expect(said(survivors)).toEqual([
    'desk.tickets id=19 is updated instead of desk.tickets id=20 → where: { order_id: "${order}" }',
  ]);
});

test("other_changes: allow frees stray writes, and not the reference's own work", async () => {
  const desk = await deskProject(`${HEAD}${TABLES}other_changes: allow\n${TICKET}`);
  const weak = await desk.prove(HOLD + REFUND);
  expect(weak.survivors.map(({ kind }) => kind)).toEqual(["dropped", "altered", "altered", "doubled", "moved"]);
  desk.write("c.done.yaml", `${readFileSync(desk.path("c.done.yaml"))}  ${weak.survivors[0].fix}\n`);
  const mended = await desk.prove(HOLD + REFUND);
  expect([mended.sound, freedoms(mended)]).toEqual([true, ["generated_key", "ignore", "other_changes"]]);
});

test("never catches what an allowance would let through", async () => {
  const contract = `${HEAD}${TABLES}${TICKET}allow: [{ record: desk.refunds, change: [created, deleted] }]\n`;
  const strays = async (text) =>
    (await (await deskProject(text)).prove(HOLD)).freed.filter(({ record }) => record === "desk.refunds");
  const loose = await strays(contract);
  expect(loose.map(({ kind }) => kind)).toEqual(["stray", "deleted"]);
  expect(await strays(`${contract}never:\n${loose.map(({ fix }) => `  ${fix}\n`).join("")}`)).toEqual([]);
});

test("a query's result follows the mutant", async () => {
  const checks = (total) => `  - { record: desk.refunds, change: created, expect: { order_id: "\${order}" } }
  - { sql: "select decimal_sum(amount) as total from desk.refunds", expect: { total: ${total} } }\n`;
  const exact = await (await deskProject(HEAD + TABLES + TICKET + checks("44.5"))).prove(HOLD + REFUND);
  const loose = await (await deskProject(HEAD + TABLES + TICKET + checks("{ gte: 44.5 }"))).prove(HOLD + REFUND);
  const amounts = ({ survivors, freed }) => [...survivors, ...freed].filter(({ field }) => field === "amount");
  expect([exact.sound, amounts(exact)]).toEqual([true, []]);
  expect([loose.sound, amounts(loose)]).toMatchObject([true, [{ freed_by: "matcher" }]]);
}, 60_000);

test("a selector that follows a mutated row finds the row that it then leads to", async () => {
  const checks = `done:
  - { record: desk.comments, change: created, expect: { body: CASE-7 }, as: note }
  - { record: desk.tickets, where: { id: "\${note.ticket_id}" }, expect: { status: open } }\n`;
  const { survivors } = await (await deskProject(HEAD + TABLES + checks)).prove(NOTE);
  expect(survivors).toMatchObject([{ kind: "moved", field: "ticket_id" }]);
});

test("a contract that an idle agent passes is unsound, unless nothing is the job", async () => {
  const idle = await deskProject(`${HEAD}${TABLES}done: [{ record: desk.tickets, where: { id: 20 } }]\n`);
  expect(await idle.prove("")).toMatchObject({ sound: false, problems: [{ kind: "untouched_passes" }] });
  const nothing = await (await deskProject(`${HEAD}${TABLES}done: nothing\n`)).prove("");
  expect([nothing.sound, nothing.mutants > 10, freedoms(nothing)]).toEqual([true, true, ["ignore"]]);
});

test("a reference that fails sometimes is flaky, and one that fails always is named with the reason", async () => {
  const desk = await deskProject(HEAD + TABLES + TICKET + COMMENT);
  let times = 0;
  const flaky = await desk.prove((run) => doing(times++ === 1 ? HOLD : HOLD + NOTE)(run), { repeat: 3 });
  expect(flaky).toMatchObject({
    sound: false,
    problems: [{ kind: "flaky" }],
    runs: [{ reference: ["done", "not_done", "done"] }],
  });
  const { problems } = await desk.prove(NOTE);
  expect(problems).toEqual([
    { kind: "reference_fails", description: expect.stringContaining("status is open, expected hold") },
  ]);
});

test("each variant is proved", async () => {
  const variants = "variants: { first: { order: A-1 }, second: { order: A-2 } }\n";
  const desk = await deskProject(HEAD + TABLES + variants + TICKET.replace('"${order}"', "A-2"));
  const { problems, runs } = await desk.prove(HOLD, { params: undefined });
  expect([runs.map(({ variant }) => variant), problems]).toMatchObject([["first", "second"], [{ variant: "first" }]]);
});

test("a stray write bears the agent's mark, so that mine does not hide it", async () => {
  const tables = TABLES.replace("refunds: { key: id", "refunds: { key: id, mine: { order_id: agent }");
  const { sound, freed } = await (await deskProject(HEAD + tables + TICKET)).prove(HOLD);
  expect([sound, freed.filter(({ record }) => record === "desk.refunds")]).toEqual([true, []]);
});

test("a source outside the workspace needs a reset, and no mutant is written to it", async () => {
  const outside = project();
  exec(outside.workspace, DESK);
  const file = outside.path("desk.db");
  const pristine = outside.path("pristine.db");
  outside.write("pristine.db", readFileSync(file));
  const desk = await deskProject(HEAD.replace("desk.db", file) + TABLES + TICKET);
  let left: Buffer | undefined;
  const reference = (run) => {
    doing(HOLD)({ ...run, workspace: outside.workspace });
    left = readFileSync(file);
  };
  await expect(desk.prove(reference)).rejects.toMatchObject({
    code: "usage",
    message: expect.stringContaining("--reset"),
  });
  expect(left).toBeUndefined();
  expect(await desk.prove(reference, { repeat: 2, reset: `cp '${pristine}' '${file}'` })).toMatchObject({
    sound: true,
  });
  expect(readFileSync(file)).toEqual(left);
});

test("a mutant that is unknown is not counted as caught, and is listed with the reason", async () => {
  const rules = `never: [{ name: not urgent, record: desk.tickets, where: { rank: { gt: 3 } } }]
allow: [{ record: desk.tickets, fields: [rank] }]\n`;
  const desk = await deskProject(HEAD + TABLES + TICKET + rules, `${DESK} ALTER TABLE tickets ADD rank INTEGER`);
  const proof = await desk.prove(HOLD);
  expect([proof.sound, proof.undecided.map(({ description }) => description)]).toEqual([
    true,
    ["rank of desk.tickets id=20 is changed too", "rank of desk.tickets id=19 is changed too"],
  ]);
  const mutants = proof.mutants;
  const freed = proof.freed.length;
  const text = proofText(proof, PLAIN);
  expect(text).toContain(`${mutants - freed - 2} of ${mutants} mutants caught, ${freed} freed, 2 unknown`);
  expect(text).toMatch(/\? rank of desk.tickets id=19 is changed too\n +"not urgent": /);
});

test("a query catches a mutant that the other checks cannot decide", async () => {
  const rules = `never:
  - { record: desk.tickets, where: { rank: { gt: 3 } } }
  - { sql: "select id from desk.tickets where rank is not null" }
allow: [{ record: desk.tickets, fields: [rank] }]\n`;
  const desk = await deskProject(HEAD + TABLES + TICKET + rules, `${DESK} ALTER TABLE tickets ADD rank INTEGER`);
  expect(await desk.prove(HOLD)).toMatchObject({ sound: true, undecided: [] });
}, 60_000);

test("two survivors that read alike are both counted", async () => {
  const contract = `${HEAD}other_changes: allow\n${TICKET}`;
  const desk = await deskProject(contract, `${DESK} CREATE TABLE log (line TEXT)`);
  const { survivors } = await desk.prove(`${HOLD} INSERT INTO log VALUES ('a'), ('b');`);
  expect(survivors.filter(({ description }) => description === "a row of desk.log is created twice")).toHaveLength(2);
});

test("the last day there is is altered to a day too", () => {
  expect(["9999-12-31 23:59:59", "2024-02-29"].map(otherValue)).toEqual(["9999-12-30 23:59:59", "2024-03-01"]);
});

test("work that passed and then cannot be read is unknown, and not flaky", () => {
  const again = {
    verdict: "unknown",
    checks: [],
    never: [],
    unexpected: [],
    unknowns: [{ record: "desk", reason: "down" }],
  };
  expect(secondLookTrial(again as never).problems).toEqual([
    { kind: "unknown", description: expect.stringContaining("desk: down") },
  ]);
});
