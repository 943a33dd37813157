import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

export const readText = (file) => gunzipSync(readFileSync(file)).toString();
export const readLines = (file) => readText(file).trim().split("\n").map(JSON.parse);

/** Each corpus gives tasks: a state before, the patch that is required, and end states with their right verdicts. */
export const CORPORA = [
  {
    name: "ThinkingBox",
    *tasks(root) {
      const folder = join(root, "thinkingbox");
      for (const file of readdirSync(folder).filter((name) => name.endsWith(".jsonl.gz"))) {
        for (const { id, keys, ignored, before, golden, candidates } of readLines(join(folder, file))) {
          const ends = candidates.map(({ kind, patch, grader_pass, equivalent = false }) => {
            return { name: `${id} ${kind}`, patch, isDone: grader_pass || equivalent, equivalent };
          });
          yield { name: id, keys, ignored, before, patch: golden, ends };
        }
      }
    },
  },
  {
    name: "τ-bench",
    *tasks(root) {
      for (const entry of readdirSync(join(root, "tau"), { withFileTypes: true }).filter((item) =>
        item.isDirectory(),
      )) {
        const { before, keys, runs, tasks } = tauFolder(root, entry.name);
        for (const { task_id, golden } of tasks) {
          const ends = runs
            .filter((run) => run.task_id === task_id)
            .map(({ run_id, patch, state_ok }) => ({ name: run_id, patch, isDone: state_ok }));
          if (ends.length > 0) yield { name: `${entry.name}/${task_id}`, keys, before, patch: golden, ends };
        }
      }
    },
  },
];

export function tauFolder(root, name) {
  const path = (file) => join(root, "tau", name, file);
  return {
    before: JSON.parse(readText(path("db.json.gz"))),
    keys: JSON.parse(readFileSync(path("keys.json"))),
    runs: readLines(path("runs.jsonl.gz")),
    tasks: readLines(path("tasks.jsonl.gz")),
  };
}

export function applyPatch(before, patch, keys) {
  const tables = Object.entries(patch).map(([table, changes]) => {
    const keyOf = (row) => JSON.stringify(keys[table].map((field) => row[field]));
    const updated = new Map(changes.update.map((row) => [keyOf(row), row]));
    const deleted = changes.delete.map(keyOf);
    const kept = (before[table] ?? []).filter((row) => !deleted.includes(keyOf(row)));
    return [table, [...kept.map((row) => updated.get(keyOf(row)) ?? row), ...changes.insert]];
  });
  return { ...before, ...Object.fromEntries(tables) };
}
