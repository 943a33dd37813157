import pRetry from "p-retry";
import { waitUntil } from "./wait.ts";

/** Times are in milliseconds. With neither `retries` nor `timeLimit`, only `again` ends the attempts. */
export interface RetryPolicy<Outcome> {
  /** Whether this outcome calls for another attempt. Asked once for each attempt. */
  readonly again: (outcome: Outcome) => boolean;
  /** A wait that the outcome asks for, such as `Retry-After`. The pause comes on top of it. */
  readonly askedWait?: (outcome: Outcome) => number | undefined;
  /** How many attempts may follow the first. */
  readonly retries?: number;
  /** Counted from the start of the first attempt. The last pause is cut short to end at it. */
  readonly timeLimit?: number;
  /** Pauses double from here. Each is stretched at random up to twice, so callers that failed together spread out. */
  readonly firstPause: number;
  readonly longestPause?: number;
  /** Cuts a pause short, and no attempt follows it. */
  readonly signal?: AbortSignal;
}

/** p-retry repeats on errors only, so an outcome that calls for another attempt is thrown as this. */
const TRY_AGAIN = new Error("try again");

/** Repeats `attempt` as the policy says, and gives its last outcome, good or bad. An error is thrown at once. */
export async function retry<Outcome>(attempt: () => Promise<Outcome>, policy: RetryPolicy<Outcome>): Promise<Outcome> {
  let last!: Outcome;
  try {
    await pRetry(
      async () => {
        last = await attempt();
        if (policy.again(last)) throw TRY_AGAIN;
      },
      {
        retries: policy.retries ?? Infinity,
        maxRetryTime: Math.max(0, policy.timeLimit ?? Infinity),
        minTimeout: policy.firstPause,
        maxTimeout: policy.longestPause ?? Infinity,
        randomize: true,
        signal: policy.signal,
        shouldRetry: ({ error }) =>
          error === TRY_AGAIN && waitUntil(Date.now() + (policy.askedWait?.(last) ?? 0), policy.signal),
      },
    );
  } catch (error) {
    const wasCutShort = policy.signal?.aborted && error === policy.signal.reason && last !== undefined;
    if (error !== TRY_AGAIN && !wasCutShort) throw error;
  }
  return last;
}
