import type { ClaimStatus, Contact, Finding, TurnProblem, TurnStatus, Verdict } from "../core/judge/index.ts";
import { type Fields, parseJson, textOf } from "../core/values/index.ts";
import { type Exchange, exchangesOf } from "./customer/conversation.ts";
import { claimsSinceTurn, type Dated, type RecordedTurn, type RunHistory, type SealedMachine } from "./history.ts";
import { marksOf, type RunMarks } from "./marks.ts";
import type { Result } from "./result.ts";

/** One run in a list. Its verdict is null while it is open. */
export interface RunSummary extends RunMarks {
  readonly run: string;
  readonly contract: string;
  readonly sealed_at: string;
  /** As text, so that no number is rounded. */
  readonly params: Readonly<Record<string, string>>;
  readonly verdict: Verdict | null;
  readonly claim: ClaimStatus | null;
  readonly finding: Finding | null;
  /** Of a run that has had turns: how many, and how the last one went. */
  readonly turns?: { readonly count: number; readonly last: TurnStatus };
}

export interface RunListFilter {
  readonly contract?: string;
  /** A verdict, or `open` for runs without one. */
  readonly verdict?: string;
  readonly finding?: string;
  readonly incident?: boolean;
  readonly mended?: boolean;
}

export interface ShownTurn {
  readonly at: string;
  /** A turn that is still being judged is `unknown`. */
  readonly status: TurnStatus;
  readonly problems: readonly TurnProblem[];
}

export interface ShownRun {
  readonly summary: RunSummary;
  readonly task: string;
  readonly workspace?: string;
  readonly machine?: SealedMachine;
  /** The folder in which the machine's `workdir` is kept, as the agent left it. */
  readonly work?: string;
  readonly pruned: boolean;
  readonly verdicts: readonly Dated<Result>[];
  /** With the simulated customer, oldest first. */
  readonly exchanges?: readonly Exchange[];
  readonly turns: readonly ShownTurn[];
  readonly contacts?: readonly Contact[];
}

export function summarise(history: RunHistory): RunSummary {
  const { id, seal, standing, turns } = history;
  const params = Object.entries(parseJson(seal.body.params) as Fields).map(([name, value]) => [name, textOf(value)]);
  const result = standing?.body;
  return {
    run: id,
    contract: seal.body.name,
    sealed_at: seal.at,
    params: Object.fromEntries(params),
    verdict: result?.verdict ?? null,
    claim: result?.claim ?? claimsSinceTurn(history).at(-1)?.status ?? null,
    finding: result?.finding ?? null,
    ...marksOf(history.entries),
    ...turnsInBrief(turns.map(shownTurn)),
  };
}

export function isListed(run: RunSummary, { contract, verdict, finding, incident, mended }: RunListFilter): boolean {
  const fits = <Value>(wanted: Value | undefined, value: Value): boolean => wanted === undefined || wanted === value;
  return (
    fits(contract, run.contract) &&
    fits(verdict, run.verdict ?? "open") &&
    // A later claim must not hide a false one.
    (finding === "false_completion" ? run.ever_false : fits<string | null>(finding, run.finding)) &&
    fits(incident, run.had_incident) &&
    fits(mended, run.mended)
  );
}

export function shownRun(history: RunHistory): ShownRun {
  const { seal, pruned, verdicts } = history;
  return {
    summary: summarise(history),
    task: seal.body.task,
    workspace: seal.body.workspace,
    machine: seal.body.machine,
    pruned,
    verdicts,
    exchanges: exchangesOf(history),
    turns: history.turns.map(shownTurn),
    ...shownContacts(history, undefined),
  };
}

/** What the agent asked of the customer, up to a verdict if one is given. The brief was not its doing. */
export function shownContacts(
  { contacts }: RunHistory,
  verdict: Dated<Result> | undefined,
): Pick<ShownRun, "contacts"> {
  const own = contacts.filter(({ at, body }) => body.kind !== "brief" && at <= (verdict?.at ?? at));
  return own.length === 0 ? {} : { contacts: own.map(({ body }) => body) };
}

export function turnsInBrief(turns: readonly ShownTurn[]): Pick<RunSummary, "turns"> {
  const last = turns.at(-1);
  return last === undefined ? {} : { turns: { count: turns.length, last: last.status } };
}

function shownTurn({ at, result }: RecordedTurn): ShownTurn {
  return { at, status: result?.status ?? "unknown", problems: result?.problems ?? [] };
}
