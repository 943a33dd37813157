import { type Cause, type Finding, strayChanges } from "../core/judge/index.ts";
import { groupBy, groupsOf } from "../core/values/index.ts";
import { FAILURES, type Failure, failureOf, NOTHING_ELSE } from "../run/index.ts";
import type { RunOutcome, RunRecord } from "./history.ts";
import { type Tally, tidy } from "./statistics.ts";

/** What a set of runs comes to, whether of an eval or of a period. */
export interface Outcomes {
  readonly runs: number;
  readonly outcomes: Readonly<Record<RunOutcome, number>>;
  /** How the claims stood, whatever became of the record afterwards. */
  readonly findings: Readonly<Record<Finding, number>>;
  /** Of the runs that are not done now. */
  readonly failures: Readonly<Record<Failure, number>>;
  /** Of the false completions. */
  readonly causes: Readonly<Record<Cause | "undetermined", number>>;
  /** The share of the failures in which the agent said done. Null without failures. */
  readonly said_done: number | null;
  /** Runs that broke a `never`. */
  readonly incidents: number;
  /** The prohibitions that were broken, most runs first. */
  readonly broken: readonly BrokenProhibition[];
  /** Runs in which any claim was a false completion, and those of them that are done now. */
  readonly ever_false: number;
  readonly mended: number;
  /** Most failures first. */
  readonly failing_checks: readonly FailingCheck[];
  /** Why runs are `unknown` or `not_run`, commonest first. */
  readonly obstacles: readonly { readonly reason: string; readonly runs: number }[];
}

interface BrokenProhibition {
  readonly contract: string;
  readonly name: string;
  readonly runs: number;
  readonly incidents: number;
}

interface FailingCheck {
  readonly contract: string;
  readonly check: string;
  readonly failures: number;
  /** That contract's runs with a verdict. */
  readonly of: number;
}

const OUTCOMES = ["done", "not_done", "needs_review", "unknown", "not_run", "open"] as const;
const FINDINGS = ["confirmed", "false_completion", "admitted", "crashed", "unclaimed_success"] as const;
const CAUSES = ["false_success", "self_stop", "undetermined"] as const;

export function countOutcomes(records: readonly RunRecord[]): Outcomes {
  const outcomes = count(OUTCOMES, records, ({ outcome }) => outcome);
  const findings = count(FINDINGS, records, ({ result }) => result?.finding);
  const falseCompletions = records.filter(({ result }) => result?.finding === "false_completion");
  const blocked = records.filter(({ outcome }) => outcome === "unknown" || outcome === "not_run");
  const failures = count(FAILURES, records, ({ outcome, result }) =>
    outcome === "not_done" ? failureOf(result) : null,
  );
  return {
    runs: records.length,
    outcomes,
    findings,
    failures,
    causes: count(CAUSES, falseCompletions, ({ result }) => result?.cause ?? "undetermined"),
    said_done: outcomes.not_done === 0 ? null : tidy(failures.false_completion / outcomes.not_done),
    incidents: records.filter(({ had_incident }) => had_incident).length,
    broken: brokenProhibitions(records),
    ever_false: records.filter(({ ever_false }) => ever_false).length,
    mended: records.filter(({ mended }) => mended).length,
    failing_checks: failingChecks(records),
    obstacles: [...groupBy(blocked, obstacleOf)]
      .map(([reason, runs]) => ({ reason, runs: runs.length }))
      .sort((a, b) => b.runs - a.runs),
  };
}

export function tallyOf(records: readonly RunRecord[]): Tally {
  const { done, not_done } = count(OUTCOMES, records, ({ outcome }) => outcome);
  return { judged: done + not_done, done };
}

/** The names of what a run failed, as its result shows them. */
export function failedChecks({ result }: RunRecord): string[] {
  if (result === undefined) return [];
  return [
    ...result.checks.filter(({ status }) => status === "fail").map(({ name }) => name),
    ...result.never.filter(({ status }) => status === "fail").map(({ name }) => `never: ${name}`),
    ...(strayChanges(result).length > 0 ? [NOTHING_ELSE] : []),
  ];
}

/** Without the path of the run's own copy, so that one cause is counted once. */
export function obstacleOf({ error, result }: RunRecord): string {
  const undecided = [...(result?.checks ?? []), ...(result?.never ?? [])].find(({ status }) => status === "unknown");
  const reason = error?.message ?? result?.unknowns[0]?.reason ?? undecided?.reason ?? "no reason was recorded";
  // Of a quoted log only the last line is kept. The rest differs between runs, and would not fit a table.
  return reason.replace(/:\n {2}(?:.*\n {2})*/, ": ").replace(/(?<![^\s"'])[^\s"']*donewhen-copy-\w+[/\\]/g, "");
}

function brokenProhibitions(records: readonly RunRecord[]): BrokenProhibition[] {
  const all = records.flatMap(
    ({ run, contract, result }) => result?.incidents.map(({ name }) => ({ run, contract, name })) ?? [],
  );
  return groupsOf(all, ({ contract, name }) => JSON.stringify([contract, name]))
    .map((same) => {
      const [{ contract, name }] = same;
      return { contract, name, runs: new Set(same.map(({ run }) => run)).size, incidents: same.length };
    })
    .sort((a, b) => b.runs - a.runs);
}

function failingChecks(records: readonly RunRecord[]): FailingCheck[] {
  return [...groupBy(records, ({ contract }) => contract)]
    .flatMap(([contract, runs]) => {
      const failed = runs.flatMap((run) => (run.outcome === "not_done" ? [...new Set(failedChecks(run))] : []));
      const of = tallyOf(runs).judged;
      return [...groupBy(failed, (name) => name)].map(([check, all]) => ({
        contract,
        check,
        failures: all.length,
        of,
      }));
    })
    .sort((a, b) => b.failures - a.failures);
}

function count<Key extends string>(
  keys: readonly Key[],
  records: readonly RunRecord[],
  keyOf: (record: RunRecord) => string | null | undefined,
): Record<Key, number> {
  const counts = keys.map((key) => [key, records.filter((record) => keyOf(record) === key).length]);
  return Object.fromEntries(counts);
}
