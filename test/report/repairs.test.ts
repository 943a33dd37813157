import { expect, test } from "vitest";
import { formatReport } from "../../src/report/format.ts";
import { auditRepairs } from "../../src/report/overview/repairs.ts";
import { audited, run } from "../audit/audited.ts";
import { project } from "../support/project.ts";

const open = (id: number) => ({ id, status: "open", iban: `DE0${id}` });
const INVOICES = Array.from({ length: 12 }, (_, index) => open(index + 1));
const VOID = { record: "db.invoices", where: { id: 1 }, expect: { status: "void" } };

async function pageOf(after: object, more: object): Promise<string> {
  const place = project({ "db.json": { invoices: INVOICES, refunds: [{ id: 1, amount: 5 }] } });
  const tables = { invoices: { key: "id", redact: ["iban"] }, refunds: { key: "id" } };
  const sources = { db: { export: "db.json", refresh: "none", tables } };
  const sealed = await place.seal({ sources, done: [VOID], ...more });
  place.write("db.json", { refunds: [{ id: 1, amount: 5 }], ...after });
  await sealed.check({ claim: "done", message: "I have voided invoice 1." });
  return (await place.library()).report(undefined, { since: "1d", format: "html" });
}

test("an audit tells a call that was refused from a write that was lost", async () => {
  const update = (id: number, answer: string) => run("All set", [["update_invoice", { id, status: "void" }, answer]]);
  const runs = [update(1, "403 permission denied for api_key=sk-4f9a"), update(2, "ok")];
  const audit = await audited(runs, { "invoices.csv": "id,status\n1,open\n2,open\n" });
  const error = "403 permission denied for api_key=[hidden]";
  expect(audit.runs.map(({ changes }) => changes[0].error)).toEqual([error, undefined]);
  for (const format of ["text", "html"] as const)
    expect(formatReport({ kind: "audit", audit }, format)).toContain(error);
  expect(auditRepairs(audit.runs[0], [])).toMatchObject([{ key: "1", problem: `the call failed: ${error}` }]);
});

test("a forbidden row is one finding, and is not put down to aiming too low", async () => {
  const invoices = INVOICES.with(0, { ...open(1), status: "void" });
  const never = [{ name: "no refund", record: "db.refunds", change: "created" }];
  const done = [VOID, { ...VOID, where: { id: 2 } }];
  const page = await pageOf({ invoices, refunds: [1, 2].map((id) => ({ id, amount: 5 })) }, { done, never });
  expect(page).toContain("is true, but it did what the contract forbids.");
  expect(page).toContain("db.refunds,id=2,,,,never: no refund: the row was created");
  expect(page).not.toContain("db.refunds,,");
});

test("many changed rows are counted by kind, and a redacted value shows no hash", async () => {
  const invoices = INVOICES.map((row) => (row.id === 9 ? { ...row, iban: "FR76" } : { ...row, status: "void" }));
  const page = await pageOf({ invoices }, { allow: [{ record: "db.invoices" }] });
  expect(page).toContain("12 rows changed: 11 updated in db.invoices (status); 1 updated in db.invoices (iban).");
  expect(page).not.toContain("redacted:");
});
