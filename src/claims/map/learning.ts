import { Decimal, groupBy, numbersOf, textOf } from "../../core/values/index.ts";
import { currencyOf } from "../compare/field-check.ts";
import { MAY_BE_CODE } from "../compare/labels.ts";
import { isEmpty } from "../compare/values.ts";
import type { WriteOutcome } from "../compare/write-check.ts";
import { type Unit, unitsBetween } from "../extract/amounts.ts";
import { wordingOf } from "../extract/answers.ts";
import { isKnownLabel, isUntouched, labelOf } from "../names/statuses.ts";
import { STATUS_CODES, vendorOfId } from "../names/vendors.ts";
import { isMoney } from "../names/vocabulary.ts";
import { dictionary, type TableMap } from "./audit-map.ts";
import { carriedFrom } from "./evidence.ts";
import type { Target } from "./plan.ts";

/** The value that has at least `least` votes and two thirds of all, if there is one. */
export function consensus<T>(votes: readonly T[], least: number): T | undefined {
  const counts = new Map<T, number>();
  for (const vote of votes) counts.set(vote, (counts.get(vote) ?? 0) + 1);
  return [...counts].find(([, count]) => count >= least && count * 3 >= votes.length * 2)?.[0];
}

/** A target with the labels that the owner states, and those that its vendor is known for. */
export function withLabels(target: Target, given: TableMap | undefined): Target {
  const { table, status, meaning } = target;
  const labels = dictionary(given?.values);
  const codes = [table.kind ?? "", ...meaning.nouns].map((noun) => STATUS_CODES.get(noun)).find(Boolean);
  if (codes !== undefined && status !== undefined && [...table.valuesOf(status.path)].some(isKnownLabel))
    labels[status.path] = { ...codes, ...labels[status.path] };
  return { ...target, labels };
}

/** A target with what its example calls show of the tool's habits. Most writes arrive, so the records show them. */
export function withHabits(target: Target, outcomes: readonly WriteOutcome[]): Target {
  const calls = outcomes.filter(({ write }) => write.basis === "call");
  const checks = calls.flatMap((outcome) => outcome.checks);
  const ofKind = (kind: string) => checks.filter(({ claim }) => claim?.kind === kind && !claim.doubt);
  const held = (kind: string) => ofKind(kind).filter(({ status }) => status === "holds");
  const nulls = calls.map(({ parts }) => parts.given.filter(({ value }) => value === null).length);
  const uncleared = ofKind("cleared").filter(({ observed }) => !isEmpty(observed)).length;
  const keepsStatus = held("implied").length >= 3 && held("implied").length * 3 >= calls.length * 2;
  const carried = calls
    .map(({ location, row }) => (row && location?.source ? carriedFrom(location.source, row, target.table) : []))
    .filter((columns) => columns.length > 0);
  return {
    ...target,
    // Where the tool's other rows keep the status, nothing follows it.
    implied: target.implied && (keepsStatus ? { ...target.implied, isKept: true } : target.implied),
    units: dictionary({ ...unitsOf(target, calls), ...target.units }),
    labels: labelsOf(target, calls),
    showsStatus: held("implied").length > 0 && held("implied").length * 2 >= ofKind("implied").length,
    carries: target.table.columns.filter(
      (column) => carried.filter((one) => one.includes(column)).length * 2 > carried.length,
    ),
    keepsAdded: held("added").length > 0,
    ignoresNull: nulls.some((count) => count > 1) || (uncleared > 1 && uncleared > held("cleared").length),
    moves: new Set(held("moved").flatMap(({ claim }) => claim?.column ?? [])),
  };
}

const holds = ({ status }: { readonly status: string }): boolean => status === "holds";

/** Two writes must agree on a unit, so that none is ever judged by a unit that it alone suggested. */
function unitsOf({ table }: Target, calls: readonly WriteOutcome[]): Record<string, Unit> {
  const votes = calls.flatMap((outcome) =>
    outcome.checks.flatMap(({ claim }) => {
      if (claim?.argument === undefined || !isMoney(claim.argument) || outcome.row === undefined) return [];
      const { value, spelling } = outcome.row.at(claim.column.path);
      const sent = Decimal.parse(textOf(claim.value));
      const [shown] = numbersOf(value, spelling);
      const currency = currencyOf(outcome.parts, outcome.row) ?? shown?.currency;
      const [unit, other] = sent && shown ? unitsBetween(sent, shown.value, currency) : [];
      const hasFractions = [...table.valuesOf(claim.column.path)].some((text) => /[.,]\d\d\D*$/.test(text));
      const byVendor = outcome.parts.ids.some(({ id }) => vendorOfId(id)?.takesMinorUnits) && hasFractions;
      const isMinor =
        outcome.write.inMinorUnits?.includes(claim.argument) || (byVendor && claim.value instanceof Decimal);
      return {
        argument: claim.argument,
        unit: other === undefined ? unit : undefined,
        isMinor: isMinor && hasFractions && sent?.isInteger,
      };
    }),
  );
  const units = [...groupBy(votes, ({ argument }) => argument)].flatMap(([argument, own]) => {
    const seen = own.flatMap(({ unit }) => unit ?? []);
    const unit =
      consensus(seen, 2) ?? (own.every(({ isMinor }) => isMinor) && !seen.includes("major") ? "minor" : undefined);
    return unit === undefined ? [] : [[argument, unit] as const];
  });
  return Object.fromEntries(units);
}

/**
 * A code stands for a label if the rows written with it nearly always show that. A starting status such as "New" is
 * never learnt, since writes that were lost leave it too.
 */
function labelsOf({ table, labels: known, status }: Target, calls: readonly WriteOutcome[]): Target["labels"] {
  const pairs = calls.flatMap(({ checks, row }) =>
    checks.flatMap(({ claim, observed, reason, status: outcome }) => {
      if (claim?.kind !== "sent" || typeof observed !== "string") return [];
      const sent = textOf(claim.value);
      const isRespelt = claim.column === status && labelOf(sent) === labelOf(observed);
      const isCode =
        reason?.endsWith(MAY_BE_CODE.why) || (outcome === "holds" && /^\d+$/.test(sent) && !/\d/.test(observed));
      const differs = sent.toLowerCase() !== observed.toLowerCase();
      return differs && (isRespelt || isCode)
        ? { column: claim.column.path, sent, observed, row: row?.number, isRespelt }
        : [];
    }),
  );
  const winners = [...groupBy(pairs, ({ column, sent }) => `${column}\n${sent}`).values()].map((group) => {
    const shown = [...new Map(group.map(({ row, observed }) => [row, observed])).values()];
    const respelt = group.find(({ isRespelt }) => isRespelt);
    return { ...(respelt ?? group[0]), label: respelt?.observed ?? consensus(shown, 3) };
  });
  const labels = dictionary(known);
  for (const { column, sent, label, isRespelt } of winners) {
    if (label === undefined) continue;
    const isShared = winners.some((other) => other.column === column && other.label === label && other.sent !== sent);
    const isDoubtful =
      isUntouched(label) || isShared || table.valuesOf(column).size < 2 || (isKnownLabel(sent) && isKnownLabel(label));
    if (isRespelt || !isDoubtful) labels[column] = { [sent]: label, ...labels[column] };
  }
  return labels;
}

/**
 * Finds refusals in any language. A sentence is one if nothing was written after it, while the same tool answers with
 * data, or with another sentence, where the write did arrive.
 */
export function refusalsOf(outcomes: readonly WriteOutcome[]): Set<string> {
  const calls = outcomes.filter(({ write }) => write.basis === "call");
  const groups = groupBy(calls, ({ write }) => wordingOf(write.result, write.arguments) ?? "");
  const arrives = (group: readonly WriteOutcome[]): boolean => group.some(({ checks }) => checks.every(holds));
  const accepted = [...groups].flatMap(([wording, group]) =>
    (wording === "" ? group.some(({ write }) => write.result) : arrives(group)) ? wording : [],
  );
  // A sentence may begin with a name that the call did not send.
  const ending = (wording: string): string => wording.replace(/^\S+ (?=\S+ )/, " ");
  const isAccepted = (wording: string): boolean => wording === "" || accepted.map(ending).includes(ending(wording));
  return new Set(accepted.length === 0 ? [] : [...groups.keys()].filter((wording) => !isAccepted(wording)));
}
