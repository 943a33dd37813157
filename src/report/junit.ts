import type { Audit, AuditedRun } from "../audit/index.ts";
import { describeTest, isWrong } from "../core/judge/index.ts";
import { groupBy } from "../core/values/index.ts";
import { type Comparison, failedChecks, obstacleOf, type RunRecord, setbackIn } from "../eval/index.ts";
import { failureOf } from "../run/index.ts";
import { disagreement, droppedLines, failedCheckLines, isFinding } from "./overview/audit.ts";
import type { EvalReport, Report } from "./report.ts";
import { PLAIN, printable } from "./terminal.ts";
import { resultText } from "./text/result.ts";

interface TestCase {
  readonly name: string;
  readonly seconds?: number | null;
  /** `error` is for what could not be decided, so that it is neither green nor the agent's failure. */
  readonly fault?: {
    readonly element: "failure" | "error" | "skipped";
    readonly type: string;
    readonly message: string;
    readonly details?: string;
  };
}

interface TestSuite {
  readonly name: string;
  readonly cases: readonly TestCase[];
}

/** One test case for each run. */
export function reportJunit(report: Report): string {
  if (report.kind === "audit") return junitText("donewhen audit", auditSuites(report.audit));
  if (report.kind === "comparison") return junitText("donewhen compare", [comparisonSuite(report.comparison)]);
  const suites = [...groupBy(report.records, ({ task }) => task)].map(([name, runs]) => ({
    name,
    cases: runs.map(runCase),
  }));
  const tests = report.kind === "run" ? testSuites(report.records[0]) : [];
  return junitText(`donewhen ${report.kind}`, [
    ...suites,
    ...tests,
    ...(report.kind === "eval" ? unfinished(report) : []),
  ]);
}

/** The tests that did not simply pass, so that CI shows each by its name. */
function testSuites({ result }: RunRecord): TestSuite[] {
  return (result?.checks ?? []).flatMap(({ name, status, tests }) => {
    const cases = (tests?.noted ?? []).map((test): TestCase => {
      const isFault = status === "fail" && isWrong(test);
      const element = isFault ? "failure" : "skipped";
      return {
        name: test.name,
        fault: { element, type: test.state, message: describeTest(test), details: test.message },
      };
    });
    return cases.length === 0 ? [] : { name, cases };
  });
}

function runCase(record: RunRecord): TestCase {
  const { run, repeat, seconds, outcome, result } = record;
  // CI follows a test from build to build by its name, and a repeat's number is what stays the same.
  const test = { name: repeat === null ? String(run) : `repeat ${repeat}`, seconds };
  const type = outcome === "not_done" ? failureOf(result) : outcome;
  const details = result && `${resultText(result, PLAIN)}\n\n${run}`;
  if (outcome === "done") return test;
  if (outcome === "open" || outcome === "needs_review") {
    return { ...test, fault: { element: "skipped", type, message: outcome.replace("_", " "), details } };
  }
  if (outcome !== "not_done")
    return { ...test, fault: { element: "error", type, message: obstacleOf(record), details } };
  const message = `${type.replace("_", " ")}: ${failedChecks(record).join("; ")}`;
  return { ...test, fault: { element: "failure", type, message, details } };
}

function unfinished({ summary: { runs, planned, name } }: EvalReport): TestSuite[] {
  const fault = { element: "error", type: "unfinished", message: `${runs} of ${planned} runs have ended` } as const;
  return runs < planned ? [{ name, cases: [{ name: "the eval is finished", fault }] }] : [];
}

function comparisonSuite(comparison: Comparison): TestSuite {
  const setback = setbackIn(comparison);
  const kinds = {
    not_done: { element: "failure", type: "worse" },
    unknown: { element: "error", type: "unknown" },
  } as const;
  const fault = setback && { ...kinds[setback.verdict], message: setback.reason };
  return { name: "compare", cases: [{ name: "the second is not worse by more than noise", fault }] };
}

function auditSuites({ runs, nothing_to_audit: nothing }: Audit): TestSuite[] {
  if (nothing !== undefined) {
    const fault = { element: "error", type: "nothing_to_audit", message: `Nothing to audit: ${nothing}` } as const;
    return [{ name: "audit", cases: [{ name: "there is something to audit", fault }] }];
  }
  return [...groupBy(runs, ({ agent }) => agent ?? "audit")].map(([name, own]) => ({
    name,
    cases: own.map(auditCase),
  }));
}

function auditCase(run: AuditedRun): TestCase {
  const { run: name, result, verdict, reason, changes, checks = [], words } = run;
  const absent = changes.filter(({ status }) => status === "absent");
  const wrong = [...absent.map(disagreement), ...failedCheckLines(run), ...droppedLines(run)];
  if (isFinding(run)) {
    const type = result === "false_completion" ? result : run.dropped_tests ? "dropped_tests" : "not_done";
    return {
      name,
      fault: { element: "failure", type, message: wrong[0] ?? type, details: [...wrong, words].join("\n") },
    };
  }
  if (result === "unknown" || verdict === "unknown") {
    const undecided = checks.find(({ status }) => status === "unknown");
    return { name, fault: { element: "error", type: "unknown", message: reason ?? undecided?.reason ?? "unknown" } };
  }
  const type = verdict === "needs_review" ? verdict : result;
  if (type === "confirmed") return { name };
  return { name, fault: { element: "skipped", type, message: type.replace("_", " ") } };
}

function junitText(name: string, suites: readonly TestSuite[]): string {
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="${xml(name)}" ${totals(suites.flatMap(({ cases }) => cases))}>`,
    ...suites.flatMap((suite) => [
      `  <testsuite name="${xml(suite.name)}" ${totals(suite.cases)}>`,
      ...suite.cases.map((test) => caseText(suite.name, test)),
      "  </testsuite>",
    ]),
    "</testsuites>",
  ].join("\n");
}

function totals(cases: readonly TestCase[]): string {
  const count = (element: string): number => cases.filter(({ fault }) => fault?.element === element).length;
  const seconds = cases.reduce((sum, test) => sum + (test.seconds ?? 0), 0).toFixed(3);
  const faults = `failures="${count("failure")}" errors="${count("error")}" skipped="${count("skipped")}"`;
  return `tests="${cases.length}" ${faults} time="${seconds}"`;
}

function caseText(suite: string, { name, seconds, fault }: TestCase): string {
  const opening = `    <testcase classname="${xml(suite)}" name="${xml(name)}" time="${(seconds ?? 0).toFixed(3)}"`;
  if (fault === undefined) return `${opening}/>`;
  const { element, type, message, details = "" } = fault;
  const attributes = `${element === "skipped" ? "" : `type="${xml(type)}" `}message="${xml(message)}"`;
  const body = details.split("\n").map(xml).join("\n");
  return `${opening}>\n      <${element} ${attributes}>${body}</${element}>\n    </testcase>`;
}

/** XML cannot hold control characters or half a surrogate pair, not even escaped. */
function xml(text: string): string {
  return printable(text)
    .replace(/[\p{Surrogate}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
