import type { LogEntry } from "./formats/parser.ts";
import { itemsOf, recognised } from "./formats/registry.ts";
import { couldBeCall, ofUnknownType } from "./formats/unknown.ts";
import { asName, asRaw, isRaw } from "./input/raw-json.ts";
import { RecordSplitter } from "./input/record-splitter.ts";
import type { LogProblem } from "./log-problem.ts";
import { type OpenRun, OpenRuns } from "./open-runs.ts";
import type { Trajectory } from "./trajectory.ts";

export interface ReadOptions {
  /** The encoding of files that have no byte order mark. */
  readonly encoding?: string;
  readonly onProblem?: (problem: LogProblem) => void;
  /** Called once for each log that has records of no known type, with their count. */
  readonly onSkipped?: (file: string, count: number) => void;
}

/**
 * A file's problems are held back, up to this many, until one of its records is recognised. If none is, the single
 * problem "not an agent log" replaces them.
 */
const MOST_HELD_PROBLEMS = 100;
const NO_LOG = "this is not an agent log in a known format.";
const TOO_DEEP = "this record is nested too deeply to be read, and is left out.";
const RUN_FIELD = "(?:run|session|trace|thread|conversation)_?[iI]d";
const RUN_IN_TEXT = new RegExp(String.raw`"${RUN_FIELD}":\s*(?:"([^"]+)"|(\d+)\D)`, "g");
const NAMES_RUN = new RegExp(`^${RUN_FIELD}$`);
/** Tells a damaged record from a line that the program printed beside its log. */
const PIECE_OF_JSON = /^[[{]$|^\{|":/;

/** Turns the text of logs into trajectories. It does no I/O, so it serves files and printed output alike. */
export class LogReader {
  readonly runs = new OpenRuns((run) => this.finish(run));
  /** Files in which a run says that it goes on. */
  readonly continuations: string[] = [];
  private readonly options: ReadOptions;
  private finished: Trajectory[] = [];
  private file = "";
  private latest: LogEntry | undefined;
  private known = 0;
  private skipped = 0;
  private firstUnknown: LogProblem | undefined;
  private held: LogProblem[] = [];

  constructor(options: ReadOptions) {
    this.options = options;
  }

  startFile(file: string): RecordSplitter {
    this.file = file;
    this.known = 0;
    this.skipped = 0;
    this.held = [];
    this.firstUnknown = undefined;
    return new RecordSplitter({
      record: (value, line) => {
        try {
          this.route(value, line);
        } catch (error) {
          this.reportDepth(error, file, line);
          this.runs.addUnread({ file, line, what: "a record that is nested too deeply" }, []);
        }
      },
      endOfList: () => this.runs.endSequence(),
      damage: (line, message, text) => {
        if (PIECE_OF_JSON.test(text)) {
          const ids = [...text.matchAll(RUN_IN_TEXT)].map(([, name, number = ""]) => name ?? number);
          this.runs.addUnread({ file, line, what: "a damaged record" }, ids);
        }
        if (this.known > 0) this.options.onProblem?.({ file, line, message });
        else if (this.held.length < MOST_HELD_PROBLEMS) this.held.push({ file, line, message });
      },
    });
  }

  /** Reports what concerns the whole file: skipped records, or that it is empty or no log. */
  reportFile(): void {
    const { file, held, skipped } = this;
    if (this.known > 0) {
      if (this.firstUnknown !== undefined) this.options.onProblem?.(this.firstUnknown);
      if (skipped > 0) this.options.onSkipped?.(file, skipped);
    } else if (held.length === 1 && skipped === 0) this.releaseProblems();
    else this.options.onProblem?.({ file, message: held.length + skipped === 0 ? "this log is empty." : NO_LOG });
  }

  take(): Trajectory[] {
    const taken = this.finished;
    this.finished = [];
    return taken;
  }

  private route(record: unknown, line: number): void {
    if (isRaw(record)) {
      const isNeighbour = this.latest?.line === line && this.latest.file === this.file;
      const entry = { record, file: this.file, line, ordinal: isNeighbour ? (this.latest?.ordinal ?? 0) + 1 : 1 };
      const found = recognised(entry, this.runs.isOpen);
      if (found !== undefined) {
        const { format, membership } = found;
        this.latest = entry;
        if (this.known++ === 0) this.releaseProblems();
        if (membership.kind === "folder") this.continuations.push(...(membership.continuedIn ?? []));
        this.runs.add(format, entry, membership);
        return;
      }
    }
    const items = itemsOf(record);
    if (items === undefined || this.isEventWithList(record, items, line)) this.skip(record, line);
    else {
      this.runs.endSequence();
      for (const item of items) this.route(item, line);
      this.runs.endSequence();
    }
  }

  /** An event amid a run may have a list named as an envelope's is, such as `results`. It must not end the run. */
  private isEventWithList(record: unknown, items: readonly unknown[], line: number): boolean {
    const isKnown = (item: unknown) =>
      isRaw(item) && recognised({ record: item, file: this.file, line, ordinal: 1 }, () => false) !== undefined;
    return asRaw(record).type !== undefined && !items.some(isKnown);
  }

  private skip(value: unknown, line: number): void {
    this.skipped++;
    const record = typeof value === "string" ? { value } : asRaw(value);
    const type =
      asName(record.type ?? record.kind ?? record.event ?? record.role) ??
      (Object.keys(record).length === 1 ? Object.keys(record).join() : "");
    if (!couldBeCall(type, record)) return;
    const { file } = this;
    const what = ofUnknownType("a record", type);
    const ids = Object.keys(record).flatMap((field) => (NAMES_RUN.test(field) && asName(record[field])) || []);
    this.runs.addUnread({ file, line, what }, ids);
    this.firstUnknown ??= { file, line, message: `this is ${what}. It is left out, with any others like it.` };
  }

  private finish({ format, entries, unread }: OpenRun): void {
    try {
      const run = format.read(entries);
      if (run !== undefined)
        this.finished.push(unread === undefined ? run : { ...run, unread: [unread, ...run.unread] });
    } catch (error) {
      this.reportDepth(error, entries[0].file, entries[0].line);
    }
  }

  private reportDepth(error: unknown, file: string, line: number): void {
    if (!(error instanceof RangeError)) throw error;
    this.options.onProblem?.({ file, line, message: TOO_DEEP });
  }

  private releaseProblems(): void {
    for (const problem of this.held.splice(0)) this.options.onProblem?.(problem);
  }
}
