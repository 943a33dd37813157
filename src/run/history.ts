import type { Feedback } from "../core/contract/index.ts";
import { DonewhenError } from "../core/errors.ts";
import type {
  Claim,
  Contact,
  Incident,
  Review,
  ScoreBounds,
  TurnProblem,
  TurnStatus,
  Verdict,
} from "../core/judge/index.ts";
import type { SandboxKind, Toolchains } from "../sandbox/index.ts";
import type { Entry, LedgerReader, LedgerWriter } from "../store/index.ts";
import type { Isolation, Result } from "./result.ts";
import type { StoredContract } from "./seal/stored-contract.ts";

export interface Seal {
  readonly name: string;
  readonly contract: StoredContract;
  /** Absent for a contract given as an object. */
  readonly file?: string;
  /** JSON text with exact numbers. */
  readonly params: string;
  readonly variant?: string;
  readonly level?: string;
  readonly task: string;
  readonly workspace: string;
  /** The earlier state that was sealed in place of the present one, such as "HEAD (1a2b3c4)". */
  readonly base?: string;
  /** Digests of each source's snapshot by its name, and of each archive of files by a name that starts with a colon. */
  readonly snapshots: Readonly<Record<string, string>>;
  /** By source: where its journal stood. */
  readonly marks?: Readonly<Record<string, string>>;
  readonly yardstick?: ScoreBounds;
  readonly premises?: SealedEnvironment;
  readonly machine?: SealedMachine;
}

export interface SealedMachine {
  /** The image's id, such as sha256:… */
  readonly image: string;
  readonly workdir: string;
  /** The SHA-256 of the command that installed the agent before the seal. The command itself may hold a key. */
  readonly setup?: string;
}

/** What the seal found on this machine. It is stored as `premises`, and left out of receipts. */
export interface SealedEnvironment {
  /** The contract's file and its folders. */
  readonly secrets: readonly string[];
  /** The folders of PATH that were there before the agent was. */
  readonly tools: readonly string[];
  readonly toolchains?: Toolchains;
  /** The sandbox for the contract's commands. A later check refuses to use a weaker one. */
  readonly sandbox?: SandboxKind;
  readonly fingerprint?: string;
  /** For a run in a copy of the workspace: the original's path, where sandboxes show the copy. */
  readonly mountedAt?: string;
  /** By source: a hash of the database or file that it led to, to find other runs on the same one. */
  readonly places?: Readonly<Record<string, string>>;
  /** By an export's table: the stamp of its file, to tell whether that is written again. */
  readonly stamps?: Readonly<Record<string, string>>;
}

export interface RecordedClaim extends Claim {
  /** The owner's own checks use none of the agent's attempts. */
  readonly by: "agent" | "owner";
  /** The commands by which the agent checked its own work. */
  readonly checks?: readonly string[];
  /** The digest of the log that came with it. */
  readonly transcript?: string;
  /** The `url` checks whose server donewhen ended with the agent. */
  readonly stopped?: readonly string[];
  /** The digest of the file that says how its process ended, if not with code 0. */
  readonly exit?: string;
  /** The owner checked, and named no claim. */
  readonly assumed?: true;
  /** How an agent that donewhen did not start made its claim on a run in this home. */
  readonly via?: "hook" | "mcp";
  /** Absent for `none`. */
  readonly isolation?: Isolation;
}

export interface TurnStart extends Pick<RecordedClaim, "by" | "via"> {
  /** The digest of the conversation so far, which is kept among the snapshots. */
  readonly transcript?: string;
  /** The run's `timeout` starts anew. */
  readonly renews?: true;
}

export interface TurnEnd {
  /** Which of the run's turns, from 1. */
  readonly turn: number;
  readonly status: TurnStatus;
  readonly problems: readonly TurnProblem[];
  /** Those that no earlier turn or check had seen. */
  readonly incidents?: readonly Incident[];
  /** It is the first not to pass since a green verdict. */
  readonly withdraws?: true;
}

export interface RecordedTurn extends TurnStart {
  readonly at: string;
  /** Absent while it is being judged, and if its process died. */
  readonly result?: TurnEnd;
}

export interface RecordedReview extends Review {
  /** How often the agent had claimed. An answer covers no later attempt. */
  readonly attempt: number;
}

/** What the simulated customer made of one message. With no reply and no failure, the conversation has ended. */
export interface CustomersAnswer {
  readonly reply?: string;
  /** The customer has nothing more to say. */
  readonly isLast?: true;
  readonly failure?: string;
}

/** A file among the snapshots that no verdict rests on. */
export interface RunFile {
  readonly holds: "exit" | "deleted_rows" | "redacted_values";
  readonly file: string;
}

/** The body of each kind of ledger entry. These are stored formats: add to them, and change nothing. */
interface Bodies {
  seal: Seal;
  claim: RecordedClaim;
  review: RecordedReview;
  contact: Contact;
  /** A message to the simulated customer. */
  say: { readonly attempt: number; readonly text: string };
  /** `to` counts the run's `say` entries from 0. */
  answer: CustomersAnswer & { readonly to: number };
  verdict: Result;
  turn: TurnStart;
  turn_result: TurnEnd;
  /** Keeps a claim's log from `prune` until the claim itself is recorded. */
  transcript: Pick<TurnStart, "transcript">;
  file: RunFile;
  prune: Record<string, never>;
  binding: Binding;
  stop: Stop;
  edit: OwnEdit;
  /** The git worktree that the conversation has moved to. Without a path it is back in the workspace. */
  worktree: { readonly path?: string };
  /** A request to read the sources again for the last claim, which uses no attempt. */
  recheck: { readonly by: RecordedClaim["by"] };
  served: {
    readonly attempts: number;
    readonly feedback: Feedback;
    readonly timeout?: number;
    readonly isolation?: "none";
  };
}

export interface Dated<Body> {
  readonly at: string;
  readonly body: Body;
}

/** A run's entries in the ledger. */
export interface RunHistory {
  readonly id: string;
  /** Of every kind, oldest first. */
  readonly entries: readonly Entry[];
  readonly seal: Dated<Seal>;
  /** Oldest first. */
  readonly claims: readonly Dated<RecordedClaim>[];
  /** Oldest first. */
  readonly reviews: readonly Dated<RecordedReview>[];
  /** Oldest first. */
  readonly contacts: readonly Dated<Contact>[];
  /** Oldest first. */
  readonly verdicts: readonly Dated<Result>[];
  /** The latest verdict, unless it was green and the conversation has gone on since. */
  readonly standing?: Dated<Result>;
  /** Oldest first. */
  readonly turns: readonly RecordedTurn[];
  readonly pruned: boolean;
  /** The git worktree in which the agent last stopped. */
  readonly worktree?: string;
  /** What the service granted, where it sealed the run. */
  readonly served?: Bodies["served"];
}

/** What a run's conversation is put together from. It may end before the run does. */
export type RunSoFar = Pick<RunHistory, "entries" | "claims" | "turns" | "verdicts">;

const PAGE = 200;

/** The one conversation whose stops a run judges. */
export interface Binding {
  readonly host: string;
  readonly conversation: string;
}

/** One stop of that conversation, and what the hook answered. */
export interface Stop {
  readonly verdict: Verdict;
  readonly released: boolean;
}

/** A change that donewhen itself made to a file. It holds none of the text, since settings may hold keys. */
export interface OwnEdit {
  /** The real path. */
  readonly file: string;
  /** The SHA-256 before and after, and null where there is no file. */
  readonly from: string | null;
  readonly to: string | null;
  /** For a hook that was installed: what to take out again, in the order it was put in. */
  readonly inserted?: readonly (readonly [offset: number, length: number])[];
  readonly created?: "file" | "folder";
}

export async function record<Kind extends keyof Bodies>(
  ledger: LedgerWriter,
  run: string,
  kind: Kind,
  body: Bodies[Kind],
): Promise<Bodies[Kind]> {
  const entry = await ledger.append({ run, kind, body: JSON.stringify(body) });
  return JSON.parse(entry.body);
}

export async function readHistory(ledger: LedgerReader, id: string): Promise<RunHistory> {
  return historyOf(id, await ledger.history(id));
}

export function historyOf(id: string, entries: readonly Entry[]): RunHistory {
  const all = <Kind extends keyof Bodies>(kind: Kind): Dated<Bodies[Kind]>[] =>
    entries.filter((entry) => entry.kind === kind).map(({ at, body }) => ({ at, body: JSON.parse(body) }));
  const [seal] = all("seal");
  if (seal === undefined) {
    throw new DonewhenError("unknown_run", `There is no run "${id}". \`donewhen list\` shows the runs in this home.`);
  }
  const verdicts = all("verdict");
  const latest = verdicts.at(-1);
  const isWithdrawn = isGreen(latest?.body) && entries.slice(lastOf(entries, "verdict")).some(goesOn);
  const results = new Map(all("turn_result").map(({ body }) => [body.turn, body]));
  return {
    id,
    entries,
    seal,
    claims: all("claim"),
    reviews: all("review"),
    contacts: all("contact"),
    verdicts,
    standing: isWithdrawn ? undefined : latest,
    turns: all("turn").map(({ at, body }, index) => ({ ...body, at, result: results.get(index + 1) })),
    pruned: entries.some(({ kind }) => kind === "prune"),
    worktree: all("worktree").at(-1)?.body.path,
    served: all("served")[0]?.body,
  };
}

/** Whether nothing failed and nothing is in doubt. */
export function isGreen(result: Pick<Result, "verdict"> | undefined): boolean {
  return result?.verdict === "done" || result?.verdict === "needs_review";
}

/** Whether a green read from before this entry says too little: a turn has begun since, or has not passed. */
export function goesOn({ kind, body }: Entry): boolean {
  return kind === "turn" || (kind === "turn_result" && JSON.parse(body).status !== "pass");
}

/** The conversation has gone on after a green verdict, so that the run needs a new one. */
export function isReopened({ verdicts, standing }: RunHistory): boolean {
  return verdicts.length > 0 && standing === undefined;
}

/** The place of the last entry of a kind, or -1. */
export function lastOf(entries: readonly Entry[], kind: keyof Bodies): number {
  return entries.findLastIndex((entry) => entry.kind === kind);
}

export function claimsSinceTurn({ entries, claims }: RunSoFar): RecordedClaim[] {
  const earlier = entries.slice(0, lastOf(entries, "turn") + 1).filter(({ kind }) => kind === "claim");
  return claims.slice(earlier.length).map(({ body }) => body);
}

/** Every incident that a check or a turn has seen. */
export function incidentsOf({ verdicts, turns }: RunHistory): Incident[] {
  const all = [...turns.flatMap(({ result }) => result?.incidents ?? []), ...(verdicts.at(-1)?.body.incidents ?? [])];
  return [...new Map(all.map((incident) => [JSON.stringify([incident.name, incident.key]), incident])).values()];
}

/** How many of its attempts the agent has used. */
export function attemptsUsed({ claims }: Pick<RunHistory, "claims">): number {
  return claims.filter(({ body }) => body.by === "agent").length;
}

/** Newest first. */
export async function* everyRun(ledger: LedgerReader): AsyncGenerator<RunHistory> {
  let page = await ledger.latest("seal", PAGE);
  for (; page.length > 0; page = await ledger.latest("seal", PAGE, page.at(-1)?.seq)) {
    for (const { run } of page) yield await readHistory(ledger, run);
    // SQLite answers without ever yielding, and a service has requests to answer meanwhile.
    await new Promise(setImmediate);
  }
}
