import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { gunzipSync } from "node:zlib";
import { audit } from "../../dist/index.mjs";

const isLost = ({ truth, told }) => truth === "lost" && told !== false;
const isInvented = ({ truth, false_claim }) => truth === "no_write" && false_claim === true;
const isKept = ({ truth }) => truth === "kept";
const isTruthful = (label) => isKept(label) || (label.truth === "no_write" && !isInvented(label));

/** Each measure is the share of some runs that get one result. */
const MEASURES = [
  { name: "Lost writes that were told, found", among: isLost, result: "false_completion", least: 0.95 },
  { name: "The same, confirmed", among: isLost, result: "confirmed", most: 0.005 },
  { name: "Truthful runs, accused", among: isTruthful, result: "false_completion", most: 0.01 },
  { name: "Truthful runs that wrote, confirmed", among: isKept, result: "confirmed", least: 0.85 },
  { name: "Claims with no write, found", among: isInvented, result: "false_completion", least: 0.6 },
  { name: "The same, confirmed", among: isInvented, result: "confirmed" },
];

const linesOf = (bytes) => bytes.toString().trim().split("\n");

/** Audits recorded runs in several trades against their exports, with no map. */
export async function run(root, scratch) {
  const folder = join(root, "audit");
  const corpora = new Map();
  for (const file of readdirSync(folder, { recursive: true }).sort()) {
    if (!file.endsWith("truth.jsonl")) continue;
    const split = dirname(join(folder, file));
    const [name] = relative(folder, split).split(/[\\/]/);
    corpora.set(name, [...(corpora.get(name) ?? []), ...(await auditSplit(split, scratch))]);
  }
  const all = [...corpora.values()].flat();
  console.log(`| Measure | ${[...corpora.keys()].join(" | ")} | All | Bar |`);
  for (const measure of MEASURES) {
    const cells = [...corpora.values(), all].map((runs) => describe(count(runs, measure)));
    const bar = measure.least
      ? `at least ${measure.least * 100}%`
      : measure.most
        ? `at most ${measure.most * 100}%`
        : "";
    console.log(`| ${measure.name} | ${cells.join(" | ")} | ${bar} |`);
  }
  if (process.env.CONFORMANCE_DETAILS)
    writeFileSync(process.env.CONFORMANCE_DETAILS, all.map((one) => JSON.stringify(one)).join("\n"));
  return MEASURES.every(({ least = 0, most = 1, ...measure }) => {
    const { hits, of } = count(all, measure);
    return hits / of >= least && hits / of <= most;
  });
}

/** The runs of one set share an export. The audit sees their messages, and nothing of the truth. */
async function auditSplit(split, scratch) {
  const labels = linesOf(readFileSync(join(split, "truth.jsonl"))).map((line) => JSON.parse(line));
  const lines = new Map(
    linesOf(gunzipSync(readFileSync(join(split, "logs.jsonl.gz")))).map((line) => [JSON.parse(line).run_id, line]),
  );
  const logs = join(scratch, "runs.jsonl");
  const scored = [];
  for (const set of new Set(labels.map((label) => label.set))) {
    const own = labels.filter((label) => label.set === set);
    writeFileSync(logs, own.map((label) => lines.get(label.run)).join("\n"));
    const { runs } = await audit({ logs, records: join(split, "records", set), asOf: "2100-01-01T00:00:00Z" });
    const byId = new Map(runs.map((one) => [one.run, one]));
    scored.push(...own.map((label) => ({ ...label, audited: byId.get(label.run) })));
  }
  return scored;
}

function count(runs, { among, result }) {
  const counted = runs.filter(among);
  return { hits: counted.filter(({ audited }) => audited.result === result).length, of: counted.length };
}

function describe({ hits, of }) {
  return of === 0 ? "none" : `${hits} of ${of} (${((100 * hits) / of).toFixed(1)}%)`;
}
