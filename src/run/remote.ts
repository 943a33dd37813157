import { randomUUID } from "node:crypto";
import { DonewhenError } from "../core/errors.ts";
import { TURN_STATUSES, type Verdict } from "../core/judge/index.ts";
import { retry } from "../io/index.ts";
import { withLog, wordsToSend } from "./claim.ts";
import type { Result } from "./result.ts";
import type { AgentRun, Runs } from "./runs.ts";
import { type Address, PAUSES, type Patience, runPath, ServiceLink } from "./service-link.ts";
import type { Standing } from "./state.ts";
import { type RunSummary, type ShownTurn, turnsInBrief } from "./summary.ts";
import { answerOf, spokenIn, type TurnRequest, type TurnResult } from "./turn/turn.ts";

/** All that the holder of a run's token learns from a claim. */
export interface ClaimAnswer extends Standing {
  readonly verdict: Verdict;
}

interface History extends Omit<RunSummary, "turns"> {
  readonly turns?: readonly ShownTurn[];
  readonly task: string;
  readonly pruned?: boolean;
  readonly verdicts: readonly (Result & { readonly at: string })[];
}

type Unjudged = { readonly verdict: null };

const VERDICTS: readonly unknown[] = ["done", "not_done", "needs_review", "unknown"];
// What the service is asked to wait in one request. Proxies tend to give up at a minute.
const WAIT_SECONDS = 25;
const PAGE = 100;

/** The runs of a service, as the holder of this token may use them. */
export function remoteRuns(address: Address, patience?: Patience): Runs {
  const link = new ServiceLink(address, patience);
  /** The gate is asked first, because the run itself shows the old verdict while a new claim is being judged. */
  async function look(run: string): Promise<Result | Unjudged> {
    const { verdict, reopened } = await link.json<Pick<Standing, "verdict" | "reopened">>("GET", runPath(run, "/gate"));
    if (reopened) return post(run, "/check", {})();
    return verdict === null ? { verdict } : link.json("GET", runPath(run));
  }
  const post = (run: string, route: string, body: object) => (): Promise<Result | Unjudged> =>
    link.json("POST", runPath(run, route), { body, query: waiting(link.patience.verdict) });

  return {
    service: { url: link.url, ownRun: link.ownRun },
    load: async (contract) => (await import("./seal/remote.ts")).storeContract(link, contract),
    async check(run, request) {
      const said = await withLog(request, request.onLogProblem);
      const ask = post(run, "/check", { claim: said.claim, exit: said.exit, ...(await wordsToSend(said)) });
      return judgedInTurn(link, run, ask, () => look(run)) as Promise<Result>;
    },
    turn: (run, request) => sendTurn(link, run, request),
    async review(run, { by, check, ...answer }) {
      if (by !== undefined)
        throw new DonewhenError("usage", "On a service, the token says who reviews. Leave out `by`.");
      // A review never waits its turn, or it would cover a claim that the person has not seen.
      const ask = post(run, "/reviews", { ...answer, check: String(check) });
      return untilJudged(link, run, ask, () => look(run)) as Promise<Result>;
    },
    result: (run) => untilJudged(link, run, undefined, () => look(run)) as Promise<Result>,
    agent: async ({ id, token }) => remoteAgent(token === undefined ? link : link.as(token), id),
    async *list({ contract, verdict, finding, incident, mended }) {
      let cursor: string | undefined;
      do {
        const query = { contract, verdict, finding, incident, mended, cursor, limit: PAGE };
        const { runs, next } = await link.json<{ runs?: RunSummary[]; next: string | null }>("GET", "/v1/runs", {
          query,
        });
        if (!Array.isArray(runs)) throw link.notOurs("no list of runs");
        yield* runs;
        cursor = next ?? undefined;
      } while (cursor !== undefined);
    },
    async show(id) {
      const history = await link.json<History>("GET", runPath(id, "/history"));
      const { run, contract, sealed_at, params, verdict, claim, finding, task, pruned = false } = history;
      const verdicts = history.verdicts.map(({ at, ...body }) => ({ at, body }));
      const { turns = [] } = history;
      const { had_incident, ever_false, mended } = history;
      const marks = { had_incident, ever_false, mended };
      const summary = { run, contract, sealed_at, params, verdict, claim, finding, ...marks, ...turnsInBrief(turns) };
      return { summary, task, pruned, verdicts, turns };
    },
    receipt: (run, { seal, verdict }) => link.json("GET", runPath(run, "/receipt"), { query: { seal, verdict } }),
    subject: (run) => link.text("GET", runPath(run, "/subject")),
    keys: () => link.json("GET", "/v1/key"),
  };
}

/** `link` holds the run's own token. */
function remoteAgent(link: ServiceLink, run: string): AgentRun {
  const path = runPath(run, "/claim");
  async function ask(method: string, millis: number, more: object = {}): ReturnType<AgentRun["standing"]> {
    const answer = await link.json<Standing & { task: string }>(method, path, { query: waiting(millis), ...more });
    if (typeof answer.attempts_left !== "number") throw link.notOurs("no run");
    return answer;
  }
  return {
    standing: (millis) => ask("GET", millis),
    async claim(account, millis) {
      const body = { status: account.status, exit: account.exit, ...(await wordsToSend(account)) };
      const send = () => ask("POST", millis ?? link.patience.verdict, { body, key: randomUUID() });
      const look = () => ask("GET", link.patience.verdict).then((answer) => (answer.reopened ? send() : answer));
      return millis === undefined ? judgedInTurn(link, run, send, look) : send();
    },
    turn: async (request) => answerOf(await sendTurn(link, run, request)),
  };
}

/** To a run's token the service gives no problems. */
async function sendTurn(link: ServiceLink, run: string, request: TurnRequest): Promise<TurnResult> {
  const body = await wordsToSend(await spokenIn(request));
  const { status, problems = [], feedback } = await link.json<TurnResult>("POST", runPath(run, "/turns"), { body });
  if (!TURN_STATUSES.includes(status)) throw link.notOurs("no turn");
  return { run, status, problems, feedback };
}

/** As `untilJudged`, but where an earlier claim is still being judged, waits for that verdict and asks again. */
function judgedInTurn<Answer extends { readonly verdict: unknown }>(
  link: ServiceLink,
  run: string,
  ask: () => Promise<Answer>,
  look: () => Promise<Answer>,
): Promise<Answer> {
  const askInTurn = (): Promise<Answer> =>
    ask().catch(async (error: unknown) => {
      if (!(error instanceof DonewhenError && error.code === "claim_pending")) throw error;
      // If the earlier verdict never comes, the refusal is the truth: nothing was recorded.
      await untilJudged(link, run, undefined, look).catch(() => Promise.reject(error));
      return ask();
    });
  return untilJudged(link, run, askInTurn, look);
}

/** Asks once if there is anything to ask, then looks until the answer holds a verdict. */
async function untilJudged<Answer extends { readonly verdict: unknown }>(
  link: ServiceLink,
  run: string,
  ask: (() => Promise<Answer>) | undefined,
  look: () => Promise<Answer>,
): Promise<Answer> {
  const steps = ask === undefined ? [] : [ask];
  const answer = await retry(() => (steps.shift() ?? look)(), {
    again: ({ verdict }) => verdict === null,
    timeLimit: link.patience.verdict,
    ...PAUSES,
  });
  if (answer.verdict === null) {
    const message = `The service has recorded this, and has no verdict on ${run} yet. Check that a worker is running.`;
    throw new DonewhenError("claim_pending", message);
  }
  if (!VERDICTS.includes(answer.verdict)) throw link.notOurs("no verdict");
  return answer;
}

function waiting(millis: number): { wait: number } {
  return { wait: Math.min(WAIT_SECONDS, millis / 1000) };
}
