import { suggest } from "../../errors.ts";
import { parseDuration } from "../../values/time.ts";
import type { Fields, Value } from "../../values/value.ts";
import { ContractProblem, type Place } from "../problem.ts";
import type {
  AuthDocument,
  PagingDocument,
  RequestDocument,
  SourceDocument,
  TableDocument,
} from "../schema/sources.ts";
import {
  type Auth,
  type Endpoint,
  type HttpRequest,
  type HttpSettings,
  type Paging,
  type Probe,
  RATE,
  type RateLimit,
  SIZE,
  type Table,
} from "../source.ts";
import { referencesOf, splitReference } from "../template.ts";
import { compileWhere } from "./conditions.ts";
import { checkReferences, type Scope } from "./references.ts";

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

const WAYS = ["url", "cursor", "last", "offset", "page"] as const;
const WHOLE_ANSWER = ["", ".", "$"];

export function compileHttp(written: SourceDocument, at: Place, scope: Scope): HttpSettings {
  if (written.tables === undefined) {
    throw new ContractProblem(
      [...at, "http"],
      "an API does not list its tables. Name them under tables, each with get.",
    );
  }
  for (const key of ["headers", "refuse_headers"] as const) {
    if (Object.keys(written[key] ?? {}).every((name) => HEADER_NAME.test(name))) continue;
    throw new ContractProblem([...at, key], "a header's name takes letters, digits and -. Write each as Name: value.");
  }
  for (const key of ["headers", "auth"] as const) {
    checkReferences(written[key] as Value | undefined, [...at, key], { ...scope, env: true });
  }
  const headers = Object.entries(written.headers ?? {}).map(([name, value]) => [name.toLowerCase(), String(value)]);
  if (written.auth !== undefined && headers.some(([name]) => name === "authorization")) {
    throw new ContractProblem([...at, "auth"], "auth sets the Authorization header, and so does headers. Keep one.");
  }
  return {
    headers: Object.fromEntries(headers),
    auth: written.auth && compileAuth(written.auth, [...at, "auth"]),
    probe: written.probe === undefined ? undefined : compileProbe(written.probe, [...at, "probe"], scope),
    refuseHeaders: written.refuse_headers ?? {},
    timeout: parseDuration(written.timeout ?? "") ?? 15_000,
    retries: Number(written.retries ?? 4),
    rateLimit: rateLimitOf(written.rate_limit ?? ""),
    maxPages: Number(written.max_pages ?? 1000),
    maxBytes: bytesOf(String(written.max_bytes ?? "100MB")),
  };
}

function compileAuth({ bearer, basic, oauth2 }: AuthDocument, at: Place): Auth {
  if ([bearer, basic, oauth2].filter((way) => way !== undefined).length !== 1) {
    throw new ContractProblem(at, "auth takes exactly one of: bearer, basic, oauth2.");
  }
  if (basic !== undefined) return { kind: "basic", user: String(basic.user), password: String(basic.password ?? "") };
  if (oauth2 === undefined) return { kind: "bearer", token: String(bearer) };
  if (oauth2.client_secret === undefined && oauth2.refresh_token === undefined) {
    throw new ContractProblem([...at, "oauth2"], "oauth2 needs a client_secret, a refresh_token or both.");
  }
  return {
    kind: "oauth2",
    tokenUrl: oauth2.token_url,
    clientId: String(oauth2.client_id),
    clientSecret: oauth2.client_secret?.toString(),
    refreshToken: oauth2.refresh_token?.toString(),
    scope: oauth2.scope,
    clientAuth: oauth2.client_auth ?? "body",
  };
}

function compileProbe(written: NonNullable<SourceDocument["probe"]>, at: Place, scope: Scope): Probe {
  const expected = typeof written === "string" ? undefined : written.expect;
  const expect = expected === undefined ? [] : compileWhere(expected, [...at, "expect"], scope).flat();
  return { ...compileRequest(written, at, scope), expect };
}

function rateLimitOf(text: string): RateLimit | undefined {
  const [, requests, amount = "1", unit = ""] = RATE.exec(text) ?? [];
  const window = parseDuration(amount + unit);
  return window === undefined ? undefined : { requests: Number(requests), window };
}

function bytesOf(size: string): number {
  const [, amount = size, unit] = SIZE.exec(size) ?? [];
  return Number(amount) * (unit === "MB" ? 1e6 : unit === "KB" ? 1e3 : 1);
}

export function compileEndpoint(written: TableDocument, at: Place, scope: Scope): Endpoint {
  const { each, by_key, next = "unstated" as const } = written;
  const request = compileRequest(written, at, { ...scope, rows: each === undefined ? ["where"] : ["parent"] });
  const takes = referencesOf([{ operator: "is", operand: [request.path, request.body ?? null] }])
    .map(splitReference)
    .flatMap(({ name, path }) => (name === "where" && path !== "" ? path : []));
  return {
    ...request,
    ...(takes.length > 0 && { takes }),
    next: typeof next === "string" ? { by: next } : compilePaging(next, [...at, "next"]),
    parent: each,
    byKey: by_key === undefined ? undefined : compileRequest(by_key, [...at, "by_key"], { ...scope, rows: ["row"] }),
    notFound: written.not_found,
    moves: written.moves ?? true,
    requires: [written.requires ?? []].flat(),
  };
}

function compileRequest(written: string | RequestDocument, at: Place, scope: Scope): HttpRequest {
  const { get, search, body, rows }: RequestDocument = typeof written === "string" ? { get: written } : written;
  const path = get ?? search;
  if (path === undefined) throw new ContractProblem(at, "this needs get: the path to read, such as /tickets.");
  if (get !== undefined && (search !== undefined || body !== undefined)) {
    throw new ContractProblem([...at, "get"], "get sends no body. For a POST that only reads, write search instead.");
  }
  const pathAt = typeof written === "string" ? at : [...at, get === undefined ? "search" : "get"];
  checkReferences(path, pathAt, { ...scope, env: true });
  checkReferences(body as Fields | undefined, [...at, "body"], { ...scope, env: true });
  return {
    path,
    body: search === undefined ? undefined : ((body ?? {}) as Fields),
    rows: WHOLE_ANSWER.includes(rows ?? "") ? undefined : rows,
  };
}

function compilePaging(written: PagingDocument, at: Place): Paging {
  const { param, more, done, total } = written;
  const [by, other] = WAYS.filter((way) => written[way] !== undefined);
  if (other !== undefined) throw new ContractProblem([...at, other], `next is by ${by} or by ${other}, not both.`);
  const takesParam = by === "cursor" || by === "last";
  if (takesParam !== (param !== undefined)) {
    throw new ContractProblem(at, "param, the parameter that takes the value, goes with cursor and with last.");
  }
  if (written.step !== undefined && (by !== "offset" || total === undefined)) {
    throw new ContractProblem([...at, "step"], "step goes with offset, and needs total to tell where the list ends.");
  }
  const ending = { more, done, total };
  if (by === undefined) return { by: (more ?? done ?? total) ? "link" : "unstated", ...ending };
  const value = written[by] ?? "";
  if (by === "url") return { by, path: value, ...ending };
  if (takesParam) return { by, path: value, param: param ?? "", ...ending };
  const start = Number(written.start ?? (by === "page" ? 1 : 0));
  return { by, param: value, start, step: written.step && Number(written.step), ...ending };
}

/** Tables are read in the order written, so a parent comes before its children. */
export function checkParents(tables: readonly Table[]): void {
  for (const [index, { endpoint, at }] of tables.entries()) {
    const earlier = tables.slice(0, index).flatMap((table) => (table.endpoint?.takes ? [] : table.name));
    if (endpoint?.parent === undefined || earlier.includes(endpoint.parent)) continue;
    const advice = suggest(endpoint.parent, earlier) || " List the parent first.";
    throw new ContractProblem([...at, "each"], `"${endpoint.parent}" is not a table above this one.${advice}`);
  }
}
