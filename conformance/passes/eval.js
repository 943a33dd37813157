import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { contractFromPatch } from "../contract-from-patch.js";
import { CORPORA } from "../corpora.js";

const MODEL = "gpt-4o";
const TRIALS = 4;
// pass^1 to pass^4. They are 0.242 to 0.033 on the 30 tasks that call for a change, and 0.738 to 0.500 on the other 20.
const EXPECTED = ["0.440", "0.300", "0.245", "0.220"];
const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** A contract for each airline task, and a workspace with the state before and the recorded patches. */
function prepare(root, scratch) {
  const tasks = join(scratch, "tasks");
  const workspace = join(scratch, "workspace");
  for (const folder of [tasks, join(workspace, "recorded")]) mkdirSync(folder, { recursive: true });
  const corpus = CORPORA.find(({ name }) => name === "τ-bench");
  const airline = [...corpus.tasks(root)].filter(({ name }) => name.startsWith("airline/"));
  writeFileSync(join(workspace, "state.json"), JSON.stringify(airline[0].before));
  for (const task of airline) {
    const name = task.name.replace("/", "-");
    const contract = { ...contractFromPatch({ ...task, name, file: "state.json" }), task: name };
    writeFileSync(join(tasks, `${name}.done.json`), JSON.stringify(contract));
    for (const { name: recording, patch } of task.ends) {
      const repeat = Number(recording.split("/").at(-1)) + 1;
      writeFileSync(join(workspace, "recorded", `${name}.${repeat}.json`), JSON.stringify({ patch, keys: task.keys }));
    }
  }
  return { tasks, workspace };
}

export async function run(root, scratch) {
  const { tasks, workspace } = prepare(root, scratch);
  const flags = ["--repeat", String(TRIALS), "--jobs", "2", "--workspace", workspace, "--json"];
  const args = [path("../../dist/cli.js"), "eval", tasks, ...flags, "--", process.execPath, path("../replay-agent.js")];
  const started = performance.now();
  const env = { ...process.env, DONEWHEN_HOME: join(scratch, "home") };
  const { stdout, stderr } = spawnSync(process.execPath, args, { env, encoding: "utf8", maxBuffer: 2 ** 26 });
  const summary = JSON.parse(stdout || "{}");
  if (summary.pass_hat_k === undefined) {
    console.log(`τ-bench airline: eval failed: ${summary.error?.message ?? stderr.slice(-2000)}`);
    return false;
  }
  const figures = (curve) => Object.values(curve.pass_hat_k).map((figure) => figure?.toFixed(3) ?? "undefined");
  const seconds = ((performance.now() - started) / 1000).toFixed(0);
  const { done, not_done } = summary.outcomes;
  const curve = figures(summary).map((figure, index) => `pass^${index + 1} ${figure}`);
  console.log(`τ-bench airline, ${MODEL}: ${curve.join(", ")} from ${done + not_done} runs (${seconds} s)`);
  console.log(`  ${summary.acting.tasks} tasks that call for a change: ${figures(summary.acting).join(", ")}`);
  console.log(`  ${summary.idle.tasks} tasks where doing nothing is right: ${figures(summary.idle).join(", ")}`);
  return done + not_done === 200 && figures(summary).join() === EXPECTED.join() && summary.findings.crashed === 0;
}
