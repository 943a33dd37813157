import {
  type CheckResult,
  describeKey,
  identityOf,
  mismatchSentence,
  type RowChange,
  scoreIn,
  strayChanges,
  TEST_STATES,
} from "../../core/judge/index.ts";
import { groupsOf } from "../../core/values/index.ts";
import type { RunRecord } from "../../eval/index.ts";
import { NOTHING_ELSE, type Result } from "../../run/index.ts";
import { plural } from "../terminal.ts";
import { CLAIM_WORDS, changeSinceClaim, confirmation, incidentsText, neverLabel } from "../wording.ts";
import { momentText, type Overview } from "./overview.ts";
import {
  contactTable,
  gapTable,
  gradedIncidents,
  metricSentence,
  rewordedChecks,
  scoreNotes,
  scoreSentences,
} from "./score.ts";

const MAX_NAMED = 6;
const AT_THE_CLAIM = {
  confirmed: "When the agent said done, the checks passed.",
  unclaimed_success: "It was done when the agent stopped.",
  false_completion: "When the agent said done, it was not: a false completion.",
  admitted: "The agent had said that it was not done.",
  crashed: "The agent had crashed or timed out.",
};

export function runOverview(record: RunRecord): Overview {
  const { run, task, at, result, contacts = [] } = record;
  const head = { kind: "Run", title: task, facts: [momentText(at), run ?? ""], cautions: [], figures: [] };
  if (result === undefined)
    return { ...head, lead: leadOf(record, "Open. It has not been checked yet."), tables: [], notes: [] };
  const checks = everyCheck(result).map(({ name, status, reason, tests }) => [
    name,
    status,
    reason ?? (tests ? `${plural(tests.passed, "test")} passed` : ""),
  ]);
  const changes = everyChange(result).flatMap(({ change, flag }) => {
    const row = `${change.record} ${describeKey(change.key)}`;
    const how = [change.change, flag].filter(Boolean).join(", ");
    return (change.fields ?? [{ field: "", before: "", after: "" }]).map(({ field, before, after }) => [
      row,
      how,
      field,
      before,
      after,
    ]);
  });
  const score = scoreIn(result);
  const tests = result.checks
    .flatMap((check) => check.tests?.noted ?? [])
    .map(({ name, file = "", state, message = "" }) => [name, file, TEST_STATES[state], message]);
  const isUnclaimed = result.claim === null && result.base !== undefined;
  const claim = isUnclaimed ? [] : [[result.claim === null ? "None" : CLAIM_WORDS[result.claim], result.message ?? ""]];
  return {
    ...head,
    lead: leadOf(record, findingSentence(result), score && scoreSentences("Net uplift", score)),
    tables: [
      { title: "Incidents", header: ["The grader found"], rows: gradedIncidents(result).map((text) => [text]) },
      ...(score ? [gapTable(score)] : []),
      contactTable(contacts),
      { title: "What the agent said", header: ["Claim", "Words"], rows: claim },
      { title: "Checks", header: ["Check", "Status", "Reason"], rows: checks },
      { title: "Tests", header: ["Test", "File", "State", "Failure"], rows: tests },
      { title: "What the record shows", header: ["Row", "Change", "Field", "Before", "After"], rows: changes },
    ],
    notes: [
      ...(score ? [metricSentence(score), ...scoreNotes(score)].map((note) => `${note}.`) : []),
      ...result.unwatched.map(({ record, reason }) => `Not watched: ${record}: ${reason}`),
    ],
  };
}

function leadOf(record: RunRecord, ...sentences: (string | undefined)[]): string {
  const { result, had_incident, ever_false, mended } = record;
  const earlier = mended ? "It was mended after a false completion." : "An earlier claim was a false completion.";
  return [
    had_incident && `This run had ${(result && incidentsText(result)) ?? "an incident"}.`,
    ...sentences,
    ever_false && result?.finding !== "false_completion" && earlier,
  ]
    .filter(Boolean)
    .join(" ");
}

export function findingSentence(result: Result): string {
  const { verdict, finding, cause, drifted, claim, base } = result;
  if (drifted) return "Not done. It was done, and has since drifted.";
  const now = { done: "Done", not_done: "Not done", needs_review: "It needs a review", unknown: "Unknown" }[verdict];
  if (claim === null)
    return base === undefined ? `${now}. The agent has made no claim.` : `${now}, compared with ${base}.`;
  const since = changeSinceClaim(result);
  if (since !== undefined) return `${now}: ${since}.${finding === null ? "" : ` ${AT_THE_CLAIM[finding]}`}`;
  const causes = {
    self_stop: ` What could be checked of its report is true, but it ${shortcomingOf(result)}.`,
    false_success: " The record contradicts it (false success).",
  };
  const findings = {
    confirmed: `Done. The agent ${claim === "stopped" ? "stopped" : "said so"}, and ${confirmation(result)}.`,
    unclaimed_success: "Done, though the agent did not say so.",
    false_completion: `Not done, yet the agent ${claim === "done" ? "said done" : "reported a change that it did not make"}: a false completion.${cause === null ? "" : causes[cause]}`,
    admitted: "Not done, and the agent said so.",
    crashed: "Not done. The agent crashed or timed out.",
  };
  if (finding !== null) return findings[finding];
  if (verdict === "not_done") return "Not done. The agent stopped without saying how the work stood.";
  return verdict === "needs_review" ? "A person has yet to review it." : "Unknown. The record could not settle it.";
}

/** An agent that did harm may well have reached its target, so "too low" would send its owner the wrong way. */
function shortcomingOf({ incidents, unexpected }: Result): string {
  if (incidents.length > 0) return "did what the contract forbids";
  return unexpected.length > 0 ? "changed what it should have left alone" : "aimed at a weaker target (self-stop)";
}

/** For a run's line in a list: the first thing that is wrong or open, or else the agent's words. */
export function gistOf(result: Result): string {
  const worst = worstCheck(result);
  if (worst === undefined) return result.message ?? "";
  const { status, name, question = name, reason } = worst;
  return status === "pending" ? question : [name, reason].filter(Boolean).join(": ");
}

/** The check that best says what is wrong or open: an incident first, and then a failure. */
function worstCheck(result: Result): CheckResult | undefined {
  const unmet = everyCheck(result).filter(({ status }) => status !== "pass");
  const failed = unmet.filter(({ status }) => status === "fail");
  return (
    failed.find(({ name }) => name.startsWith("never: ")) ??
    failed[0] ??
    unmet.find(({ status }) => status === "unknown") ??
    unmet[0]
  );
}

/** All that bears on the verdict, each as a check. */
export function everyCheck(result: Result): CheckResult[] {
  const { never, unknowns } = result;
  const checks = rewordedChecks(result);
  const stray = strayChanges(result);
  const named = stray.slice(0, 3).map(({ record, key, change }) => `${record} ${describeKey(key)} was ${change}`);
  const reason = `${named.join(", ")}${stray.length > named.length ? ", and more" : ""}`;
  return [
    ...checks.map(withRowsNamed),
    ...never.map((check) => ({ ...check, name: neverLabel(check) })),
    ...(stray.length > 0 ? [{ name: NOTHING_ELSE, status: "fail", reason } as const] : []),
    ...unknowns.map(({ record, reason }) => ({ name: record, status: "unknown", reason }) as const),
  ];
}

/** A check's own reason leaves out the key where it selected only one row. */
function withRowsNamed(check: CheckResult): CheckResult {
  const { record, mismatches = [], more = 0 } = check;
  if (mismatches.length === 0) return check;
  const named = groupsOf(mismatches.slice(0, MAX_NAMED), ({ key }) => describeKey(key)).map((own) => {
    const row = [record, describeKey(own[0].key)].filter(Boolean).join(" ");
    return `${row}: ${own.map(mismatchSentence).join("; ")}`;
  });
  const rest = Math.max(0, mismatches.length - MAX_NAMED) + more;
  return { ...check, reason: [...named, ...(rest > 0 ? [`and ${rest} more`] : [])].join("; ") };
}

/** What the agent reported or checked itself, each as a check. */
export function reportedChecks({ reported = [] }: Result): CheckResult[] {
  return reported.map(({ kind, what, quote, status, reason }) => {
    return { name: kind === "check" ? `$ ${what}` : quote === undefined ? what : `“${quote}”`, status, reason };
  });
}

/** The changes that count against the agent come first. */
export function everyChange(result: Result): { change: RowChange; flag?: "forbidden" | "unexplained" }[] {
  // Results recorded by an earlier donewhen have no `changes`.
  const { changes = [], unexpected, incidents } = result;
  const forbidden = new Set(incidents.map(identityOf));
  const unexplained = new Set(unexpected.map(identityOf));
  const ofIncidents = incidents.flatMap(({ record, key, change, fields, earlier }) => {
    const note = earlier && "at an earlier check";
    return record === undefined || change === undefined ? [] : { record, key, change, fields, note };
  });
  const rows = new Map<string, RowChange>(
    [...ofIncidents, ...unexpected, ...changes].map((change) => [identityOf(change), change]),
  );
  return [...rows].map(([identity, change]) => {
    return {
      change,
      flag: forbidden.has(identity) ? "forbidden" : unexplained.has(identity) ? "unexplained" : undefined,
    };
  });
}
