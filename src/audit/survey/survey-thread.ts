import { parentPort, workerData } from "node:worker_threads";
import type { Lines } from "../../logs/input/stretches.ts";
import { readWholeRuns } from "../../logs/whole-runs.ts";
import { type AuditMap, dictionary } from "../../matching/audit-map.ts";
import { Digester } from "./digest.ts";
import { hasZonelessTimes, readRun } from "./read-run.ts";

// The program of one of the `SurveyThreads`. It answers each message with a digest, or with undefined.
const tools = dictionary(workerData as AuditMap["tools"]);
const digester = new Digester(tools);

parentPort?.on("message", (lines: Lines) => {
  let isZoneless = false;
  const isRead = readWholeRuns(lines, (trajectory) => {
    isZoneless ||= hasZonelessTimes(trajectory);
    digester.add(readRun(trajectory, tools));
  });
  const digest = digester.take();
  parentPort?.postMessage(isRead ? { ...digest, hasZonelessTimes: isZoneless } : undefined);
});
