import { type ClaimedChange, partsOf } from "../extract/claimed-change.ts";
import { meaningOf } from "../extract/tool-meaning.ts";
import { type IdKey, idKey } from "../names/ids.ts";
import { subjectOf } from "../names/vocabulary.ts";
import { Spool } from "./spool.ts";

const EXAMPLES = 300;

/** What a batch of runs asks of the records, as plain data that can cross between threads. Runs count from 0. */
export interface RowLookups {
  /** Each id that a write names, and at the same index its run. */
  readonly ids: IdKey[];
  readonly runs: number[];
  /** For each tool, the run of each of its writes. */
  readonly tools: Map<string, number[]>;
  /** These three are added to the survey's sets of the same names. */
  readonly nouns: Set<string>;
  readonly references: Set<string>;
  readonly searches: Set<string>;
}

/** What the logs ask of the records. It is taken first, so that one pass over an export can keep only those rows. */
export class Survey {
  /** Each id gets a slot number as it is first seen, so that everything else about it can be kept in arrays. */
  private readonly slotsOfTexts = new Map<string, number>();
  /** A sparse array, which is far quicker than a map where ids lie close together, and no slower elsewhere. */
  private readonly slotsOfNumbers: (number | undefined)[] = [];
  /** By slot, the runs that write with the id. */
  private readonly writers: (number | number[])[] = [];
  /** The rows that hold those ids, added as the records are read. Whoever creates the survey must close this. */
  readonly rows = new Spool();
  /** The first writes of each tool, from which its table, units and labels are worked out. */
  readonly examples = new Map<string, ClaimedChange[]>();
  /** The kinds of record that tools and ids are named for. */
  readonly nouns = new Set<string>();
  /** What ids refer to: all of them, and those of writes that give no key of their own. */
  readonly references = new Set<string>();
  readonly searches = new Set<string>();

  get slotCount(): number {
    return this.writers.length;
  }

  /** Adds a batch that starts at the run `first`. `writesOf` is asked only for the runs that give examples. */
  add(lookups: RowLookups, first: number, writesOf: (run: number) => readonly ClaimedChange[]): void {
    lookups.ids.forEach((id, index) => {
      this.addWriter(id, first + (lookups.runs[index] ?? 0));
    });
    for (const noun of lookups.nouns) this.nouns.add(noun);
    for (const subject of lookups.references) this.references.add(subject);
    for (const subject of lookups.searches) this.searches.add(subject);
    const telling = [...lookups.tools].flatMap(([tool, runs]) =>
      runs.slice(0, EXAMPLES - (this.examples.get(tool)?.length ?? 0)),
    );
    for (const run of new Set(telling.sort((a, b) => a - b))) {
      for (const write of writesOf(first + run)) this.addExample(write);
    }
  }

  /** Undefined for an id that no run writes with. */
  slotOf(id: string): number | undefined {
    return this.slotOfKey(idKey(id));
  }

  runsWith(id: string): readonly number[] {
    const runs = this.writers[this.slotOf(id) ?? -1] ?? [];
    return typeof runs === "number" ? [runs] : runs;
  }

  private slotOfKey(id: IdKey): number | undefined {
    return typeof id === "number" ? this.slotsOfNumbers[id] : this.slotsOfTexts.get(id);
  }

  private addWriter(id: IdKey, run: number): void {
    const slot = this.slotOfKey(id);
    if (slot === undefined) {
      const next = this.writers.push(run) - 1;
      if (typeof id === "number") this.slotsOfNumbers[id] = next;
      else this.slotsOfTexts.set(id, next);
      return;
    }
    const runs = this.writers[slot] ?? [];
    if (typeof runs === "number") this.writers[slot] = runs === run ? run : [runs, run];
    else if (runs.at(-1) !== run) runs.push(run);
  }

  private addExample(write: ClaimedChange): void {
    const examples = this.examples.get(write.tool) ?? [];
    if (examples.length === 0) {
      this.examples.set(write.tool, examples);
      for (const noun of meaningOf(write.phrase).nouns) this.nouns.add(noun);
    }
    if (examples.length < EXAMPLES) examples.push(write);
  }
}

export function emptyLookups(): RowLookups {
  return { ids: [], runs: [], tools: new Map(), nouns: new Set(), references: new Set(), searches: new Set() };
}

/** `key` is the argument that a map names as the tool's key. */
export function addLookups(lookups: RowLookups, write: ClaimedChange, run: number, key?: string): void {
  const { object } = meaningOf(write.phrase);
  const { ids } = partsOf(write, key);
  const runs = lookups.tools.get(write.tool);
  if (runs === undefined) lookups.tools.set(write.tool, [run]);
  else runs.push(run);
  const hasKey = ids.some(({ noun }) => noun === "" || noun === object);
  let last: string | undefined;
  for (const { id, path, noun, inResult, isGuess } of ids) {
    if (id !== last) addId(lookups, id, run);
    last = id;
    if (inResult || isGuess || noun === "") continue;
    lookups.nouns.add(noun);
    lookups.references.add(subjectOf(path));
    if (!hasKey) lookups.searches.add(subjectOf(path));
  }
  for (const id of write.candidates ?? []) addId(lookups, id, run);
}

function addId({ ids, runs }: RowLookups, id: string, run: number): void {
  ids.push(idKey(id));
  runs.push(run);
}
