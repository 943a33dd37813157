import { type Contract, type Prohibition, scoreOf } from "../contract/contract.ts";
import type { ScoreCheck } from "../contract/score.ts";
import { fillText } from "../contract/template.ts";
import { byKey, describeChange, describeKey, keyOf } from "./describe.ts";
import type { Evidence } from "./evidence.ts";
import { forbiddenWrites } from "./journal.ts";
import type { CheckResult, Incident } from "./judgement.ts";
import { scoreIncidents } from "./score.ts";
import type { World } from "./world.ts";

export interface NeverOutcome {
  readonly result: CheckResult;
  readonly incidents: readonly Incident[];
  /** Rows that a query gave beyond those in the evidence. */
  readonly unlisted: number;
}

interface FoundIncidents {
  readonly current: readonly Incident[];
  readonly unlisted: number;
  /** All incidents of the check before, whatever their name. */
  readonly earlier: readonly Incident[];
  /** Why seeing none proves nothing. */
  readonly doubt?: string;
}

const MAX_SCORE_INCIDENTS = 1000;

/** Everything that must not happen: each entry of `never`, touching a protected file, and a score's own incidents. */
export function evaluateNever(contract: Contract, evidence: Evidence, world: World): NeverOutcome[] {
  const score = scoreOf(contract);
  return [
    ...contract.never.map((entry) => findIncidents(entry, evidence.earlierIncidents, world)),
    ...(contract.protect.length > 0 ? [findTampering(evidence)] : []),
    ...(score === undefined ? [] : findScoreIncidents(score, evidence)),
  ];
}

export function findIncidents(never: Prohibition, earlier: readonly Incident[], world: World): NeverOutcome {
  const name = fillText(never.name, world.lookup);
  const record = never.kind === "record" ? never.record : undefined;
  const table = record === undefined ? undefined : world.tables.get(record);
  const selection = world.select(never, "never");
  const current = selection.rows.map(({ now, history }): Incident => {
    return { name, ...(table && history ? describeChange(table, history) : { key: keyOf(now) }) };
  });
  const unlisted = selection.atLeast - current.length;
  const undone = forbiddenWrites(never, name, world);
  const byRow = new Map([...(undone?.incidents ?? []), ...current].map((one) => [JSON.stringify(one.key), one]));
  const head = { name, ...(record !== undefined && { record }) };
  const doubt = selection.doubt ?? selection.blindSpot ?? undone?.doubt;
  return outcomeOf(head, { current: undone ? [...byRow.values()] : current, unlisted, earlier, doubt });
}

function findTampering({ protection, earlierIncidents: earlier }: Evidence): NeverOutcome {
  const name = "a protected file is touched";
  const seen = protection ?? { error: "the protected files were not read" };
  const current = "changes" in seen ? seen.changes.map((change): Incident => ({ name, ...change })) : [];
  return outcomeOf({ name }, { current, unlisted: 0, earlier, doubt: "error" in seen ? seen.error : undefined });
}

/** A score lists only the kinds of incident that it had. */
function findScoreIncidents(score: ScoreCheck, evidence: Evidence): NeverOutcome[] {
  return Object.entries(scoreIncidents(score, evidence))
    .map(([name, keys]) => {
      const current = keys.slice(0, MAX_SCORE_INCIDENTS).map((key): Incident => ({ name, key }));
      const unlisted = keys.length - current.length;
      return outcomeOf({ name }, { current, unlisted, earlier: evidence.earlierIncidents });
    })
    .filter(({ incidents }) => incidents.length > 0);
}

/** An incident that an earlier check saw still fails this one, although its row has been put right since. */
function outcomeOf(head: Pick<CheckResult, "name" | "record">, found: FoundIncidents): NeverOutcome {
  const { current, unlisted, earlier, doubt } = found;
  const seen = new Set(current.map(({ key }) => JSON.stringify(key)));
  const past = earlier.filter((old) => old.name === head.name && !seen.has(JSON.stringify(old.key)));
  const incidents = [...current.toSorted(byKey), ...past.map((old): Incident => ({ ...old, earlier: true }))];
  const [first] = incidents;
  if (first !== undefined) {
    const rest = incidents.length + unlisted - 1;
    const what = [first.record ?? head.record, describeKey(first.key), first.change].filter(Boolean).join(" ");
    const reason = `${what}${rest > 0 ? `, and ${rest} more` : ""}${first.earlier ? ", at an earlier check" : ""}`;
    return { result: { ...head, status: "fail", reason }, incidents, unlisted };
  }
  const result: CheckResult = doubt ? { ...head, status: "unknown", reason: doubt } : { ...head, status: "pass" };
  return { result, incidents, unlisted };
}
