import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { systemCodeOf } from "../../core/errors.ts";
import type { TestCase, TestStatus } from "../../core/judge/index.ts";
import { isWithin } from "../workspace/paths.ts";
import { firstLines } from "./failure-text.ts";

/** What one process reported for one of a runner's projects. */
interface ProcessResults {
  /** Alike for two runs of the same project and command line, in the same folder, with the same variables. */
  readonly setup: string;
  readonly tests: readonly TestCase[];
}

type Line = Readonly<Record<string, unknown>>;

const MAX_FILES = 50_000;
const MAX_BYTES = 2 ** 27;
const NAME_LENGTH = 1000;
const HIDDEN = "/donewhen/hidden";
const ADDRESS = /(?<= at )0x[\da-f]{6,}/gi;
/** Where a test ran under several settings, the first of these is its status. */
const PRECEDENCE: readonly TestStatus[] = ["failed", "unreached", "passed", "skipped"];

/** Reads what the reporters wrote to `folder`. `workspace` is the path at which they saw the workspace. */
export function readScriptResults(folder: string, workspace: string): TestCase[] | undefined {
  try {
    const files = resultFiles(folder);
    if (files.length > MAX_FILES || files.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES)
      return unread(`They pass the limit of ${MAX_BYTES / 2 ** 20} MB or ${MAX_FILES} processes. Split the command.`);
    if (files.length === 0) return undefined;
    return merge(files.flatMap(({ path }) => parse(readFileSync(path, "utf8"), workspace)));
  } catch (error) {
    if (systemCodeOf(error) !== "EACCES") throw error;
    return unread("The command took away the permission to read them.");
  }
}

function unread(message: string): TestCase[] {
  return [{ name: "test results", status: "failed", message, isLoadFailure: true }];
}

/** In the order in which the processes started. The agent's code could write here, so no link or pipe is opened. */
function resultFiles(folder: string): { path: string; size: number }[] {
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const names = readdirSync(folder).filter((name) => /^[\d-]+\.jsonl$/.test(name));
  return names.sort().flatMap((name) => {
    const path = join(folder, name);
    const stats = lstatSync(path);
    return stats.isFile() ? { path, size: stats.size } : [];
  });
}

/** The first line says how the runner was started. Of the lines with one id, the last counts. */
function parse(text: string, workspace: string): ProcessResults[] {
  let header: Line | undefined;
  const latest = new Map<number, Line>();
  for (const line of linesOf(text)) {
    header ??= line;
    if (typeof line.id === "number") latest.set(line.id, line);
  }
  const hidden = textOf(header?.hidden);
  const variants = new Map<string, TestCase[]>();
  for (const line of latest.values()) {
    const setup = `${textOf(header?.setup)} ${textOf(line.variant)}`;
    const tests = variants.get(setup) ?? [];
    const test = testOf(line, workspace, hidden);
    if (test !== undefined) tests.push(test);
    variants.set(setup, tests);
  }
  return [...variants].map(([setup, tests]) => ({ setup, tests: numberRepeats(tests) }));
}

function* linesOf(text: string): Generator<Line> {
  for (const [line] of text.matchAll(/^\{"(?:setup|id)":[^\n]+/gm)) {
    try {
      yield JSON.parse(line);
    } catch {
      // A process that was killed may leave half a line.
    }
  }
}

function testOf(line: Line, workspace: string, hidden: string | undefined): TestCase | undefined {
  const status = PRECEDENCE.find((known) => known === line.status);
  if (status === undefined) return undefined;
  // Without a sandbox, the workspace's copy and the hidden folder are somewhere else in each run.
  const stable = (text: string): string =>
    (hidden === undefined ? text : text.replaceAll(hidden, HIDDEN))
      .replaceAll(workspace + sep, "")
      .replaceAll(workspace, ".");
  const path = textOf(line.file)?.slice(0, NAME_LENGTH);
  const file =
    path && (isWithin(path, workspace) ? relative(workspace, path).replaceAll(sep, "/") || "." : stable(path));
  const name = stable(textOf(line.name) ?? file ?? "the test run").replace(ADDRESS, "0x");
  const message = status === "failed" ? firstLines(stable(textOf(line.message) ?? "")) : "";
  return {
    name: name.slice(0, NAME_LENGTH),
    ...(file && { file }),
    status,
    ...(message && { message }),
    ...(line.isLoadFailure === true && status === "failed" && { isLoadFailure: true }),
    ...(line.isFlaky === true && status === "passed" && { isFlaky: true }),
  };
}

function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** Two tests of one name in one file are two tests, so that neither can vanish behind the other. */
function numberRepeats(tests: readonly TestCase[]): TestCase[] {
  const counts = new Map<string, number>();
  return tests.map((test) => {
    const count = (counts.get(keyOf(test)) ?? 0) + 1;
    counts.set(keyOf(test), count);
    return count === 1 || test.isLoadFailure ? test : { ...test, name: `${test.name} (${count})` };
  });
}

/** Gives each test once. The same setup run again is a retry. Under different setups, a test must pass in each. */
function merge(processes: readonly ProcessResults[]): TestCase[] {
  const bySetup = new Map<string, Map<string, TestCase>>();
  for (const { setup, tests } of processes) {
    for (const test of tests) {
      const runs = bySetup.get(keyOf(test)) ?? new Map<string, TestCase>();
      bySetup.set(keyOf(test), runs.set(setup, afterRetry(runs.get(setup), test)));
    }
  }
  const rank = ({ status }: TestCase): number => PRECEDENCE.indexOf(status);
  return [...bySetup.values()].map((runs) => [...runs.values()].reduce((a, b) => (rank(b) < rank(a) ? b : a)));
}

function afterRetry(earlier: TestCase | undefined, later: TestCase): TestCase {
  if (earlier === undefined) return later;
  if (later.status === "failed") return earlier.status === "failed" ? { ...earlier, ...later } : later;
  if (later.status !== "passed") return earlier;
  return earlier.status === "failed" || earlier.isFlaky ? { ...later, isFlaky: true } : later;
}

function keyOf({ file, name, isLoadFailure }: TestCase): string {
  return JSON.stringify([file, name, isLoadFailure]);
}
