import { stripVTControlCharacters } from "node:util";
import type { CommandResult } from "../../core/judge/index.ts";

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

const RAN_NONE = anyOf(
  /^[#ℹ] (?:tests|pass) 0$/, // node:test
  /^no tests ran in |^\d+ (?:skipped|deselected)(?:, \d+ (?:skipped|deselected|warnings?))* in \d/, // pytest
  /^Ran 0 tests in /, // unittest
  /^0 passing\b/, // Mocha
  /^No test(?:s| files) found\b|^Tests:? +\d+ (?:skipped|todo)\b/, // Jest, Vitest
  /^No tests were found/, // CTest
  /^running 0 tests$|^test result: ok\. 0 passed/, // Cargo
  /^ok\s.*\[no tests to run\]$|^\?\s.*\[no test files\]$/, // Go
  /^0 examples, 0 failures$/, // RSpec
);
const RAN_SOME = anyOf(
  /^[#ℹ] (?:pass|fail) [1-9]/,
  /\b[1-9]\d* (?:passed|failed|passing|failing|examples?,)|tests passed/,
  /^Ran [1-9]\d* tests?\b/,
  /^ok\s(?!.*(?:\]$|# (?:SKIP|TODO)))/,
);
const FAILED = anyOf(
  /^[#ℹ] (?:fail|cancelled) [1-9]/,
  /^(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)(?:, \d+ \w+)* in \d/,
  /^FAILED \((?:failures|errors)=/,
  /^[1-9]\d* failing$/,
  /^Tests:? +[1-9]\d* failed\b|^Errors +[1-9]\d* errors?$/,
  /^\d+% tests passed, [1-9]\d* tests? failed/,
  /^test result: FAILED|^error: \d+ targets? failed/,
  /^FAIL(?:\t|$)/,
  /^\d+ examples?, [1-9]\d* failures?/,
);
// A test file that does not load fails no test, so Jest and Vitest name it only in the line above their count of tests.
const FILES_FAILED = /^Test (?:Suites:|Files) +[1-9]\d* failed\b/;
// make runs nothing, and exits 0, where a folder is named like the target and .PHONY is missing.
const MAKE_WAS_IDLE = /^g?make: (?:Nothing to be done for .(?:tests?|check).|.(?:tests?|check). is up to date)\.$/;
const ENDS_IN_MAKE = /\bg?make\b[^;&|\n]*\s*$/;

/** The lines in which a well-known test runner says that it ran nothing, or that its last tests failed. */
export function runnerSummary(command: string, log: string): Pick<CommandResult, "ranNoTests" | "testsFailed"> {
  const lines = stripVTControlCharacters(log)
    .split(/[\r\n]+/)
    .map((line) => line.slice(0, 200).replace(/^[= ]+|(?<![= ])[= ]+$/g, ""));
  const ranNone = (line: string): boolean =>
    RAN_NONE.test(line) || (MAKE_WAS_IDLE.test(line) && ENDS_IN_MAKE.test(command));
  return {
    ranNoTests: lines.some((line) => RAN_SOME.test(line)) ? undefined : lines.find(ranNone),
    testsFailed: lastFailure(lines),
  };
}

/** Only the last summary counts, because a wrapper may try failed tests again. */
function lastFailure(lines: readonly string[]): string | undefined {
  const at = lines.findLastIndex(
    (line) => FAILED.test(line) || /^[#ℹ] fail 0$|^OK\b/.test(line) || RAN_SOME.test(line),
  );
  const [last = "", above = ""] = [lines[at], lines[at - 1]];
  return FAILED.test(last) ? last : [last, above].find((line) => FILES_FAILED.test(line));
}
