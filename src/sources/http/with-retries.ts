import { setTimeout as sleep } from "node:timers/promises";
import { unreadable } from "../unreadable.ts";
import type { NoReply, Reply } from "./exchange.ts";
import type { RateLimiter } from "./rate-limiter.ts";

const [FIRST_PAUSE, LONGEST_PAUSE, LONGEST_ASKED] = [200, 10_000, 60_000];
const MAY_PASS = [408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 529];

/** Repeats a request while its failure may pass. Gives the last reply, whatever its status. */
export async function withRetries(
  send: () => Promise<Reply | NoReply>,
  retries: number,
  limiter?: RateLimiter,
): Promise<Reply> {
  let timeouts = 0;
  for (let attempt = 0; ; attempt++) {
    await limiter?.waitForTurn();
    const reply = await send();
    const isLast = attempt >= retries;
    // Runs that failed together must not all come back together.
    const backoff = Math.min(FIRST_PAUSE * 2 ** attempt, LONGEST_PAUSE) * (0.75 + Math.random() / 2);
    if ("failure" in reply) {
      if (reply.kind === "timeout") timeouts++;
      if (isLast || reply.kind === "lasting" || timeouts > 1) throw unreadable(reply.failure);
      await sleep(backoff);
      continue;
    }
    const asked = reply.status >= 400 ? askedWait(reply.headers) : undefined;
    if (asked !== undefined && asked > LONGEST_ASKED) {
      const wait = `${Math.ceil(asked / 1000)}s`;
      throw unreadable(`the server answered ${reply.status} and asks for a wait of ${wait}. Check again after that.`);
    }
    if (asked !== undefined) limiter?.pause(asked);
    if (isLast || (asked === undefined && !MAY_PASS.includes(reply.status))) return reply;
    await sleep(backoff + (asked ?? 0));
  }
}

/** `Retry-After` holds seconds, or a date by the server's own clock. */
function askedWait(headers: Headers): number | undefined {
  const text = headers.get("retry-after")?.trim() ?? "";
  if (/^\d+(?:\.\d+)?$/.test(text)) return Number(text) * 1000;
  const wait = Date.parse(text) - (Date.parse(headers.get("date") ?? "") || Date.now());
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}
