import { setImmediate as breathe } from "node:timers/promises";
import { type Fields, parseJson, textOf } from "../../../core/values/index.ts";
import { waitUntil, within } from "../../../io/index.ts";
import { ENDINGS, hasFinding, printable } from "../../../report/index.ts";
import { eventOf, type MarkedRun, markRun, type RunEvent, type Seal } from "../../../run/index.ts";
import type { Entry, LedgerReader } from "../../../store/index.ts";

export interface RunListing {
  /** Newest first. */
  readonly runs: readonly Readonly<IndexedRun>[];
  /** False while older entries are still being read. */
  readonly isComplete: boolean;
}

const WINDOW = 500;
const FOLLOW_EVERY = 15_000;
// A request waits seconds for a few unread entries, but hardly at all for a long history: it then shows what is read so
// far.
const FEW = 10_000;
const WAIT_FOR_FEW = 5000;
const WAIT_FOR_MANY = 100;

const { not_run: _onlyInEvals, ...OUTCOMES } = ENDINGS;

export { OUTCOMES };

const UNNAMED = "(unnamed)";
const MAX_VALUE = 100;

/** The few facts about a run that the pages' filters and figures need. */
export interface IndexedRun {
  readonly id: string;
  /** The `seq` of the seal's entry, or 0 until that has been read. */
  seq: number;
  sealedAt: number;
  contract: string;
  agent: string;
  /** The start of each parameter's value, in lower case, to search by. */
  values: string;
  isPruned: boolean;
  /** Oldest first. */
  events: readonly RunEvent[];
  marks: MarkedRun;
}

const UNJUDGED = markRun([]);

/**
 * A summary of each run in memory, so that no page reads the whole ledger. Each process builds its own from the ledger.
 */
export class RunIndex {
  private readonly ledger: LedgerReader;
  private readonly stopping: AbortSignal;
  private readonly byId = new Map<string, IndexedRun>();
  private readonly runs: IndexedRun[] = [];
  /** The stretches of the ledger that are not read yet, the newest last. */
  private unread: { readonly after: number; upTo: number }[] = [];
  private newest = 0;
  private isSorted = true;
  private reading: Promise<void> | undefined;

  constructor(ledger: LedgerReader, stopping: AbortSignal) {
    this.ledger = ledger;
    this.stopping = stopping;
  }

  /** Keeps up with the ledger until the service stops, so that a visitor finds little left to read. */
  async follow(onFault: (error: unknown) => void): Promise<void> {
    do {
      await this.findUnread()
        .then(() => this.read())
        .catch((error: unknown) => this.stopping.aborted || onFault(error));
    } while (await waitUntil(Date.now() + FOLLOW_EVERY, this.stopping));
  }

  async listing(): Promise<RunListing> {
    await this.findUnread();
    const wanted = this.newest;
    const left = this.unread.reduce((sum, { after, upTo }) => sum + upTo - after, 0);
    await within(left > FEW ? WAIT_FOR_MANY : WAIT_FOR_FEW, this.read(), undefined);
    if (!this.isSorted) this.runs.sort((a, b) => b.seq - a.seq);
    this.isSorted = true;
    return { runs: [...this.runs], isComplete: this.unread.every(({ after }) => after >= wanted) };
  }

  private async findUnread(): Promise<void> {
    const upTo = (await this.ledger.last())?.seq ?? 0;
    if (upTo <= this.newest) return;
    this.unread.push({ after: this.newest, upTo });
    this.newest = upTo;
  }

  private read(): Promise<void> {
    this.reading ??= this.readNewestFirst().finally(() => {
      this.reading = undefined;
    });
    return this.reading;
  }

  private async readNewestFirst(): Promise<void> {
    for (let stretch = this.unread.at(-1); stretch && !this.stopping.aborted; stretch = this.unread.at(-1)) {
      const from = Math.max(stretch.after, stretch.upTo - WINDOW);
      for (const entry of await this.ledger.scan(from, stretch.upTo - from)) {
        if (!bearsOnIndex(entry)) continue;
        const run = this.byId.get(entry.run) ?? blankRun(entry.run);
        this.byId.set(run.id, run);
        const wasListed = run.seq > 0;
        noteEntry(run, entry);
        if (wasListed || run.seq === 0) continue;
        this.runs.push(run);
        this.isSorted = false;
      }
      stretch.upTo = from;
      this.unread = this.unread.filter(({ after, upTo }) => upTo > after);
      await breathe();
    }
  }
}

export function isWaiting({ marks, isPruned }: IndexedRun): boolean {
  return marks.ending === "needs_review" && !isPruned;
}

export function isFinding({ marks }: IndexedRun): boolean {
  return hasFinding(marks.ending, marks);
}

export function blankRun(id: string): IndexedRun {
  return {
    id,
    seq: 0,
    sealedAt: 0,
    contract: "",
    agent: UNNAMED,
    values: "",
    isPruned: false,
    events: [],
    marks: UNJUDGED,
  };
}

const NOTES = new Map<string, (run: IndexedRun, entry: Entry) => void>([
  ["seal", noteSeal],
  ["served", (run, { body }) => Object.assign(run, { agent: shownName(JSON.parse(body).agent) })],
  ["prune", (run) => Object.assign(run, { isPruned: true })],
  ["claim", noteEvent],
  ["verdict", noteEvent],
  ["turn", noteEvent],
  ["turn_result", noteEvent],
]);

function bearsOnIndex({ kind }: Entry): boolean {
  return NOTES.has(kind);
}

/** Adds what an entry says of its run. Entries may come in any order. */
export function noteEntry(run: IndexedRun, entry: Entry): void {
  try {
    NOTES.get(entry.kind)?.(run, entry);
  } catch {
    // Skipped, so that one damaged entry does not break every page. The run's own page reports the damage.
  }
}

/** Normalises a name as a page would show it, so that a filter's value from a form matches it again. */
export function shownName(name: string | undefined): string {
  return name === undefined ? UNNAMED : Buffer.from(printable(name)).toString();
}

function noteSeal(run: IndexedRun, { seq, at, body }: Entry): void {
  const { name, params }: Seal = JSON.parse(body);
  const values = Object.values(parseJson(params) as Fields).map((value) => textOf(value).slice(0, MAX_VALUE));
  Object.assign(run, {
    seq,
    sealedAt: Date.parse(at),
    contract: shownName(name),
    values: values.join(" ").toLowerCase(),
  });
}

function noteEvent(run: IndexedRun, entry: Entry): void {
  const event = eventOf(entry);
  if (event === undefined) return;
  run.events = run.events.concat(event).sort((a, b) => a.seq - b.seq);
  run.marks = markRun(run.events);
}
