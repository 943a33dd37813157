import { DonewhenError } from "../../core/errors.ts";
import type { Verdict } from "../../core/judge/index.ts";
import {
  historyOf,
  type Isolation,
  isListed,
  isReopened,
  openRequest,
  type Phase,
  type RunHistory,
  type RunListFilter,
  type RunSummary,
  runState,
  type Standing,
  shownRun,
  standingOf,
  summarise,
  type Terms,
} from "../../run/index.ts";
import type { LedgerReader } from "../../store/index.ts";
import { ofKind, type Served } from "./entries.ts";

export interface ServedRun extends RunHistory {
  /** Absent for a run that the command line sealed in the same home. The service shows it, and never judges it. */
  readonly served?: Served;
}

const RUN_ID = /^run-[0-9a-f]+$/;

interface Gate {
  readonly run: string;
  /** Null while there is none, and while a newer one is on its way. */
  readonly verdict: Verdict | null;
  /** Only the owner or a reviewer can change it now. */
  readonly final: boolean;
  readonly state: Phase;
  /** A turn has followed a green verdict, so there is none until the next claim or check. */
  readonly reopened?: true;
}

interface ListedRun extends RunSummary {
  readonly agent: string | null;
  readonly state: Phase;
  /** The `review` checks that wait for an answer. */
  readonly reviews: readonly { readonly check: string; readonly question: string }[];
}

interface RunQuery extends RunListFilter {
  readonly agent?: string;
  readonly state?: Phase;
  readonly limit: number;
  /** The `next` of the page before. */
  readonly cursor?: number;
}

// A rare filter must not keep one request reading the whole history.
const PAGE = 100;
const MAX_SCANNED = 5000;

export function isolationOf({ served }: ServedRun): Isolation {
  return served?.isolation ?? "remote";
}

export async function readRun(ledger: LedgerReader, id: string): Promise<ServedRun> {
  const entries = RUN_ID.test(id) ? await ledger.history(id) : [];
  if (entries.length === 0) throw new DonewhenError("unknown_run", `There is no run "${id}".`);
  return asServed(historyOf(id, entries));
}

export function requireJudgeable({ id, served, pruned }: ServedRun): void {
  if (served === undefined)
    throw new DonewhenError("run_closed", `${id} was sealed on the command line, and is judged there.`);
  if (pruned) throw new DonewhenError("run_closed", `The state before ${id} was pruned, so it cannot be judged again.`);
}

export function asServed(history: RunHistory): ServedRun {
  return { ...history, served: ofKind(history.entries, "served")[0]?.body };
}

/** The run's attempts and feedback. A run that the service did not seal has no attempts here. */
export function servedTerms({ served }: ServedRun): Terms {
  if (served === undefined) return { attempts: 0, feedback: "hints" };
  const { timeout, grace = 0 } = served;
  return { ...served, timeout: timeout === undefined ? undefined : timeout + grace };
}

export function phaseOf(run: ServedRun): Phase {
  return runState(run, servedTerms(run), Date.now()).phase;
}

/** Whether a person's answer has had no verdict but `unknown`, for a source that could not be read when it was asked for. */
export function awaitsSource(run: ServedRun): boolean {
  const { entries, standing } = run;
  if (phaseOf(run) !== "unreadable" || standing?.body.unknowns.length === 0) return false;
  const kinds = entries.flatMap(({ kind, body }) => {
    if (kind === "verdict") return JSON.parse(body).verdict === "unknown" ? "unknown" : "decided";
    return ["claim", "review", "recheck"].includes(kind) ? kind : [];
  });
  // A second unknown in a row comes from the reread itself, which found the source back and something else in doubt.
  return kinds.at(-2) !== "unknown" && kinds.lastIndexOf("review") > kinds.lastIndexOf("decided");
}

/** When `settle` and `retry_for` start: at the last claim, or without one at the owner's request. */
export function askedAt(run: ServedRun): string {
  return (run.claims.at(-1) ?? openRequest(run) ?? run.seal).at;
}

export function gateOf(run: ServedRun): Gate {
  const state = phaseOf(run);
  const verdict = state === "judging" ? null : (run.standing?.body.verdict ?? null);
  const reopened = state === "working" && isReopened(run);
  return { run: run.id, verdict, final: state === "closed", state, ...(reopened && { reopened }) };
}

/** True once a gate request can stop waiting: the run is done, has ended otherwise, or cannot be read. */
export function isDecided(run: ServedRun): boolean {
  return ["holding", "closed", "unreadable"].includes(phaseOf(run));
}

export function agentAnswer(run: ServedRun): Standing {
  return standingOf(run, servedTerms(run), Date.now());
}

export function listedRun(run: ServedRun): ListedRun {
  const state = phaseOf(run);
  const checks = state === "in_review" ? (run.verdicts.at(-1)?.body.checks ?? []) : [];
  const reviews = checks.flatMap(({ name, status, question = "" }) =>
    status === "pending" ? { check: name, question } : [],
  );
  return { ...summarise(run), agent: run.served?.agent ?? null, state, reviews };
}

export function historyJson(run: ServedRun): object {
  const flat = (list: readonly { at: string; body: object }[]): object[] =>
    list.map(({ at, body }) => ({ at, ...body }));
  const numbers = run.entries.flatMap(({ kind, seq }) => (kind === "verdict" ? seq : []));
  const subjectOf = (seq: number): object => {
    const turn = run.entries.find((entry) => entry.seq === seq && entry.kind === "turn_result");
    return turn ? { verdict: null, turn: JSON.parse(turn.body).turn } : { verdict: numbers.indexOf(seq) + 1 };
  };
  return {
    ...listedRun(run),
    task: run.seal.body.task,
    pruned: run.pruned,
    version: run.served?.version ?? null,
    warnings: run.served?.warnings ?? [],
    claims: flat(run.claims),
    turns: shownRun(run).turns,
    answers: flat(run.reviews),
    verdicts: flat(run.verdicts),
    webhooks: ofKind(run.entries, "delivery").map(({ at, body }) => ({
      at,
      ...body,
      ...subjectOf(body.verdict),
    })),
  };
}

/** Newest first. A page may be short, or empty, and still have a `next`. */
export async function listRuns(
  ledger: LedgerReader,
  query: RunQuery,
): Promise<{ runs: ListedRun[]; next: string | null }> {
  const runs: ListedRun[] = [];
  let { cursor } = query;
  for (let scanned = 0; scanned < MAX_SCANNED; scanned += PAGE) {
    const seals = await ledger.latest("seal", PAGE, cursor);
    const read = seals.map(async ({ run, seq }) => ({ seq, listed: listedRun(await readRun(ledger, run)) }));
    for (const { seq, listed } of await Promise.all(read)) {
      const { agent = listed.agent, state = listed.state } = query;
      const isWanted = isListed(listed, query) && agent === listed.agent && state === listed.state;
      if (isWanted && runs.length === query.limit) return { runs, next: String(cursor) };
      if (isWanted) runs.push(listed);
      cursor = seq;
    }
    if (seals.length < PAGE) return { runs, next: null };
    await new Promise(setImmediate);
  }
  return { runs, next: String(cursor) };
}
