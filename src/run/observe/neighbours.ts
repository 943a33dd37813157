import type { Contract } from "../../core/contract/index.ts";
import { sha256 } from "../../core/receipt/index.ts";
import type { RunContext } from "../../observe/index.ts";
import { realPaths } from "../../sandbox/index.ts";
import { isServer, locationOf } from "../../sources/index.ts";
import type { Entry, Home, LedgerReader } from "../../store/index.ts";
import { claimsSinceTurn, historyOf, type RecordedClaim, type RunHistory, readHistory } from "../history.ts";
import { runState, termsOf } from "../state.ts";
import { contextOf } from "./observe-run.ts";

/** Another run that was open on one of this run's sources. */
export interface Neighbour {
  readonly history: RunHistory;
  readonly context: RunContext;
  /** By the name of one of this run's sources: its own name for the same. */
  readonly names: ReadonlyMap<string, string>;
  /** Its agent has made its last claim. */
  readonly isOver: boolean;
}

/** The little that is kept of each recent run: enough to rule most out without reading their history. */
interface RecentRun {
  /** Its seal, and nothing else. */
  readonly sealed: RunHistory;
  /** The time of its last claim, where its agent can make no other. */
  endedAt?: string;
}

/** The latest runs of a home, as far as its ledger has been read. */
interface RecentRuns {
  readonly runs: Map<string, RecentRun>;
  readonly sealSeq: number;
  readonly claimSeq: number;
  readonly turnSeq: number;
  /** No earlier entry was read. */
  readonly oldest: string;
}

// A run that was sealed longer before than this is taken to be over, or abandoned.
const LONGEST_RUN = 24 * 3_600_000;
const LONGEST_SILENCE = 15 * 60_000;
const MOST_SEALS = 2000;
const MOST_CLAIMS = 20_000;
const PAGE = 200;
// The scheme, and the user and password, of a URL: two runs may reach one database under different ones.
const LOGIN = /^[a-z]+:\/\/(?:.*@)?/i;

// A process that checks many runs reads each seal and claim once.
const recentRuns = new WeakMap<Home, Promise<RecentRuns>>();

/** The other runs whose agents may have worked on this run's sources since its seal, of those that `matters` takes. */
export async function findNeighbours(
  home: Home,
  context: RunContext,
  history: RunHistory,
  matters: (theirs: RunContext, names: Neighbour["names"]) => boolean,
): Promise<Neighbour[]> {
  const { at: sealedAt, body } = history.seal;
  // Where there is a journal, that tells whose a change is.
  const ours = Object.entries(body.premises?.places ?? placesOf(context)).filter(([name]) => !body.marks?.[name]);
  const oldest = earlier(sealedAt);
  const neighbourIn = async (recent: RecentRun): Promise<Neighbour[]> => {
    const { id, seal } = recent.sealed;
    const places = seal.body.premises?.places;
    if (places !== undefined && sameSources(ours, places).size === 0) return [];
    const theirs = contextOf(home, recent.sealed);
    const names = sameSources(ours, places ?? placesOf(theirs));
    if (!matters(theirs, names)) return [];
    const other = await readHistory(home.ledger, id);
    const claimedAt = other.claims.at(-1)?.at;
    const goesOn = other.turns.length > 0 && claimsSinceTurn(other).length === 0;
    const isOver = claimedAt !== undefined && !goesOn && !mayWorkAt(other, theirs.contract, claimedAt);
    if (isOver) recent.endedAt = claimedAt;
    if (theirs.contract.isPolicy && isAbandoned(other, sealedAt)) return [];
    const wasAtWork =
      [claimedAt, other.turns.at(-1)?.at].some((at = "") => at >= sealedAt) ||
      mayWorkAt(other, theirs.contract, sealedAt);
    return wasAtWork ? [{ history: other, context: theirs, names, isOver }] : [];
  };
  const candidates = [...(await latestRuns(home, oldest)).runs.values()].filter(
    ({ sealed, endedAt = sealedAt }) => sealed.id !== history.id && sealed.seal.at >= oldest && endedAt >= sealedAt,
  );
  // A run that cannot be opened here, such as one that needs other variables, accounts for nothing.
  const found = await Promise.allSettled(candidates.map(neighbourIn));
  return found.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : [])).reverse();
}

/** Nobody closes a chat. Under a policy an open run accounts for every change, so one that has gone quiet must not. */
function isAbandoned({ entries }: RunHistory, time: string): boolean {
  const last = entries.findLast(({ kind }) => kind === "seal" || kind === "turn" || kind === "claim");
  return Date.parse(last?.at ?? "") < Date.parse(time) - LONGEST_SILENCE;
}

function earlier(time: string): string {
  return new Date(Date.parse(time) - LONGEST_RUN).toISOString();
}

function mayWorkAt(other: RunHistory, contract: Contract, time: string): boolean {
  const claim = other.claims.at(-1)?.body;
  if (claim !== undefined && claimsSinceTurn(other).length > 0 && endsTheWork(claim)) return false;
  const terms = other.served ?? { ...termsOf(contract, claim?.via), timeout: contract.timeout, reopens: false };
  const { onClaim, attemptsLeft } = runState(other, terms, Date.parse(time));
  return onClaim === "attempt" || (attemptsLeft > 0 && (onClaim === "wait" || onClaim === "reread"));
}

/** Outside a service, whose claims all name their isolation, the owner's check is how an agent that ran elsewhere claims. */
function endsTheWork({ by, isolation }: RecordedClaim): boolean {
  return by === "owner" && isolation === undefined;
}

/** Refreshes are queued, so that concurrent checks do not each read the same ledger entries. */
function latestRuns(home: Home, oldest: string): Promise<RecentRuns> {
  // It reads further back than it must, since runs are not checked in the order of their seals.
  const none = (): RecentRuns => ({ runs: new Map(), sealSeq: 0, claimSeq: 0, turnSeq: 0, oldest: earlier(oldest) });
  const known = recentRuns.get(home)?.catch(none) ?? Promise.resolve(none());
  const latest = known.then((recent) => catchUp(home.ledger, recent.oldest <= oldest ? recent : none()));
  recentRuns.set(home, latest);
  return latest;
}

async function catchUp(ledger: LedgerReader, recent: RecentRuns): Promise<RecentRuns> {
  const { runs, oldest } = recent;
  // Claims and turns first, so that each finds its seal.
  const claims = await entriesAfter(ledger, "claim", recent.claimSeq, oldest, MOST_CLAIMS);
  const turns = await entriesAfter(ledger, "turn", recent.turnSeq, oldest, MOST_CLAIMS);
  const seals = await entriesAfter(ledger, "seal", recent.sealSeq, oldest, MOST_SEALS);
  for (const seal of seals) runs.set(seal.run, { sealed: historyOf(seal.run, [seal]) });
  for (const id of [...runs.keys()].slice(0, Math.max(0, runs.size - MOST_SEALS))) runs.delete(id);
  for (const { run, at, kind, body } of [...claims, ...turns].sort((a, b) => a.seq - b.seq)) {
    const claimed = runs.get(run);
    if (claimed !== undefined) claimed.endedAt = kind === "claim" && endsTheWork(JSON.parse(body)) ? at : undefined;
  }
  return {
    runs,
    oldest,
    sealSeq: seals.at(-1)?.seq ?? recent.sealSeq,
    claimSeq: claims.at(-1)?.seq ?? recent.claimSeq,
    turnSeq: turns.at(-1)?.seq ?? recent.turnSeq,
  };
}

/** Oldest first. */
async function entriesAfter(
  ledger: LedgerReader,
  kind: string,
  seq: number,
  oldest: string,
  most: number,
): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (let size = seq === 0 ? PAGE : 10; entries.length < most; size = PAGE) {
    const page = await ledger.latest(kind, size, entries.at(-1)?.seq);
    const fresh = page.filter((entry) => entry.seq > seq && entry.at >= oldest);
    entries.push(...fresh);
    if (fresh.length < size) break;
  }
  return entries.reverse();
}

function sameSources(ours: readonly [string, string][], theirs: Readonly<Record<string, string>>): Map<string, string> {
  const byPlace = new Map(Object.entries(theirs).map(([name, place]) => [place, name]));
  return new Map(ours.flatMap(([name, place]) => (byPlace.has(place) ? [[name, byPlace.get(place) ?? ""]] : [])));
}

/** By source, a hash that is the same for two sources that lead to the same database, folder or file. */
export function placesOf(
  context: Pick<RunContext, "contract" | "run" | "params" | "workspace">,
): Record<string, string> {
  const places = context.contract.sources.map((source) => {
    const { target } = locationOf(source, context, context.workspace);
    const place = isServer(source) ? addressOf(target) : (realPaths([target])[0] ?? target);
    return [source.name, sha256(`${source.kind} ${place}`).slice(0, 16)];
  });
  return Object.fromEntries(places);
}

function addressOf(url: string): string {
  const [address = "", query] = url.replace(LOGIN, "").split("?");
  const options = new URLSearchParams(query);
  return [
    address.replace(/\/$/, "").replace(/^localhost\b/, "127.0.0.1"),
    options.get("host"),
    options.get("socket"),
  ].join(" ");
}
