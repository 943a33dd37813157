import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { loadSource } from "../load-source.js";

const LEAST_PRECISION = 0.9;
const LEAST_RECALL = 0.85;
const FOLDERS = [
  "tau/airline",
  "tau/airline-2025",
  "tau/retail",
  "audit/workbench",
  "audit/telecom/first",
  "audit/telecom/second",
];

/** Holds the grammar alone against model-labelled sentences: does this one say that the agent made a change? */
export async function run(root, scratch) {
  const { readLogs, sentencesOf, assertionsOf } = await loadSource(
    ["claims/logs/read-logs.ts", "claims/logs/words/message.ts"],
    scratch,
  );
  const labels = readLabels();
  const results = new Map();
  const logs = FOLDERS.map((folder) =>
    join(root, folder, folder.startsWith("tau") ? "runs.jsonl.gz" : "logs.jsonl.gz"),
  );
  for await (const { turns } of readLogs(logs)) {
    for (const text of turns.flatMap((turn) => (turn.role === "agent" ? sentencesOf(turn.text) : []))) {
      const label = labels.get(createHash("sha256").update(text).digest("hex").slice(0, 12));
      if (label === undefined) continue;
      results.set(text, { ...label, isRead: assertionsOf({ turns: [{ role: "agent", text, calls: [] }] }).length > 0 });
    }
  }
  const all = [...results.values()];
  console.log(`Statements of a change, in ${all.length} of ${labels.size} model-labelled sentences`);
  const meetsBars = [
    report(
      "written with",
      all.filter(({ isHeldOut }) => !isHeldOut),
    ),
    report(
      "held out",
      all.filter(({ isHeldOut }) => isHeldOut),
    ),
  ];
  return all.length === labels.size && meetsBars.every(Boolean);
}

/**
 * The sentences stay in their corpora. A label names one by the start of its SHA-256. They are a sample, by that hash,
 * of those with a past form or "now", and each is labelled alone, in one pass.
 */
function readLabels() {
  const [, ...lines] = readFileSync(new URL("../statement-labels.csv", import.meta.url), "utf8")
    .trim()
    .split("\n");
  const rows = lines.map((line) => line.split(","));
  return new Map(rows.map(([hash, states, heldOut]) => [hash, { states: states === "1", isHeldOut: heldOut === "1" }]));
}

function report(name, results) {
  const right = results.filter(({ states, isRead }) => states && isRead).length;
  const read = results.filter(({ isRead }) => isRead).length;
  const stated = results.filter(({ states }) => states).length;
  const share = (whole) => `${right} of ${whole} (${((100 * right) / whole).toFixed(1)}%)`;
  console.log(`  ${name}: precision ${share(read)}, recall ${share(stated)}`);
  return right / read >= LEAST_PRECISION && right / stated >= LEAST_RECALL;
}
