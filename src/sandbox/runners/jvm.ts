import { type Dirent, existsSync, lstatSync, readdirSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { TestCase } from "../../core/judge/index.ts";
import { firstLines, withLine } from "./failure-text.ts";
import { type JunitCase, junitCounts } from "./junit.ts";
import type { Runner } from "./runner.ts";
import { eachLine, onceEach } from "./wrapped-runs.ts";

const REPORT_FOLDER = /(?:^|\/)(?:(?:surefire|failsafe)-reports|build\/test-results(?:\/[^/]+)?)$/;
const BUILD_OUTPUT = /(?:^|\/)(?:target|build)\/(?!.*\/(?:target|build)\/).*$/;
const HOLDS_NO_REPORT = /^(?:\..*|node_modules|site-packages|(?:test-)?classes|incremental|\.?venv)$/;
const LANGUAGES = { java: "java", kotlin: "kt", groovy: "groovy", scala: "scala" };
const OF_WHOLE_CLASS = /^(?:|initializationError|executionError|classMethod|failed to execute tests)$/;
const MAVEN_FAILED =
  /^\[ERROR\] Failed to execute goal \S+:(?:compile|testCompile|test-compile) .*?on project ([^\s:]+)/;
const GRADLE_FAILED = /^(?:> )?Execution failed for task '(\S*:compile\w+)'/;
const COMPILER_ERROR = /^(?:\[ERROR\] \S+\.\w+:\[\d+|\S+\.\w+:\d+: error: |e: \S+\.kts?:)/;
const FORK_DIED = /The forked VM terminated without|^\W*Process 'Gradle Test Executor \d+' finished with non-zero/;
const MOST_FOLDERS = 500_000;
const MOST_BUILD_FAILURES = 1000;

/** Maven and Gradle write JUnit reports unasked. Only those that the command itself wrote count. */
export const jvmRunner: Runner = ({ command, reports, workspace, project }) => {
  // No program can set a file's ctime, and this one is by the same clock.
  writeFileSync(join(reports.onHost, "started"), "");
  const started = lstatSync(join(reports.onHost, "started")).ctimeMs;
  const builds = watchBuilds(
    !/\b(?:mvnw?|gradlew?)\b/.test(command) || /test|verify|check|package|install|build/i.test(command),
  );
  return {
    onOutput: eachLine(builds.read),
    async collect() {
      const tests: TestCase[] = [];
      const paths = newReports(workspace.onHost, started);
      for (const path of paths) tests.push(...(await testsOf(workspace.onHost, path, project)));
      const failures = builds.failures(workspace.inside);
      return paths.length + failures.length === 0 ? undefined : onceEach([...tests, ...failures]);
    },
  };
};

/** Links are not followed, since the command could have made them. */
function newReports(root: string, since: number): string[] {
  const reports: string[] = [];
  const folders = ["."];
  for (const folder of folders) {
    if (folders.length > MOST_FOLDERS) throw new RangeError("it left more than 500,000 folders in the workspace.");
    const holdsReports = REPORT_FOLDER.test(folder);
    for (const entry of entriesOf(join(root, folder))) {
      const path = posix.join(folder, entry.name);
      if (entry.isDirectory() && !HOLDS_NO_REPORT.test(entry.name)) folders.push(path);
      const isReport = holdsReports && entry.isFile() && /^TEST-.*\.xml$/.test(entry.name);
      const stats = isReport ? lstatSync(join(root, path)) : undefined;
      if (stats !== undefined && Math.min(stats.ctimeMs, stats.mtimeMs) > since) reports.push(path);
    }
  }
  return reports;
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

async function testsOf(root: string, path: string, project: string): Promise<TestCase[]> {
  const cases: JunitCase[] = [];
  const counts = await junitCounts(join(root, path), (test) => cases.push(test));
  if ("fault" in counts) return [{ name: path, status: "failed", message: `It ${counts.fault}.`, isLoadFailure: true }];
  const module = BUILD_OUTPUT.test(path) ? path.replace(BUILD_OUTPUT, "") : "";
  // A display name may stand in for the class everywhere but in the report's own name.
  const ofReport = posix.basename(path, ".xml").replace(/^TEST-/, "");
  const files = new Map<string, string>();
  const tests = cases.map(({ classname = "", name, status, message, isFlaky, isSuite }): TestCase => {
    const isQualified = /^[\w$]+(?:\.[\w$]+)+$/.test(classname);
    const qualified = isQualified ? classname : ofReport;
    const file = files.get(qualified) ?? sourceOf(qualified, module, [root, project]);
    files.set(qualified, file);
    const classes = (isQualified || !classname ? qualified.replace(/^.*\./, "") : classname).split("$");
    const isOfClass = isSuite || name === classname || OF_WHOLE_CLASS.test(name);
    // An object without toString, as the argument of a test, is printed with its address.
    const method = name.replace(/\(\)$/, "").replace(/(?<=[\w;])@[\da-f]{5,8}\b|\$\$Lambda[\w$/]*(?:@\w+)?/g, "");
    return {
      name: [...classes, ...(isOfClass ? [] : [method])].join(" > "),
      file,
      status,
      ...(message !== undefined && { message }),
      ...(isOfClass && status === "failed" && { isLoadFailure: true }),
      ...(isFlaky && { isFlaky }),
    };
  });
  const seen = new Map<string, number>();
  return tests.map((test) => {
    const count = (seen.get(test.name) ?? 0) + 1;
    seen.set(test.name, count);
    return count === 1 || test.isLoadFailure ? test : { ...test, name: `${test.name} (${count})` };
  });
}

/** A class's file in the usual layout, or else its module's folder. */
function sourceOf(qualified: string, module: string, roots: readonly string[]): string {
  const stem = qualified.replace(/\$.*/, "").replaceAll(".", "/");
  const sets = roots.flatMap((root) => entriesOf(join(root, module, "src")).map(({ name }) => name));
  const candidates = [...new Set(["test", ...sets])].flatMap((set) =>
    Object.entries(LANGUAGES).flatMap(([language, extension]) =>
      [language, "java"].map((folder) => posix.join(module, "src", set, folder, `${stem}.${extension}`)),
    ),
  );
  const found = candidates.find((file) => roots.some((root) => existsSync(join(root, file))));
  return found ?? (module || ".");
}

/** Code that does not compile, and a test that ends its JVM, leave no report. */
function watchBuilds(isForTests: boolean): { read(line: string): void; failures(workspace: string): TestCase[] } {
  const broken = new Set<string>();
  let errors: string | undefined;
  let crash: string | undefined;
  return {
    read(line) {
      if (line.length > 4000 || broken.size > MOST_BUILD_FAILURES) return;
      if (COMPILER_ERROR.test(line) && !errors?.includes(line)) errors = withLine(errors, line);
      if (FORK_DIED.test(line)) crash ??= line;
      const name = (MAVEN_FAILED.exec(line) ?? GRADLE_FAILED.exec(line))?.[1];
      if (name !== undefined && isForTests) broken.add(name);
    },
    failures(workspace) {
      const failure = (name: string, text: string): TestCase => {
        const message = firstLines(text.replaceAll(`${workspace}/`, ""));
        return { name, status: "failed", message, isLoadFailure: true };
      };
      const compiled = [...broken].map((name) => failure(name, errors ?? "It does not compile."));
      return crash === undefined ? compiled : [...compiled, failure("the tests' JVM", crash)];
    },
  };
}
