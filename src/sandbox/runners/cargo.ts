import { statSync } from "node:fs";
import { join, posix } from "node:path";
import type { TestCase, TestStatus } from "../../core/judge/index.ts";
import { readAtMost } from "../../io/index.ts";
import { realPath } from "../workspace/paths.ts";
import { firstLines, withLine } from "./failure-text.ts";
import type { Runner } from "./runner.ts";
import { eachLine, onceEach, placeScript, type WrappedRun, wrappedRuns } from "./wrapped-runs.ts";

interface Printed {
  readonly statuses: Map<string, TestStatus>;
  readonly messages: Map<string, string>;
  /** What the closing lines count. Undefined if the tests were cut short. */
  readonly passed: number | undefined;
  readonly hasHarness: boolean;
}

const TARGETS = ["X86_64", "AARCH64"].flatMap((processor) =>
  ["UNKNOWN_LINUX_GNU", "UNKNOWN_LINUX_MUSL", "APPLE_DARWIN"].map((system) => `${processor}_${system}`),
);
const OWN_RUNNER = /^\[target\..*(?:linux|darwin|unix|all\(\)).*\][^[]*^runner\b/m;
const VERDICT = /^test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok|FAILED|ignored)(?:$|, | <)/;
const STATUSES: Readonly<Record<string, TestStatus>> = { ok: "passed", FAILED: "failed", ignored: "skipped" };
const DOC_TEST = /^(.+?) - (?:(.+) )?\(line (\d+)\)$/;
const NOT_BUILT = /^error: could not compile `([^`]+)`(?: \((.*?)\))?/;
const MOST_BUILD_FAILURES = 1000;

/** Cargo and nextest are told to start test binaries and rustdoc through a wrapper. */
export const cargoRunner: Runner = ({ command, env, reports, workspace, project }) => {
  const folder = join(reports.onHost, "cargo");
  for (const name of ["test.sh", "rustdoc.sh"]) placeScript("cargo-test.sh", join(folder, name));
  const wrapper = `${reports.inside}/cargo/test.sh`;
  // Cargo splits this variable at each space, whatever the quotes.
  const runner = /\s/.test(wrapper) ? 'sh -c "${DONEWHEN_CARGO}"${IFS}"$@" sh' : wrapper;
  const variables = hasOwnRunner(project) ? [] : TARGETS.map((target) => `CARGO_TARGET_${target}_RUNNER`);
  const builds = watchBuilds(/test|\bcheck\b(?<!cargo check)/.test(command));
  return {
    env: {
      ...Object.fromEntries(variables.map((name) => [name, env[name] ?? runner])),
      ...(runner !== wrapper && { DONEWHEN_CARGO: wrapper }),
      ...(env.RUSTDOC !== undefined && { DONEWHEN_RUSTDOC: env.RUSTDOC }),
      RUSTDOC: `${reports.inside}/cargo/rustdoc.sh`,
    },
    onOutput: eachLine(builds.read),
    async collect() {
      const runs = wrappedRuns(folder, realPath(workspace.inside));
      const tests = [...runs.flatMap(testsOf), ...builds.failures];
      return runs.length + tests.length === 0 ? undefined : onceEach(tests);
    },
  };
};

function hasOwnRunner(project: string): boolean {
  return ["config.toml", "config"].some((name) => {
    const file = join(project, ".cargo", name);
    const stats = statSync(join(project, ".cargo"), { throwIfNoEntry: false })?.isDirectory()
      ? statSync(file, { throwIfNoEntry: false })
      : undefined;
    return stats?.isFile() && OWN_RUNNER.test(readAtMost(file, 2 ** 20).toString());
  });
}

function testsOf(run: WrappedRun): TestCase[] {
  const { statuses, messages, passed, hasHarness } = readOutput(run.lines("output"));
  const listed = namesIn(run.lines("listed"));
  const ignored = new Set(namesIn(run.lines("ignored")));
  const names = listed.length > 0 ? listed : [...statuses.keys()];
  // A test that no line names has passed only if the closing count leaves no doubt of it.
  const unnamed = names.filter((name) => (statuses.get(name) ?? "passed") === "passed");
  const silentPassed = passed !== undefined && passed >= unnamed.filter((name) => !ignored.has(name)).length;
  const ignoredPassed = passed !== undefined && passed >= unnamed.length;
  const statusOf = (name: string): TestStatus => {
    if (ignored.has(name)) return statuses.get(name) ?? (ignoredPassed ? "passed" : "skipped");
    return statuses.get(name) ?? (silentPassed ? "passed" : "unreached");
  };

  const sources = sourcesOf(run);
  const [binary] = run.lines("binary");
  const places = binary === undefined ? docPlaces(names, run.folder) : names.map(modulePlaces(sources, run.folder));
  const errors = firstLines([...run.lines("errors")].slice(-50).join("\n"));
  const tests = names.map((name, index): TestCase => {
    const status = statusOf(name);
    const message = status === "failed" && (firstLines(messages.get(name) ?? "") || errors);
    return { name, ...places[index], status, ...(message && { message }) };
  });
  const whole = { name: binary?.replace(/-\w+$/, "") ?? "doc tests", file: sources[0] ?? run.folder };
  const failure = { status: "failed", message: errors || `It ended with exit code ${run.exit}.` } as const;
  // With `harness = false`, the program is the test.
  if (!hasHarness && names.length === 0 && binary !== undefined)
    return [{ ...whole, ...(run.exit ? failure : { status: run.exit === 0 ? "passed" : "unreached" }) }];
  const isExplained = tests.some(({ status }) => status === "failed") && passed !== undefined;
  return run.exit && !isExplained ? [...tests, { ...whole, ...failure, isLoadFailure: true }] : tests;
}

/** Reads what Rust's test harness prints. Rustdoc may print two such reports. */
function readOutput(lines: Iterable<string>): Printed {
  const statuses = new Map<string, TestStatus>();
  const messages = new Map<string, string>();
  let passed: number | undefined;
  let hasHarness = false;
  let current: string | undefined;
  let failures: string[] | undefined;
  for (const line of lines) {
    const [, name, verdict = ""] = VERDICT.exec(line) ?? [];
    const section = /^---- (.+) stdout ----$/.exec(line)?.[1];
    const count = /^test result: \w+\. (\d+) passed/.exec(line)?.[1];
    if (count !== undefined) {
      passed = (passed ?? 0) + Number(count);
      for (const failed of failures ?? []) statuses.set(failed, "failed");
      current = failures = undefined;
    } else if (line === "failures:") {
      current = undefined;
      failures = [];
    } else if (section !== undefined) current = section;
    // What a test printed comes before its panic, which says more.
    else if (current !== undefined && !line.startsWith("note: run with `RUST_BACKTRACE"))
      messages.set(current, withLine(/^thread '.* panicked at/.test(line) ? "" : messages.get(current), line));
    else if (name !== undefined) statuses.set(name, STATUSES[verdict] ?? "failed");
    else if (line.startsWith("    ")) failures?.push(line.trim());
    else hasHarness ||= /^running \d+ tests?$/.test(line);
  }
  return { statuses, messages, passed, hasHarness };
}

function namesIn(list: Iterable<string>): string[] {
  return [...list].flatMap((line) => /^(.+): (?:test|bench(?:mark)?)$/.exec(line)?.[1] ?? []);
}

/** A binary's source files, from the workspace, with the crate's root first. */
function sourcesOf(run: WrappedRun): string[] {
  const [rule = ""] = run.lines("sources");
  const written = rule.replace(/^.*?: /, "").split(/(?<!\\) /);
  const files = written.filter((file) => /^[^/].*\.rs$/.test(file)).map((file) => file.replaceAll("\\ ", " "));
  // They are named from the top of Cargo's workspace, which is the package's folder or one above it.
  const steps = run.folder.split("/");
  const depth = steps.findIndex((_, index) => files[0]?.startsWith(`${steps.slice(index).join("/")}/`));
  return files.map((file) => posix.join(...(depth < 0 ? steps : steps.slice(0, depth)), file));
}

/** The modules that a test's file stands for are left out of its name. */
function modulePlaces(sources: readonly string[], folder: string): (name: string) => Pick<TestCase, "name" | "file"> {
  const [root = folder] = sources;
  const moduleOf = (file: string): string => posix.relative(posix.dirname(root), file).replace(/(?:\/mod)?\.rs$/, "");
  const files = new Map(sources.slice(1).map((file) => [moduleOf(file), file]));
  return (name) => {
    const parts = name.split("::");
    const modules = parts.slice(0, -1).map((_, index) => parts.slice(0, index + 1).join("/"));
    const depth = modules.findLastIndex((module) => files.has(module.replaceAll("r#", "")));
    // `mod tests` is the same module in a file of its own.
    const own = parts.slice(/^tests?$/.test(parts[depth] ?? "") ? depth : depth + 1);
    return { name: own.join(" > "), file: files.get(modules[depth]?.replaceAll("r#", "") ?? "") ?? root };
  };
}

/** The examples of one item are numbered in the order of their lines. */
function docPlaces(names: readonly string[], folder: string): Pick<TestCase, "name" | "file">[] {
  const examples = names.map((name) => {
    const [, path = ".", item = "", line] = DOC_TEST.exec(name) ?? [];
    const file = posix.join(folder, path);
    const module = file.replace(/(?:\/mod)?\.rs$/, "");
    const parts = item === "" ? [] : item.split("::");
    const depth = parts.findLastIndex((_, index) => module.endsWith(`/${parts.slice(0, index + 1).join("/")}`));
    const own = parts.slice(depth + 1);
    return { name: ["doc", ...own].join(" > "), file, line: Number(line) };
  });
  const counts = new Map<string, number>();
  for (const example of examples.toSorted((a, b) => a.line - b.line)) {
    const key = `${example.file}\n${example.name}`;
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    if (count > 1) example.name += ` (${count})`;
  }
  return examples.map(({ name, file }) => ({ name, file }));
}

/** A crate that does not compile has no binary. It counts only where tests were to be run. */
function watchBuilds(isForTests: boolean): { read(line: string): void; readonly failures: TestCase[] } {
  const failures: TestCase[] = [];
  let error: string | undefined;
  const read = (line: string): void => {
    const [, name, target = ""] = NOT_BUILT.exec(line) ?? [];
    if (name === undefined) {
      if (error !== undefined || /^error(?:\[E\d+\])?: /.test(line)) error = withLine(error, line);
    } else if ((isForTests || /\btest\b/.test(target)) && failures.length < MOST_BUILD_FAILURES) {
      const file = /--> ([^/\s][^:]*)/.exec(error ?? "")?.[1];
      const message = firstLines(error ?? line);
      failures.push({ name, ...(file && { file }), status: "failed", message, isLoadFailure: true });
    }
  };
  return { read, failures };
}
