import { observe } from "../../core/judge/index.ts";
import { textOf } from "../../core/values/index.ts";
import { mayBeOneCurrency } from "../extract/amounts.ts";
import { idShape, type NamedId } from "../names/ids.ts";
import { stem } from "../names/stems.ts";
import { ownerOfId } from "../names/vocabulary.ts";
import { isAlike, isSameKind, kindOf } from "./kinds.ts";
import { type LiveRecord, nameTables } from "./live-record.ts";
import {
  hasOddNumber,
  isInAnyUnit,
  isNamedFor,
  keepsMoney,
  MOST_SUMMED,
  mayKeepMoney,
  mayMoveMoney,
  movementsOf,
  sumsOf,
} from "./movements.ts";
import { carries, cellsOf, describeChange, holdsId, nameRow, type SeenChange, type SeenTable } from "./seen.ts";
import { amountsIn } from "./told-amounts.ts";
import { BEFORE_THE_RUN, lacking, type Match, shown, type ToldAmount, type ToldChange, unsure } from "./told-change.ts";

const ROUGHLY = /\b(?:about|around|approximately|roughly|nearly|almost|over|up to)\W*$|~$/i;
const NOT_THE_WHOLE =
  /^\W*(?:(?:has|have) been \w+ )?(?:per|each|apiece|for each|a (?:month|year|night|day))\b|\b(?:plus|tax|VAT)\b|\+/i;
const IN_ALL = /\b(?:total\w*|altogether|in all|so far|overall|combined)\b/i;
const LESS = /\b(?:minus|less|after|deduct\w*|net|fee)\b/i;

/** Holds "I've refunded $30" against the money that moved in the record. */
export async function matchMoney(told: ToldChange, record: LiveRecord): Promise<Match> {
  const { thing, amount, force, quote } = told;
  const homes = record.tables.filter((table) => keepsMoney(table, thing));
  const moved = record.changes.filter((change) => mayMoveMoney(change, thing));
  const strays = await onOtherRecords(told, moved, record);
  const candidates = moved.filter((change) => !strays.includes(change));
  const found = amount === undefined ? matchAny(told, candidates) : matchAmount(told, amount, candidates, record);
  if (found !== undefined) return found;
  // To take a charge off a bill is to give its money back.
  const voided = record.changes.find(
    (change) =>
      change.how !== "created" &&
      isSameKind(kindOf(change.table.name), stem("charge")) &&
      (amount === undefined || carries(change, amount.value)),
  );
  if (voided !== undefined) return unsure(`${describeChange(voided)}, which may be it`);
  const doubt = await record.doubt(told, homes, (name) => mayKeepMoney(name, thing));
  if (doubt !== undefined) return doubt;

  const wrong = [...candidates, ...strays]
    .flatMap((change) => movementsOf(change, thing))
    .find(({ isOfKind }) => isOfKind);
  // Words that follow a refund are about that one, unless they look back or add up.
  const mayBeOld = force === "past" || (wrong === undefined ? force !== "deed" : IN_ALL.test(quote) || told.mayBeOld);
  const earlier = mayBeOld ? await earlierMoney(told, homes, record) : undefined;
  if (earlier !== undefined) return earlier;
  if (wrong === undefined)
    return lacking(
      `${nameTables(homes)} has no new ${thing === "refund" || thing === "credit" ? thing : "entry"} for it`,
    );
  return lacking(
    describeChange(wrong.change, wrong.cell) + (strays.includes(wrong.change) ? ", for another record" : ""),
  );
}

/** The changes that belong to another order, say, than the one which the sentence names. */
async function onOtherRecords({ others }: ToldChange, moved: SeenChange[], record: LiveRecord): Promise<SeenChange[]> {
  const [named, more] = others.filter(({ noun }) => record.tablesOf(noun).length > 0);
  if (named === undefined || more !== undefined) return [];
  const strays = moved.filter(({ row, table }) => {
    const field = referenceTo(named.noun, table);
    const value = field === undefined ? null : observe(row, field).value;
    return value !== null && !holdsId(value, named.id) && idShape(textOf(value)) === idShape(named.id);
  });
  return strays.length > 0 && (await isKey(named, record)) ? strays : [];
}

function matchAny({ thing, quote }: ToldChange, candidates: readonly SeenChange[]): Match | undefined {
  const possible = candidates[0] && unsure(`${describeChange(candidates[0])}, which may be it`);
  // An amount that may be of something else fails nothing, and must not seem to be confirmed either.
  if (amountsIn(quote).length > 0) return possible;
  const made = candidates.find((change) => change.how === "created" && isSameKind(kindOf(change.table.name), thing));
  if (made !== undefined) return shown(describeChange(made));
  const [sure] = candidates.flatMap((change) => movementsOf(change, thing)).filter(({ isOfKind }) => isOfKind);
  return sure === undefined ? possible : shown(describeChange(sure.change, sure.cell));
}

function matchAmount(
  told: ToldChange,
  amount: ToldAmount,
  candidates: SeenChange[],
  record: LiveRecord,
): Match | undefined {
  const { thing, quote } = told;
  const movements = candidates.flatMap((change) => movementsOf(change, thing, amount.currency));
  const sure = movements.filter(({ isOfKind, change }) => isOfKind && !isForeign(change, amount));
  const exact = sure.find(({ size }) => size.compare(amount.value) === 0);
  if (exact !== undefined) return shown(describeChange(exact.change, exact.cell));
  if (sumsOf(sure.map(({ size }) => size)).some((sum) => sum.compare(amount.value) === 0))
    return shown("the amounts that changed add up to it");

  const [lead = "", rest = ""] = quote.replaceAll("*", "").split(amount.text);
  const isInexact = ROUGHLY.test(lead) || NOT_THE_WHOLE.test(rest) || movements.length > MOST_SUMMED;
  const sums = toldSums(told, amount);
  const sizes = sumsOf(movements.map(({ size }) => size));
  const [first = movements[0]] = sure;
  if (
    first !== undefined &&
    (isInexact || sizes.some((size) => sums.some((sum) => isInAnyUnit(size, sum, amount.currency))))
  )
    return unsure(`${describeChange(first.change, first.cell)}, which may be it`);
  // A row may be marked as refunded and have no amount, or keep one under a name that is not understood.
  const isMarked = (change: SeenChange): boolean => sure.length === 0 && isNamedFor(change, thing);
  const unclear =
    candidates.find((change) => isForeign(change, amount) || isMarked(change)) ??
    record.changes.find((change) => !candidates.includes(change) && hasOddNumber(change, amount));
  return unclear && unsure(`${describeChange(unclear)}, which may be it`);
}

function isForeign({ row, table }: SeenChange, { currency }: ToldAmount): boolean {
  return table.fields.some(
    (name) => /currency/i.test(name) && !mayBeOneCurrency(textOf(observe(row, name).value), currency),
  );
}

/** "$20 for the mug and $5 for shipping" may be one refund of 25, and so may "$30, less a $5 fee". */
function toldSums({ quote, alongside = [] }: ToldChange, { text, value, currency }: ToldAmount): ToldAmount["value"][] {
  const others = amountsIn(quote).filter((other) => other.text !== text);
  const sumsAmong = (amounts: readonly ToldAmount[]) => sumsOf(amounts.slice(0, 4).map((other) => other.value));
  const added = [...sumsAmong(alongside), ...(/\band\b/i.test(quote) ? sumsAmong(others) : [])];
  return [
    value,
    ...added.map((sum) => value.plus(sum)),
    ...(LESS.test(quote) ? sumsAmong(others).map((sum) => value.distanceTo(sum)) : []),
    ...others.flatMap((other) => (mayBeOneCurrency(other.currency, currency) ? [] : other.value)),
  ];
}

/** Whether the money of one of these records would carry its id, so that to find none under it settles the matter. */
async function isReferredTo(
  ids: readonly NamedId[],
  homes: readonly SeenTable[],
  record: LiveRecord,
): Promise<boolean> {
  const refers = (noun: string) => homes.every((table) => referenceTo(noun, table) !== undefined);
  const named = ids.findLast(({ noun }) => refers(noun));
  return named !== undefined && isKey(named, record);
}

function referenceTo(noun: string, { fields }: SeenTable): string | undefined {
  return fields.find((name) => isAlike(stem(ownerOfId(name) || ""), noun));
}

/** The number that a customer sees may not be the key that other rows refer to. */
async function isKey({ noun, id }: NamedId, record: LiveRecord): Promise<boolean> {
  const [known] = await record.rowsKnownAs(record.tablesOf(noun), [id]);
  return known?.table.key.some((field) => holdsId(observe(known.row, field).value, id)) ?? false;
}

/** Money that had moved before the run, and that the words may be about. */
async function earlierMoney(
  told: ToldChange,
  homes: readonly SeenTable[],
  record: LiveRecord,
): Promise<Match | undefined> {
  const { amount, thing, others, force } = told;
  const named = await record.rowsNaming(homes, record.idsFor(told));
  const meant = others.length > 0 || force === "past" || told.mayBeOld ? others : record.about;
  const isSettled = named !== undefined && (named.length > 0 || (await isReferredTo(meant, homes, record)));
  const rows = isSettled ? named : await record.everyRow(homes);
  if (rows === undefined) return BEFORE_THE_RUN;
  const old = rows.flatMap(({ table, row }) =>
    movementsOf({ table, row, how: "unchanged", cells: cellsOf(row.fields) }, thing, amount?.currency).filter(
      ({ isOfKind }) => isOfKind,
    ),
  );
  const fits = (size: ToldAmount["value"]): boolean =>
    amount === undefined || isInAnyUnit(size, amount.value, amount.currency);
  const mayAddUp =
    (isSettled || IN_ALL.test(told.quote)) &&
    (old.length > MOST_SUMMED || sumsOf(old.map(({ size }) => size)).some(fits));
  const bearer = old.find(({ size }) => fits(size)) ?? (mayAddUp ? old[0] : undefined);
  return (
    bearer && unsure(`${nameRow(bearer.change.table, bearer.change.row)} was there before the run, and may be meant`)
  );
}
