import {
  type CheckedChange,
  type Surroundings,
  type WeighedChange,
  type WriteOutcome,
  weighChange,
  weighRun,
} from "../claims/index.ts";
import { isSecretIn, maskSecrets, TYPED, textOf, type Value } from "../core/values/index.ts";
import { type LoggedRun, shortened } from "./logged-run.ts";
import type { AuditedChange, AuditedRun } from "./result.ts";

/** A wrong value is what someone must repair, so it is kept up to what a spreadsheet's cell holds. */
const LONGEST_WRONG_VALUE = 32_000;

/** Decides one run from the outcomes of its writes. `skip` is called with the reason for each part left unchecked. */
export function auditRun(
  run: LoggedRun,
  outcomes: readonly WriteOutcome[],
  surroundings: Surroundings,
  skip: (reason: string) => void,
): AuditedRun {
  const changes: AuditedChange[] = [];
  const weighed: WeighedChange[] = [];
  for (const outcome of outcomes) {
    const { write, checks, skipped } = outcome;
    skipped.forEach(skip);
    for (const check of checks) {
      const { status, reason } = weighChange(run, outcome, check, surroundings);
      if (status === "unknown") skip(reason ?? "");
      if (status === "unknown" && write.aside) continue;
      weighed.push({ write, status, reason });
      changes.push(changeOf(outcome, check, { status, reason }));
    }
  }
  const { claim, agent, unread, isUnclear } = run;
  const { result, reason } = weighRun(
    { saidDone: claim === null ? undefined : claim === "done", unread, isUnclear },
    weighed,
  );
  if (reason !== undefined && !weighed.some((change) => change.reason === reason)) skip(reason);
  const contradicted = weighed.find(({ status, write }) => status === "absent" && write.quote)?.write.quote;
  const words = contradicted === undefined || run.words.includes(contradicted) ? run.words : shortened(contradicted);
  const quoted = changes.map((change, index) => {
    const quote = change.status === "absent" ? shortened(weighed[index]?.write.quote ?? "") : "";
    return words.includes(quote) ? change : { ...change, quote };
  });
  return { run: run.run, claim, result, reason, agent, log: `${run.file}:${run.line}`, words, changes: quoted };
}

function changeOf(
  { write, location, row }: WriteOutcome,
  check: CheckedChange,
  { status, reason }: Pick<AuditedChange, "status" | "reason">,
): AuditedChange {
  const isByKey = location?.isKey !== false || location.by === undefined;
  const id = location?.by && shown(location.by.id, location.by.path);
  const field = check.claim?.column.path ?? null;
  const longest = status === "absent" ? LONGEST_WRONG_VALUE : undefined;
  return {
    record: location?.table.name ?? null,
    key: isByKey ? (id ?? null) : `${location.by?.path}=${id}`,
    field,
    claimed: shown(check.claimed, field, longest),
    observed: shown(check.observed, field, longest),
    status,
    reason,
    tool: write.basis === "words" ? undefined : write.tool,
    error: (status === "absent" && write.error && shown(write.error, null)) || undefined,
    file: location?.table.contents.file,
    row: row?.position,
  };
}

function shown(value: Value, field: string | null, longest?: number): string | null {
  if (value === null) return null;
  const isSecret = field !== null && isSecretIn({ [field]: value }, field);
  return shortened(
    textOf(maskSecrets({ value, spelling: TYPED, unordered: [] }, [], isSecret, () => "[hidden]")),
    longest,
  );
}
