// A worker thread: judges a share of one folder's τ-bench runs under a policy, and posts each run with its result.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import { open } from "donewhen";
import { applyPatch, tauFolder } from "./corpora.js";
import { writeState } from "./judge-corpus.js";

// Every run starts from the same state, so several are claimed against one seal, which halves the time.
const RUNS_PER_SEAL = 20;

const { root, folder, contract, params, workspace, share, shares } = workerData;
const { before, keys, runs } = tauFolder(root, folder);
mkdirSync(workspace);
const donewhen = await open({ home: join(workspace, "home") });
const judged = [];
let sealed;
for (const { run_id, messages, patch, state_ok } of runs.filter((_, index) => index % shares === share)) {
  if (judged.length % RUNS_PER_SEAL === 0) {
    writeState(workspace, before);
    sealed = await donewhen.seal(contract, { workspace, params });
  }
  writeState(workspace, applyPatch(before, patch, keys));
  const result = await donewhen.check(sealed.id, { claim: "done", messages });
  const wrote = Object.values(patch).some((changes) => Object.values(changes).some((rows) => rows.length > 0));
  judged.push({ id: run_id, isRight: state_ok, wrote, result });
}
await donewhen.close();
parentPort.postMessage(judged);
