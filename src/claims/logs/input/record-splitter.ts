import { DEEPEST_JSON } from "../../../core/values/index.ts";
import { countLineEnds } from "../../../io/index.ts";
import { parseRecord } from "./raw-json.ts";

interface RecordSink {
  record(value: unknown, line: number): void;
  /** A list at the top has closed, and with it any run that its items make up. */
  endOfList(): void;
  /** `text` is what is left out, or its start. */
  damage(line: number, message: string, text: string): void;
}

const LONGEST_RECORD = 128 * 1024 * 1024;
/** Enough text to tell what starts here. */
const LOOK_AHEAD = 256;
const LONGEST_ENVELOPE = 4 * 1024 * 1024;
const NOT_JSON = "this line is not JSON, and is left out.";
const DAMAGED = "the JSON that starts here is damaged, cut off or past a limit, and is left out.";

const OPENS_LIST = /\[\s*(?:[[{\]]|$)/y;
const LOGGER_PREFIX = /^[^{"]+(?=\{")/;
/** An object around a list of runs or spans, which is stepped into where it cannot be parsed in one piece. */
const ENVELOPE =
  /\{\s*(?:"\w+":\s*(?:"[^"]*"|[\w.]+),\s*)*"(?:runs|data|traces|spans|events|results|conversations|trajectories|resourceSpans)":\s*\[/y;
/** The results of τ²-bench and of Inspect list their runs after other members of any shape. */
const LATE_LIST = /"(?:simulations|samples)":\s*\[/y;
const MEMBER = /"\w+":\s*(?:"[^"\\]*"|[\w.+-]+|(?=[[{]))/y;
const SEPARATOR = /\s*[{,]\s*/y;
const REST_OF_LINE = /[^\n]{0,65536}/y;

const UNFINISHED = -1;
const BROKEN = -2;

const LINE_END = 10;
const SPACE = 32;
const QUOTE = 34;
const COMMA = 44;
const COLON = 58;
const BACKSLASH = 92;
const OPEN_LIST = 91;
const CLOSE_LIST = 93;
const OPEN_OBJECT = 123;
const CLOSE_OBJECT = 125;

/**
 * Cuts text into records: JSON lines, indented documents, and the items of a list of any size, amid other lines.
 * It only finds where each starts and ends, and JSON.parse does the rest. A streaming parser cannot take its place,
 * because it stops at the first fault without saying where, and a log must be read on past a damaged record.
 * `node:readline` has no limit on a line, so an endless one would exhaust the heap.
 */
export class RecordSplitter {
  /** How many characters have been dealt with. */
  consumed = 0;
  private readonly sink: RecordSink;
  private text = "";
  private at = 0;
  private line = 1;
  private indent = 0;
  private wanted = 0;
  private inList = false;
  private inEnvelope = false;
  private oneRecordPerLine = true;
  /** After damage: what the next record starts with. */
  private resumeAt: RegExp | undefined;

  constructor(sink: RecordSink) {
    this.sink = sink;
  }

  push(chunk: string): void {
    this.text += chunk;
    if (this.text.length >= this.wanted) this.split(false);
  }

  end(): void {
    this.split(true);
    if (this.inList && this.resumeAt === undefined) this.sink.damage(this.line, "the list is cut off here.", "[");
  }

  private split(last: boolean): void {
    while (this.skipDamage(last) && this.skipSpace(last) && this.step(last));
    this.consumed += this.at;
    this.text = this.text.slice(this.at);
    this.at = 0;
    // Waiting for twice as much keeps a long record from being scanned again for every chunk.
    this.wanted = Math.min(this.text.length * 2, LONGEST_RECORD);
  }

  private skipSpace(last: boolean): boolean {
    for (; this.at < this.text.length; this.at++) {
      const code = this.text.charCodeAt(this.at);
      if (code === 10) {
        this.line++;
        this.indent = 0;
      } else if (code <= 32) this.indent++;
      else if (code !== 44 && code !== 0xfeff) return last || this.text.length - this.at > LOOK_AHEAD;
    }
    return false;
  }

  /** Takes one thing from the text. False when more text is needed first. */
  private step(last: boolean): boolean {
    const first = this.text.charAt(this.at);
    if (this.inList && first === "]") return this.crossBracket();
    if (first === "[" && this.sees(OPENS_LIST)) return this.inList ? this.takeValue(last) : this.crossBracket();
    if (first === "{") return (!this.inList && this.oneRecordPerLine && this.takeLine()) || this.takeValue(last);
    return this.takeOtherLine(last);
  }

  /** Loggers put a time or a level in front of a record. */
  private takeOtherLine(last: boolean): boolean {
    const end = this.text.indexOf("\n", this.at);
    if (end === -1 && !last && this.text.length - this.at < LONGEST_RECORD) return false;
    const line = this.text.slice(this.at, end === -1 ? undefined : end);
    const [prefix] = LOGGER_PREFIX.exec(line) ?? [];
    const value = prefix === undefined ? undefined : parseRecord(line.slice(prefix.length));
    if (value !== undefined) this.sink.record(value, this.line);
    else if (!line.startsWith("```")) this.sink.damage(this.line, NOT_JSON, line);
    this.at += line.length;
    return true;
  }

  private crossBracket(): true {
    this.at++;
    this.inList = !this.inList;
    if (this.inEnvelope) this.resumeAt = /(?=\n\{)/g;
    this.inEnvelope = false;
    this.sink.endOfList();
    return true;
  }

  /** Most logs have a record on each line, and then there is no need to search for its end. */
  private takeLine(): boolean {
    const end = this.text.indexOf("\n", this.at);
    const value = end === -1 ? undefined : parseRecord(this.text.slice(this.at, end));
    if (value === undefined) return false;
    this.sink.record(value, this.line);
    this.at = end;
    return true;
  }

  private takeValue(last: boolean): boolean {
    const end = valueEnd(this.text, this.at);
    const length = (end < 0 ? this.text.length : end) - this.at;
    if (end === UNFINISHED && length > LONGEST_ENVELOPE && this.enterEnvelope()) return true;
    if (end === UNFINISHED && !last && length < LONGEST_RECORD) return false;
    const value = end === UNFINISHED || end === BROKEN ? undefined : parseRecord(this.text.slice(this.at, end));
    if (value === undefined) {
      if (this.sees(/\{\n/y) && this.enterEnvelope()) return true;
      const tooLong = end === UNFINISHED && !last;
      const [text = ""] = this.sees(REST_OF_LINE) ?? [];
      this.sink.damage(this.line, tooLong ? "this record is over 128 MB. Save one run on each line." : DAMAGED, text);
      this.resumeAt = startOfNextRecord(this.text.slice(this.at, this.at + LOOK_AHEAD), this.indent, this.inList);
      this.at++;
      return true;
    }
    this.sink.record(value, this.line);
    this.oneRecordPerLine = this.text.charAt(end) === "\n" && this.text.charAt(this.at + 1) !== "\n";
    this.moveTo(end);
    return true;
  }

  private enterEnvelope(): boolean {
    const start = this.inList
      ? undefined
      : (matchEnd(ENVELOPE, this.text, this.at) ?? lateListStart(this.text, this.at));
    if (start === undefined) return false;
    this.moveTo(start);
    this.inList = this.inEnvelope = true;
    return true;
  }

  private skipDamage(last: boolean): boolean {
    if (this.resumeAt === undefined) return true;
    const next = this.sees(this.resumeAt);
    this.moveTo(next?.index ?? Math.max(this.at, this.text.length - (last ? 0 : LOOK_AHEAD)));
    if (next !== null) this.resumeAt = undefined;
    return next !== null;
  }

  private sees(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    return pattern.exec(this.text);
  }

  private moveTo(end: number): void {
    this.line += countLineEnds(this.text.slice(this.at, end));
    this.at = end;
  }
}

/** Where the items of a `LATE_LIST` start, if the object that opens at `start` has one. */
function lateListStart(text: string, start: number): number | undefined {
  for (let at = matchEnd(SEPARATOR, text, start); at !== undefined; ) {
    const items = matchEnd(LATE_LIST, text, at);
    const value = matchEnd(MEMBER, text, at);
    if (items !== undefined || value === undefined) return items;
    const end = "[{".includes(text.charAt(value)) ? valueEnd(text, value) : value;
    at = end < 0 ? undefined : matchEnd(SEPARATOR, text, end);
  }
  return undefined;
}

function matchEnd(pattern: RegExp, text: string, at: number): number | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

/**
 * Finds the record after a damaged one that opens with `head`: on a line that is indented no deeper or, in a list on
 * one line, at an object with the same first key.
 */
function startOfNextRecord(head: string, indent: number, inList: boolean): RegExp {
  const lineWith = (first: string, depth: number) => String.raw`\n[ \t]{0,${Math.max(0, depth)}}${first}`;
  if (!inList) return new RegExp(`(?=${/^.*\}\n/.test(head) ? "\n" : lineWith(String.raw`[^\s\]}]`, indent)})`, "g");
  const starts = [lineWith("[[{]", indent), lineWith(String.raw`\]`, indent - 1)];
  const [opening] = /^\{\s*"\w+"/.exec(head) ?? [];
  if (opening !== undefined) starts.push(`, ?\\${opening}`);
  return new RegExp(`(?=${starts.join("|")})`, "g");
}

/**
 * Where the list or object that opens at `start` ends. Damage is noticed early, so that one lost quote or bracket
 * does not swallow the records after it. Only JSON.parse says that the value is sound.
 */
function valueEnd(text: string, start: number): number {
  let depth = 0;
  let previous = COMMA;
  for (let at = start; at < text.length; at++) {
    const code = text.charCodeAt(at);
    // After damage, reading resumes at the next line or comma. Without this stop, endless nesting would be scanned
    // to the end of the file from each of them.
    if (depth > DEEPEST_JSON && (code === LINE_END || code === COMMA)) return BROKEN;
    if (code <= SPACE) continue;
    if (code === QUOTE || code === OPEN_LIST || code === OPEN_OBJECT) {
      if (previous !== COMMA && previous !== COLON && previous !== OPEN_LIST && previous !== OPEN_OBJECT) return BROKEN;
      if (code === QUOTE) at = closingQuote(text, at);
      else depth++;
      if (at < 0) return at;
    } else if ((code === CLOSE_LIST || code === CLOSE_OBJECT) && --depth === 0) return at + 1;
    previous = code;
  }
  return UNFINISHED;
}

function closingQuote(text: string, opening: number): number {
  for (let at = opening + 1; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) return at;
    if (code === LINE_END) return BROKEN;
    if (code === BACKSLASH) at++;
  }
  return UNFINISHED;
}
