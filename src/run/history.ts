import type { Feedback } from "../core/contract/index.ts";
import { DonewhenError } from "../core/errors.ts";
import type { Claim, Contact, Review, ScoreBounds, Verdict, Words } from "../core/judge/index.ts";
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
  readonly yardstick?: ScoreBounds;
  readonly premises?: SealedEnvironment;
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
  /** What later reads need of the words that came with it. */
  readonly told?: Told;
  /** The owner checked, and named no claim. */
  readonly assumed?: true;
  /** How an agent that donewhen did not start made its claim on a run in this home. */
  readonly via?: "hook" | "mcp";
  /** Absent for `none`. */
  readonly isolation?: Isolation;
}

/** What a claim or a turn keeps of the agent's words, so that any later read judges the same ones. A stored format. */
export interface Told {
  /** It comes from a whole log, and so replaces what was told before. A bare message adds to that. */
  readonly isWhole?: true;
  /** Only those that a rule reads. */
  readonly words?: Words;
  /** The SHA-256 of the last message, by which a later log's copy of a stopped draft is known. */
  readonly last?: string;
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
  /** Oldest first. The latest stands. */
  readonly verdicts: readonly Dated<Result>[];
  readonly pruned: boolean;
  /** The git worktree in which the agent last stopped. */
  readonly worktree?: string;
  /** What the service granted, where it sealed the run. */
  readonly served?: Bodies["served"];
}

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
  return {
    id,
    entries,
    seal,
    claims: all("claim"),
    reviews: all("review"),
    contacts: all("contact"),
    verdicts: all("verdict"),
    pruned: entries.some(({ kind }) => kind === "prune"),
    worktree: all("worktree").at(-1)?.body.path,
    served: all("served")[0]?.body,
  };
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
