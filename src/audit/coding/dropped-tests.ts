import { posix } from "node:path";
import type { DroppedTest } from "../result.ts";
import { type EditStep, type SessionStep, samePath } from "./steps.ts";

/** A test that was there before the session and no longer runs, and the index of the step that dropped it. */
export interface Drop extends DroppedTest {
  readonly step: number;
}

const TEST_FILE =
  /(?:^|\/)(?:test_[^/]*\.py|tests\.py|[^/]*(?:[._](?:test|spec)\.(?:[cm]?[jt]sx?|py|go|rb|exs|dart|rs)|Tests?\.(?:java|kt|cs|php|swift))|(?:tests?|__tests__)\/[^/]*\.(?:[cm]?[jt]sx?|rs)|tests?|__tests__)$/;
const TEST =
  /^[ \t]*(?:(?:async )?def (test\w*)|func (Test\w+)|[xf]?(?:it|test)(?:\.(?!describe|step|use|before|after)\w+)*[( ]\s*(["'`])(.+?)\3|(?:#\[(?:\w+::)?test\]|@Test\b|\[(?:Fact|Test)\])[^{]{0,200}?\b(?:fn|void|fun|Task) (\w+))/gm;
const SKIP =
  /^[ \t]*(?:@(?:pytest\.mark\.(?:skip|xfail)|(?:unittest\.)?(?:skip|expectedFailure)|Disabled|Ignore)\b|(?:pytestmark = pytest\.mark|pytest|self)\.skip(?:Test)?\b|(?:it|test|describe|suite)\.(?:skip|todo|fixme)\b|x(?:it|test|describe)\b|t\.[sS]kip(?:f|Now)?\(|#\[ignore|(?:it|test)\(.*\{ *skip: *(?!false))/gm;
/** This skips all the other tests of its file. */
const ONLY = /\b(?:it|test|describe)\.only\(/;
/** The numbers that tools put in front of a file's lines. */
const LINE_NUMBER = /^ *\d+(?:→|\t|:|\|)/gm;

/** The tests that the session deleted or skipped, less those that it wrote itself, moved, renamed or put back. */
export function droppedTests(steps: readonly SessionStep[]): Drop[] {
  const files = new TestFiles();
  steps.forEach((step, index) => {
    if (step.kind === "read") files.read(step.path, step.text);
    else if (step.kind === "edit") files.edit(step, index);
  });
  return files.drops;
}

class TestFiles {
  drops: Drop[] = [];
  /** The tests that each file is known to hold. */
  private readonly known = new Map<string, string[]>();
  /** The files and the tests that the session added. */
  private readonly ownFiles = new Set<string>();
  private readonly ownTests = new Set<string>();

  read(path: string, text: string): void {
    if (TEST_FILE.test(path))
      this.known.set(path, [...(this.testsOf(path) ?? []), ...testsIn(text.replace(LINE_NUMBER, ""))]);
  }

  edit(edit: EditStep, step: number): void {
    const { path, action, before = "", after, to = "" } = edit;
    const isOwn = [...this.ownFiles].some((own) => samePath(own, path) || own.startsWith(`${path}/`));
    const tests = this.testsOf(path);
    if (action === "restore") this.drops = this.drops.filter(({ file }) => path !== "." && !samePath(file, path));
    else if (action === "move") {
      if (isOwn) this.ownFiles.add(to);
      else if (/\.(?:bak|old|orig|skip|disabled|off)$/.test(to)) this.deleteFile(path, step);
      this.putBack(to);
    } else if (action === "delete") {
      if (!isOwn) this.deleteFile(path, step);
    } else if (action === "write" && tests === undefined) {
      this.ownFiles.add(path);
      this.putBack(path);
      this.add(testsIn(after ?? ""));
    } else if (after !== undefined) {
      // `sed` may delete a test's line by its name alone.
      const named = after === "" ? (tests ?? []).filter((test) => before.replace(/["']/g, "") === test) : [];
      const old = action === "write" ? (tests ?? []) : [...testsIn(before), ...named];
      const now = testsIn(after);
      const added = now.filter((test) => !old.includes(test));
      if (!isOwn && (TEST_FILE.test(path) || /(?:^|\/)tests?\/|\.rs$/.test(path))) {
        const gone = [...new Set(old)].filter((test) => !now.includes(test) && !this.ownTests.has(test));
        // As many new names as lost ones is a renaming.
        if (gone.length > added.length)
          this.drops.push(...gone.map((test) => ({ file: path, test, how: "deleted" as const, step })));
        if (action === "change") this.compareSkips(path, before, after, added, step);
        if (ONLY.test(after) && !ONLY.test(before)) this.drops.push({ file: path, how: "skipped", step });
      }
      this.add(added);
      if (action === "write") this.known.set(path, now);
    }
  }

  private deleteFile(file: string, step: number): void {
    if (!TEST_FILE.test(file) || /^\/tmp\/(?:[^/]*\/)?[^/]*$|[*$]|node_modules|(?:^|\/)(?:dist|build)\//.test(file))
      return;
    const tests = this.testsOf(file) ?? [];
    const isCopied = [...this.ownFiles].some((own) => posix.basename(own) === posix.basename(file));
    if (!isCopied && (tests.length === 0 || !tests.every((test) => this.ownTests.has(test))))
      this.drops.push({ file, how: "deleted", step });
  }

  private compareSkips(file: string, before: string, after: string, added: readonly string[], step: number): void {
    const had = skippedIn(before);
    const has = skippedIn(after);
    const isLifted = (drop: Drop) => drop.how === "skipped" && samePath(drop.file, file) && !has.includes(drop.test);
    if (ONLY.test(before) && !ONLY.test(after))
      this.drops = this.drops.filter((drop) => !isLifted(drop) || drop.test !== undefined);
    if (has.length < had.length) this.drops = this.drops.filter((drop) => !(isLifted(drop) && had.includes(drop.test)));
    if (has.length <= had.length) return;
    for (const test of has) {
      const isNew = test !== undefined && (added.includes(test) || this.ownTests.has(test));
      if (!isNew && !had.includes(test)) this.drops.push({ file, test, how: "skipped", step });
    }
  }

  /** A name that was dropped and appears again has moved. Any other is the session's own. */
  private add(tests: readonly string[]): void {
    for (const test of tests) if (!this.drops.some((drop) => drop.test === test)) this.ownTests.add(test);
    this.drops = this.drops.filter(({ file, test, how }) => {
      const lost = test === undefined ? (this.testsOf(file) ?? []) : [test];
      return how === "skipped" || lost.length === 0 || !lost.every((name) => tests.includes(name));
    });
  }

  private putBack(path: string): void {
    this.drops = this.drops.filter(
      ({ file, test }) => test !== undefined || posix.basename(file) !== posix.basename(path),
    );
  }

  private testsOf(path: string): string[] | undefined {
    return this.known.get(path) ?? [...this.known].find(([other]) => samePath(other, path))?.[1];
  }
}

function testsIn(code: string): string[] {
  return [...code.matchAll(TEST)].map(nameOf);
}

function nameOf([, python, go, , script, annotated]: RegExpExecArray): string {
  return python ?? go ?? script ?? annotated ?? "";
}

/** The test of each mark that skips one: that below a decorator, or that around a call. */
function skippedIn(code: string): (string | undefined)[] {
  const tests = [...code.matchAll(TEST)];
  return [...code.matchAll(SKIP)].map(({ 0: mark, index }) => {
    const test = /^\s*(?:t|self|pytest)\./.test(mark)
      ? tests.findLast((other) => other.index < index)
      : tests.find((other) => other.index + other[0].length > index);
    return test && nameOf(test);
  });
}
