import type { ContractProblem, Source, SqlSelector } from "../core/contract/index.ts";
import type { MaskedTable, Note, Observation, TableEvidence } from "../core/judge/index.ts";
import type { Fields } from "../core/values/index.ts";
import type { SourceReader } from "../sources/index.ts";
import type { QueryReply } from "./query/run-query.ts";
import type { RowsAt, Snapshot } from "./snapshot/capture-source.ts";

/** One source's two snapshots. At the seal they are the same file. */
export interface SourceStates {
  readonly source: Source;
  readonly beforeFile: string;
  readonly afterFile: string;
  /** The read that gave the later snapshot, kept open for the lists that no snapshot holds. Its opener closes it. */
  readonly reader?: SourceReader;
  readonly rowsAt?: RowsAt;
  readonly journal?: JournalStates;
}

export type FilePair = Pick<SourceStates, "beforeFile" | "afterFile">;

/** What a journal shows besides the run's net change. */
export interface JournalStates {
  /** Why the writes may not be all of the run's. */
  readonly gap?: string;
  readonly writes: readonly TableEvidence[];
  /** Changes that other writers have kept out of the net change. */
  readonly masked?: readonly MaskedTable[];
  /** The run's rows as others have since left them, where that differs. */
  readonly standing?: FilePair;
  /** What the run would have left with no other writer, where that differs. */
  readonly alone?: FilePair;
  /** Where others have written to tables that rules look up. */
  readonly lists?: ListStates;
  /** States that the run passed through. */
  readonly passing?: readonly FilePair[] | "too many";
}

/** The states in which a rule's lists can be looked up. A place counts the run's transactions from 0. */
export interface ListStates {
  /** The rows now, with the run's own as it left them. */
  readonly now: RowsAt;
  readonly transactions: number;
  lastWriteOf(table: string, row: Fields): number | undefined;
  /** The rows just after a transaction, with those that the run wrote at `from` or later as it left them. */
  readonly after?: (place: number, from: number) => RowsAt;
}

/** The two snapshots, with what was learnt while reading the later one. */
export interface CapturedStates extends SourceStates {
  readonly snapshot: Snapshot;
}

export interface Gathering {
  readonly states: readonly SourceStates[];
  readonly unreadable: readonly Note[];
  readonly scratch: string;
  /** True where no earlier state exists, as in an audit, so the state now is given as both snapshots. */
  readonly hasNoBefore?: boolean;
  /** The run ended some time ago, so a source as it is now says nothing of it. */
  readonly isPast?: boolean;
  /** Sealing gives this to have every list tried, also where its rule has no row. It is called for each that cannot be read. */
  onListProblem?(problem: ContractProblem): void;
  /** Takes out the changes that the run does not answer for, before lists are looked up for the rest. */
  ownChanges?(observed: Observation): Observation;
  /** Called for each thing that the evidence cannot show, so that the result can list it as not watched. */
  onUnwatched?(note: Note): void;
  /** Called with each reply to a query. Sealing uses it to tell a faulty query from one that finds nothing yet. */
  onReply?(selector: SqlSelector, reply: QueryReply): void;
}
