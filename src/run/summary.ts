import type { ClaimStatus, Finding, Verdict } from "../core/judge/index.ts";
import { type Fields, parseJson, textOf } from "../core/values/index.ts";
import { type Exchange, exchangesOf } from "./customer/conversation.ts";
import type { Dated, RunHistory } from "./history.ts";
import type { Result } from "./result.ts";

/** One run in a list. Its verdict is null while it is open. */
export interface RunSummary {
  readonly run: string;
  readonly contract: string;
  readonly sealed_at: string;
  /** As text, so that no number is rounded. */
  readonly params: Readonly<Record<string, string>>;
  readonly verdict: Verdict | null;
  readonly claim: ClaimStatus | null;
  readonly finding: Finding | null;
}

export interface ShownRun {
  readonly summary: RunSummary;
  readonly task: string;
  readonly workspace?: string;
  readonly pruned: boolean;
  readonly verdicts: readonly Dated<Result>[];
  /** With the simulated customer, oldest first. */
  readonly exchanges?: readonly Exchange[];
}

export function summarise({ id, seal, claims, verdicts }: RunHistory): RunSummary {
  const params = Object.entries(parseJson(seal.body.params) as Fields).map(([name, value]) => [name, textOf(value)]);
  const result = verdicts.at(-1)?.body;
  return {
    run: id,
    contract: seal.body.name,
    sealed_at: seal.at,
    params: Object.fromEntries(params),
    verdict: result?.verdict ?? null,
    claim: result?.claim ?? claims.at(-1)?.body.status ?? null,
    finding: result?.finding ?? null,
  };
}

export function shownRun(history: RunHistory): ShownRun {
  const { seal, pruned, verdicts } = history;
  return {
    summary: summarise(history),
    task: seal.body.task,
    workspace: seal.body.workspace,
    pruned,
    verdicts,
    exchanges: exchangesOf(history),
  };
}
