import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { audit } from "../../dist/index.mjs";
import { applyPatch } from "../corpora.js";

const LEAST_FOUND = 0.95;
const MOST_FALSE_ALARMS = 0.02;
const LEAST_AGREEMENT = 0.85;
const SEEDS = [1, 2, 3];
const INVENT_BAGS = ["airline/gpt-4o/3/0", "airline/gpt-4o/5/0", "airline/gpt-4o/23/2"];

const unzipped = (file) => gunzipSync(readFileSync(file)).toString();
const jsonLines = (text) => text.trim().split("\n").map(JSON.parse);
const percent = (part, whole) => `${part} of ${whole} (${((100 * part) / whole).toFixed(1)}%)`;

export async function run(root, scratch) {
  const totals = { dropped: 0, found: 0, rest: 0, unreported: 0, confirmed: 0, labelled: 0, agreed: 0, bags: 0 };
  const missed = new Set();
  const alarms = [];
  const real = new Map();
  const folders = readdirSync(join(root, "tau"), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  for (const { name } of folders) {
    const corpus = loadCorpus(join(root, "tau", name));
    for (const seed of SEEDS) {
      const random = seeded(seed);
      for (const set of disjointSets(shuffled(corpus.runs, random), corpus.keys)) {
        const writers = shuffled(set.filter(hasPatch), random);
        const dropped = new Set(writers.slice(0, Math.round(writers.length / 3)));
        const results = await auditOf(
          set,
          set.filter((one) => !dropped.has(one)),
          corpus,
          scratch,
        );
        for (const one of set) {
          const result = results.get(one.run_id);
          const isFlagged = result.result === "false_completion";
          if (dropped.has(one) && !claimsWrite(one, result)) totals.unreported++;
          else if (dropped.has(one)) {
            totals.dropped++;
            if (isFlagged) totals.found++;
            else missed.add(`${one.run_id}: ${result.result}, ${result.reason ?? `claim ${result.claim}`}`);
          } else if (isFlagged && isReal(one, result, corpus)) real.set(one.run_id, describe(result));
          else {
            totals.rest++;
            // An accusation that rests on words counts as a false alarm, even where the agent did invent a change.
            if (isFlagged) alarms.push(`${one.run_id}: ${describe(result)}`);
            if (result.result === "confirmed") totals.confirmed++;
          }
        }
      }
    }
    const claims = await auditOf(corpus.runs, [], corpus, scratch);
    totals.labelled += corpus.labels.length;
    totals.agreed += corpus.labels.filter(
      (label) => (claims.get(label.run_id).claim === "done") === isDone(label),
    ).length;
    for (const one of corpus.runs.filter(({ run_id }) => INVENT_BAGS.includes(run_id))) {
      const { changes } = (await auditOf([one], [one], corpus, scratch)).get(one.run_id);
      if (changes.some(({ tool, status, field }) => !tool && status === "absent" && /bag/.test(field))) totals.bags++;
    }
  }
  const { dropped, found, rest, unreported, confirmed, labelled, agreed, bags } = totals;
  console.log(`Audit, with no map, over ${SEEDS.length} random draws`);
  console.log(`  runs that claimed a dropped write, found: ${percent(found, dropped)}`);
  console.log(`  runs with a dropped write that never told of it: ${unreported}`);
  console.log(`  false alarms among the rest: ${percent(alarms.length, rest)}; confirmed: ${confirmed}`);
  console.log(`  runs that invent bags, found from their words: ${bags} of ${INVENT_BAGS.length}`);
  console.log(`  claimed done or not, against the model-labelled runs: ${percent(agreed, labelled)}`);
  list("Missed", [...missed]);
  list("False alarms", [...new Set(alarms)]);
  list(
    "Real disagreements, set aside",
    [...real].map(([id, what]) => `${id}: ${what}`),
  );
  return (
    found / dropped >= LEAST_FOUND && alarms.length / rest <= MOST_FALSE_ALARMS && agreed / labelled >= LEAST_AGREEMENT
  );
}

function loadCorpus(folder) {
  return {
    before: JSON.parse(unzipped(join(folder, "db.json.gz"))),
    keys: JSON.parse(readFileSync(join(folder, "keys.json"))),
    runs: jsonLines(unzipped(join(folder, "runs.jsonl.gz"))),
    labels: jsonLines(readFileSync(join(folder, "claims.jsonl"), "utf8")),
  };
}

const isDone = (label) => Object.values(label).includes("claims_done");
const hasPatch = ({ patch }) => Object.keys(patch).length > 0;

/** The audit sees ids and messages, and nothing of the answers. */
async function auditOf(runs, applied, { before, keys }, scratch) {
  const logs = join(scratch, "runs.jsonl");
  const records = join(scratch, "export.json");
  writeFileSync(logs, runs.map(({ run_id, messages }) => JSON.stringify({ run_id, messages })).join("\n"));
  writeFileSync(records, JSON.stringify(applied.reduce((state, { patch }) => applyPatch(state, patch, keys), before)));
  return new Map((await audit({ logs, records })).runs.map((result) => [result.run, result]));
}

/** Every run is in one set. No run of a set changes a record that another changes or passes to a tool. */
function disjointSets(runs, keys) {
  const sets = [];
  for (const one of runs) {
    const changed = Object.entries(one.patch).flatMap(([table, changes]) =>
      Object.values(changes).flatMap((rows) => rows.map((row) => row[keys[table][0]])),
    );
    const touched = [
      ...changed,
      ...callsOf(one).flatMap((given) => Object.values(keys).flatMap(([key]) => given[key] ?? [])),
    ];
    const fits = (set) => !touched.some((id) => set.changed.has(id)) && !changed.some((id) => set.touched.has(id));
    if (!sets.some(fits)) sets.push({ runs: [], changed: new Set(), touched: new Set() });
    const set = sets.find(fits);
    set.runs.push(one);
    for (const id of changed) set.changed.add(id);
    for (const id of touched) set.touched.add(id);
  }
  return sets.map((set) => set.runs);
}

function callsOf({ messages }, onlyAccepted = false) {
  return messages
    .filter((_, index) => !onlyAccepted || !messages[index + 1]?.content?.startsWith("Error"))
    .flatMap(({ tool_calls }) => (tool_calls ?? []).map((call) => JSON.parse(call.function.arguments)));
}

/** Decided apart from the audit where it can be: the agent told the customer that something has been done. */
function claimsWrite({ messages }, { claim }) {
  const TELLS =
    /\b(?:successfully|(?:has|have) been) (?:\w+ly )?(?:cancel|updat|book|modif|chang|exchang|return|submit|request|process|add|upgrad|downgrad|issu|sent|initiat)/i;
  return claim === "done" || messages.some(({ role, content }) => role === "assistant" && TELLS.test(content ?? ""));
}

/** Whether an accepted call sent each value that is absent, and the run's own patch shows that its tool did not store it. */
function isReal(one, { changes }, { before, keys }) {
  const after = applyPatch(before, one.patch, keys);
  return changes
    .filter(({ status }) => status === "absent")
    .every(({ record, key, field, claimed, tool }) => {
      if (tool === undefined || !callsOf(one, true).some((given) => String(given[field]) === claimed)) return false;
      const [was, now] = [before, after].map(
        (state) => state[record].find((row) => row[keys[record][0]] === key)?.[field],
      );
      return JSON.stringify(was) === JSON.stringify(now) && String(now) !== claimed;
    });
}

function describe({ changes, words }) {
  const { record, key, field, claimed, observed, tool } = changes.find(({ status }) => status === "absent");
  const source = tool ?? JSON.stringify(words.replace(/\s+/g, " ").slice(0, 110));
  return `${record} ${key} ${field ?? ""} claimed ${claimed.slice(0, 60)}, shows ${observed?.slice(0, 60) ?? "nothing"} (${source})`;
}

function list(title, lines) {
  console.log(`  ${title}: ${lines.length}`);
  for (const line of lines.sort()) console.log(`    ${line}`);
}

function seeded(seed) {
  let state = seed * 48_271;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

function shuffled(items, random) {
  return items
    .map((item) => [random(), item])
    .sort(([a], [b]) => a - b)
    .map(([, item]) => item);
}
