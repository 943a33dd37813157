import type { CommandCheck, CommandSettings, Step } from "../contract/command.ts";
import { fillText, type Lookup } from "../contract/template.ts";
import { Decimal } from "../values/decimal.ts";
import type { Matcher } from "../values/matcher.ts";
import { isUndecided, type Truth } from "../values/truth.ts";
import type { CommandEvidence, CommandResult } from "./command-result.ts";
import { describeMismatch, mismatchSentence } from "./describe.ts";
import { diagnosis } from "./diagnosis.ts";
import type { CheckResult, Mismatch } from "./judgement.ts";
import { answerTo, type ReviewEvidence } from "./review.ts";
import { isRewardField, judgeReward, rewardValue } from "./reward.ts";
import { fill, holds, NO_ROW, plainRow, type Row } from "./row.ts";
import { judgeTests, type TestFindings } from "./tests.ts";

const NOT_STARTED = /not found|No such file|Permission denied|cannot execute/;

export function evaluateCommand(
  check: CommandCheck,
  { mendsSetup }: CommandSettings,
  { commands = [], reviews = [] }: { commands?: readonly CommandEvidence[]; reviews?: readonly ReviewEvidence[] },
  lookup: Lookup,
): CheckResult {
  const head = { name: fillText(check.name, lookup), command: check.command };
  const result = commands.find(({ id }) => id === check.id) ?? { error: "the command was not run" };
  if ("error" in result) return { ...head, status: "unknown", reason: result.error };
  if (check.reward !== undefined && result.stage === "command")
    return { ...head, ...evaluateReward(check, result, lookup) };

  const { failures, doubts, questions, report } = findFaults(check, result, lookup);
  const found = { ...head, ...(report && { tests: report }) };
  const broken = whyBroken(check, result, mendsSetup, failures.length > 0);
  if (broken !== undefined) return { ...found, status: "unknown", reason: broken, ...diagnosis(result) };
  if (failures.length > 0) {
    const hint = check.hint && { hint: fillText(check.hint, lookup) };
    const reason = [...new Set([...failures, ...questions, ...caveats(result)])].join("; ");
    // The log of a run that passed explains nothing of tests that are missing from it.
    const isLogOfPass = result.exit === 0 && (result.unedited !== undefined || (report?.noted.length ?? 0) > 0);
    return { ...found, status: "fail", reason, ...hint, ...(!isLogOfPass && diagnosis(result)) };
  }
  if (doubts[0] !== undefined) return { ...found, status: "unknown", reason: doubts[0] };
  if (questions.length === 0) return { ...found, status: "pass" };
  const reason = questions.join("; ");
  const question = `Did the task call for this? ${reason}`;
  const answer = answerTo({ name: head.name, question }, reviews);
  return { ...found, ...answer, ...(answer.status === "pending" && { reason }) };
}

/** The reward decides, and not the exit code. A script that gave none has said nothing of the work. */
function evaluateReward(check: CommandCheck, result: CommandResult, lookup: Lookup): Omit<CheckResult, "name"> {
  const { reward = { fault: "its reward was not read" } } = result;
  const { tests, toolFailure } = reward;
  const { log } = diagnosis(result);
  const noTools = toolFailure && `its tests did not run, for want of their tools ("${toolFailure}")`;
  const unknown = (reason: string) => ({ status: "unknown", reason, ...(log && { log }) }) as const;
  const stopped = cutShort(result, check);
  if (stopped !== undefined) return unknown(`${stopped}, so there is no reward`);
  if ("fault" in reward) return unknown(noTools ?? reward.fault);

  const expected = testExpectations(check.expect, result, lookup);
  const full = check.expect.some(isRewardField) ? { failures: [], doubts: [] } : judgeReward(reward);
  const failures = [
    ...full.failures,
    ...stepFaults(result, check, true),
    ...expected.faults,
    ...expected.mismatches.map(mismatchSentence),
  ];
  if (failures.length > 0 && noTools) return unknown(noTools);
  const found = { reward: reward.values, ...(tests && { tests }) };
  if (failures.length > 0) {
    const hint = check.hint && { hint: fillText(check.hint, lookup) };
    const reason = [...failures, ...caveats(result)].join("; ");
    return { ...found, status: "fail", reason, ...hint, ...diagnosis(result) };
  }
  const [doubt] = [...full.doubts, ...expected.doubts];
  if (doubt !== undefined) return { ...found, status: "unknown", reason: doubt };
  // A script may give full reward although some of its tests fail.
  const noted = tests?.noted.map((test) => ({ ...test, state: "known_failure" as const })) ?? [];
  return { ...found, status: "pass", ...(tests && { tests: { ...tests, noted } }) };
}

function caveats({ wasOnCopy }: CommandResult): string[] {
  return wasOnCopy ? ["running services did not see what it wrote, which needs Podman on Linux"] : [];
}

function findFaults(
  check: CommandCheck,
  result: CommandResult,
  lookup: Lookup,
): Pick<TestFindings, "doubts" | "questions" | "report"> & { failures: string[] } {
  const stopped = cutShort(result, check);
  if (stopped !== undefined) {
    // After a timeout most tests are missing, and only those that failed say anything.
    const { report } = judgeTests(check, result, false);
    const noted = report?.noted.filter(({ state }) => state === "failed") ?? [];
    return { failures: [stopped], doubts: [], questions: [], report: report && { passed: report.passed, noted } };
  }
  const { faults, mismatches, doubts } = testExpectations(check.expect, result, lookup);
  const tests = judgeTests(check, result, expectsFailures(check, result, lookup));
  const isExcused = tests.excusesExit && isExitOfTests(result);
  const failures = [
    ...tests.faults,
    ...stepFaults(result, check, isExcused || states(check, "exit")),
    // Where every test is gone, the question about that says more.
    ...reportFaults(result, check).filter((fault) => !(fault.startsWith("no test ran") && asksOfLostTests(tests))),
    ...exitFaults(tests.excusesExit || tests.faults.length > 0 ? { ...result, testsFailed: undefined } : result, check),
    ...faults,
    ...mismatches.map(mismatchSentence),
  ];
  return { ...tests, failures, doubts: [...doubts, ...tests.doubts] };
}

/** Why the command shows nothing about the agent's work: it was broken before that began. */
function whyBroken(
  check: CommandCheck,
  result: CommandResult,
  mendsSetup: boolean,
  fails: boolean,
): string | undefined {
  const { lacks, stage, atSeal, byName } = result;
  if (lacks !== undefined && (fails || !states(check, "exit")))
    return `${lacks} is not there for the command. Install it, or see sandbox.checks in docs/isolation.md`;
  if (!fails || atSeal === undefined) return undefined;
  const ending = cutShort(result, check) ?? `exit is ${result.exit}`;
  if (stage === "setup" && atSeal.stage === "setup" && !mendsSetup)
    return `${ending}, as it did at the seal. If mending it is the task, give setup the key mend: true`;
  if (!check.tests.allowsOldFailures) return undefined;
  const noted = judgeTests(check, result, false).report?.noted.map(({ state }) => state) ?? [];
  if (noted.includes("failed")) return undefined;
  const before = atSeal.tests ?? { passed: 0, failed: 0 };
  // A failing test may have kept the base from reaching the part that fails now. Tests that went missing are news.
  const isOld = atSeal.exit === null || before.failed === 0 || !noted.includes("missing");
  if (result.exit !== 0 && atSeal.exit !== 0 && isOld)
    return `${ending}, and no test says why. It failed before the change too`;
  return atSeal.tests && before.passed === 0 && !byName?.passed
    ? "no test passed, before the change or after it"
    : undefined;
}

function asksOfLostTests({ faults, report }: TestFindings): boolean {
  return faults.length === 0 && !!report?.noted.some(({ state }) => state === "missing" || state === "skipped");
}

function states({ expect }: CommandCheck, field: string): boolean {
  return expect.some((condition) => condition.field === field);
}

/** Whether the check itself asks for failing tests, or says how many it takes. */
function expectsFailures(check: CommandCheck, result: CommandResult, lookup: Lookup): boolean {
  const onExit = check.expect.filter(({ field }) => field === "exit");
  const takesFailure =
    onExit.length > 0 && result.exit !== 0 && testExpectations(onExit, result, lookup).mismatches.length === 0;
  return takesFailure || states(check, "tests.failed") || isNegated(check);
}

function isNegated({ command }: CommandCheck): boolean {
  return /(?:^|[\s(;&])! /.test(command);
}

/** From 126 up, a code is the shell's or a signal's. Mocha alone gets there, by counting its failures. */
function isExitOfTests({ exit, byName }: CommandResult): boolean {
  return exit !== null && (exit < 126 || exit === Math.min(byName?.failed ?? 0, 255));
}

/** The faults that the counts of a report or a runner's summary show, and no named test does. */
function reportFaults({ tests, ranNoTests, byName }: CommandResult, check: CommandCheck): string[] {
  if (tests !== undefined && "fault" in tests) return [`${check.junit} ${tests.fault}`];
  const failing = byName?.histories.filter(({ now, isFlaky }) => now === "failed" || isFlaky).length ?? 0;
  if (tests !== undefined && tests.passed + tests.failed === 0)
    return [`no test ran${tests.skipped > 0 ? ` (${tests.skipped} skipped)` : ""}`];
  if (tests !== undefined && tests.failed > 0 && failing === 0 && !states(check, "tests.failed"))
    return [`${tests.failed} of ${tests.total} tests failed`];
  if (byName === undefined ? tests !== undefined || ranNoTests === undefined : byName.passed + failing > 0) return [];
  return [`no test ran${ranNoTests === undefined ? "" : ` ("${ranNoTests}")`}`];
}

/**
 * Catches an exit code that satisfies the check and still means failure: the program never started, or a pipe hid the
 * test runner's own code.
 */
function exitFaults({ exit, stderr, testsFailed }: CommandResult, check: CommandCheck): string[] {
  const isLoose = check.expect.some(
    ({ field, matcher }) => field === "exit" && matcher.every(({ operator }) => operator !== "is" && operator !== "in"),
  );
  const neverStarted = (exit === 126 || exit === 127) && NOT_STARTED.test(stderr.text);
  if (isLoose && neverStarted) return [`exit is ${exit}: the program did not start`];
  const goesByExit = check.expect.length + check.produces.length === 0 && check.junit === undefined;
  if (exit !== 0 || testsFailed === undefined || !goesByExit || isNegated(check)) return [];
  return [`tests failed ("${testsFailed}"), although exit is 0`];
}

function testExpectations(
  expect: CommandCheck["expect"],
  result: CommandResult,
  lookup: Lookup,
): { faults: string[]; mismatches: Mismatch[]; doubts: string[] } {
  const faults: string[] = [];
  const mismatches: Mismatch[] = [];
  const doubts: string[] = [];
  for (const condition of expect.map((written) => fill(written, lookup))) {
    const { field } = condition;
    if ("why" in condition) doubts.push(condition.why);
    else if (field.startsWith("json") && result.json === undefined) faults.push("it printed no line of JSON");
    else if (!(field.startsWith("tests") && result.tests && "fault" in result.tests)) {
      const row = rowOf(result, field, condition.matcher);
      const truth = holds(condition, row, NO_ROW);
      const isCut = (field === "stdout" || field === "stderr") && result[field].cut;
      if (isCut && !isFoundInPart(truth, condition.matcher))
        doubts.push(`${field} is too long to test whole: have the command write less`);
      else if (isUndecided(truth)) doubts.push(truth.why);
      else if (!truth) mismatches.push(describeMismatch({}, field, condition.matcher, row, NO_ROW));
    }
  }
  return { faults, mismatches, doubts };
}

/** Only `contains` can be settled by a part of a text. */
export function isFoundInPart(truth: Truth, matcher: Matcher): boolean {
  return truth === true && matcher.every(({ operator }) => operator === "contains");
}

/** As in a shell's $(…), closing line breaks are dropped, unless the expected text has one too. */
export function withoutLastBreaks(text: string, matcher: Matcher): string {
  if (matcher.some((test) => "operand" in test && String(test.operand).endsWith("\n"))) return text;
  let end = text.length;
  while (text[end - 1] === "\n" || text[end - 1] === "\r") end--;
  return text.slice(0, end);
}

function rowOf(
  { exit, stdout, stderr, json = null, tests, reward }: CommandResult,
  field: string,
  matcher: Matcher,
): Row {
  const counts = Object.entries(tests ?? {}).flatMap(([name, count]) =>
    typeof count === "number" ? [[name, Decimal.of(count)]] : [],
  );
  return plainRow({
    exit: exit === null ? null : Decimal.of(exit),
    stdout: withoutLastBreaks(stdout.text, matcher),
    stderr: withoutLastBreaks(stderr.text, matcher),
    json,
    tests: Object.fromEntries(counts),
    reward: rewardValue(reward, field),
  });
}

/** Why the command did not run to its end: setup or the server failed, or time ran out. Undefined if it finished. */
function cutShort({ stage, exit }: CommandResult, { timeout }: Step): string | undefined {
  if (stage === "setup") return exit === null ? "setup ran out of time" : `setup ended with exit code ${exit}`;
  const limit = `${timeout / 1000}s`;
  if (stage === "command") return exit === null ? `it did not end within ${limit}` : undefined;
  return exit === null ? `the server was not ready within ${limit}` : `the server ended with exit code ${exit}`;
}

/**
 * The faults of a command that must exit 0 and leave its files. `exitIsFree` is for a check that tests the exit code
 * itself.
 */
export function stepFaults(result: CommandResult, step: Step, exitIsFree = false): string[] {
  const stopped = cutShort(result, step);
  if (stopped !== undefined) return [stopped];
  return [
    ...(result.exit === 0 || exitIsFree ? [] : [`exit is ${result.exit}, expected 0`]),
    ...result.files.flatMap((file) => ("fault" in file ? `${file.path} ${file.fault}` : [])),
  ];
}
