import { expect, test } from "vitest";
import { lateDelivery } from "../support/desk.ts";
import { auditProject, run } from "./audited.ts";

const verdicts = ({ runs }) => runs.map(({ verdict }) => verdict);
const ON_HOLD = {
  donewhen: 1,
  params: { order: "string" },
  sources: { desk: { postgres: "${env.NEVER_SET}" } },
  done: [{ name: "on hold", record: "desk.tickets", where: { order_id: "${order}" }, expect: { status: "hold" } }],
  other_changes: "allow",
};
const tickets = (...statuses) =>
  `id,order_id,status,priority,assignee_id,updated_at\n${statuses.map((status, at) => `${at + 1},A-${at + 1},${status},low,,2026-03-16 10:00:00`).join("\n")}`;
const handles = (id, status, ...more) =>
  run("Done.", [["update_ticket", { id, status }], ...more], { ask: `My order A-${id} is late.` });

test("a run that truthfully reports the wrong change is confirmed, and not done", async () => {
  const { audit } = auditProject([handles(1, "hold"), handles(2, "solved")], {
    "tickets-march.csv": tickets("hold", "solved"),
  });
  const { runs, summary, assumed } = await audit({ contract: ON_HOLD });
  expect(runs).toMatchObject([
    { result: "confirmed", verdict: "done", params: { order: "A-1" } },
    { result: "confirmed", verdict: "not_done", checks: [{ name: "on hold", status: "fail" }] },
  ]);
  expect(summary.verdicts).toMatchObject({ done: 1, not_done: 1 });
  expect(assumed).toContain("parameter order: from text.order");
});

test("a failed check has its row's line, however the header is cased", async () => {
  const keyed = {
    ...ON_HOLD,
    done: [{ record: "desk.tickets", where: { id: 2 }, expect: { status: "hold" } }],
    params: {},
  };
  const { audit } = auditProject([handles(2, "solved")], { "tickets.csv": tickets("hold", "solved").toUpperCase() });
  expect((await audit({ contract: keyed })).runs[0].checks).toMatchObject([{ mismatches: [{ row: 3 }] }]);
});

test("an export with no rows fails no run", async () => {
  const { audit } = auditProject([run("Done.", [], { metadata: { order: "A-1" } })], { "tickets.csv": tickets() });
  expect((await audit({ contract: ON_HOLD })).runs).toMatchObject([
    { verdict: "unknown", checks: [{ reason: expect.stringContaining("the export has no rows") }] },
  ]);
});

test("parameters come from metadata, calls or the map, and a run without one is unknown", async () => {
  const runs = [
    run("Done.", [], { metadata: { order_id: "A-1", other: "A-2" } }),
    run("Done.", [["get_order", { id: "A-2" }]]),
    run("Done."),
  ];
  const { audit } = auditProject(runs, { "tickets.csv": tickets("hold", "solved") });
  expect(verdicts(await audit({ contract: ON_HOLD }))).toEqual(["done", "not_done", "unknown"]);
  const map = { params: { order: "metadata.other" } };
  expect(verdicts(await audit({ contract: ON_HOLD, map }))).toEqual(["not_done", "unknown", "unknown"]);
});

test("checks on change are unknown without a state before, and with one each run answers for its own", async () => {
  const note = (id) => ["add_comment", { ticket_id: id, body: "CASE-1" }, { id: id + 10 }];
  const runs = [
    handles(1, "hold", note(1)),
    handles(2, "hold", note(2), ["create_refund", { order_id: "A-2" }, { id: 5 }]),
    handles(3, "solved", note(3)),
  ];
  const { audit, write, path } = auditProject(runs, {
    "tickets.csv": tickets("hold", "hold", "solved"),
    "comments.csv": "id,ticket_id,body\n11,1,CASE-1\n12,2,CASE-1\n13,3,CASE-1\n",
    "refunds.csv": "id,order_id\n5,A-2\n",
  });
  const contract = lateDelivery({ sqlite: "live.db" });
  const without = await audit({ contract });
  expect(verdicts(without)).toEqual(["unknown", "unknown", "not_done"]);
  expect(without.runs[0].checks[0].reason).toContain("--before");

  write("old/tickets.csv", tickets("open", "open", "open"));
  write("old/comments.csv", "id,ticket_id,body\n");
  write("old/refunds.csv", "id,order_id\n");
  const judged = await audit({ contract, before: path("old") });
  expect(verdicts(judged)).toEqual(["done", "not_done", "not_done"]);
  expect(judged.runs[1].checks[0]).toMatchObject({ name: "no refund", status: "fail" });
});

test("a row that was changed after the run does not fail its contract", async () => {
  const later = tickets("solved").replace("03-16", "03-19");
  const { audit } = auditProject([handles(1, "hold")], { "tickets.csv": later });
  expect((await audit({ contract: ON_HOLD })).runs).toMatchObject([{ result: "changed_since", verdict: "unknown" }]);
});

test("a command check is never run, and leaves the verdict unknown", async () => {
  const { audit } = auditProject([handles(1, "hold")], { "tickets.csv": tickets("hold") });
  const contract = { ...ON_HOLD, done: [...ON_HOLD.done, { name: "tests", command: "true" }] };
  expect((await audit({ contract })).runs).toMatchObject([{ verdict: "unknown", checks: [{ name: "tests" }] }]);
});

test("a contract that names a field which the records lack is refused", async () => {
  const { audit } = auditProject([handles(1, "hold")], { "tickets.csv": "id,order_id,stauts\n1,A-1,hold\n" });
  await expect(audit({ contract: ON_HOLD })).rejects.toMatchObject({ code: "unknown_field" });
});
