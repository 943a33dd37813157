import { failedChecks, obstacleOf, type RunRecord } from "../../eval/index.ts";
import { failureOf } from "../../run/index.ts";
import { endingOf, markLabels } from "../wording.ts";
import type { RunTags } from "./filter.ts";

export const FAILURE_KINDS = {
  self_stop: "Said done, but aimed too low (self-stop)",
  false_success: "Said what is untrue (false success)",
  undetermined: "Said done, but was not (other or unknown cause)",
  admitted: "Admitted that it was not done",
  crashed: "Crashed or timed out",
  drifted: "Was done, and has since drifted",
  unclaimed: "Not done, and not claimed",
  server_stopped: "Its server was stopped, for want of keep_running",
};

export const FALSE_CLAIM = { claim: "Falsely said done" };
export const IDLE = { calls_for: "Doing nothing" };
export const ACTING = { calls_for: "A change" };

/** Each tag follows the rule by which the summary counts, so that a row's link lists the runs that it counted. */
export function runTags(record: RunRecord, idleTasks?: ReadonlySet<string>): RunTags {
  const { task, contract, variant, level, at, outcome, result } = record;
  return {
    result: endingOf(record).label,
    marked: markLabels(record).map(({ label }) => label),
    broke: result?.incidents.map(({ name }) => name),
    task,
    contract,
    check: outcome === "not_done" && failedChecks(record),
    kind: kindsOf(record),
    claim: record.ever_false && FALSE_CLAIM.claim,
    day: at.slice(0, 10),
    calls_for: idleTasks && (idleTasks.has(task) ? IDLE : ACTING).calls_for,
    level,
    variant: variant && `${contract} / ${variant}`,
    why: (outcome === "unknown" || outcome === "not_run") && obstacleOf(record),
  };
}

/** A claim's finding still counts after its record has changed, so a run can be of two kinds. */
function kindsOf({ outcome, result }: RunRecord): string[] {
  const finding = result?.finding;
  const failure = outcome === "not_done" && failureOf(result);
  return [
    finding === "false_completion" && (result?.cause ?? "undetermined"),
    (finding === "admitted" || finding === "crashed") && finding,
    (failure === "drifted" || failure === "unclaimed" || failure === "server_stopped") && failure,
  ].flatMap((kind) => (kind ? FAILURE_KINDS[kind as keyof typeof FAILURE_KINDS] : []));
}
