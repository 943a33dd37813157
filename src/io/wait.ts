import { setTimeout as sleep } from "node:timers/promises";

// A timer set for longer than this fires at once.
const LONGEST_TIMER = 2 ** 31 - 1;

/** Resolves true at `deadline`, or false as soon as `signal` aborts. */
export async function waitUntil(deadline: number, signal?: AbortSignal): Promise<boolean> {
  try {
    while (Date.now() < deadline) await sleep(Math.min(deadline - Date.now(), LONGEST_TIMER), undefined, { signal });
    return true;
  } catch {
    return false;
  }
}

/** What `work` gives, or `late` if it takes longer than `timeout`. `uncounted` gives the time so far that does not count. */
export async function within<T>(
  timeout: number | undefined,
  work: Promise<T>,
  late: T,
  uncounted = (): number => 0,
): Promise<T> {
  if (timeout === undefined) return work;
  const clock = new AbortController();
  const deadline = Date.now() + timeout;
  const expire = async (): Promise<T> => {
    while (Date.now() < deadline + uncounted() && (await waitUntil(deadline + uncounted(), clock.signal)));
    return late;
  };
  try {
    return await Promise.race([work, expire()]);
  } finally {
    clock.abort();
  }
}
