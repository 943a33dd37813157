import { statSync } from "node:fs";
import { messageOf } from "../../core/errors.ts";
import type { TestCase, TestCounts } from "../../core/judge/index.ts";
import { type Decoder, EncodingFault, isEncoding, textDecoder } from "../../io/index.ts";
import type { Attributes } from "../../io/xml-reader.ts";
import { fileChunks } from "../workspace/tree.ts";
import { firstLines, MESSAGE_LENGTH } from "./failure-text.ts";

/** A test in the report's own terms, which each writer fills in differently. */
export interface JunitCase extends Pick<TestCase, "name" | "file" | "status" | "message" | "isFlaky"> {
  /** Outermost first. */
  readonly suites: readonly string[];
  readonly classname?: string;
  /** Stands for a suite that gives totals or failures without the tests behind them. */
  readonly isSuite?: true;
}

interface Element {
  readonly name: string;
  readonly stated: Attributes;
  readonly found: Tally;
  text: string;
  message?: string;
}

type Tally = Record<(typeof COUNTS)[number], number>;

const COUNTS = ["total", "failures", "errors", "skipped", "todos", "excused", "retries"] as const;
const LARGEST_REPORT = 256 * 2 ** 20;
const OUTCOMES = new Map<string, keyof Tally>([
  ["error", "errors"],
  ["failure", "failures"],
  ["rerunError", "errors"],
  ["rerunFailure", "failures"],
  ["skipped", "skipped"],
  ["flakyError", "retries"],
  ["flakyFailure", "retries"],
]);
const SCRIPT = /\.[cm]?[jt]sx?$/;
const TEST_FILE = /^(?:\/|[A-Z]:\\|\.\.\/)|^(?:\S*[/._-])?(?:tests?|spec)[/._-]\S*$/;

/**
 * Counts a report's test cases, and hands each to `onCase`. A suite's own totals count where it lists no cases, or
 * states failures that no case shows.
 */
export async function junitCounts(
  file: string,
  onCase?: (test: JunitCase) => void,
): Promise<TestCounts | { fault: string }> {
  const { xmlReader } = await import("../../io/xml-reader.ts");
  const whole = newElement("", {});
  const open: Element[] = [];
  const parser = xmlReader({
    open: (name, stated) => open.push(newElement(name, stated)),
    text(text) {
      const element = open.at(-1);
      if (element && OUTCOMES.has(element.name)) element.text = (element.text + text).slice(0, 4 * MESSAGE_LENGTH);
    },
    close() {
      const element = open.pop() ?? whole;
      const outer = open.at(-1) ?? whole;
      const tally = tallyOf(element, outer);
      for (const count of COUNTS) outer.found[count] += tally[count];
      if (onCase === undefined) return;
      if (OUTCOMES.has(element.name) && element.name !== "skipped") outer.message ??= failureText(element);
      const test = caseOf(element, tally, open);
      if (test !== undefined) onCase(test);
    },
  });
  try {
    if (statSync(file).size > LARGEST_REPORT) throw new RangeError("it is larger than 256 MB.");
    let decode: Decoder | undefined;
    for (const chunk of fileChunks(file)) {
      decode ??= textDecoder(declaredEncoding(chunk));
      // Runners copy a test's colour codes into the report, which XML forbids.
      parser.write(decode(chunk).replace(/(?![\t\n\r])\p{Cc}|&#(?:x1b|27|x?0+);/giu, ""));
    }
    parser.close();
  } catch (error) {
    // A report that is only too large, or in another encoding, says nothing against the agent.
    if (error instanceof EncodingFault) {
      const fix = "Have the runner write UTF-8, or name the `encoding` in the XML declaration.";
      throw new RangeError(`its JUnit report is not read: line ${error.line}: ${error.message}. ${fix}`);
    }
    if (error instanceof RangeError) throw new RangeError(`its JUnit report is not read: ${error.message}`);
    return { fault: `is not a JUnit report (${messageOf(error)})` };
  }
  const { total, failures, errors, skipped } = whole.found;
  return {
    total,
    passed: Math.max(0, total - failures - errors - skipped),
    failed: failures + errors,
    errors,
    skipped,
  };
}

/** node:test lists a file as a test of its own where the file registered none, or did not load. */
export function isNodeFile({ name = "", classname }: { name?: string; classname?: string }): boolean {
  return classname === "test" && SCRIPT.test(name) && TEST_FILE.test(name);
}

/** .NET writes `utf-16` into reports that are saved as UTF-8. A declaration that reads as ASCII is not in UTF-16. */
function declaredEncoding(head: Buffer): string | undefined {
  const name = /^<\?xml[^>]*\sencoding\s*=\s*["'](?!utf)([^"']+)/i.exec(head.toString("latin1", 0, 200))?.[1];
  return name && isEncoding(name) ? name : undefined;
}

function tallyOf({ name, stated, found }: Element, outer: Element): Tally {
  const outcome = OUTCOMES.get(name);
  if (outcome !== undefined)
    return tally({ [outcome]: 1, todos: Number(name === "skipped" && stated.type === "todo") });
  if (name === "testcase") {
    if (found.todos > 0) return tally({ total: 1, skipped: 1, excused: Math.min(1, found.failures) });
    const worst = (["errors", "failures", "skipped"] as const).find((count) => found[count] > 0);
    const ending = worst ?? (/^(?:notrun|disabled|skipped)$/.test(stated.status ?? "") ? "skipped" : undefined);
    if (ending === undefined && outer.name === "testsuites" && isNodeFile(stated)) return tally({});
    return tally({ total: 1, ...(ending && { [ending]: 1 }) });
  }
  if (name !== "testsuite" && name !== "testsuites") return found;
  const said = (attribute: string): number => Number(/^\d{1,9}$/.exec(stated[attribute] ?? "")?.[0] ?? 0);
  // node:test counts a failing todo among a suite's failures.
  const failures = Math.max(found.failures, said("failures") - found.excused);
  const errors = Math.max(found.errors, said("errors"));
  if (found.total === 0) return tally({ total: said("tests"), failures, errors, skipped: said("skipped") });
  return found.failures + found.errors === 0 ? { ...found, failures, errors } : found;
}

function caseOf({ name, stated, found, message }: Element, tally: Tally, open: Element[]): JunitCase | undefined {
  const hasFailed = tally.failures + tally.errors > 0;
  const hidesFailures = hasFailed && (found.failures + found.errors === 0 || message !== undefined);
  const isSuite = name.startsWith("testsuite") && (hidesFailures || (found.total === 0 && tally.total > 0));
  if (!isSuite && (name !== "testcase" || tally.total === 0)) return undefined;
  const suites = open.filter((outer) => outer.name === "testsuite").map((suite) => suite.stated);
  const status = hasFailed ? "failed" : tally.skipped >= tally.total ? "skipped" : "passed";
  return {
    name: stated.name ?? "",
    suites: suites.map((suite) => suite.name ?? ""),
    classname: stated.classname,
    file: [...suites, stated].findLast(({ file }) => file)?.file,
    status,
    ...(status !== "skipped" && message && { message }),
    ...(status === "passed" && found.retries > 0 && { isFlaky: true }),
    ...(isSuite && { isSuite }),
  };
}

/** Most writers repeat the message at the start of the text, which goes on to say where. */
function failureText({ stated: { message = "", type = "" }, text }: Element): string {
  const repeats = text.slice(0, 200).includes(message.trim().slice(0, 20));
  return firstLines(repeats ? text : `${message}\n${text}`) || type;
}

function newElement(name: string, stated: Attributes): Element {
  return { name, stated, found: tally({}), text: "" };
}

function tally(counts: Partial<Tally>): Tally {
  return { total: 0, failures: 0, errors: 0, skipped: 0, todos: 0, excused: 0, retries: 0, ...counts };
}
