import { observe } from "../../core/judge/index.ts";
import { Decimal, numbersOf, textOf } from "../../core/values/index.ts";
import { moneyOf } from "../compare/field-check.ts";
import { MAY_BE_CODE } from "../compare/labels.ts";
import type { WriteOutcome } from "../compare/write-check.ts";
import { type Unit, unitsThatAgree } from "../extract/amounts.ts";
import { isKnownLabel, isUntouched } from "../names/statuses.ts";
import { isMoney } from "../names/vocabulary.ts";

/** The value that has at least `least` votes and two thirds of all, if there is one. */
export function consensus<T>(votes: readonly T[], least: number): T | undefined {
  const counts = new Map<T, number>();
  for (const vote of votes) counts.set(vote, (counts.get(vote) ?? 0) + 1);
  return [...counts].find(([, count]) => count >= least && count * 3 >= votes.length * 2)?.[0];
}

/** Learns whether a tool sends amounts in major or minor units. Most writes succeed, so the records show which. */
export function learnUnits(outcomes: readonly WriteOutcome[]): void {
  const votes = new Map<string, Unit[]>();
  for (const { checks, row, location, write, plan, parts } of outcomes) {
    for (const { claim } of checks) {
      if (!claim?.argument || !isMoney(claim.argument) || !row || !location || write.basis === "words") continue;
      const { value, spelling } = observe(row, claim.column.path);
      const sent = Decimal.parse(textOf(claim.value));
      const [shown] = numbersOf(value, spelling);
      const { currency } = moneyOf(claim, row, { plan, parts, write, table: location.table, said: "" });
      const units = sent && shown ? unitsThatAgree(sent, shown.value, currency ?? shown.currency) : [];
      if (units.length === 1) votes.set(claim.argument, [...(votes.get(claim.argument) ?? []), ...units]);
    }
  }
  const plan = outcomes[0]?.plan;
  for (const [argument, units] of votes) {
    const unit = consensus(units, 1);
    if (plan === undefined || unit === undefined || plan.entry.units[argument] !== undefined) continue;
    plan.entry.units[argument] = unit;
    plan.assume(
      `${argument} is in ${unit === "minor" ? "minor units, such as cents" : "the same unit as the records"}`,
    );
  }
}

/** Learns whether a tool really sets the status that its name implies, from whether half of its rows show it. */
export function learnStatus(outcomes: readonly WriteOutcome[]): void {
  const implied = outcomes.flatMap(({ checks }) =>
    checks.filter(({ claim }) => claim?.kind === "implied" && !claim.doubt),
  );
  const held = implied.filter(({ status }) => status === "holds").length;
  if (outcomes[0] !== undefined) outcomes[0].plan.showsStatus = held > 0 && held * 2 >= implied.length;
}

/**
 * Learns that a code stands for a label, if the rows written with that code nearly always show it. A starting status
 * such as "New" is never learnt, since failed writes would leave it too.
 */
export function learnLabels(outcomes: readonly WriteOutcome[]): void {
  const votes = new Map<string, { outcome: WriteOutcome; column: string; sent: string; shown: Map<unknown, string> }>();
  for (const outcome of outcomes) {
    for (const { claim, observed, reason, status } of outcome.checks) {
      if (claim?.kind !== "sent" || outcome.write.basis === "words" || typeof observed !== "string") continue;
      const column = claim.column.path;
      const sent = textOf(claim.value);
      if (!reason?.endsWith(MAY_BE_CODE.why) && !(status === "holds" && /^\d+$/.test(sent) && !/\d/.test(observed)))
        continue;
      const key = JSON.stringify([column, sent]);
      const tally = votes.get(key) ?? { outcome, column, sent, shown: new Map() };
      votes.set(key, tally);
      tally.shown.set(outcome.location?.by?.id, observed);
    }
  }
  const winners = [...votes.values()].map((tally) => ({ ...tally, label: consensus([...tally.shown.values()], 3) }));
  for (const { outcome, column, sent, label } of winners) {
    const table = outcome.location?.table;
    if (label === undefined || table === undefined || isUntouched(label)) continue;
    const isShared = winners.some((other) => other.column === column && other.label === label && other.sent !== sent);
    const isOnlyValue = table.valuesOf(column).size < 2;
    if (isShared || isOnlyValue || (isKnownLabel(sent) && isKnownLabel(label))) continue;
    outcome.plan.guesses.alias(table.name, column, sent, label);
  }
}
