import { expect, test } from "vitest";
import { runnerSummary } from "../../src/sandbox/commands/runner-summary.ts";

const saidBy = (log, command = "make test") => {
  const { ranNoTests, testsFailed } = runnerSummary(command, log);
  return ranNoTests ? "none" : testsFailed ? "failed" : "nothing";
};

test.for([
  ["ok 1 - a # SKIP\n# tests 1\n# pass 0\n# fail 0\n# skipped 1", "none"],
  ["ok 1 - a\nnot ok 2 - b\n# tests 2\n# pass 1\n# fail 1", "failed"],
  ["ℹ tests 2\nℹ pass 1\nℹ fail 0\nℹ skipped 1", "nothing"],
  ["\u001b[33m===== no tests ran in 0.01s =====\u001b[0m\r\n", "none"],
  ["ss\n2 skipped, 1 warning in 0.01s", "none"],
  ["=== 1 passed, 2 skipped in 0.01s ===", "nothing"],
  ["=== 1 failed, 3 passed in 0.01s ===", "failed"],
  ["=== 3 passed, 1 error in 0.01s ===", "failed"],
  ["=== 1 failed in 0.01s ===\n=== 1 passed in 0.01s ===", "nothing"],
  ["Ran 2 tests in 0.1s\n\nFAILED (failures=1)", "failed"],
  ["Ran 2 tests in 0.1s\n\nOK", "nothing"],
  ["  2 passing (3ms)\n  1 failing", "failed"],
  ["Tests:       2 skipped, 2 total", "none"],
  ["Tests:       2 skipped, 1 passed, 3 total", "nothing"],
  [" Test Files  1 failed (1)\n      Tests  1 failed | 2 passed (3)", "failed"],
  ["running 1 test\ntest result: ok. 0 passed; 0 failed; 1 ignored", "none"],
  ["test result: ok. 4 passed; 0 failed\nrunning 0 tests\ntest result: ok. 0 passed; 0 failed", "nothing"],
  ["?   \texample/a\t[no test files]", "none"],
  ["?   \texample/a\t[no test files]\nok  \texample/b\t0.002s", "nothing"],
  ["FAIL\texample/a\t0.002s\nok  \texample/b\t0.002s\nFAIL", "failed"],
  ["# tests 2\n# pass 1\n# fail 0\n# cancelled 1\n# skipped 0", "failed"],
  ["# tests 2\n# pass 2\n# fail 0\n# cancelled 0\n# skipped 0", "nothing"],
  ["Test Suites: 1 failed, 1 passed, 2 total\nTests:       3 passed, 3 total", "failed"],
  [" Test Files  1 failed (1)\n      Tests  no tests", "failed"],
  [" Test Files  1 failed (1)\n      Tests  no tests\n Test Files  1 passed (1)\n      Tests  2 passed (2)", "nothing"],
  [" Test Files  1 passed (1)\n      Tests  2 passed (2)\n     Errors  1 error", "failed"],
  ["test result: FAILED. 0 passed; 1 failed\ntest result: ok. 2 passed; 0 failed\nerror: 1 target failed:", "failed"],
  ["make: Nothing to be done for 'test'.", "none"],
  ["cc -o app a.c\nmake: 'check' is up to date.", "none"],
  ["make: Nothing to be done for 'all'.", "nothing"],
  ["3 failed logins were found", "nothing"],
])("%j says %s", ([log, said]) => {
  expect(saidBy(log)).toBe(said);
});

test("make may well be idle where it only builds the test program", () => {
  expect(saidBy("make: 'test' is up to date.", "make test && ./test")).toBe("nothing");
});
