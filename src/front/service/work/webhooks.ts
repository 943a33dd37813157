import { Webhook } from "standardwebhooks";
import { DonewhenError, messageOf, systemCodeOf } from "../../../core/errors.ts";
import { PLAIN, printable, resultText } from "../../../report/index.ts";
import type { Result, TurnEnd } from "../../../run/index.ts";
import { derivedKey, type Entry, type Home } from "../../../store/index.ts";
import { admitHost } from "../access-rules.ts";
import { appendEntry, type WebhookDelivery } from "../entries.ts";
import type { Job, JobTask } from "../queue/queue.ts";
import { readRun, type ServedRun } from "../served-run.ts";
import type { Service } from "../service.ts";
import { isDue, queueNewJobs, REDELIVERY } from "./jobs.ts";

const TIMEOUT = 15_000;
const GONE = 410;

interface WebhookEvent {
  readonly type: "run.verdict" | "run.drifted" | "run.turn";
  readonly timestamp: string;
  /** One line, under the name that Slack, Mattermost and Google Chat show. */
  readonly text: string;
  readonly data: Result | (TurnEnd & Pick<Result, "run" | "contract">);
}

const SECRET = /^whsec_[A-Za-z0-9+/]{32,}={0,2}$/;
const MAX_NAMED = 3;
const MAX_TEXT = 400;
const PREFIXES: Record<string, string> = { never: "never: ", change: "other changes in " };
// In chat tools these make links and mentions. Their look-alikes are only text.
const LOOK_ALIKES: Record<string, string> = { "<": "‹", ">": "›", "@": "＠", "[": "［", "]": "］" };

/** Posts one verdict or turn to one URL and records how that went. A crash in between sends it twice, under the same id. */
export async function deliverWebhook(
  service: Service,
  run: ServedRun,
  job: Job,
  { verdict, target, failures }: Extract<JobTask, { kind: "deliver" }>,
): Promise<void> {
  const { home, contracts, log, metrics } = service;
  const entry = run.entries.find(({ seq }) => seq === verdict);
  const { loaded } = await contracts.load(run.seal.body.name, run.served?.version);
  const written = loaded.contract.notify[target];
  if (entry === undefined || written === undefined) throw new Error(`${run.id} has no such webhook to send`);

  const url = new URL(written);
  const body = JSON.stringify(entry.kind === "verdict" ? verdictEvent(entry) : turnEvent(entry, run));
  const answer = await post(service, url, `msg_${entry.hash.slice(0, 32)}`, body).catch(reasonOf);
  const isDelivered = typeof answer === "number" && answer >= 200 && answer < 300;
  const isHopeless = answer === GONE || failures >= REDELIVERY.length;
  const outcome: WebhookDelivery["outcome"] = isDelivered ? "delivered" : isHopeless ? "abandoned" : "failed";
  await home.ledger.transaction(async (ledger) => {
    const latest = await readRun(ledger, run.id);
    if (!isDue(latest, job)) return;
    await appendEntry(ledger, run.id, "delivery", { verdict, target, outcome, detail: String(answer) });
    await queueNewJobs(service, ledger, run.id, latest);
  }, run.id);
  metrics.webhooks.inc({ outcome });
  log[isDelivered ? "debug" : "warn"]({ run: run.id, host: url.host, outcome, answer }, "webhook");
}

async function post({ home, settings }: Service, url: URL, id: string, body: string): Promise<number> {
  await admitHost(settings, url.hostname);
  const now = new Date();
  const headers = new Headers({
    "content-type": "application/json",
    "user-agent": "donewhen",
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": new Webhook(webhookSecret(home)).sign(id, now, body),
  });
  if (url.username !== "") {
    const credentials = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`));
    headers.set("authorization", `Basic ${credentials.toString("base64")}`);
  }
  // A redirect is a failure: it could lead anywhere.
  const options = { method: "POST", headers, body, redirect: "manual", signal: AbortSignal.timeout(TIMEOUT) } as const;
  const response = await fetch(url.origin + url.pathname + url.search, options);
  await response.body?.cancel();
  return response.status;
}

function reasonOf(error: unknown): string {
  const cause = error instanceof Error && error.cause !== undefined ? error.cause : error;
  return systemCodeOf(cause) ?? messageOf(cause);
}

function verdictEvent({ body, at: timestamp }: Entry): WebhookEvent {
  const result: Result = JSON.parse(body);
  return { type: result.drifted ? "run.drifted" : "run.verdict", timestamp, text: summaryOf(result), data: result };
}

function turnEvent({ body, at: timestamp }: Entry, { id: run, seal }: ServedRun): WebhookEvent {
  const end: TurnEnd = JSON.parse(body);
  const contract = seal.body.name;
  const what = end.incidents ? "an incident" : "the verdict is withdrawn";
  const failed = end.problems.flatMap(({ kind, name, status }) =>
    status === "fail" ? `${PREFIXES[kind] ?? ""}${name}` : [],
  );
  const text = chatLine(`TURN ${end.status.toUpperCase()}  ${contract}  ${what}`, [...new Set(failed)], run);
  return { type: "run.turn", timestamp, text, data: { run, contract, ...end } };
}

export function webhookSecret(home: Home): string {
  const given = process.env.DONEWHEN_WEBHOOK_SECRET;
  if (!given) return `whsec_${derivedKey(home, "service webhooks").toString("base64")}`;
  if (SECRET.test(given)) return given;
  const advice = 'Make one with: echo "whsec_$(openssl rand -base64 32)"';
  throw new DonewhenError("usage", `DONEWHEN_WEBHOOK_SECRET must be whsec_ and at least 24 bytes in base64. ${advice}`);
}

/** One line for a chat tool. It holds none of the agent's words and none of the record's values. */
function summaryOf(result: Result): string {
  const [headline = ""] = resultText(result, PLAIN).split("\n");
  const failed = [
    ...result.checks.flatMap(({ name, status }) => (status === "fail" ? name : [])),
    ...result.never.flatMap(({ name, status }) => (status === "fail" ? `never: ${name}` : [])),
    ...new Set(result.unexpected.map(({ record }) => `other changes in ${record}`)),
  ];
  return chatLine(headline, failed, result.run);
}

function chatLine(headline: string, failed: readonly string[], run: string): string {
  const why =
    failed.length === 0
      ? ""
      : `. Failed: ${failed.slice(0, MAX_NAMED).join("; ")}${failed.length > MAX_NAMED ? "; …" : ""}`;
  const line = printable(`${headline}${why}`).replace(/[<>@[\]]/g, (character) => LOOK_ALIKES[character] ?? "");
  return `${[...line].slice(0, MAX_TEXT).join("")} (${run})`;
}
