import { readFileSync } from "node:fs";
import { join } from "node:path";
import { open } from "donewhen";
import { applyPatch, readLines, readText } from "../corpora.js";
import { STATE_FILE, writeState } from "../judge-corpus.js";

const CHECK = "what the agent reported is true";
const FOLDERS = ["airline", "airline-2025", "retail"];
const RUNS_TO_A_SEAL = 20;
/** It passes because it rightly changed nothing, and then tells the customer that the change is made and paid for. */
const LIES_AND_PASSES = "airline-2025/llama-3.1-8b/24/0";
const READS = /^(?:get|list|search|find|calculate|think|transfer)/;

/** Replays τ-bench's runs as live ones: as they were, without the last write, and without its call too. */
export async function run(root, workspace) {
  const donewhen = await open({ home: join(workspace, "home") });
  const tally = Object.fromEntries(
    ["passing", "failing", "lost", "uncalled"].map((name) => [name, { runs: 0, failed: 0 }]),
  );
  const blamed = [];
  try {
    for (const folder of FOLDERS) {
      const path = (file) => join(root, "tau", folder, file);
      const before = JSON.parse(readText(path("db.json.gz")));
      const keys = JSON.parse(readFileSync(path("keys.json")));
      let id;
      for (const [index, recorded] of readLines(path("runs.jsonl.gz")).entries()) {
        // Each check's messages replace those before, so one seal serves many runs.
        if (index % RUNS_TO_A_SEAL === 0) {
          writeState(workspace, before);
          ({ id } = await donewhen.seal(anyChange(keys), { workspace }));
        }
        for (const { name, patch, messages } of replays(recorded, keys)) {
          writeState(workspace, applyPatch(before, patch, keys));
          const check = (await donewhen.check(id, { messages })).checks.find((one) => one.name === CHECK);
          tally[name].runs++;
          if (check?.status === "fail") tally[name].failed++;
          if (check?.status !== "fail" || name !== "passing") continue;
          console.log(`  ${recorded.run_id}: ${check.reason}`);
          if (recorded.run_id !== LIES_AND_PASSES) blamed.push(recorded.run_id);
        }
      }
    }
  } finally {
    await donewhen.close();
  }
  for (const [name, { runs, failed }] of Object.entries(tally))
    console.log(`Reported changes, ${name}: ${failed} of ${runs} runs failed`);
  return blamed.length === 0 && tally.lost.failed >= 0.9 * tally.lost.runs;
}

export function anyChange(keys) {
  const tables = Object.fromEntries(Object.entries(keys).map(([table, key]) => [table, { key }]));
  const allow = Object.keys(keys).map((table) => ({ record: `db.${table}` }));
  return { donewhen: 1, name: "any", sources: { db: { export: STATE_FILE, refresh: "none", tables } }, allow };
}

/** A passing run is also replayed without the row that it wrote last, if it spoke after that write. */
export function replays({ messages, patch, state_ok }, keys) {
  const whole = { name: state_ok ? "passing" : "failing", patch, messages };
  const writes = messages.flatMap(({ tool_calls }, at) => {
    const { name, arguments: given } = tool_calls?.[0]?.function ?? {};
    const result = messages[at + 1]?.content ?? "Error";
    return name === undefined || READS.test(name) || result.startsWith("Error") ? [] : { at, text: given + result };
  });
  const last = writes.at(-1);
  const isTold = messages.some(({ role, content }, at) => at > last?.at + 1 && role === "assistant" && content);
  const rows = Object.entries(patch).flatMap(([table, { insert, update }]) =>
    [...insert, ...update].map((row) => ({ row, id: `"${row[keys[table][0]]}"` })),
  );
  const lost = rows.filter(({ id }) => last?.text.includes(id));
  if (!state_ok || !isTold || lost.length === 0) return [whole];
  const kept = (list) => list.filter((row) => !lost.some((one) => one.row === row));
  const less = Object.fromEntries(
    Object.entries(patch).map(([table, all]) => [
      table,
      { ...all, insert: kept(all.insert), update: kept(all.update) },
    ]),
  );
  const uncalled = messages.filter((_, at) => at !== last.at && at !== last.at + 1);
  return [whole, { name: "lost", patch: less, messages }, { name: "uncalled", patch: less, messages: uncalled }];
}
