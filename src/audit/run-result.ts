import type { CheckedChange, WriteOutcome } from "../claims/index.ts";
import { isSecretIn, maskSecrets, TYPED, textOf, type Value } from "../core/values/index.ts";
import { type LoggedRun, shortened } from "./logged-run.ts";
import type { AuditedChange, AuditedRun, RunResult } from "./result.ts";
import { type AuditContext, weighChange } from "./weighing.ts";

export const NO_CONTENT = "the trace holds no message content";
const NO_CHANGE = "the agent said done, and reported no change";

/** Decides one run from the outcomes of its writes. `skip` is called with the reason for each part left unchecked. */
export function auditRun(
  run: LoggedRun,
  outcomes: readonly WriteOutcome[],
  auditContext: AuditContext,
  skip: (reason: string) => void,
): AuditedRun {
  const changes: AuditedChange[] = [];
  let contradicted: string | undefined;
  for (const outcome of outcomes) {
    const { write, checks, skipped } = outcome;
    skipped.forEach(skip);
    for (const check of checks) {
      const change = changeOf(outcome, check, weighChange(run, outcome, check, auditContext));
      if (change.status === "unknown") skip(change.reason ?? "");
      if (change.status === "absent") contradicted ??= write.quote;
      if (change.status !== "unknown" || !write.aside) changes.push(change);
    }
  }
  const result = resultOf(run, changes, contradicted !== undefined);
  const doubt = changes.find(({ status }) => status === "unknown")?.reason;
  const reason = result === "unknown" ? (doubt ?? (run.claim === null ? NO_CONTENT : NO_CHANGE)) : undefined;
  if (reason !== undefined && doubt === undefined) skip(reason);
  const words = contradicted === undefined || run.words.includes(contradicted) ? run.words : shortened(contradicted);
  return {
    run: run.run,
    claim: run.claim,
    result,
    reason,
    agent: run.agent,
    log: `${run.file}:${run.line}`,
    words,
    changes,
  };
}

/** A run that did not claim done is a false completion only if the records contradict a change that it put in words. */
function resultOf({ claim }: LoggedRun, changes: readonly AuditedChange[], isContradicted: boolean): RunResult {
  if (claim === null) return "unknown";
  if (claim !== "done") return isContradicted ? "false_completion" : "no_claim";
  const has = (wanted: AuditedChange["status"]): boolean => changes.some(({ status }) => status === wanted);
  if (has("absent")) return "false_completion";
  if (changes.length === 0 || has("unknown")) return "unknown";
  return has("changed_since") ? "changed_since" : "confirmed";
}

function changeOf(
  { write, location, row }: WriteOutcome,
  check: CheckedChange,
  { status, reason }: Pick<AuditedChange, "status" | "reason">,
): AuditedChange {
  const isByKey = location?.isKey !== false || location.by === undefined;
  const field = check.claim?.column.path ?? null;
  return {
    record: location?.table.name ?? null,
    key: isByKey ? (location?.by?.id ?? null) : `${location.by?.path}=${location.by?.id}`,
    field,
    claimed: shown(check.claimed, field),
    observed: shown(check.observed, field),
    status,
    reason,
    tool: write.basis === "words" ? undefined : write.tool,
    file: location?.table.contents.file,
    row: row?.position,
  };
}

function shown(value: Value, field: string | null): string | null {
  if (value === null) return null;
  const isSecret = field !== null && isSecretIn({ [field]: value }, field);
  return shortened(textOf(maskSecrets({ value, spelling: TYPED, unordered: [] }, [], isSecret, () => "[hidden]")));
}
