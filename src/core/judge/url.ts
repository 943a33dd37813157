import { fillText, type Lookup } from "../contract/template.ts";
import { readsJson, type UrlCheck } from "../contract/url.ts";
import { Decimal } from "../values/decimal.ts";
import { isUndecided } from "../values/truth.ts";
import type { Value } from "../values/value.ts";
import { isFoundInPart, withoutLastBreaks } from "./command.ts";
import type { Output } from "./command-result.ts";
import { describeMismatch, mismatchSentence } from "./describe.ts";
import type { CheckResult } from "./judgement.ts";
import { fill, holds, NO_ROW, plainRow } from "./row.ts";

/** `error` says why the URL could not be asked, which is no fault of the delivery. */
export type UrlEvidence = { readonly id: string } & (UrlAnswer | NoAnswer | { readonly error: string });

export interface UrlAnswer {
  readonly status: number;
  /** Its start, where it was too long to read whole. Empty where no check reads it. */
  readonly body: Output;
  /** Absent where the body is not JSON, or no check reads it so. */
  readonly json?: Value;
  /** Where a redirect leads. */
  readonly location?: string;
}

export interface NoAnswer {
  readonly failure: string;
  /** Something listened there when the agent ended, and donewhen stopped it with the agent's other processes. */
  readonly wasStopped?: true;
}

const STOPPED = "donewhen stopped the server that the agent had left running. Add keep_running: true";

export function evaluateUrl(check: UrlCheck, answers: readonly UrlEvidence[], lookup: Lookup): CheckResult {
  const head = { name: fillText(check.name, lookup), url: true } as const;
  const answer = answers.find(({ id }) => id === check.id) ?? { error: "the URL was not asked" };
  if ("error" in answer) return { ...head, status: "unknown", reason: answer.error };
  const { failures, doubts } =
    "failure" in answer
      ? { failures: [`no answer: ${answer.wasStopped ? STOPPED : answer.failure}`], doubts: [] }
      : testAnswer(check, answer, lookup);
  if (failures.length > 0) {
    const hint = check.hint && { hint: fillText(check.hint, lookup) };
    const stopped = "failure" in answer && answer.wasStopped && ({ server_stopped: true } as const);
    return { ...head, status: "fail", reason: [...new Set(failures)].join("; "), ...hint, ...stopped };
  }
  return doubts[0] === undefined ? { ...head, status: "pass" } : { ...head, status: "unknown", reason: doubts[0] };
}

function testAnswer({ expect }: UrlCheck, answer: UrlAnswer, lookup: Lookup): Record<"failures" | "doubts", string[]> {
  const { status, body, json, location } = answer;
  const failures: string[] = [];
  const doubts: string[] = [];
  // An error page may well hold the expected words.
  if (Math.floor(status / 100) !== 2 && !expect.some(({ field }) => field === "status")) {
    failures.push(`status is ${status}, expected 200 to 299`);
  }
  for (const written of expect) {
    const condition = fill(written, lookup);
    if ("why" in condition) {
      doubts.push(condition.why);
      continue;
    }
    const { field, matcher } = condition;
    const row = plainRow({
      status: Decimal.of(status),
      body: withoutLastBreaks(body.text, matcher),
      json: json ?? null,
    });
    const truth = holds(condition, row, NO_ROW);
    const isCut = body.cut && field !== "status" && !(field === "body" && isFoundInPart(truth, matcher));
    if (isCut) doubts.push("the body is too long to test whole: ask for less");
    else if (readsJson(written) && json === undefined) failures.push("the body is not JSON");
    else if (isUndecided(truth)) doubts.push(truth.why);
    else if (!truth) failures.push(mismatchSentence(describeMismatch({}, field, matcher, row, NO_ROW)));
  }
  if (failures.length > 0 && location !== undefined) failures.push(`the redirect to ${location} is not followed`);
  return { failures, doubts };
}

/** Whether the only checks that fail are those whose server donewhen itself stopped. */
export function failsOnlyForStoppedServers(checks: readonly CheckResult[]): boolean {
  const failed = checks.filter(({ status }) => status === "fail");
  return failed.length > 0 && failed.every(({ server_stopped }) => server_stopped);
}
