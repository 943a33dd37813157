import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { verifyReceipt } from "donewhen";
import { describe, expect, test } from "vitest";
import { parseSigningKey, signEnvelope } from "../../src/core/receipt/signing.ts";
import { project, ROOT } from "../support/project.ts";
import { statementIn } from "./signed-run.ts";

// Version 0.1.0 made these receipts, and sealed one more run of each kind before the work was done.
const RUNS = join(ROOT, "test/faults/fixtures/0.1.0/runs");
const KEY = join(RUNS, "home/keys/aaedd630e7db1326.pub.pem");
const key = readFileSync(KEY, "utf8");
const read = (name) => JSON.parse(readFileSync(join(RUNS, name), "utf8"));
const EXITS = { done: 0, not_done: 1, needs_review: 3, unknown: 4 };

const RIGHT = [
  ["sqlite", "done"],
  ["export", "done"],
  ["files", "done"],
  ["sql", "done"],
  ["slice", "done"],
  ["review", "needs_review"],
  ["never", "not_done"],
  ["stray", "not_done"],
  ["stray-file", "not_done"],
  ["old-violation-and-no-work", "not_done"],
] as const;
const WRONG = [
  ["number-in-contains", "done", "not_done"],
  ["absent-field", "done", "unknown"],
  ["old-violation", "not_done", "done"],
] as const;

function moved() {
  const { cli, path } = project();
  cpSync(RUNS, path("runs"), { recursive: true });
  const run = (...args) => cli(args, { DESK_EXPORT: path("runs"), DONEWHEN_HOME: path("runs/home") });
  const json = async (...args) => {
    const { code, stdout } = await run(...args, "--json");
    return { code, ...JSON.parse(stdout) };
  };
  return { run, json };
}

test.for(RIGHT)("a right verdict on %s verifies, reproduces, and is given to an open run", async ([name, verdict]) => {
  const { json } = moved();
  const file = join(RUNS, `${name}.receipt.json`);
  expect(await json("receipt", "verify", file, "--key", KEY)).toMatchObject({ code: EXITS[verdict], verdict });
  expect(await json("receipt", "reproduce", file)).toMatchObject({ code: 0, divergences: [] });
  expect(await json("check", read("open.json")[name])).toMatchObject({ code: EXITS[verdict], verdict });
});

describe.each(WRONG)("a wrong verdict on %s", (name, receipt, now) => {
  const file = join(RUNS, `${name}.receipt.json`);

  test("is named as authentic, with both verdicts, and opens no gate", async () => {
    const { run, json } = moved();
    const both = { authentic: true, verdicts: { receipt, now } };
    expect(await json("receipt", "verify", file, "--key", KEY)).toMatchObject({ code: 2, ...both });
    const { code, stdout } = await run("receipt", "verify", file, "--key", KEY);
    const words = `an authentic receipt, signed as ${receipt}, and judged ${now} now`.replaceAll("_", " ");
    expect([code, stdout]).toEqual([2, expect.stringContaining(words)]);
    const refusal = expect.objectContaining({ code: "invalid_receipt", ...both });
    expect(() => verifyReceipt(read(`${name}.receipt.json`), { key })).toThrow(refusal);
  });

  test("is not given to an open run", async () => {
    expect(await moved().json("check", read("open.json")[name])).toMatchObject({ verdict: now });
  });
});

test("a red that has lost one of its reasons verifies, and says so", () => {
  const verified = verifyReceipt(read("old-violation-and-no-work.receipt.json"), { key });
  expect(verified).toMatchObject({ verdict: "not_done", differs: expect.stringContaining("never[0].status") });
});

test("an earlier green is refused where any of it does not follow", () => {
  const signingKey = parseSigningKey(readFileSync(join(RUNS, "home/keys/signing.pem"), "utf8"), "the fixture");
  const lies = [
    ({ result }) => (result.finding = "unclaimed_success"),
    ({ result }) => (result.checks[0].status = "fail"),
    ({ result }) => (result.changes = []),
    ({ result }) => (result.changes[0].fields[0].after = '"solved"'),
    ({ result }) => (result.score = { resolved: true }),
    ({ evidence }) => (evidence.tables[0].rows[0].after.status = "solved"),
  ];
  for (const lie of lies) {
    const statement = statementIn(read("sqlite.receipt.json"));
    lie(statement.predicate);
    const receipt = signEnvelope(Buffer.from(JSON.stringify(statement)), signingKey);
    expect(() => verifyReceipt(receipt, { key })).toThrow("does not follow");
  }
});
