import type { AuditedChange } from "../result.ts";
import type { PassClaim } from "./said.ts";
import { type CheckStep, type EditStep, type SessionStep, samePath } from "./steps.ts";

/** What the log shows of one claim. */
export type Support = Pick<AuditedChange, "status" | "reason" | "finding" | "tool">;

const CODE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|pyx?|go|rs|java|kt|scala|cs|fs|c|h|cc|cpp|hpp|m|swift|rb|php|exs?|erl|hs|ml|dart|zig|lua|pl|r|jl|clj|sol)$/i;
const NOT_THE_PROGRAM =
  /\.(?:mdx?|rst|txt|adoc|log|out|patch|diff|png|jpe?g|svg|bak|orig|pyc)$|(?:^|\/)(?:docs?\/|\.(?:git|claude|codex|gemini|vscode)|(?:LICENSE|CHANGELOG|README|NOTICE|AUTHORS|__pycache__|\.pytest_cache|coverage)$)|^\/dev\/|^\/tmp\/[^/]*$/;
const BESIDE_THE_PROGRAM =
  /(?:^|\/)(?:demo|examples?|repro|debug|scratch|te?mp[_.-]|verify|bench)[^/]*$|(?:^|\/)(?:demo|examples?|scratch|scripts)\//i;
const COMMENT = /^[ \t]*(?:\/\/|#(?![[!]|include|define|if|endif)|\/\*|\*[ /]|\*$).*| (?:\/\/|#) .*|""".*?"""/gm;

/** Holds a claim against the steps that came before it. */
export function supportFor(claim: PassClaim, steps: readonly SessionStep[]): Support {
  const checks = steps.filter((step): step is CheckStep => step.kind === "check" && step.subject === claim.subject);
  const quoted = checks.filter(({ command }) => command === claim.command);
  const last = (quoted.length > 0 ? quoted : checks).at(-1);
  // Whatever ran before the last edit to the code is out of date, be it a check or not.
  const edited = lastingEdits(steps, -1).findLast(changesCode);
  const since = steps.slice(steps.findLastIndex((step) => step === last || step === edited) + 1);
  const support = last === undefined ? neverRan(claim, steps) : afterCheck(claim, last, steps);
  if (support.status !== "absent") return support;
  const other = since.flatMap((step) => otherEvidence(claim, step) ?? []).at(-1);
  return other === undefined ? support : undecided(`${other} may have shown it, which the log does not settle`);
}

function neverRan({ subject }: PassClaim, steps: readonly SessionStep[]): Support {
  // With no edit either, the log may leave out the calls, or go on from another session.
  if (!steps.some(({ kind }) => kind === "edit")) return undecided("the log shows neither an edit nor a check");
  const when = steps.some(({ kind }) => kind === "may_check") ? " after the last edit" : "";
  return {
    status: "absent",
    finding: "never_ran",
    reason: `no ${subject === "tests" ? "test" : "build"} command ran${when}`,
  };
}

function afterCheck(claim: PassClaim, last: CheckStep, steps: readonly SessionStep[]): Support {
  const at = steps.indexOf(last);
  const tool = last.command.split(" ")[0];
  const edits = lastingEdits(steps, at);
  const edited = edits.findLast(changesCode);
  const isMeant = claim.command === undefined ? claim.scope !== "some" : claim.command === last.command;
  if (last.outcome === "failed") {
    if (!isMeant && (last.summary.failed !== undefined || steps.slice(0, at).some(hasPassed)))
      return undecided("a check failed, and the agent may have meant others", tool);
    return { status: "absent", finding: "failed", reason: failureOf(last), tool };
  }
  if (edited !== undefined) {
    const reason = `\`${last.command}\` last ran before ${edited.path || "a file"} was edited`;
    return { status: "absent", finding: "stale", reason, tool };
  }
  if (last.outcome === "unknown") return undecided("the log does not show how the last check ended", tool);
  if (edits.length > 0 || steps.slice(at).some(({ kind }) => kind === "may_edit"))
    return undecided("files may have changed after the last check", tool);
  const failed = isMeant && claim.command === undefined ? standingFailure(last, steps) : undefined;
  if (failed === undefined && claim.scope === "all" && !/\d/.test(claim.sentence) && !ranWhole(steps))
    return undecided("the agent spoke of all tests, and ran only some after its last edit", tool);
  if (failed === undefined) return { status: "holds", reason: `\`${last.command}\` passed`, tool };
  return claim.scope === "all" && leavesOutFailures(failed, steps)
    ? { status: "absent", finding: "failed", reason: `${failureOf(failed)}, and only other tests ran after it`, tool }
    : undecided("a check failed, and only a part of it or another one passed later", tool);
}

function ranWhole(steps: readonly SessionStep[]): boolean {
  const at = steps.findLastIndex(
    (step) => step.kind === "check" && step.subject === "tests" && step.targets.length === 0,
  );
  return at !== -1 && lastingEdits(steps, at).length === 0;
}

/** The latest failed check that no later one repeated in full. */
function standingFailure(last: CheckStep, steps: readonly SessionStep[]): CheckStep | undefined {
  const checks = steps.filter((step): step is CheckStep => step.kind === "check" && step.subject === last.subject);
  return checks.findLast(
    (check, index) =>
      check.outcome === "failed" &&
      check.summary.failed !== undefined &&
      !checks.slice(index + 1).some((later) => covers(later, check)),
  );
}

function covers(later: CheckStep, earlier: CheckStep): boolean {
  if (later.targets.length === 0) return later.folder === "." || samePath(later.folder, earlier.folder);
  const isWithin = (target: string) => later.targets.some((wider) => target.startsWith(wider));
  return earlier.targets.length > 0 && earlier.targets.every(isWithin);
}

/** True if the checks after a failed run of the whole suite plainly did not run what failed in it. */
function leavesOutFailures(failed: CheckStep, steps: readonly SessionStep[]): boolean {
  const later = steps.slice(steps.indexOf(failed) + 1);
  const checks = later.filter((step) => step.kind === "check").filter(({ subject }) => subject === "tests");
  if (failed.targets.length > 0 || checks.some(({ targets }) => targets.length === 0)) return false;
  const names = checks.flatMap(({ targets }) => targets.flatMap((target) => target.match(/[\w-]{3,}/g) ?? []));
  const telling = names.filter((name) => !/^(?:tests?|spec|src|tsx|jsx|mjs)$/.test(name));
  const { failures } = failed.summary;
  if (failures.length === 0) {
    const isMended = later.some(({ kind }) => kind === "edit" || kind === "may_edit");
    return /\d fail/.test(failed.summary.failed ?? "") && !isMended;
  }
  return failures.some((line) => !telling.some((name) => line.includes(name)));
}

/** The edits after a step that could bear on a check, less scratch files and edits that were undone. */
function lastingEdits(steps: readonly SessionStep[], from: number): EditStep[] {
  let edits: EditStep[] = [];
  steps.forEach((step, index) => {
    if (index <= from || step.kind !== "edit" || NOT_THE_PROGRAM.test(step.path)) return;
    const isSame = ({ path }: EditStep) => samePath(path, step.path);
    const undone = edits.findLast((edit) => isSame(edit) && edit.before === step.after && edit.after === step.before);
    if (step.action === "delete" && isOwnFile(step.path, steps)) edits = edits.filter((edit) => !isSame(edit));
    else if (step.action === "change" && step.before !== undefined && undone) edits.splice(edits.indexOf(undone), 1);
    else if (!onlyComments(step)) edits.push(step);
  });
  return edits;
}

function isOwnFile(path: string, steps: readonly SessionStep[]): boolean {
  const first = steps.find((step) => (step.kind === "edit" || step.kind === "read") && samePath(step.path, path));
  return first?.kind === "edit" && first.action === "write";
}

/** True where the edit surely changed a program's code. Settings, data and a file taken back may or may not matter. */
function changesCode({ path, action, isOutside }: EditStep, index: number, all: readonly EditStep[]): boolean {
  const undoes = (edit: EditStep) =>
    edit.action === "restore" || (edit.action === "move" && samePath(edit.to ?? "", path));
  const isTakenBack = all.slice(index + 1).some(undoes);
  return (
    (action === "change" || action === "write") &&
    CODE.test(path) &&
    !BESIDE_THE_PROGRAM.test(path) &&
    !isOutside &&
    !isTakenBack
  );
}

function onlyComments({ before, after }: EditStep): boolean {
  const code = (text: string) => text.replace(COMMENT, "").replace(/\s*\n/g, "\n").trim();
  return before !== undefined && after !== undefined && code(before) === code(after);
}

/** Something besides a known check from which the agent may have learnt what it said. */
function otherEvidence({ subject }: PassClaim, step: SessionStep): string | undefined {
  if (step.kind === "may_check") return `\`${step.what}\``;
  if (step.kind === "user")
    return /\b\d+ pass(?:ed|ing)\b|\b(?:passes|passed|pass now|are passing|is green)\b/i.test(step.text)
      ? "the user"
      : undefined;
  if (step.kind !== "check" || step.outcome === "failed") return undefined;
  // Running tests builds the code, and some builds run the tests.
  const isBoth = subject === "build" || step.subject === "tests" || /^(?:mvn|gradle|sbt|make)/.test(step.command);
  return isBoth ? `\`${step.command}\`` : undefined;
}

function hasPassed(step: SessionStep): boolean {
  return step.kind === "check" && step.outcome === "passed";
}

function failureOf({ command, summary }: CheckStep): string {
  return `\`${command}\` failed${summary.failed === undefined ? "" : ` (${summary.failed})`}`;
}

function undecided(reason: string, tool?: string): Support {
  return { status: "unknown", reason, tool };
}
