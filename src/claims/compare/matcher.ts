import { observe, plainRow } from "../../core/judge/index.ts";
import { stringifyJson, textOf } from "../../core/values/index.ts";
import type { ClaimedChange } from "../extract/claimed-change.ts";
import type { Guesses } from "../map/guesses.ts";
import { learnLabels, learnStatus, learnUnits } from "../map/learning.ts";
import { ToolPlan } from "../map/tool-plan.ts";
import { idToken } from "../names/ids.ts";
import type { Survey } from "../records/survey.ts";
import type { RecordTable } from "../records/table.ts";
import { type AgreementOptions, agrees } from "./values.ts";
import { type CheckedChange, checkWrite, faultsOf, ofWholeRow, type WriteOutcome } from "./write-check.ts";

/** Holds writes against the records. It first makes a plan for each tool and learns from that tool's example writes. */
export class WriteMatcher {
  /** The outcomes of the example writes, before anything was learnt from them. */
  readonly examples: readonly WriteOutcome[];
  private readonly plans = new Map<string, ToolPlan>();

  constructor(survey: Survey, tables: readonly RecordTable[], guesses: Guesses) {
    const commonestFirst = [...survey.examples].sort(([, a], [, b]) => b.length - a.length);
    this.examples = commonestFirst.flatMap(([tool, [first, ...rest]]) => {
      if (first === undefined) return [];
      const plan = new ToolPlan([first, ...rest], tables, guesses);
      this.plans.set(tool, plan);
      const outcomes = [first, ...rest].map((write) => checkWrite(write, plan, write.quote ?? ""));
      learnUnits(outcomes);
      learnLabels(outcomes);
      learnStatus(outcomes);
      return outcomes;
    });
  }

  /** Checks one run's writes, in order. A mismatch is dropped if a later write of the same run replaced the value. */
  check(writes: readonly ClaimedChange[], said: string): WriteOutcome[] {
    const outcomes: WriteOutcome[] = [];
    for (const write of writes) {
      const outcome = this.checkOne(write, write.quote ?? said);
      if (outcome !== undefined) outcomes.push(outcome);
    }
    if (outcomes.length < 2) return outcomes;
    return outcomes.map((outcome, index) => {
      if (isDuplicateCreate(outcome, outcomes.slice(0, index))) {
        const reason = `${outcome.write.tool} was called alike more often than there are such rows`;
        return { ...outcome, checks: [ofWholeRow(outcome.plan, "unknown", reason)] };
      }
      const later = outcomes.slice(index + 1).filter(({ write }) => write.basis !== "words");
      const spoken = outcomes.filter(({ write }) => write.basis === "words" && write !== outcome.write);
      const checks = outcome.checks.filter((check) => {
        if (check.status === "holds") return true;
        // Where a call's code cannot be read, the agent's words for the same field decide.
        const others = check.status === "unknown" ? [...later, ...spoken] : later;
        return !others.some((other) => overrides(other, outcome, check, false));
      });
      return { ...outcome, checks };
    });
  }

  private checkOne(write: ClaimedChange, said: string): WriteOutcome | undefined {
    const plan = this.plans.get(write.tool);
    if (plan === undefined || plan.action === "ignore") return undefined;
    if (write.candidates === undefined) return checkWrite(write, plan, said);
    const outcomes = write.candidates.map((id) =>
      checkWrite({ ...write, arguments: { ...write.arguments, id } }, plan, said),
    );
    const found = outcomes.filter(({ row }) => row !== undefined);
    return (found.length > 0 ? found : outcomes).reduce((best, next) =>
      faultsOf(next) <= faultsOf(best) ? next : best,
    );
  }
}

/**
 * True if identical creating calls outnumber the matching rows. That is `unknown` and not absent, because the system
 * may have dropped a repeat.
 */
function isDuplicateCreate({ write, plan, location, row }: WriteOutcome, earlier: readonly WriteOutcome[]): boolean {
  if (plan.action !== "create" || write.basis !== "call" || row === undefined || location?.isKey !== false)
    return false;
  const given = stringifyJson(write.arguments);
  const alike = earlier.filter(
    (other) => other.plan === plan && other.write.basis === "call" && stringifyJson(other.write.arguments) === given,
  );
  return alike.length >= location.rows.length;
}

const PLAIN_COMPARISON: AgreementOptions = {
  isPart: false,
  isWhole: false,
  labels: () => ({ seen: new Set(), sampled: 0, isLoose: false, said: "" }),
};

/** Whether a later write accounts for a record that no longer bears out an earlier one. */
export function overrides(
  later: WriteOutcome,
  earlier: WriteOutcome,
  check: CheckedChange,
  mustHold: boolean,
): boolean {
  if (earlier.row === undefined && isRenamed(later, earlier)) return true;
  if (!isSameRow(later, earlier)) return false;
  const counts = ({ status }: CheckedChange): boolean => status === "holds" || (!mustHold && status === "absent");
  if (later.plan.action === "delete") return later.checks.every(counts);
  if (check.claim === undefined) return earlier.plan.action === "delete" && later.plan.action === "create";
  const { column, kind, value } = check.claim;
  const replaces = (other: CheckedChange): boolean =>
    other.claim?.column === column && (other.claim.kind !== "added" || kind === "removed") && counts(other);
  if (later.checks.some(replaces)) return true;
  // A side effect shows in the tools' answers: the first had the claimed value, and the second has the record's.
  const [first, second] = [earlier, later].map(({ parts }) => observe(plainRow(parts.echo ?? {}), column.name));
  if (first === undefined || second === undefined || second.value === null) return false;
  return agrees(value, first, PLAIN_COMPARISON) === true && textOf(second.value) === textOf(check.observed);
}

/** True if a later write changed the field, such as a subject, by which the earlier write's row had to be found. */
function isRenamed(later: WriteOutcome, { location }: WriteOutcome): boolean {
  if (location?.by === undefined || location.isKey || location.by.inResult || later.plan.action !== "update")
    return false;
  const column = later.plan.columnFor(location.by.path, location.table);
  return later.checks.some(({ claim, status }) => claim !== undefined && claim.column === column && status === "holds");
}

function isSameRow(a: WriteOutcome, b: WriteOutcome): boolean {
  if (a.location === undefined || a.location.table.name !== b.location?.table.name) return false;
  if (a.row?.position !== undefined && b.row !== undefined) return a.row.position === b.row.position;
  return a.location.by !== undefined && idToken(a.location.by.id) === idToken(b.location.by?.id ?? "");
}
