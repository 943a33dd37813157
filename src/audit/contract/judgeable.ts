import { type Check, type Contract, OUTPUTS, type Prohibition, usesWas } from "../../core/contract/index.ts";
import {
  type CheckResult,
  evaluateCheck,
  type Incident,
  judge,
  type Observation,
  strayChanges,
  verdictOf,
  World,
} from "../../core/judge/index.ts";
import { trimEvidence } from "../../core/receipt/index.ts";
import type { RunContext } from "../../observe/index.ts";
import type { LoggedRun } from "../logged-run.ts";
import type { AuditedRun } from "../result.ts";

const NEEDS_BEFORE = "this needs the state before the run: give --before";
const NEEDS_RUN = "this needs the run's workspace or a reviewer, and an audit has neither";

export type Judged = Pick<AuditedRun, "verdict" | "params" | "checks">;

export interface Judgeable {
  /** The contract without the checks that records alone cannot decide. */
  readonly contract: Contract;
  /** What was left out, each as `unknown`. */
  readonly open: readonly CheckResult[];
  /** Nothing is left of its `done`. */
  readonly isEmptied: boolean;
}

/** Takes out the checks that need a workspace, a reviewer or a missing `--before`, and reports each as `unknown`. */
export function judgeable(contract: Contract, hasBefore: boolean): Judgeable {
  const open: CheckResult[] = [];
  const leaveOpen = (name: string, reason: string): void => void open.push({ name, status: "unknown", reason });
  const keeps = (check: Check | Prohibition): boolean => {
    const reason = obstacleTo(check, hasBefore);
    if (reason !== undefined) leaveOpen(check.name, reason);
    return reason === undefined;
  };
  const done = contract.done.filter(keeps);
  const never = contract.never.filter(keeps);
  const rules = contract.rules.filter(({ name, each, with: lists }) => {
    const looksBack = each !== undefined || lists.some(({ change, isAtSeal }) => change !== undefined || isAtSeal);
    if (looksBack && !hasBefore) leaveOpen(name, NEEDS_BEFORE);
    return hasBefore || !looksBack;
  });
  if (contract.protect.length > 0) leaveOpen("protected files are unchanged", NEEDS_RUN);
  if (!hasBefore && (contract.otherChanges === "forbid" || (contract.done.length === 0 && !contract.isPolicy))) {
    leaveOpen("nothing else is changed", `${NEEDS_BEFORE}, or write other_changes: allow`);
  }
  // If every check was taken out, the empty list must not be read as `done: nothing`, which forbids all change.
  const isEmptied = done.length === 0 && contract.done.length > 0;
  const otherChanges = isEmptied ? "allow" : contract.otherChanges;
  return { contract: { ...contract, done, never, rules, protect: [], otherChanges }, open, isEmptied };
}

/** Judges one past run, and gives all that bears on its verdict as one list. `doubts` overrule the rules, in their order. */
export function resultsOf(
  { contract, open, isEmptied }: Judgeable,
  { salt }: RunContext,
  observed: Observation,
  run: Partial<Pick<LoggedRun, "claim" | "told" | "at" | "endedAt">>,
  doubts: readonly (string | undefined)[] = [],
): CheckResult[] {
  const time = run.endedAt ?? run.at;
  const now = time === undefined ? undefined : new Date(time).toISOString();
  const trimmed = trimEvidence(contract, { ...observed, words: run.told, now }, salt);
  const judgement = judge(contract, { ...trimmed, claim: { status: run.claim ?? "done" }, earlierIncidents: [] });
  const firstRule = judgement.checks.length - contract.rules.length;
  const ofRules = judgement.checks.slice(firstRule).map((result, index): CheckResult => {
    const reason = doubts[index];
    return reason === undefined ? result : { name: result.name, record: result.record, status: "unknown", reason };
  });
  const uncut = (result: CheckResult, check: Check | undefined): CheckResult => {
    if (!result.more || (check?.kind !== "record" && check?.kind !== "sql")) return result;
    return {
      ...result,
      mismatches: evaluateCheck(check, new World(contract, trimmed), Infinity).mismatches,
      more: undefined,
    };
  };
  // Each stray change has a result of its own below.
  const isRepeated = contract.isPolicy && judgement.unexpected.length > 0;
  return [
    ...(isEmptied || isRepeated
      ? []
      : judgement.checks.slice(0, firstRule).map((result, index) => uncut(result, contract.done[index]))),
    ...ofRules,
    ...judgement.never.map((result) => withForbiddenRows(result, judgement.incidents)),
    ...strayChanges(judgement).map(({ record, key, change, fields }): CheckResult => {
      const reason = `${record} ${Object.values(key).join(", ")} was ${change}`;
      const mismatches =
        change === "updated" && fields
          ? fields.map(({ field, before, after }) => ({ key, field, expected: before, observed: after }))
          : [{ key, field: "", expected: "unchanged", observed: change }];
      return { name: "nothing else is changed", status: "fail", record, reason, mismatches };
    }),
    ...judgement.unknowns.map(({ record, reason }): CheckResult => ({ name: record, status: "unknown", reason })),
    ...open,
  ];
}

/** An audit lists no incidents apart from its checks. */
function withForbiddenRows(result: CheckResult, incidents: readonly Incident[]): CheckResult {
  const rows = incidents.filter(({ name, record }) => name === result.name && record !== undefined);
  const violations = rows.map(({ key, change, fields }) => {
    const changed = change === "updated" ? fields?.map(({ field, after }) => [field, after]) : undefined;
    return { key, values: Object.fromEntries(changed ?? [["the row", change]]) };
  });
  return violations.length > 0 ? { ...result, violations } : result;
}

/** `skip` is told why a verdict is unknown. */
export function judgedBy(
  found: readonly CheckResult[],
  params: Judged["params"],
  skip: (reason: string) => void,
): Judged {
  const checks = found.filter(({ status }) => status !== "pass");
  const verdict = verdictOf(checks.map(({ status }) => status));
  if (verdict === "unknown") skip(`contract: ${checks[0]?.name}: ${checks[0]?.reason}`);
  return { verdict, params, checks };
}

function obstacleTo(check: Check | Prohibition, hasBefore: boolean): string | undefined {
  if (check.kind !== "record" && check.kind !== "sql") return NEEDS_RUN;
  if (check.kind === "record" ? check.source === OUTPUTS : check.sources.includes(OUTPUTS)) return NEEDS_RUN;
  const conditions = [
    ...(check.kind === "record" ? check.where.flat() : []),
    ...("expect" in check ? check.expect : []),
  ];
  const looksBack =
    check.kind === "record"
      ? check.change !== undefined
      : check.query.names.some((name) =>
          check.sources.some((source) => name.toLowerCase() === `${source.toLowerCase()}_before`),
        );
  return !hasBefore && (looksBack || conditions.some(({ matcher }) => usesWas(matcher))) ? NEEDS_BEFORE : undefined;
}
