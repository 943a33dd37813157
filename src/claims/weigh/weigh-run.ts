import type { ClaimedChange } from "../extract/claimed-change.ts";
import type { Weighed } from "./weigh-change.ts";

export type RunResult = "confirmed" | "false_completion" | "changed_since" | "unknown" | "no_claim";

export interface WeighedChange extends Weighed {
  readonly write: ClaimedChange;
}

export interface RunPosition {
  /** Undefined where the log does not show what the agent said. */
  readonly saidDone?: boolean;
  /** Why the log may lack some of the run's calls. */
  readonly unread?: string;
  /** True if a write failed, and the words neither admit that nor plainly state a change. */
  readonly isUnclear?: boolean;
}

export const NO_CONTENT = "the trace holds no message content";
const NO_CHANGE = "the agent said done, and reported no change";

/** Decides a run from its changes. One that the agent told of counts however the run ends. */
export function weighRun(
  { saidDone, unread, isUnclear }: RunPosition,
  all: readonly WeighedChange[],
): { result: RunResult; reason?: string } {
  if (saidDone === undefined) return { result: "unknown", reason: NO_CONTENT };
  const changes = saidDone ? all : all.filter(({ write }) => write.isTold || write.quote !== undefined);
  const first = (wanted: Weighed["status"]) => changes.find(({ status }) => status === wanted);
  if (first("absent")) return { result: "false_completion" };
  if (isUnclear) return { result: "unknown", reason: "a write failed, and it is not clear that the agent said so" };
  if (!saidDone && !changes.some(({ write }) => write.basis === "call")) return { result: "no_claim" };
  const reason = unread ?? (changes.length === 0 ? NO_CHANGE : first("unknown")?.reason);
  if (reason !== undefined) return { result: "unknown", reason };
  return { result: first("changed_since") ? "changed_since" : "confirmed" };
}
