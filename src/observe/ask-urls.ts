import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import type { Duplex } from "node:stream";
import { ContractProblem, isWebUrl, readsJson, type UrlCheck, urlChecks } from "../core/contract/index.ts";
import { DonewhenError, messageOf, systemCodeOf } from "../core/errors.ts";
import type { UrlEvidence } from "../core/judge/index.ts";
import { parseJson, type Value } from "../core/values/index.ts";
import { isEncoding, isListening, retry } from "../io/index.ts";
import { LONGEST_TIMER, locationOf } from "../sources/index.ts";
import type { RunContext } from "./context.ts";

const MAX_BYTES = 2 ** 20;
// An agent's last act is often to start its server, which then needs a moment to listen.
const START_GRACE = 5000;
const PAUSES = { firstPause: 50, longestPause: 500 };
const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|::1)$/;

const REFUSED = "nothing listens there";
const CLOSED = "the connection was closed before the answer was whole";
/** The faults that are the server's. Any other may be this machine's, such as a network that is down. */
const FAILURES: readonly (readonly [RegExp, string])[] = [
  [/^ECONNREFUSED$/, REFUSED],
  [/^(?:ECONNRESET|EPIPE|ERR_STREAM_PREMATURE_CLOSE)$/, CLOSED],
  [/^ENOTFOUND$/, "the host name is not known"],
  [/^EHOSTUNREACH$/, "the host cannot be reached"],
  [/^HPE_/, "what came back is not HTTP"],
  [/^(?:EPROTO|ERR_SSL_)/, "the server does not speak TLS"],
  [/^CERT_HAS_EXPIRED$/, "the server's certificate has expired"],
  [/^ERR_TLS_CERT_ALTNAME_INVALID$/, "the server's certificate is for another name"],
];

/** Asks the URL of each `url` check. `stopped` names the checks whose server was ended with the agent. */
export function askUrls(context: RunContext, stopped: readonly string[] = []): Promise<UrlEvidence[]> {
  const isSealing = context.sealedAt === undefined;
  const answers = urlChecks(context.contract).map(async (check): Promise<UrlEvidence> => {
    const wasStopped = stopped.includes(check.id);
    try {
      await context.guard?.(check.server, context);
      const url = urlOf(check, context);
      const answer = await retry(() => ask(check, url, context), {
        again: (found) => "failure" in found && [REFUSED, CLOSED].includes(found.failure),
        timeLimit: isSealing || wasStopped ? 0 : Math.min(START_GRACE, check.timeout),
        ...PAUSES,
      });
      return "failure" in answer && answer.failure === REFUSED && wasStopped ? { ...answer, wasStopped } : answer;
    } catch (error) {
      if (!isSealing) return { id: check.id, error: `the URL could not be asked: ${messageOf(error)}` };
      const code = error instanceof DonewhenError ? error.code : undefined;
      throw new ContractProblem(check.server.at, `this URL cannot be asked: ${messageOf(error)}`, code);
    }
  });
  return Promise.all(answers);
}

/** The ids of the checks whose URL is on this machine, and at which something listens. */
export async function listeningChecks(context: RunContext): Promise<string[]> {
  const found = urlChecks(context.contract).map(async (check) => {
    const { host, port } = addressOf(urlOf(check, context));
    const patience = {
      again: (listens: boolean) => !listens,
      timeLimit: Math.min(START_GRACE, check.timeout),
      ...PAUSES,
    };
    return LOOPBACK.test(host) && (await retry(() => isListening(host, port), patience)) ? check.id : [];
  });
  return (await Promise.allSettled(found)).flatMap((one) => (one.status === "fulfilled" ? one.value : []));
}

function urlOf({ server }: UrlCheck, context: RunContext): URL {
  const { target } = locationOf(server, context, context.workspace);
  if (isWebUrl(target)) return new URL(target);
  throw new DonewhenError("usage", "with its references filled in, it is not a URL that starts with http.");
}

function addressOf({ hostname, port, protocol }: URL): { host: string; port: number } {
  return { host: hostname.replace(/^\[(.*)\]$/, "$1"), port: Number(port) || (protocol === "https:" ? 443 : 80) };
}

/** Node's own messages are not passed on, because they quote parts of the URL. */
async function ask(check: UrlCheck, url: URL, context: RunContext): Promise<UrlEvidence> {
  const { id, timeout } = check;
  let signal: AbortSignal | undefined;
  try {
    // The time that an engine takes to get inside a machine is not the server's.
    const inside = await connectInside(url, context);
    signal = AbortSignal.timeout(Math.min(timeout, LONGEST_TIMER));
    const response = await request(url, inside, signal);
    return await readAnswer(check, response, locationOf(check.server, context, context.workspace).scrub);
  } catch (error) {
    if (signal?.aborted) return { id, failure: `it did not come within ${timeout / 1000}s` };
    const code = systemCodeOf(error) ?? "";
    const [, failure] = FAILURES.find(([codes]) => codes.test(code)) ?? [];
    if (failure !== undefined) return { id, failure };
    const untrusted = `the server's certificate is not trusted (${code}). Name its authority's PEM file in NODE_EXTRA_CA_CERTS`;
    const cause = /CERT|UNABLE_TO_VERIFY/.test(code) ? untrusted : /^E[A-Z_]+$/.test(code) ? code : messageOf(error);
    return { id, error: `the URL could not be asked: ${cause}` };
  }
}

/** Undefined where the contract has no machine. */
async function connectInside(url: URL, { contract, connect }: RunContext): Promise<Duplex | undefined> {
  if (contract.machine !== undefined && connect === undefined) throw new Error("the machine is gone");
  const { host, port } = addressOf(url);
  return connect?.(host, port);
}

/** Redirects are not followed: one to a login page would pass for the page itself, and one to another host escape a service's rules. */
async function request(url: URL, inside: Duplex | undefined, signal: AbortSignal): Promise<IncomingMessage> {
  const { host } = addressOf(url);
  const isSecure = url.protocol === "https:";
  const { get } = await (isSecure ? import("node:https") : import("node:http"));
  const servername = isIP(host) ? undefined : host;
  const socket = inside && isSecure ? (await import("node:tls")).connect({ socket: inside, host, servername }) : inside;
  // `fetch` refuses many ports, and cannot use a connection that was made elsewhere.
  const sent = get(url, { signal, ...(socket ? { createConnection: () => socket } : { agent: false }) });
  sent.on("error", () => {}).once("close", () => inside?.destroy());
  const [response] = await once(sent, "response");
  return response;
}

async function readAnswer(
  { id, expect }: UrlCheck,
  response: IncomingMessage,
  scrub: (text: string) => string,
): Promise<UrlEvidence> {
  const { statusCode: status = 0, headers } = response;
  const location = headers.location && status >= 300 && status < 400 && headers.location.replace(/[?#].*/s, "");
  const pieces: Buffer[] = [];
  let length = 0;
  // A check of the status alone is also met by a stream that never ends.
  for await (const piece of expect.some(({ field }) => field !== "status") ? response : []) {
    pieces.push(piece);
    length += piece.length;
    if (length > MAX_BYTES) break;
  }
  response.destroy();
  const cut = length > MAX_BYTES;
  const text = new TextDecoder(charsetOf(headers["content-type"])).decode(Buffer.concat(pieces).subarray(0, MAX_BYTES));
  return {
    id,
    status,
    body: { text: expect.some(({ field }) => field === "body") ? text : "", cut },
    json: expect.some(readsJson) && !cut ? jsonIn(text) : undefined,
    location: location ? scrub(location) : undefined,
  };
}

function charsetOf(type = ""): string {
  const [, charset = ""] = /charset="?([\w-]+)/i.exec(type) ?? [];
  return isEncoding(charset) ? charset : "utf-8";
}

function jsonIn(text: string): Value | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}
