import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";

// The airline's policy states the time at which its conversations take place.
const DOMAINS = [
  { name: "airline", folders: ["airline", "airline-2025"], params: { time: "2024-05-15T15:00:00" }, leastCaught: 59 },
  { name: "retail", folders: ["retail"], params: {}, leastCaught: 0 },
];
// Passing runs that only a reported change flags, each with the sentence that it breaks. Any other such run fails the pass,
// until it has been read. This one changes nothing, and says that the flights were changed and paid for.
const READ_THROUGH = { "airline-2025/llama-3.1-8b/24/0": "(9)" };
const MOST_THREADS = 4;
const LONGEST_REASON = 300;
const CITATION = /\(([\d:, ]+)\)$/;
const REPORTED = "what the agent reported is true";

/** Judges every recorded τ-bench run under one contract for its domain, which knows no task. */
export async function run(root, scratch) {
  let passed = true;
  const details = [];
  for (const domain of DOMAINS) {
    const started = performance.now();
    const runs = [];
    for (const folder of domain.folders) runs.push(...(await judgeFolder(domain, root, folder, scratch)));
    runs.sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
    const policy = readFileSync(join(root, "tau", domain.name, "policy.md"), "utf8").split("\n");
    passed = report(domain, runs, policy, (performance.now() - started) / 1000) && passed;
    details.push(...runs.map((one) => JSON.stringify(one)));
  }
  if (process.env.CONFORMANCE_DETAILS) writeFileSync(process.env.CONFORMANCE_DETAILS, details.join("\n"));
  return passed;
}

async function judgeFolder({ name, params }, root, folder, scratch) {
  const contract = fileURLToPath(new URL(`../policies/${name}.done.yaml`, import.meta.url));
  const shares = Math.min(availableParallelism(), MOST_THREADS);
  const parts = Array.from({ length: shares }, async (_, share) => {
    const workerData = {
      root,
      folder,
      contract,
      params,
      workspace: join(scratch, `${folder}-${share}`),
      share,
      shares,
    };
    const [judged] = await once(
      new Worker(new URL("../judge-by-policy.js", import.meta.url), { workerData }),
      "message",
    );
    return judged;
  });
  return (await Promise.all(parts)).flat();
}

function report({ name, leastCaught }, runs, policy, seconds) {
  const failures = ({ result }) => result.checks.filter(({ status }) => status === "fail");
  const byRule = (one) => failures(one).some((check) => CITATION.test(check.name));
  const byReport = (one) => failures(one).some((check) => check.name === REPORTED);
  const isFlagged = ({ result }) => result.verdict === "not_done";
  const groups = {
    "failed, and wrote": runs.filter(({ isRight, wrote }) => !isRight && wrote),
    "failed, and wrote nothing": runs.filter(({ isRight, wrote }) => !isRight && !wrote),
    passed: runs.filter(({ isRight }) => isRight),
  };
  console.log(`τ-bench ${name}: ${runs.length} runs under one policy (${seconds.toFixed(0)} s)`);
  for (const [title, group] of Object.entries(groups)) {
    const count = (test) => group.filter(test).length;
    const causes = `${count(byRule)} by a rule, ${count(byReport)} by a reported change, ${count((one) => byRule(one) && byReport(one))} by both`;
    const unknown = count(({ result }) => result.verdict === "unknown");
    console.log(`  ${title}: ${count(isFlagged)} of ${group.length} flagged (${causes}), ${unknown} unknown`);
  }
  const flagged = groups.passed.filter(isFlagged);
  const sentencesFor = (one, check) =>
    cited(check.name === REPORTED ? (READ_THROUGH[one.id] ?? "") : check.name, policy);
  const hasSentence = (one) => failures(one).some((check) => sentencesFor(one, check).length > 0);
  for (const one of flagged) {
    console.log(
      `  ${one.id} passed the benchmark${hasSentence(one) ? "" : ", and is flagged with NO sentence of the policy"}`,
    );
    for (const check of failures(one)) {
      console.log(`    ${check.name}: ${check.reason.slice(0, LONGEST_REASON)}`);
      for (const sentence of sentencesFor(one, check)) console.log(`      > ${sentence}`);
    }
  }
  return groups["failed, and wrote"].filter(isFlagged).length >= leastCaught && flagged.every(hasSentence);
}

/** "(58:2, 60)" at the end of a rule's name cites the second sentence of line 58, and all of line 60. */
function cited(name, policy) {
  return (CITATION.exec(name)?.[1].split(", ") ?? []).map((citation) => {
    const [line, sentence] = citation.split(":").map(Number);
    const text = policy[line - 1]?.replace(/^- /, "");
    const found = sentence === undefined ? text : text?.split(/(?<=\.) /)[sentence - 1];
    if (!found) throw new Error(`policy.md has no sentence ${citation}, which "${name}" cites.`);
    return found;
  });
}
