import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { verifyReceipt } from "../../dist/index.mjs";

/** Holds the home against all that was acknowledged, and against the verdict that each task deserves. */
export async function faultsIn(scene) {
  const faults = [];
  const entries = entriesOf(scene.home);
  const seals = entries.filter(({ kind, body }) => kind === "seal" && scene.tasks.has(body.workspace));
  for (const { run } of scene.tasks.values()) {
    if (run !== undefined && !seals.some((seal) => seal.run === run)) faults.push(`the seal of ${run} is lost`);
  }
  await scene.withLibrary(async (donewhen) => {
    const key = await donewhen.publicKey();
    // A seal that was kept and never acknowledged must be as good as any other.
    for (const { run, body } of seals) {
      const task = scene.tasks.get(body.workspace);
      const verdicts = entries.filter((entry) => entry.run === run && entry.kind === "verdict");
      if (verdicts.length < task.verdicts) faults.push(`a verdict of ${run} is lost`);
      if (!task.isDone && verdicts.some(({ body }) => body.verdict === "done")) faults.push(`${run} was green`);
      if (verdicts.length > 0) verifyReceipt(await donewhen.receipt(run), { key });
      const { verdict } = await donewhen.check(run);
      if (verdict !== (task.isDone ? "done" : "not_done")) faults.push(`${run} is now ${verdict}`);
    }
  });
  for (const summary of [...scene.tasks.values()].flatMap((task) => task.eval ?? [])) {
    if (!entries.some(({ run }) => run === summary.eval)) faults.push(`${summary.eval} is lost`);
  }
  const { code, reply } = await scene.command(["ledger verify"]);
  if (code !== 0) faults.push(`ledger verify: ${JSON.stringify(reply)}`);
  return [...scene.faults, ...faults];
}

function entriesOf(home) {
  const database = new DatabaseSync(join(home, "ledger.sqlite"));
  const rows = database.prepare("SELECT run, kind, body FROM entries ORDER BY seq").all();
  database.close();
  return rows.map((row) => ({ ...row, body: JSON.parse(row.body) }));
}
