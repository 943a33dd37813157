import { OUTPUTS } from "../contract/command.ts";
import { type Contract, rowChecks } from "../contract/contract.ts";
import type { Selector } from "../contract/selector.ts";
import { describeKey } from "./describe.ts";
import type { CheckResult, Judgement, Note, Reported, RowChange } from "./judgement.ts";
import { REPORTED_CHECK } from "./reported.ts";

export const TURN_STATUSES = ["pass", "fail", "unknown"] as const;
export type TurnStatus = (typeof TURN_STATUSES)[number];

export const PROBLEM_KINDS = ["never", "change", "reported", "rule", "unreadable"] as const;

/** One reason why a turn did not pass. Only a `never` cannot be put right. */
export interface TurnProblem {
  readonly kind: (typeof PROBLEM_KINDS)[number];
  /** The name of the rule or of the `never`. For a change, or for what could not be read, the table. */
  readonly name: string;
  readonly status: "fail" | "unknown";
  readonly reason: string;
  /** The owner's hint, on a rule that failed. */
  readonly hint?: string;
  /** The agent's own sentence, for a change that it reported. */
  readonly quote?: string;
}

const MAX_OF_A_KIND = 20;

/**
 * What of a contract is in force at a turn. It is judged as a policy, so that `done` is not asked for, and the checks on
 * rows stay because they explain changes. Whatever needs a command or a person is left out.
 */
export function contractAtTurn(contract: Contract): Contract {
  return {
    ...contract,
    isPolicy: true,
    done: rowChecks(contract).filter((check) => readsSources(check) && (check.kind === "record" || check.as)),
    never: contract.never.filter(readsSources),
    rules: contract.rules.filter(({ isDueAtEnd }) => !isDueAtEnd),
    outputs: undefined,
    user: undefined,
  };
}

function readsSources(selector: Selector): boolean {
  return selector.kind === "record" ? selector.source !== OUTPUTS : !selector.sources.includes(OUTPUTS);
}

/** All that does not pass in a judgement under `contractAtTurn`, failures first. */
export function problemsAtTurn(judgement: Judgement): TurnProblem[] {
  const { checks, never, unknowns, reported = [] } = judgement;
  const [bounds, ...rules] = checks;
  const blindness = bounds?.status === "unknown" ? [{ record: bounds.name, reason: bounds.reason ?? "" }] : [];
  const problems = [
    ...never.flatMap((check) => problemOf(check.status === "fail" ? "never" : "unreadable", check)),
    ...strayChanges(judgement).slice(0, MAX_OF_A_KIND).map(changeProblem),
    ...rules.flatMap((check) => (check.name === REPORTED_CHECK ? [] : problemOf("rule", check))),
    ...reported.flatMap(reportedProblem).slice(0, MAX_OF_A_KIND),
    ...(unknowns.length > 0 ? unknowns : blindness).slice(0, MAX_OF_A_KIND).map(unreadableProblem),
  ];
  return problems.toSorted((a, b) => Number(b.status === "fail") - Number(a.status === "fail"));
}

export function turnStatusOf(problems: readonly TurnProblem[]): TurnStatus {
  return problems.some(({ status }) => status === "fail") ? "fail" : problems.length > 0 ? "unknown" : "pass";
}

function problemOf(kind: TurnProblem["kind"], { name, status, reason = "", hint }: CheckResult): TurnProblem[] {
  if (status === "pass") return [];
  return [{ kind, name, status: status === "fail" ? status : "unknown", reason, ...(hint && { hint }) }];
}

/** What could not be matched holds up no reply. */
function reportedProblem({ status, quote, reason = "" }: Reported): TurnProblem[] {
  return status === "fail" ? [{ kind: "reported", name: REPORTED_CHECK, status, reason, quote }] : [];
}

function changeProblem({ record, key, change, fields = [] }: RowChange): TurnProblem {
  const named = change === "updated" && fields.length > 0 ? ` (${fields.map(({ field }) => field).join(", ")})` : "";
  const reason = `${describeKey(key)} should not have been ${change}${named}`;
  return { kind: "change", name: record, status: "fail", reason };
}

function unreadableProblem({ record, reason }: Note): TurnProblem {
  return { kind: "unreadable", name: record, status: "unknown", reason };
}

/** The unexplained changes that are no incident. An incident is nearly always unexplained too, and is shown once. */
export function strayChanges({ unexpected, incidents }: Judgement): RowChange[] {
  const forbidden = new Set(incidents.map(identityOf));
  return unexpected.filter((change) => !forbidden.has(identityOf(change)));
}

export function identityOf({ record, key }: Partial<RowChange>): string {
  return JSON.stringify([record, key]);
}
