import {
  fillValue,
  type HttpRequest,
  type HttpSettings,
  type Lookup,
  splitReference,
} from "../../core/contract/index.ts";
import { type Fields, stepsOf, stringifyJson, textOf, type Value } from "../../core/values/index.ts";
import { decoded } from "../secrets.ts";
import { unreadable } from "../unreadable.ts";
import type { Credentials } from "./credentials.ts";
import { exchange, type Reply, withRetries } from "./exchange.ts";
import { type Login, type LoginContext, loginOf } from "./login.ts";
import { RateLimiter } from "./rate-limiter.ts";
import { jsonOf, refusalOf } from "./reply.ts";
import { fillPath, parseUrl, urlUnder, withParam } from "./urls.ts";

export interface Call {
  readonly url: URL;
  /** Present for a search, which is sent as a POST. */
  readonly body?: Fields;
}

export interface Answer {
  /** Where it came from, after redirects. */
  readonly url: URL;
  readonly headers: Headers;
  readonly json: Value;
}

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
// no-cache, because a proxy's cached answer may be older than the agent's writes.
const DEFAULT_HEADERS = { accept: "application/json", "user-agent": "donewhen", "cache-control": "no-cache" };

/** Talks to one API for one read. It sends nothing to any other origin. */
export class ApiClient {
  readonly settings: HttpSettings;
  readonly credentials: Credentials;
  /** The bytes that count against `max_bytes`. */
  received = 0;
  private readonly base: URL;
  private readonly headers: Record<string, string> = { ...DEFAULT_HEADERS };
  private readonly login: Login | undefined;
  private readonly limiter: RateLimiter | undefined;

  constructor(context: LoginContext) {
    const { base, settings, credentials, state } = context;
    this.base = base;
    this.settings = settings;
    this.credentials = credentials;
    credentials.hideInAddress(base);
    for (const [name, value] of Object.entries(settings.headers)) this.headers[name] = credentials.header(name, value);
    this.login = loginOf(context);
    this.limiter = settings.rateLimit && new RateLimiter(state, base.origin, settings.rateLimit);
  }

  /** `row` is what `${parent.FIELD}`, `${row.FIELD}` or `${where.FIELD}` stands for. */
  callFor({ path, body }: HttpRequest, row: Fields = {}): Call {
    const lookup: Lookup = (reference, inText) => {
      const { name, path: field } = splitReference(reference);
      if (field === "" || !["parent", "row", "where"].includes(name)) return this.credentials.lookup(reference, inText);
      const value = stepsOf(row, field)?.value ?? null;
      if (value === null) throw unreadable(`a row has no "${field}" to put in for \${${reference}}. Check its name.`);
      this.credentials.markAsData(textOf(value));
      return value;
    };
    const url = urlUnder(this.base, fillPath(path, lookup));
    const filled = body && (fillValue(body, lookup) as Fields);
    this.credentials.hideInRequest(url.pathname + url.search, filled);
    return { url, body: filled };
  }

  /** All that a call sends but its login, as one text. */
  describe({ url, body }: Call): string {
    const headers = Object.entries(this.headers).map(([name, value]) => {
      const [, first, last] = (name === "range" && /(\d+)-(\d+)/.exec(value)) || [];
      return last === undefined ? `${name}: ${value}` : `size: ${Number(last) - Number(first) + 1}`;
    });
    const address = [url.pathname, url.search, this.base.search].map(decoded);
    return [...address, stringifyJson(body ?? null).replace(/\\[nt"]/g, " "), ...headers].join("\n");
  }

  /** Undefined where the status is one of `absent`. Any other failure throws. */
  async ask(call: Call, absent: readonly number[] = []): Promise<Answer | undefined> {
    let { url, body } = call;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const reply = await this.send({ url, body });
      this.refuseByHeaders(reply);
      if (absent.includes(reply.status)) return undefined;
      if (reply.status === 200 || reply.status === 201 || reply.status === 203) {
        return { url, headers: reply.headers, json: jsonOf(reply) };
      }
      const location = reply.headers.get("location");
      const target = location === null ? undefined : parseUrl(location, url);
      if (!REDIRECTS.includes(reply.status) || !target) throw unreadable(refusalOf(reply, this.credentials));
      // Only the path that the contract names is known to change nothing when posted to.
      if (body !== undefined && reply.status !== 303) throw unreadable("the search was redirected. Correct its path.");
      url = target;
      body = undefined;
    }
    throw unreadable(`the server redirected more than ${MAX_REDIRECTS} times. Check the URL and the credentials.`);
  }

  private async send(call: Call): Promise<Reply> {
    const { timeout, retries } = this.settings;
    const url = this.ownUrl(call.url);
    const body = call.body && stringifyJson(call.body);
    const count = (bytes: number): void => this.count(bytes);
    const attempt = async () => exchange({ url, body, headers: await this.headersFor(call) }, { timeout, count });
    const reply = await withRetries(attempt, retries, this.limiter);
    if (reply.status !== 401 || this.login?.forget === undefined) return reply;
    this.login.forget();
    return withRetries(attempt, retries, this.limiter);
  }

  private ownUrl(given: URL): URL {
    if (given.origin !== this.base.origin) {
      const where = `another origin (${given.origin}), which may be a login page, and credentials do not go there`;
      throw unreadable(`the request leads to ${where}. Check the source's URL and the credentials.`);
    }
    let url = new URL(given.origin + given.pathname + given.search);
    for (const [name, value] of this.base.searchParams)
      if (!url.searchParams.has(name)) url = withParam(url, name, value);
    return url;
  }

  private async headersFor({ body }: Call): Promise<Record<string, string>> {
    const headers = {
      ...(body && { "content-type": "application/json" }),
      ...(this.login && { authorization: await this.login.header() }),
      ...this.headers,
    };
    const [broken] = Object.entries(headers).find(([, value]) => /[^\t\x20-\x7e\xa0-\xff]/.test(value)) ?? [];
    if (broken === undefined) return headers;
    throw unreadable(`the header ${broken} holds a line break or a character that headers cannot carry. Remove it.`);
  }

  private count(bytes: number): void {
    this.received += bytes;
    if (this.received <= this.settings.maxBytes) return;
    throw unreadable(`the answers exceed max_bytes (${this.settings.maxBytes}). Narrow the request, or raise it.`);
  }

  private refuseByHeaders({ headers }: Reply): void {
    for (const [name, text] of Object.entries(this.settings.refuseHeaders)) {
      if (!headers.get(name)?.toLowerCase().includes(text.toLowerCase())) continue;
      throw unreadable(`the answer's header ${name} says ${text}. Check the credentials.`);
    }
  }
}
