import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";

export interface ReportedTest {
  readonly name: string;
  readonly status: "passed" | "failed";
  readonly message?: string;
}

interface VerifierFacts {
  /** Those in pytest's summaries that were not skipped. */
  readonly tests: ReportedTest[];
  /** Some runner counted a test as passed or failed. */
  ranTests: boolean;
  isInterrupted: boolean;
  /** The first line which says that a tool for the tests could not be had. */
  toolFailure?: string;
}

const LONGEST_LINE = 2000;
const MOST_TESTS = 100_000;

const SUMMARY_START = /^=+ short test summary info =+$/;
const SUMMARY_END = /^=+ .* =+$|^\d+ \w+.* in \d/;
// As in Terminal-Bench, a test that was expected to fail counts as failed if it passes.
const SUMMARY_LINE = /^(?:(PASSED|XFAIL)|FAILED|ERROR|XPASS) (\S.*?)(?: - (.*))?$/;
const INTERRUPTED = /^!+ .*(?:Interrupt|Exit)/;
const RAN_TESTS = /\b[1-9]\d* (?:passed|failed|passing|failing)\b|^Ran [1-9]\d* tests?\b|^[#ℹ] (?:pass|fail) [1-9]/;
// Only what no delivery is asked to bring: a missing program of another name may be the very thing that is tested.
const TOOL_FAILURE = new RegExp(
  [
    /\b(?:uvx?|pytest): (?:command )?not found|No module named '?pytest'?$|Failed to spawn: `pytest`/,
    /unrecognized arguments: --ctrf|No matching distribution found for pytest|No interpreter found for Python/,
    /^(?:error:|×) Failed to (?:fetch|download)|^error: Request failed after|^E: Failed to fetch/,
    /Could not resolve host: (?:astral\.sh|[\w.]*github[\w.]*)|^npm (?:ERR!|error) network/,
    /^WARNING: Retrying .* after connection broken/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

/** Reads what a test script prints as it comes, because an early failure may lie far before the end of a long log. */
export class VerifierLog {
  private readonly facts: VerifierFacts = { tests: [], ranTests: false, isInterrupted: false };
  private readonly streams = { stdout: newStream(), stderr: newStream() };

  add(chunk: Buffer, name: "stdout" | "stderr"): void {
    const stream = this.streams[name];
    const lines = (stream.unfinished + stream.decoder.write(chunk)).split("\n");
    stream.unfinished = lines.pop()?.slice(0, LONGEST_LINE) ?? "";
    for (const line of lines) this.read(line, stream);
  }

  end(): VerifierFacts {
    for (const stream of Object.values(this.streams)) this.read(stream.unfinished, stream);
    return this.facts;
  }

  private read(printed: string, stream: { isInSummary: boolean }): void {
    const { facts } = this;
    const line = stripVTControlCharacters(printed.slice(0, LONGEST_LINE)).trim();
    facts.ranTests ||= RAN_TESTS.test(line);
    if (TOOL_FAILURE.test(line)) facts.toolFailure ??= line.slice(0, 200);
    if (SUMMARY_END.test(line)) stream.isInSummary = SUMMARY_START.test(line);
    if (!stream.isInSummary) return;
    facts.isInterrupted ||= INTERRUPTED.test(line);
    const [, passed, name, message] = SUMMARY_LINE.exec(line) ?? [];
    if (name === undefined) return;
    const test: ReportedTest = { name, status: passed ? "passed" : "failed", message };
    if (facts.tests.length < MOST_TESTS) facts.tests.push(test);
    else if (!passed) facts.tests[MOST_TESTS] = test;
  }
}

function newStream(): { decoder: StringDecoder; unfinished: string; isInSummary: boolean } {
  return { decoder: new StringDecoder(), unfinished: "", isInSummary: false };
}
