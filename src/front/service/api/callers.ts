import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { DonewhenError } from "../../../core/errors.ts";
import type { Role } from "../entries.ts";
import type { Service } from "../service.ts";
import { authenticate, bearerToken, type Caller, hasRole } from "../tokens.ts";

export interface Env {
  Bindings: HttpBindings;
  Variables: { service: Service; limiter: CallerRateLimiter; caller?: Caller };
}

// A run's token, and a caller without a valid token, get this share of the rate limit.
const LESSER_SHARE = 0.1;

const BURST_SECONDS = 10;
const MAX_KEYS = 50_000;

/** Authenticates `token`, by default the request's bearer token, and applies the caller's rate limit. */
export async function identify(context: Context<Env>, token = bearerToken(context.req.raw)): Promise<Caller> {
  const {
    service: { home, settings },
    limiter,
  } = context.var;
  const caller = token === undefined ? undefined : await authenticate(home.ledger, token);
  const rate = caller === undefined || caller.role === "run" ? settings.rate * LESSER_SHARE : settings.rate;
  limiter.spend(caller?.id ?? context.env.incoming.socket.remoteAddress ?? "", rate);
  if (caller === undefined) {
    throw new DonewhenError(
      "unauthorized",
      token === undefined ? "Send a token, as Authorization: Bearer TOKEN." : "This token is unknown or revoked.",
    );
  }
  context.set("caller", caller);
  return caller;
}

/** Refuses a caller without the role `who`. "run" stands for the token of the run named in the path. */
export async function admitCaller(context: Context<Env>, who: Role | "run", orOwner = false): Promise<Caller> {
  const caller = await identify(context);
  if (orOwner && hasRole(caller, "owner")) return caller;
  if (who === "run" ? caller.role === "run" && caller.id === context.req.param("id") : hasRole(caller, who))
    return caller;
  throw new DonewhenError(
    "forbidden",
    who === "run"
      ? `This needs the run's own token${orOwner ? ", or an owner's" : ""}.`
      : `This needs a token with the role ${who}.`,
  );
}

/** A token bucket for each caller, in this process. */
export class CallerRateLimiter {
  private readonly buckets = new Map<string, { left: number; at: number }>();

  spend(key: string, perSecond: number, now = Date.now()): void {
    const burst = Math.max(1, perSecond * BURST_SECONDS);
    const { left, at } = this.buckets.get(key) ?? { left: burst, at: now };
    const available = Math.min(burst, left + (Math.max(0, now - at) / 1000) * perSecond);
    if (available < 1)
      throw new DonewhenError(
        "rate_limited",
        `Too many requests: the limit is ${perSecond} a second. Try again shortly.`,
      );
    if (this.buckets.size >= MAX_KEYS) this.buckets.clear();
    this.buckets.set(key, { left: available - 1, at: now });
  }
}
