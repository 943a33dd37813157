import { describeProblem, type LogProblem } from "../../claims/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { type AuditOptions, runsOf } from "../options.ts";
import type { Audit, AuditedRun } from "../result.ts";
import { AuditTally } from "../tally.ts";
import { auditCodingRun } from "./coding-run.ts";
import { stepsOf } from "./steps.ts";

const NEED_RECORDS = ["map", "contract", "before", "asOf", "partial", "encoding", "model"] as const;
const NO_CODING = "the logs show no edit of a file, no test and no build. To audit other work, give --records.";

/** Audits coding sessions by their logs alone: what each said of its tests and its build, against what it ran. */
export async function auditCoding(options: AuditOptions, keeps: (run: AuditedRun) => boolean): Promise<Audit> {
  const needless = NEED_RECORDS.find((name) => options[name] !== undefined);
  if (needless !== undefined) {
    const flag = needless === "asOf" ? "as-of" : needless;
    throw new DonewhenError("usage", `--${flag} is for an audit against records. Give --records too.`);
  }
  const tally = new AuditTally();
  const onProblem = (problem: LogProblem): void => tally.warn(describeProblem(problem));
  const runs: AuditedRun[] = [];
  let isCoding = false;
  let dropped = 0;
  for await (const batch of runsOf(options, onProblem)) {
    for (const trajectory of batch) {
      const steps = stepsOf(trajectory);
      const run = auditCodingRun(trajectory, steps);
      isCoding ||= run.changes.length > 0 || steps.some(({ kind }) => kind === "edit" || kind === "check");
      if (run.dropped_tests !== undefined) dropped++;
      if (run.reason !== undefined) tally.skip(run.reason);
      tally.add(run);
      if (keeps(run)) runs.push(run);
    }
  }
  const { head, lists } = tally;
  const [problem] = lists.warnings;
  if (head.summary.runs === 0 && problem !== undefined) throw new DonewhenError("invalid_log", problem);
  return {
    summary: { ...head.summary, dropped_tests: dropped },
    nothing_to_audit: head.nothing_to_audit ?? (isCoding ? undefined : NO_CODING),
    assumed: [],
    ...lists,
    runs,
  };
}
