import { chmodSync, copyFileSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import type { TestCase } from "../../core/judge/index.ts";
import { fileChunks } from "../workspace/tree.ts";
import type { RunnerWatch } from "./runner.ts";

/** What a wrapper kept of one run of a test binary. A file that is missing has no lines. */
export interface WrappedRun {
  /** Where it ran, from the workspace. */
  readonly folder: string;
  /** Undefined if it was stopped. */
  readonly exit: number | undefined;
  lines(file: string): Iterable<string>;
}

const LINE_LENGTH = 2 ** 20;
const LARGEST_OUTPUT = 2 ** 30;
const MOST_RUNS = 100_000;

/** Copies one of the scripts in reporters/ to where a command can run it. */
export function placeScript(name: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  copyFileSync(createRequire(import.meta.url).resolve(`#reporters/${name}`), to);
  chmodSync(to, 0o755);
}

/** The runs that a wrapper left beside itself. The agent's code could write there, so no link or pipe is opened. */
export function wrappedRuns(folder: string, workspace: string): WrappedRun[] {
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const runs = readdirSync(folder, { withFileTypes: true }).filter((run) => run.isDirectory());
  if (runs.length > MOST_RUNS) throw new RangeError("it ran more than 100,000 test binaries. Split the command.");
  let size = 0;
  return runs.map(({ name }) => {
    function* lines(file: string): Generator<string> {
      const path = join(folder, name, file);
      const stats = lstatSync(path, { throwIfNoEntry: false });
      if (!stats?.isFile()) return;
      size += stats.size;
      if (size > LARGEST_OUTPUT) throw new RangeError("its tests printed more than 1 GB. Have them print less.");
      const split = lineSplitter();
      for (const chunk of fileChunks(path)) yield* split(chunk);
      yield* split(Buffer.from("\n"));
    }
    const [place = workspace] = lines("folder");
    const [exit] = lines("exit");
    return { folder: relative(workspace, place) || ".", exit: exit ? Number(exit) : undefined, lines };
  });
}

/** Hands on what a command prints, a line at a time. */
export function eachLine(onLine: (line: string) => void): Required<RunnerWatch>["onOutput"] {
  const splitters = { stdout: lineSplitter(), stderr: lineSplitter() };
  return (chunk, stream) => {
    for (const line of splitters[stream](chunk)) onLine(line);
  };
}

/** A script may run a test several times, under other flags. It must pass wherever it is not skipped. */
export function onceEach(tests: readonly TestCase[]): TestCase[] {
  const rank = ({ status }: TestCase): number => ["skipped", "passed", "unreached", "failed"].indexOf(status);
  const worstLast = tests.toSorted((a, b) => rank(a) - rank(b));
  const unique = new Map(worstLast.map((test) => [`${test.file}\n${test.name}`, test]));
  return [...unique.keys()].sort().flatMap((key) => unique.get(key) ?? []);
}

function lineSplitter(): (chunk: Buffer) => string[] {
  const decoder = new StringDecoder();
  let rest = "";
  return (chunk) => {
    // A line without end must not be searched again for each chunk.
    if (!chunk.includes("\n")) {
      rest = (rest.length > 2 * LINE_LENGTH ? rest.slice(-LINE_LENGTH) : rest) + decoder.write(chunk);
      return [];
    }
    const lines = (rest + decoder.write(chunk)).split(/\r?\n/);
    rest = (lines.pop() ?? "").slice(-LINE_LENGTH);
    return lines.map((line) => (line.includes("\x1b") ? stripVTControlCharacters(line) : line));
  };
}
