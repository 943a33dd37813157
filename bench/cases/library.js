import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { open } from "donewhen";
import { contractFromPatch } from "../../conformance/contract-from-patch.js";
import { applyPatch, CORPORA } from "../../conformance/corpora.js";
import { BARS, checkBar, inFolder, median, printRatios } from "../measure.js";

const corpora = process.env.DONEWHEN_CORPORA ?? "../shared/corpora";

/** The least that any grader does: parse, sort and hash both states, sign once, and commit once. */
function plainGrader(folder) {
  const { privateKey } = generateKeyPairSync("ed25519");
  const log = new DatabaseSync(join(folder, "plain.db"));
  log.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE verdicts (digests, signature)");
  const sorted = (row) => JSON.stringify(Object.entries(row).sort(([a], [b]) => (a < b ? -1 : 1)));
  const digestOf = (file) => {
    const tables = Object.entries(JSON.parse(readFileSync(file, "utf8"))).sort(([a], [b]) => (a < b ? -1 : 1));
    return createHash("sha256")
      .update(tables.map(([name, rows]) => name + rows.map(sorted).sort()).join())
      .digest("hex");
  };
  return (...files) => {
    const digests = files.map(digestOf).join();
    log.prepare("INSERT INTO verdicts VALUES (?, ?)").run(digests, sign(null, Buffer.from(digests), privateKey));
  };
}

async function seconds(work) {
  const started = performance.now();
  await work();
  return { seconds: (performance.now() - started) / 1000 };
}

async function checkDone(donewhen, run) {
  const { verdict, contract } = await donewhen.check(run.id);
  if (verdict !== "done") throw new Error(`${contract} is ${verdict}`);
}

async function measure(workspace) {
  const before = join(workspace, "before.json");
  const state = join(workspace, "state.json");
  const donewhen = await open({ home: join(workspace, "home") });
  const grade = plainGrader(workspace);
  const checks = [];
  const baselines = [];
  for (const task of CORPORA[0].tasks(corpora)) {
    for (const file of [before, state]) writeFileSync(file, JSON.stringify(task.before));
    const run = await donewhen.seal(contractFromPatch({ ...task, file: "state.json" }), { workspace });
    writeFileSync(state, JSON.stringify(applyPatch(task.before, task.patch, task.keys)));
    // Only a run's first check counts: it also records the claim, and finds nothing prepared.
    checks.push(await seconds(() => checkDone(donewhen, run)));
    baselines.push(await seconds(() => grade(before, state)));
  }
  await donewhen.close();
  const [check, baseline] = [checks, baselines].map((runs) => median(runs.length, (_, index) => runs[index]));
  printRatios([
    ["`check` through the library on a ThinkingBox task", check, "Parse, sort, hash, sign, commit", baseline],
  ]);
  checkBar("A library check", check.seconds / baseline.seconds, BARS.libraryCheck);
}

if (existsSync(corpora)) await inFolder(measure);
else
  console.log(
    "The library's benchmark is skipped: set DONEWHEN_CORPORA to the folder that conformance/main.js describes.",
  );
