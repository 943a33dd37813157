import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

// The layout of FOLDER:
//
//   thinkingbox/*.jsonl.gz   {id, keys, ignored, before, golden, candidates: [{kind, patch, grader_pass, equivalent}]}
//   tau/*/db.json.gz         the state before: {TABLE: [ROW]}
//   tau/*/keys.json          {TABLE: [FIELD]}
//   tau/*/tasks.jsonl.gz     {task_id, golden}
//   tau/*/runs.jsonl.gz      {run_id, task_id, messages, patch, state_ok}
//   tau/*/policy.md          what the agents were told, in airline/ and retail/
//   audit/**/logs.jsonl.gz   {run_id, messages}
//   audit/**/truth.jsonl     {run, set, truth: kept | lost | no_write, told, false_claim}
//   audit/**/records/SET/    the export that the runs of one set share
//
// `golden` and `patch` map tables to {insert, update, delete}: new rows, whole replacement rows, and keys.

// Each file of passes/ exports `run(corpora, scratch)`, which prints its figures and says whether they meet its bars.
const known = readdirSync(new URL("passes", import.meta.url)).map((file) => file.replace(/\.js$/, ""));
const [given, ...chosen] = process.argv.slice(2);
const root = given && resolve(process.env.INIT_CWD ?? ".", given);
if (!root || !existsSync(root) || chosen.some((name) => !known.includes(name))) {
  console.error(
    `Usage: npm run conformance -- FOLDER [${known.join("|")}]…, where FOLDER holds thinkingbox/, tau/ and audit/.`,
  );
  process.exit(2);
}

for (const name of chosen.length > 0 ? chosen : known) {
  const scratch = mkdtempSync(join(tmpdir(), "donewhen-conformance-"));
  try {
    const { run } = await import(`./passes/${name}.js`);
    if (await run(root, scratch)) continue;
    console.error(`The pass "${name}" is below its bar.`);
    process.exitCode = 1;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
