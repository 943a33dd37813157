import type { Audit, AuditedCheck, AuditedRun } from "../../audit/index.ts";
import { describeKey, identityOf, TEST_STATES } from "../../core/judge/index.ts";
import { groupBy } from "../../core/values/index.ts";
import { obstacleOf, type RunRecord } from "../../eval/index.ts";
import { NOTHING_ELSE, type RunMarks } from "../../run/index.ts";
import { type DetailedRecord, wholeChecks } from "../details.ts";
import { type ENDINGS, endingOf, neverLabel } from "../wording.ts";
import { droppedLines, wrongChanges } from "./audit.ts";
import { everyChange } from "./run.ts";

/** One thing to put right: a wrong field, a row, or a check that names no row. */
export interface Repair {
  readonly run: string | null;
  readonly record?: string | null;
  readonly key?: string | null;
  readonly field?: string | null;
  readonly expected?: string | null;
  readonly observed?: string | null;
  readonly problem?: string;
  /** The export, and the line or row in it. */
  readonly file?: string;
  readonly line?: string | number;
  readonly tool?: string;
  readonly agent?: string;
  readonly log?: string;
  readonly task?: string;
  readonly result?: string;
}

type Fault = Omit<Repair, "run">;

const FAULT_COLUMNS = ["record", "key", "field", "expected", "observed", "problem"] as const;
export const AUDIT_REPAIR_COLUMNS = ["run", "file", "line", ...FAULT_COLUMNS, "tool", "agent", "log"] as const;
export const RUN_REPAIR_COLUMNS = ["run", "task", "result", ...FAULT_COLUMNS] as const;

export function auditRepairs(audited: AuditedRun, doubled: NonNullable<Audit["doubled"]>): Repair[] {
  const { run, agent, log, checks = [] } = audited;
  const faults: Fault[] = [
    ...wrongChanges(audited).map(({ record, key, field, claimed, observed, reason, error, tool, file, row }) => {
      const failure = error && `the call failed: ${error}`;
      const problem = [reason, failure].filter(Boolean).join("; ") || "the record does not show what was claimed";
      return { record, key, field, expected: claimed, observed, problem, tool, file, line: row };
    }),
    ...doubled.flatMap(({ record, tool, file, rows }) =>
      rows.map((row) => ({ record, tool, file, [file ? "line" : "key"]: row, problem: "written more than once" })),
    ),
    ...checks.filter(({ status }) => status === "fail").flatMap(checkFaults),
    ...droppedLines(audited).map((problem) => ({ problem })),
  ];
  return faults.map((fault) => ({ run, agent, log, ...fault }));
}

/** True unless the run is open or done, and never had a fault. */
export function hasFinding(
  ending: RunRecord["outcome"] | keyof typeof ENDINGS,
  { had_incident, ever_false }: RunMarks,
): boolean {
  return had_incident || ever_false || (ending !== "done" && ending !== "open");
}

/** At least one for a run with a finding, and none for any other. */
export function runRepairs(record: DetailedRecord): Repair[] {
  if (!hasFinding(record.outcome, record)) return [];
  const { run, task, result } = record;
  const incidents = result?.incidents ?? [];
  const ofRows = incidents.filter((incident) => incident.record !== undefined && incident.change !== undefined);
  const forbiddenBy = groupBy(ofRows, identityOf);
  // These checks are told by the lines of their rows, unless the result had no room for them all.
  const toldByRows = new Set([NOTHING_ELSE, ...(result?.more?.incidents ? [] : ofRows.map(neverLabel))]);
  const unmet = result
    ? wholeChecks(result, record.details).filter(({ name, status }) => status !== "pass" && !toldByRows.has(name))
    : [];
  const stray = (result ? everyChange(result) : []).flatMap(({ change: { record, key, change, fields }, flag }) => {
    const why = forbiddenBy.get(identityOf({ record, key }))?.map(neverLabel).join("; ") ?? flag;
    const row = { record, key: describeKey(key), problem: `${why}: the row was ${change}` };
    if (flag === undefined) return [];
    if (change !== "updated" || !fields?.length) return row;
    return fields.map(({ field, before, after }) => ({ ...row, field, expected: before, observed: after }));
  });
  const faults = [...unmet.flatMap(checkFaults), ...stray];
  const whole = { problem: wholeProblem(record) };
  return (faults.length > 0 ? faults : [whole]).map((fault) => ({
    run,
    task,
    result: endingOf(record).label,
    ...fault,
  }));
}

function wholeProblem(record: RunRecord): string {
  if (record.had_incident) return "it had an incident at a turn";
  return record.result || record.ever_false ? "it was not done when the agent said so" : obstacleOf(record);
}

export function repairText({ record, key, field, expected, observed, problem }: Repair): string {
  const values = [observed && `is ${observed}`, expected && `expected ${expected}`].filter(Boolean).join(", ");
  return [problem, key && [record, key, field, values].filter(Boolean).join(" ")].filter(Boolean).join(": ");
}

function checkFaults(check: AuditedCheck): Fault[] {
  const { name, record, file, reason, question, mismatches = [], violations = [], tests, more } = check;
  const rows = [
    ...mismatches.map(({ key, field, expected, observed, row }) => {
      return { file, line: row, record, key: describeKey(key), field, expected, observed, problem: name };
    }),
    ...violations.map(({ key, values, row }) => {
      const observed = Object.entries(values).map(([what, value]) => `${what} is ${value}`);
      return { file, line: row, record, key: describeKey(key), observed: observed.join(", "), problem: name };
    }),
    ...(tests?.noted ?? []).map(({ file, name: test, state }) => {
      return { record: file, key: test, observed: TEST_STATES[state], problem: name };
    }),
    ...(more ? [{ record, problem: `${name}: and ${more} more like these` }] : []),
  ];
  return rows.length > 0 ? rows : [{ file, record, problem: [name, reason ?? question].filter(Boolean).join(": ") }];
}
