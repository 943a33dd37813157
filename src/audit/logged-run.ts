import {
  type ClaimedChange,
  type Examples,
  idToken,
  type PlacedRun,
  type ScratchStore,
  type StoredList,
  TokenIndex,
} from "../claims/index.ts";
import type { ClaimStatus, Words } from "../core/judge/index.ts";
import { clipped, parseOwnJson, stringifyJson, textOf } from "../core/values/index.ts";

/** What an audit keeps of a run after reading its log. */
export interface LoggedRun extends PlacedRun {
  readonly agent?: string;
  /** Null for a trace without content. */
  readonly claim: ClaimStatus | null;
  readonly isUnclear?: boolean;
  /** For a contract. A parameter that the log does not settle is left out. */
  readonly params?: Readonly<Record<string, string>>;
  /** For a contract's rules: the words that they read, and when the run ended. */
  readonly told?: Words;
  readonly endedAt?: number;
}

/** Values are JSON within the JSON, so that their numbers stay exact. */
type StoredChange = Omit<ClaimedChange, "arguments" | "reads"> & { arguments: string; reads?: string };

export const LONGEST_WORDS = 400;
// Only the latest writers of a row can explain what it shows now, so earlier ones are not examined.
const MOST_WRITERS = 50;

/** The runs of an audit, which wait in the store while the records are read. */
export class LoggedRuns {
  private readonly runs: StoredList;
  private readonly writers = new TokenIndex();
  private readonly examples: Examples;

  constructor(store: ScratchStore, examples: Examples) {
    this.runs = store.list();
    this.examples = examples;
  }

  get length(): number {
    return this.runs.length;
  }

  add(run: LoggedRun): void {
    const ids = new Set<string>();
    for (const write of run.writes) {
      const parts = this.examples.add(write);
      for (const { id } of parts.ids) ids.add(id);
      if (parts.given[0] !== undefined) ids.add(textOf(parts.given[0].value));
    }
    for (const id of ids) this.writers.add(idToken(id), run.index);
    this.runs.push(JSON.stringify({ ...run, writes: run.writes.map(stored) }));
  }

  at(index: number): LoggedRun {
    return restored(this.runs.get(index));
  }

  /** The indexes of the last runs whose writes name an id. */
  writersOf(id: string): number[] {
    return this.writers.find(idToken(id), MOST_WRITERS);
  }

  *[Symbol.iterator](): Generator<LoggedRun> {
    for (const page of this.runs.pages()) yield* page.map(restored);
  }
}

function stored(write: ClaimedChange): StoredChange {
  return { ...write, arguments: stringifyJson(write.arguments), reads: write.reads && stringifyJson(write.reads) };
}

function restored(json: string): LoggedRun {
  const run = JSON.parse(json);
  for (const write of run.writes) {
    write.arguments = parseOwnJson(write.arguments);
    if (write.reads !== undefined) write.reads = parseOwnJson(write.reads);
  }
  return run;
}

export function shortened(words: string, longest = LONGEST_WORDS): string {
  return clipped(words, longest);
}
