import { basename, isAbsolute, join, posix, relative } from "node:path";
import type { CommandResult, TestCase } from "../../core/judge/index.ts";
import { compileGlob } from "../../core/values/index.ts";
import { isNodeFile, type JunitCase, junitCounts } from "../runners/junit.ts";
import { isWithin, mayHold } from "../workspace/paths.ts";
import { walkTree } from "../workspace/tree.ts";
import { producedFile } from "./produced-files.ts";

interface Reports {
  readonly counts: CommandResult["tests"];
  /** The cases of each report. */
  readonly cases: readonly (readonly JunitCase[])[];
}

const SOURCE_FILE = /^\S+\.(?:[cm]?[jt]sx?|py|rb|php|exs|bats)$/;

/** Adds up the reports that `junit` names. Their cases are kept only where they are wanted. */
export async function readReports(root: string, junit: string, keepsCases: boolean): Promise<Reports> {
  const faulty = (fault: string): Reports => ({ counts: { fault }, cases: [] });
  const paths = reportPaths(root, junit);
  if (paths.length === 0) return faulty("was not produced");
  const sum = { total: 0, passed: 0, failed: 0, errors: 0, skipped: 0 };
  const cases: JunitCase[][] = [];
  for (const path of paths) {
    const own: JunitCase[] = [];
    const file = producedFile(root, path);
    const keep = keepsCases ? (test: JunitCase) => own.push(test) : undefined;
    const counts = "fault" in file ? file : await junitCounts(join(root, path), keep);
    if ("fault" in counts) return faulty(path === junit ? counts.fault : `takes ${path}, which ${counts.fault}`);
    for (const count of ["total", "passed", "failed", "errors", "skipped"] as const) sum[count] += counts[count];
    cases.push(own);
  }
  return { counts: sum, cases };
}

/** The reports that `junit` names. Maven and Gradle write one for each class, so `junit` may be a glob. */
export function reportPaths(root: string, junit: string | undefined): string[] {
  if (junit === undefined) return [];
  if (!junit.includes("*")) return [junit];
  const fits = compileGlob(junit);
  const entries = [...walkTree(root, { skips: (path) => !mayHold([junit], path) })];
  return entries.flatMap(({ kind, path }) => (kind !== "folder" && fits(path) ? path : []));
}

/**
 * The tests that watched runners ran, and those of the reports that tell of another run. `workspace` is where the
 * command found it.
 */
export function withReported(
  watched: TestCase[] | undefined,
  reports: Reports["cases"],
  workspace: string,
): TestCase[] | undefined {
  if (reports.length === 0) return watched;
  // Writers join a test's name to its suites in many ways, so only letters and digits are compared.
  const letters = (name: string): string => name.replace(/[^\p{L}\p{N}]/gu, "");
  const known = new Set(watched?.flatMap(({ name }) => [name, name.split(" > ").at(-1) ?? ""].map(letters)));
  const hasLoadFailure = watched?.some(({ isLoadFailure }) => isLoadFailure) ?? false;
  const isKnown = ({ name, isLoadFailure }: TestCase): boolean =>
    isLoadFailure ? hasLoadFailure : known.has(letters(name)) || known.has(letters(name.split(" > ").at(-1) ?? ""));
  const others = reports
    .map((cases) => cases.map((test) => testOf(test, workspace)))
    .filter((tests) => tests.filter(isKnown).length < tests.length / 2);
  return [...(watched ?? []), ...others.flat()];
}

function testOf(test: JunitCase, workspace: string): TestCase {
  const { status, message, isFlaky } = test;
  const { names, file: written } = placeOf(test);
  const file = written === undefined ? undefined : fromWorkspace(written, workspace);
  const isLoadFailure = status === "failed" && (names.length === 0 || test.isSuite);
  return {
    name: names.join(" > ") || (file ?? (basename(test.name) || "the test run")),
    ...(file !== undefined && { file }),
    status,
    ...(message !== undefined && { message }),
    ...(isLoadFailure && { isLoadFailure }),
    ...(isFlaky && { isFlaky }),
  };
}

/** Takes the file out of a test's name. No name is left of a case that stands for its whole file. */
function placeOf({ name, suites, classname = "", file }: JunitCase): { names: string[]; file?: string } {
  if (suites.length === 0 && isNodeFile({ name, classname })) return { names: [], file: name };
  if (suites[0] === "pytest") {
    const parts = (classname || name).split(".");
    const classes = classname === "" ? [] : parts.splice(parts.findLastIndex((part) => !/^[A-Z]/.test(part)) + 1);
    return { names: classname === "" ? [] : [...classes, name], file: file ?? `${parts.join("/")}.py` };
  }
  // node:test nests its suites and gives every case the class "test". Others say all in the class.
  const groups = classname === "" || classname === "test" ? suites : [classname];
  const path = [classname, ...suites].find(
    (group) => SOURCE_FILE.test(group) && /[/\\]|[._](?:test|spec)\./.test(group),
  );
  const names = [...groups.filter((group) => group !== name), name].map((part) => part.trim());
  return { names: names.filter((part) => part !== "" && part !== path), file: file ?? path };
}

function fromWorkspace(file: string, workspace: string): string | undefined {
  if (isAbsolute(file) && !isWithin(file, workspace)) return undefined;
  const path = posix.normalize((isAbsolute(file) ? relative(workspace, file) : file).replaceAll("\\", "/"));
  return path.startsWith("../") ? undefined : path;
}
