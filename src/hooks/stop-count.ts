import type { Verdict } from "../judge/judgement.ts";
import type { LedgerReader } from "../ledger/ledger.ts";
import type { Binding, Stop } from "../runs/hook-entries.ts";

export const DEFAULT_ATTEMPTS = 3;
const MOST_UNKNOWNS_IN_A_ROW = 3;

interface HookHistory {
  readonly binding?: Binding;
  /** Oldest first. */
  readonly stops: readonly Stop[];
}

export async function readHookHistory(ledger: LedgerReader, run: string): Promise<HookHistory> {
  const entries = await ledger.history(run);
  const bodies = (kind: string) => entries.filter((entry) => entry.kind === kind).map(({ body }) => JSON.parse(body));
  return { binding: bodies("binding")[0], stops: bodies("stop") };
}

/** The agent was let go while red, so it may claim no more. */
export function isSpent({ stops }: HookHistory): boolean {
  return stops.some(({ verdict, released }) => verdict === "not_done" && released);
}

/** Red stops use up attempts. Unknown ones are not the agent's fault, and have a cap of their own. */
export function mustRelease({ stops }: HookHistory, verdict: Verdict, attempts: number): boolean {
  if (verdict === "not_done") return stops.filter((stop) => stop.verdict === "not_done").length + 1 >= attempts;
  if (verdict !== "unknown") return true;
  const inARow = stops.length - stops.findLastIndex((stop) => stop.verdict !== "unknown");
  return inARow >= Math.min(attempts, MOST_UNKNOWNS_IN_A_ROW);
}

/** The most stops that the two caps together can turn down. */
export function mostReturns(attempts: number): number {
  return attempts * MOST_UNKNOWNS_IN_A_ROW - 1;
}
