import { parentPort, workerData } from "node:worker_threads";
import type { Lines } from "../../logs/input/stretches.ts";
import { wholeRuns } from "../../logs/whole-runs.ts";
import { type AuditMap, dictionary } from "../../matching/audit-map.ts";
import { digestOf } from "./digest.ts";
import { readRuns } from "./read-runs.ts";

// The program of one of the `SurveyThreads`. It answers each message with a digest, or with undefined.
const tools = dictionary(workerData as AuditMap["tools"]);

parentPort?.on("message", (lines: Lines) => {
  const batch = wholeRuns(lines);
  parentPort?.postMessage(batch && digestOf(batch, readRuns(batch, tools), tools));
});
