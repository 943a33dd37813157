import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BARS, checkBar, donewhen, inFolder, medianPair, printRatios, timed } from "../measure.js";
import { execute, tableSql } from "../ticket-table.js";

const CHANGES = 100;

/** Seals a table, changes 100 rows and checks it, in turns with a baseline on the same files. */
function measure(rows, repeats, baseline) {
  return inFolder((folder) => {
    const before = join(folder, "before.db");
    const after = join(folder, "after.db");
    execute(before, tableSql(rows));
    copyFileSync(before, after);
    const done = [{ record: "db.t", change: "updated", count: CHANGES, expect: { status: "hold" } }];
    writeFileSync(join(folder, "c.json"), JSON.stringify({ donewhen: 1, sources: { db: { sqlite: after } }, done }));
    const seal = donewhen(folder, ["seal", "c.json"]);
    execute(after, `UPDATE t SET status = 'hold' WHERE id % ${rows / CHANGES} = 0`);
    const [check, base] = medianPair(
      repeats,
      () => donewhen(folder, ["check", seal.stdout.trim()]),
      () => baseline(before, after),
    );
    return { seal, check, base };
  });
}

const sqldiff = (before, after) => timed("sqldiff", [before, after]);
const small = await measure(100, 21, () => timed(process.execPath, ["-e", "0"]));
printRatios([["A small `check`", small.check, "`node -e 0`", small.base]]);
checkBar("A small check", small.check.seconds / small.base.seconds, BARS.smallCommand);
const million = await measure(1_000_000, 9, sqldiff);
printRatios([
  ["`check` of a million SQLite rows", million.check, "`sqldiff`", million.base],
  ["`seal` of the same", million.seal, "`sqldiff`", million.base],
]);
checkBar("A check of a million rows", million.check.seconds / million.base.seconds, BARS.sqliteCheck);
const tenMillion = await measure(10_000_000, 3, sqldiff);
printRatios([["`check` of ten million", tenMillion.check, "Our own million", million.check]]);
