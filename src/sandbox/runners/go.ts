import { existsSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { TestCase, TestStatus } from "../../core/judge/index.ts";
import { realPath } from "../workspace/paths.ts";
import { firstLines, withLine } from "./failure-text.ts";
import type { Runner } from "./runner.ts";
import { eachLine, onceEach, placeScript, type WrappedRun, wrappedRuns } from "./wrapped-runs.ts";

interface GoTest {
  status: TestStatus;
  log?: string;
}

// A test may print without ending its line, so these need not start one.
const STARTED = /=== (RUN|CONT|NAME|PAUSE) +(\S*)$/;
const ENDED = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/;
const CRASHED = /^(?:panic|fatal error): /;
const NOT_BUILT = /(?:^|"Output":")FAIL(?:\t|\\t)(\S+) \[(?:build|setup) failed\]/;
const COMPILER_ERROR = /^(?:\{.*"Output":")?(\S+\.go:\d+.*?)(?:\\n"\})?$/;
const STATUSES: Readonly<Record<string, TestStatus>> = { PASS: "passed", FAIL: "failed", SKIP: "skipped" };
const SETTINGS = [".config/go/env", "Library/Application Support/go/env"];
const MOST_BUILD_FAILURES = 1000;

/**
 * `go test` is told to start its binaries through a wrapper, and to use no cached result. The flags are not put in
 * GOFLAGS, which many a Makefile hands to `go build`.
 */
export const goRunner: Runner = ({ env, reports, workspace, home }) => {
  const folder = join(reports.onHost, "go");
  const flags = `-count=1 '-exec="${reports.inside}/go/test.sh"'`;
  placeScript("go-test.sh", join(folder, "test.sh"));
  placeScript("go-shim.sh", join(reports.onHost, "shims/go/go"));
  writeFileSync(join(folder, "env"), `GOFLAGS=${flags}\n`);
  const hasSettings = env.GOENV !== undefined || SETTINGS.some((path) => existsSync(join(home, path)));
  const builds = watchBuilds();
  return {
    env: { DONEWHEN_GOFLAGS: flags, ...(!hasSettings && { GOENV: `${reports.inside}/go/env` }) },
    onOutput: eachLine(builds.read),
    async collect() {
      const runs = wrappedRuns(folder, realPath(workspace.inside));
      const failures = builds.failures();
      return runs.length + failures.length === 0 ? undefined : onceEach([...runs.flatMap(testsOf), ...failures]);
    },
  };
};

function testsOf(run: WrappedRun): TestCase[] {
  const { tests, crash, verdict } = readOutput(run.lines("output"));
  for (const name of run.lines("listed"))
    if (/^(?:Test|Example|Fuzz)\S*$/.test(name) && !tests.has(name)) tests.set(name, { status: "unreached" });
  const files = new Map<string, string>();
  for (const line of run.lines("sources")) {
    const [, file, name] = /^(.+):func +(\S+) *\($/.exec(line) ?? [];
    if (file && name) files.set(name, posix.join(run.folder, file));
  }
  // A test of test helpers runs tests of its own, which are meant to fail.
  for (const [name, test] of tests) {
    if (files.size > 0 && !files.has(name.split("/")[0] ?? "")) tests.delete(name);
    if (verdict === "PASS" && run.exit === 0 && test.status === "failed") test.status = "passed";
  }
  const failed = [...tests].flatMap(([name, { status }]) => (status === "failed" ? name : []));
  const aboveFailed = new Set(failed.flatMap(parentsOf));
  const found = [...tests].map(([name, { status, log }]): TestCase => {
    const parts = name.split("/");
    const file = files.get(parts[0] ?? "");
    const failsForChild = status === "failed" && aboveFailed.has(name) && log === undefined;
    const message = status === "failed" && !failsForChild && firstLines(log ?? crash ?? "");
    return {
      name: parts.join(" > "),
      file: file ?? run.folder,
      status: failsForChild ? "passed" : status,
      ...(message && { message }),
    };
  });
  const isExplained = failed.length > 0 && (verdict ?? crash) !== undefined;
  if (run.exit === 0 || run.exit === undefined || isExplained) return found;
  const message = firstLines(crash ?? lastLines(run)) || `The tests ended with exit code ${run.exit}.`;
  return [...found, { name: run.folder, file: run.folder, status: "failed", message, isLoadFailure: true }];
}

/** Reads what a test binary prints under -v. */
function readOutput(lines: Iterable<string>): { tests: Map<string, GoTest>; crash?: string; verdict?: string } {
  const tests = new Map<string, GoTest>();
  let current: GoTest | undefined;
  let crash: string | undefined;
  let verdict: string | undefined;
  for (const line of lines) {
    const [, event, started] = STARTED.exec(line) ?? [];
    const [, outcome = "", ended = ""] = ENDED.exec(line) ?? [];
    if (started !== undefined) {
      current = tests.get(started) ?? (event === "RUN" ? { status: "unreached" } : undefined);
      if (current !== undefined) tests.set(started, current);
    } else if (ended !== "") {
      current = tests.get(ended);
      if (current !== undefined && current.status !== "failed") current.status = STATUSES[outcome] ?? "failed";
    } else if (/^.?(?:PASS|FAIL)$/.test(line)) {
      verdict = line.slice(-4);
      current = undefined;
    } else if (crash !== undefined || CRASHED.test(line)) crash = withLine(crash, line);
    // An example says what it got after its verdict.
    else if (current && (line.startsWith("    ") || current.status === "failed"))
      current.log = withLine(current.log, line);
    if (started !== undefined) crash = undefined;
  }
  return { tests, crash, verdict };
}

function parentsOf(name: string): string[] {
  return [...name.matchAll(/\//g)].map(({ index }) => name.slice(0, index));
}

function lastLines(run: WrappedRun): string {
  let last: string[] = [];
  for (const line of run.lines("output"))
    if (!STARTED.test(line) && !ENDED.test(line)) last = [...last.slice(-5), line];
  return last.join("\n");
}

/** A package that does not compile has no binary, so only the command's output tells of it. */
function watchBuilds(): { read(line: string): void; failures(): TestCase[] } {
  const broken = new Set<string>();
  const errors = new Map<string, string>();
  let current = "";
  return {
    read(line) {
      if (broken.size + errors.size > MOST_BUILD_FAILURES || line.length > 4000) return;
      current = /(?:^|"Output":")# \[?([^\s\\\]]+?)(?:_test)?(?:[\s\\\]]|$)/.exec(line)?.[1] ?? current;
      const error = COMPILER_ERROR.exec(line)?.[1];
      if (error !== undefined && current !== "") errors.set(current, withLine(errors.get(current), error));
      const name = NOT_BUILT.exec(line)?.[1];
      if (name !== undefined) broken.add(name);
    },
    failures: () =>
      [...broken].map((name) => {
        // A package also fails for an error in one that it imports.
        const message = firstLines(errors.get(name) ?? [...errors.values()][0] ?? "It does not compile.");
        const file = errors.get(name)?.match(/^[^:]+/)?.[0];
        return { name, ...(file && { file: posix.dirname(file) }), status: "failed", message, isLoadFailure: true };
      }),
  };
}
