import { createHash } from "node:crypto";
import { cpSync, rmSync } from "node:fs";
import { verifyReceipt } from "donewhen";
import { describe, expect, onTestFinished, test } from "vitest";
import { latestEvidence } from "../../src/run/receipts.ts";
import { Home } from "../../src/store/home.ts";
import { HOLD, NOTE, REFUND } from "../support/desk.ts";
import { temporaryFolder } from "../support/systems.ts";
import { deskRun, signedRun, statementIn } from "./signed-run.ts";

const REPRODUCE = ["receipt", "reproduce", "r.json"];

test("a red verdict reproduces too, ignored fields aside, and nothing is recorded", async () => {
  const { desk, json } = await deskRun(HOLD);
  const { entries } = await json(["ledger", "verify"]);
  await desk.exec("UPDATE tickets SET updated_at = '2026-04-01 00:00:00'");
  expect(await json(REPRODUCE)).toMatchObject({ code: 0, reproduced: true, verdict: { now: "not_done" } });
  expect(await json(["ledger", "verify"])).toMatchObject({ entries });
});

test("a divergence names the checks, rows and fields", async () => {
  const { desk, cli, run } = await deskRun();
  await desk.exec(`UPDATE tickets SET status = 'solved' WHERE id = 20; DELETE FROM comments WHERE id = 10; ${REFUND}`);
  const { code, stdout } = await cli(REPRODUCE);
  expect([code, stdout]).toEqual([
    1,
    `DIVERGED  late-delivery  what is there now is not what the receipt shows

  ✗ the verdict: done in the receipt, not_done now
  ✗ the ticket is on hold: pass in the receipt, fail now
  ✗ the carrier case is linked: pass in the receipt, fail now
  ✗ no refund: pass in the receipt, fail now
  ✗ desk.comments id=10: there in the receipt, absent now
  ✗ desk.refunds id=2: absent in the receipt, there now
  ✗ desk.tickets id=20 status: "hold" in the receipt, "solved" now

  ${run.id}
`,
  ]);
});

test("a change that leaves the verdict as it was, or that undoes the agent's, is a divergence", async () => {
  const { desk, json } = await deskRun(`${HOLD + NOTE} UPDATE tickets SET priority = 'high' WHERE id = 19`);
  await desk.exec("UPDATE tickets SET priority = 'low' WHERE id = 19");
  const divergences = [{ where: "desk.tickets id=19 priority", receipt: '"high"', now: '"low"' }];
  expect(await json(REPRODUCE)).toMatchObject({ code: 1, verdict: { now: "done" }, divergences });
});

test("a source that cannot be read is unknown, and a receipt from another home is refused", async () => {
  const { desk, json, write } = await deskRun();
  const other = await deskRun();
  rmSync(desk.place);
  expect(await json(REPRODUCE)).toMatchObject({ code: 4, outcome: "unknown", divergences: [] });
  write("r.json", other.receipt);
  expect(await json(REPRODUCE)).toMatchObject({ code: 2, error: { code: "invalid_receipt" } });
});

test("queries and rows without a key are compared, in another copy of the workspace", async () => {
  const contract = {
    sources: { db: { export: "t.csv" } },
    done: [{ name: "total", sql: "select sum(n) as total from db.t", expect: { total: { gt: 2 } } }],
    other_changes: "allow",
  };
  const work = ({ write }) => write("t.csv", "n,what\n1,a\n2,b\n");
  const { json, workspace, write } = await signedRun(contract, work, { "t.csv": "n,what\n1,a\n" });
  const copy = temporaryFolder();
  cpSync(workspace, copy, { recursive: true });
  write("t.csv", "n,what\n1,a\n2,b\n2,b\n");
  expect(await json([...REPRODUCE, "--workspace", copy])).toMatchObject({ code: 0 });
  expect((await json(REPRODUCE)).divergences).toEqual([
    { where: "total, the query's rows", receipt: '{"total":3}', now: '{"total":5}' },
    { where: "db.t n=2 what=b", receipt: "absent", now: "there" },
  ]);
});

describe("commands", () => {
  const contract = {
    protect: ["rules.txt"],
    done: [
      { name: "it builds", command: "sh build.sh; date +%N", produces: ["out.csv", "out.bin"] },
      { name: "one row", record: "outputs.out", where: { id: "1" }, expect: { total: 3 } },
      { name: "it reads well", review: "Does it?" },
    ],
  };
  const build = (bytes) => `printf 'id,total\\n1,3\\n' > out.csv; printf '${bytes}' > out.bin`;
  const built = () => signedRun(contract, ({ write }) => write("build.sh", build("a")), { "rules.txt": "none" });

  test("are run again, and one byte of a produced file is a divergence", async () => {
    const { json, write } = await built();
    expect(await json(["receipt", "verify", "r.json", "--key", "key.pem"])).toMatchObject({ code: 3 });
    expect(await json(REPRODUCE)).toMatchObject({ code: 0, identical: ["out.csv", "out.bin"] });
    write("build.sh", build("b"));
    const digest = (text) => `sha256 ${createHash("sha256").update(text).digest("hex")}`;
    expect(await json(REPRODUCE)).toMatchObject({
      code: 1,
      identical: ["out.csv"],
      divergences: [{ where: "out.bin", receipt: digest("a"), now: digest("b") }],
    });
  });

  test("that now fail, and protected files that have changed, are named", async () => {
    const { json, write, receipt, workspace } = await built();
    expect(JSON.stringify(statementIn(receipt))).not.toContain(workspace);
    write("build.sh", "exit 7");
    write("rules.txt", "some");
    const { code, divergences } = await json(REPRODUCE);
    expect(code).toBe(1);
    expect(divergences).toContainEqual({ where: "it builds", receipt: "pass", now: "fail" });
    expect(divergences).toContainEqual({ where: "out.csv", receipt: expect.any(String), now: "absent" });
    expect(divergences).toContainEqual({ where: expect.stringContaining("protect"), receipt: "pass", now: "fail" });
  });

  test("leave evidence that can be had again without the workspace", async () => {
    const { run, home } = await built();
    const opened = await Home.open(home);
    onTestFinished(() => opened.close());
    expect((await latestEvidence(opened.ledger, run.id)).commands).toMatchObject([{ exit: 0, files: { length: 2 } }]);
  });
});

test("a score is verified against its sealed baseline, and measured again", async () => {
  const score = { metric: "waste", command: "cp plan.json out.json", produces: ["out.json"], grade: "cat out.json" };
  const contract = { score: { ...score, reference: 400 } };
  const work = ({ write }) => write("plan.json", { value: 480 });
  const { json, write, resigned, key } = await signedRun(contract, work, { "plan.json": { value: 1200 } });
  expect(await json(REPRODUCE)).toMatchObject({ code: 0, verdict: { now: "done" }, identical: ["out.json"] });
  const flattered = resigned(({ result }) => (result.score.net = 1));
  expect(() => verifyReceipt(flattered, { key })).toThrow("score.net is 1, and the evidence gives 0.9");
  const easier = resigned(({ evidence }) => (evidence.yardstick.baseline = "9000"));
  expect(() => verifyReceipt(easier, { key })).toThrow("disagree on the baseline");

  write("plan.json", { value: 470 });
  expect((await json(REPRODUCE)).divergences[0]).toEqual({ where: "the score's value", receipt: "480", now: "470" });
});
