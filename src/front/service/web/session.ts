import { randomBytes } from "node:crypto";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { DonewhenError } from "../../../core/errors.ts";
import { decrypt, encrypt } from "../../../io/index.ts";
import { derivedKey } from "../../../store/index.ts";
import { type Env, identify } from "../api/callers.ts";
import { readBody } from "../http.ts";
import { type Caller, hasRole, isSameSecret } from "../tokens.ts";

export interface Session {
  readonly id: string;
  readonly caller: Caller;
  /** The CSRF token. Every form sends it back, and another site cannot read it. */
  readonly proof: string;
  /** The service's address as this person's browser has it. Behind a proxy, no later request need say so. */
  readonly origin: string;
}

/** The cookie, encrypted. It holds the token itself, so that each request is checked as one to the API is. */
interface SessionCookie extends Omit<Session, "caller" | "origin"> {
  /** Absent from a cookie of the first release. */
  readonly origin?: string;
  readonly token: string;
  readonly ends: number;
}

const COOKIE = "donewhen";
const PLAIN_ORIGIN = /^https?:\/\/[\w.:[\]-]+$/;
const LIFE_SECONDS = 12 * 3600;

export async function signIn(context: Context<Env>, token: string): Promise<Session> {
  const caller = await identify(context, token);
  if (!hasRole(caller, "reader")) throw new DonewhenError("forbidden", "That is a run's token, which opens no pages.");
  const random = (): string => randomBytes(16).toString("hex");
  const origin = originOf(context);
  const cookie: SessionCookie = {
    id: random(),
    proof: random(),
    origin,
    token,
    ends: Date.now() + LIFE_SECONDS * 1000,
  };
  // Origin is consulted too, for a TLS proxy that sets no X-Forwarded-Proto.
  const isSecure = [context.req.header("origin"), context.req.header("x-forwarded-proto")].some((said) =>
    said?.startsWith("https"),
  );
  setCookie(context, COOKIE, encrypt(keyOf(context), JSON.stringify(cookie)), {
    httpOnly: true,
    // Not Strict, or a link to a run from a chat tool would open signed out.
    sameSite: "Lax",
    maxAge: LIFE_SECONDS,
    ...(isSecure && { prefix: "host" }),
  });
  return { id: cookie.id, proof: cookie.proof, origin, caller };
}

/** Undefined without a cookie, and where it has expired, was signed out, or its token is revoked. */
export async function sessionOf(context: Context<Env>): Promise<Session | undefined> {
  const text = decrypt(keyOf(context), getCookie(context, COOKIE, "host") ?? getCookie(context, COOKIE) ?? "");
  if (text === undefined) return undefined;
  const { id, proof, token, ends, origin = originOf(context) }: SessionCookie = JSON.parse(text);
  if (Date.now() >= ends) return undefined;
  const caller = await identify(context, token).catch((error: unknown) => {
    if (error instanceof DonewhenError && error.code === "unauthorized") return undefined;
    throw error;
  });
  const isOver = caller === undefined || (await context.var.service.home.ledger.history(`session:${id}`)).length > 0;
  return isOver ? undefined : { id, caller, proof, origin };
}

/** Records the sign-out in the ledger, so that every process refuses a copy of the cookie. */
export async function signOut(context: Context<Env>, { id, caller }: Session): Promise<void> {
  const entry = { run: `session:${id}`, kind: "sign_out", body: JSON.stringify({ token: caller.id }) };
  await context.var.service.home.ledger.transaction((ledger) => ledger.append(entry));
  deleteCookie(context, COOKIE);
  if (getCookie(context, COOKIE, "host") !== undefined) deleteCookie(context, COOKIE, { prefix: "host" });
}

/** A browser sends Origin with a form. An address goes into commands to copy, so only a plain one is taken. */
function originOf({ req }: Context<Env>): string {
  const host = req.header("x-forwarded-host") ?? req.header("host");
  const said = [req.header("origin"), `${req.header("x-forwarded-proto") ?? "http"}://${host}`];
  return said.find((origin) => origin && PLAIN_ORIGIN.test(origin)) ?? "http://127.0.0.1:7470";
}

function keyOf(context: Context<Env>): Buffer {
  return derivedKey(context.var.service.home, "service sessions");
}

/** Reads a form, and refuses one from another site. */
export async function readForm(context: Context<Env>): Promise<URLSearchParams> {
  if (isFromElsewhere(context.req.raw.headers))
    throw new DonewhenError("forbidden", "This form came from another site, so nothing was done.");
  return new URLSearchParams(await readBody(context.req.raw, context.var.service.settings.maxBody));
}

export function requireProof(form: URLSearchParams, { proof }: Session): void {
  if (isSameSecret(form.get("proof") ?? "", proof)) return;
  throw new DonewhenError("forbidden", "This form is from an earlier sign-in, so nothing was done. Try again.");
}

/** Browsers send Sec-Fetch-Site only over HTTPS and to loopback, and Origin with every form. */
function isFromElsewhere(headers: Headers): boolean {
  const site = headers.get("sec-fetch-site");
  const origin = headers.get("origin");
  if (site !== null) return site !== "same-origin";
  const hosts = [headers.get("host"), headers.get("x-forwarded-host")];
  return origin !== null && !(URL.canParse(origin) && hosts.includes(new URL(origin).host));
}
