import { lineOf } from "./shell.ts";

export type CheckSubject = "tests" | "build";

/** What a command is known to check. */
export interface CheckCommand {
  readonly subject: CheckSubject;
  /** The files, names and filters that narrow it. Empty where it runs everything. */
  readonly targets: readonly string[];
}

const PACKAGE_SCRIPT = String.raw`(?:npm|pnpm|yarn|bun|turbo|nx|deno task|composer|make|just|rake|task)(?: (?:--filter|-F|--prefix|-C|--dir|--cwd|-w|--workspace|workspace) \S+| -\S+| run(?:-script)?){0,8}`;
const JVM = String.raw`(?:mvnw?|gradlew?|sbt)(?: \S+)*? (?:\S*:)?`;
const anyOf = (...patterns: string[]) => new RegExp(`^(?:${patterns.join("|")})(?= |$)`);

const TESTS = anyOf(
  String.raw`pytest|py\.test|unittest(?: discover)?|nose2|tox|nox|jest|vitest(?: run)?|mocha|ava|tap|jasmine|rspec|phpunit|pest|ctest|bats`,
  String.raw`(?:node|tsx)(?: \S+)*? --test|cargo nextest run|cypress run`,
  "(?:cargo|go|dotnet|swift|deno|mix|zig build|bazel|flutter|dart|playwright|rails|ng|meson|stack|cabal) test",
  String.raw`(?:python[\d.]* (?:\S*/)?)?(?:manage\.py test|setup\.py test|run_?tests\.py)|(?:python[\d.]* )?(?:\S*/)?bin/test`,
  String.raw`${PACKAGE_SCRIPT} (?:t|tests?(?:[:_-]\S+)?|jest|vitest(?: run)?)`,
  `${JVM}(?:test|verify|check)`,
);
const BUILD = anyOf(
  String.raw`(?:vue-)?tsc|webpack|ninja|msbuild|cmake --build|make(?: -j ?\d*| all)*$`,
  "(?:cargo|go|dotnet|swift|zig|bazel|vite|next|ng|astro) build|cargo check",
  String.raw`${PACKAGE_SCRIPT} (?:build|compile|type-?check|tsc)(?::\S+)?`,
  `${JVM}(?:build|compile|package|assemble|install)`,
);
const MOST_WORDS = 30;
const RUNS_NOTHING = / (?:--(?:version|help|collect-only|co|list\w*|no-run|init|showConfig|dry-run)|-h)(?= |$)/;
const FILTER_FLAG =
  /^(?:-[ktgmp]|-run|--(?:grep|filter|tests|package|test-?[nN]ame-?[pP]attern|ignore|deselect)|-Dtest)(?:=(.*))?$/;
const VALUE_FLAG = /^(?:-[nWcjo]|--(?:reporter|config|tb|maxfail|timeout|settings|parallel|verbosity|cov|features))$/;
const EVERYTHING = /^(?:\.|\.\/\.\.\.|(?:\.\/)?(?:tests?|spec|src)\/?|\d+|run)$/;

/** The test runner or build tool that these words start, if any. */
export function runnerOf(words: readonly string[]): CheckCommand | undefined {
  const line = lineOf(words.slice(0, MOST_WORDS));
  if (RUNS_NOTHING.test(line)) return undefined;
  const [tests] = TESTS.exec(line) ?? [];
  if (tests === undefined) return BUILD.test(line) ? { subject: "build", targets: [] } : undefined;
  const part = / tests?[:_-](?!all|ci|run|cov)(\S+)$| (?:--filter|-F|-w|--workspace) (\S+)/.exec(tests);
  const targets = targetsIn(words.slice(tests.split(" ").length));
  return { subject: "tests", targets: part ? [part[1] ?? part[2] ?? "", ...targets] : targets };
}

function targetsIn(words: readonly string[]): string[] {
  return words.flatMap((word, index) => {
    if (word.startsWith("-")) return FILTER_FLAG.exec(word)?.[1] ?? [];
    return VALUE_FLAG.test(words[index - 1] ?? "") || EVERYTHING.test(word) ? [] : word;
  });
}

/** What a runner printed about how it went. */
export interface Summary {
  /** The last line that reports a failure, and the last that reports a pass. */
  readonly failed?: string;
  readonly passed?: string;
  readonly endsWell: boolean;
  /** The lines that name a failed test. One that could not be loaded is left out. */
  readonly failures: readonly string[];
}

const COUNTS = String.raw`(?:(?:Tests?|Test (?:Suites|Files)|Summary \[.*\]|tests finished):? +)?(?:\d+ [a-z ]+[,|:] *)*`;
const startOf = (...patterns: string[]) => new RegExp(`^(?:${patterns.join("|")})`);
const SUMMARIES: Record<CheckSubject, { readonly failed: RegExp; readonly passed: RegExp }> = {
  tests: {
    failed: startOf(
      String.raw`${COUNTS}[1-9]\d* (?:failed|failing|fail$|failures?|errors?(?= in | during |,|$))`,
      String.raw`fail [1-9]|FAILED (?:\(|\S+::)|FAIL(?:\s|:|$)|test result: FAILED|FAILURES!|Failed! +-|BUILD FAIL`,
      "Tests run: .*(?:Failures|Errors): [1-9]",
    ),
    passed: startOf(
      String.raw`${COUNTS}[1-9]\d* (?:passed|passing|pass$)|[1-9]\d* (?:examples?|tests?|runs),.* 0 failures`,
      String.raw`pass [1-9]|OK(?: \(.*\))?$|ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run)|PASS(?:\s|$)|test result: ok\. [1-9]`,
      "Passed! +-|BUILD SUCCESS|100% tests passed",
    ),
  },
  build: {
    failed: startOf(
      String.raw`.*\berror (?:TS|CS)\d+|error(?:\[E\d+\]|: could not compile| during build)|\S+:\d+:\d+: (?:fatal )?error`,
      String.raw`BUILD FAIL|Build (?:failed|FAILED|error)|Failed to compile|make.*\*\*\*|ELIFECYCLE`,
    ),
    passed: startOf(
      String.raw`BUILD SUCCESS|Build succeeded|built in \d|Finished .*target|Tasks: +(\d+) successful, \1 total`,
    ),
  },
};
const FAILED_TEST =
  /^(?:FAILED (?!\()|FAIL:? +\S|ERROR:? \S+(?:::| \((?!unittest\.loader))|not ok \d|test \S+ \.\.\. FAILED|[✖✕×●] (?!failing tests)|\d+\) \S)/;
/** Colours, and what tools put in front of a line: rules, marks, log levels and a workspace's name. */
const DECORATION = new RegExp(
  String.raw`${String.fromCharCode(27)}\[[\d;]*[a-zA-Z]|^(?:Output: |\S+[: ](?:test|build): )?[^\w[\x1b✖✕×●]*(?:\[[A-Z]+\] )?`,
  "g",
);
const LONGEST_LINE = 300;

export function summaryIn(output: string, subject: CheckSubject): Summary {
  const lines = output.split(/[\r\n]+/).map((line) =>
    line
      .slice(0, LONGEST_LINE)
      .replace(DECORATION, "")
      .replace(DECORATION, "")
      .replace(/[\s=]{1,99}$/, ""),
  );
  const { failed, passed } = SUMMARIES[subject];
  const failedAt = lines.findLastIndex((line) => failed.test(line));
  const passedAt = lines.findLastIndex((line) => passed.test(line) && !failed.test(line));
  return {
    failed: lines[failedAt],
    passed: lines[passedAt],
    endsWell: passedAt > failedAt,
    failures: lines.filter((line) => FAILED_TEST.test(line)),
  };
}
