import { Decimal } from "../../core/values/index.ts";
import { inMajorUnits } from "../extract/amounts.ts";
import { stem, stemSet, stemsOf } from "../names/stems.ts";
import { isMoney, KNOWN_THINGS, ownerOfId } from "../names/vocabulary.ts";
import { isSameKind, isTalk, isTrail, kindOf } from "./kinds.ts";
import { numbersIn, type SeenCell, type SeenChange, type SeenTable, stemsIn } from "./seen.ts";
import type { ToldAmount } from "./told-change.ts";

/** A sum of money that a row has got, or by which it has changed. */
export interface Movement {
  readonly change: SeenChange;
  readonly cell: SeenCell;
  /** Without its sign, and in whole units where the field says that it counts in cents. */
  readonly size: Decimal;
  /** It is surely money of the kind that was asked about. An order's total that changed may be, or not. */
  readonly isOfKind: boolean;
}

export const MOST_SUMMED = 12;

/** Money of any kind passes through these. */
const LEDGERS = stemSet("payment transaction ledger");
const GIVEN_BACK = stemSet("refund reimbursement credit voucher certificate compensation payout adjustment wallet");
const IN_CENTS = stemSet("cents minor pence");
const BALANCE = stem("balance");
const NO_SUM = /(?:at|on|date|time|created|quantity|qty|count)$/i;
const ZERO = Decimal.of(0);

/**
 * Whether money of this kind would have to show in the table. A refund to a card leaves no trace in a balance, so only a
 * credit must show there.
 */
export function keepsMoney({ name, fields }: SeenTable, thing: string): boolean {
  const isPlace = (word: string): boolean => isSameKind(word, thing) || (thing === "credit" && word === BALANCE);
  if (isPlace(kindOf(name)) || LEDGERS.has(kindOf(name))) return true;
  return fields.some((field) => {
    const words = stemsOf(field);
    const isList = LEDGERS.has(kindOf(field)) && /(?:s|history)$/i.test(field);
    const isSum = words.some(isPlace) && (words.length === 1 || isMoney(field) || /ed$/i.test(field));
    return ownerOfId(field) === false && (isList || (isSum && GIVEN_BACK.has(thing)));
  });
}

/** Whether a table or a field of this name could hold it. */
export function mayKeepMoney(name: string, thing: string): boolean {
  return stemsOf(name).some((word) => isFor(word, thing) || LEDGERS.has(word));
}

/** A new order has a total, and is no refund. */
export function mayMoveMoney(change: SeenChange, thing: string): boolean {
  const { table, how } = change;
  if (isTrail(table) || isTalk(table) || how === "deleted") return false;
  const kind = kindOf(table.name);
  if (isNamedFor(change, thing)) return !isSameKind(kind, "ticket");
  const isOtherRecord = how === "created" && KNOWN_THINGS.has(kind) && !LEDGERS.has(kind) && GIVEN_BACK.has(thing);
  return !isOtherRecord && movementsOf(change, thing).length > 0;
}

/** By its table, a field or a label such as `kind: refund`. */
export function isNamedFor(change: SeenChange, thing: string): boolean {
  return stemsIn(change).some((word, at, words) => isFor(word, thing) && words[at + 1] !== "card");
}

function isFor(word: string, thing: string): boolean {
  return isSameKind(word, thing) || (GIVEN_BACK.has(word) && GIVEN_BACK.has(thing));
}

export function movementsOf(change: SeenChange, thing: string, currency?: string): Movement[] {
  const kind = kindOf(change.table.name);
  const isMoneyTable = LEDGERS.has(kind) || GIVEN_BACK.has(kind);
  const isRefund = isNamedFor(change, "refund");
  return change.cells.flatMap((cell) => {
    const name = cell.path.split(".").findLast((step) => !/^\d+$/.test(step)) ?? "";
    const has = (kinds: ReadonlySet<string>): boolean => cell.words.some((word) => kinds.has(word));
    const isBalance = cell.words.includes(BALANCE);
    const isSum = isMoney(name) || has(GIVEN_BACK) || isBalance || (isMoneyTable && !NO_SUM.test(name));
    if (!isSum || ownerOfId(name) !== false || change.table.key.includes(name)) return [];
    const [old = ZERO] = numbersIn(cell.before);
    const isInLedger = isMoneyTable || has(LEDGERS);
    return numbersIn(cell.after).flatMap((now) => {
      const isBack = has(GIVEN_BACK) || (isInLedger && (isRefund || now.sign < 0));
      const isOfKind = GIVEN_BACK.has(thing)
        ? isBack || (isBalance && thing === "credit")
        : (isInLedger || isSameKind(kind, thing)) && !isBack;
      // An amount that was put right is told by its new value.
      const sizes = old.sign === 0 || isBalance ? [now.distanceTo(old)] : [now.distanceTo(old), now.distanceTo(ZERO)];
      return sizes.flatMap((size) =>
        size.sign === 0 ? [] : { change, cell, isOfKind, size: has(IN_CENTS) ? inMajorUnits(size, currency) : size },
      );
    });
  });
}

/** Whether a row has the amount in a field that is not known to hold money. */
export function hasOddNumber(change: SeenChange, { value, currency }: ToldAmount): boolean {
  if (isTrail(change.table) || movementsOf(change, "").length > 0) return false;
  return change.cells.some(({ path, before, after }) => {
    const [old = ZERO] = numbersIn(before);
    return (
      ownerOfId(path) === false && numbersIn(after).some((now) => isInAnyUnit(now.distanceTo(old), value, currency))
    );
  });
}

/** A column may count in cents without saying so, and one of floats may be off by less than a cent. */
export function isInAnyUnit(size: Decimal, told: Decimal, currency: string | undefined): boolean {
  const isNear = (value: Decimal): boolean => Number(value.distanceTo(told).text) < 0.005;
  return isNear(size) || (size.isInteger && isNear(inMajorUnits(size, currency)));
}

/** The sum of each choice among the first few. */
export function sumsOf(sizes: readonly Decimal[]): Decimal[] {
  const sums: Decimal[] = [];
  for (const size of sizes.slice(0, MOST_SUMMED)) sums.push(size, ...sums.map((sum) => sum.plus(size)));
  return sums;
}
