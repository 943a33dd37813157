import { observe, type Row } from "../../core/judge/index.ts";
import {
  asContainer,
  Decimal,
  isUndecided,
  negate,
  numbersOf,
  type Observed,
  some,
  type Truth,
  textOf,
  type Value,
} from "../../core/values/index.ts";
import { inMajorUnits } from "../extract/amounts.ts";
import { nameOf, type WriteParts } from "../extract/claimed-change.ts";
import type { Target } from "../map/plan.ts";
import { stemSet, stemsOf } from "../names/stems.ts";
import { isMoney, ownerOfId, subjectOf } from "../names/vocabulary.ts";
import type { FieldClaim, WriteContext } from "./field-claims.ts";
import { MAY_BE_CODE } from "./labels.ts";
import { type AgreementOptions, agrees, isEmpty, isPlainly, type Money } from "./values.ts";

/** The column exists but cannot be compared, as when it shows a person's name and the tool sent their id. */
export const NOT_SHOWN = { why: "the records show a name where the tool sent an id" };

const NOTHING = /^(?:\D?0(?:[.,]0+)?|false|no)$/i;
const REFERS = /^(?:assigne|requester|caller|group)$/;
const CLEARS = /\b(?:un\w+ed|cleared|removed|no longer)\b/i;
const SPOKEN_AMOUNT = /(?<=\p{Sc} ?)\d+(?:\.\d+)?|\d+(?:\.\d+)?(?= ?(?:\p{Sc}|[A-Z]{3}\b|dollars|euros))/gu;
const RELATIVE_VERBS = stemSet("adjust increase decrease increment decrement reduce deduct apply remove");
const SUBTRACTS = stemSet("decrease decrement reduce deduct remove withdraw");
const ABSOLUTE = /^(?:new|to|target)(?:[_A-Z]|$)/;
const ASKING_VERBS = stemSet("request propose suggest");
const PARTS = stemSet("item line");
const AWAITING = /^(?:queued|requested|(?:pending|awaiting|requires?|needs)[ _-]?(?:approval|confirmation|review))$/i;
const TELLS_OF_WAIT = /\b(?:request|submitt|start|queue|pending|await|approval|sign|to confirm)/i;

/** Whether the record bears out one claim about one field, or why that cannot be decided. */
export function testClaim(claim: FieldClaim, observed: Observed, row: Row, context: WriteContext): Truth {
  const { column, kind, argument } = claim;
  const { target, write, said } = context;
  const { table } = target;
  if (claim.doubt !== undefined) return { why: claim.doubt };
  if (kind === "filled") return !isEmpty(observed.value) && !NOTHING.test(textOf(observed.value));
  if (kind === "counted") return atLeast(Number(textOf(claim.value).replace(/\D/g, "")), observed);
  if (kind === "moved") return !isPlainly(claim.before ?? null, observed);
  if (kind === "cleared") return isEmpty(observed.value) || whyNotCleared(claim, context);
  const label = labelFor(claim, target);
  const value = label ?? claim.value;
  if (value === observed.value) return kind !== "removed";
  const subject = subjectOf(column.name);
  const isList = subject === "tag";
  const options: AgreementOptions = {
    money: argument !== undefined && isMoney(argument) && !column.isId ? moneyOf(claim, row, context) : undefined,
    isPart: !isList && (kind === "added" || (target.action === "update" && subject === subjectOf("comment"))),
    isWhole: kind === "echoed",
    labels: () => ({
      seen: label === undefined ? table.valuesOf(column.path) : new Set([label]),
      sampled: table.contents.sample.length,
      isLoose: kind === "implied" || (write.basis === "words" && !column.isId),
      said,
    }),
  };
  const items = (): typeof value =>
    typeof value === "string" ? (asContainer(value) ?? value.split(/(?:(?<!\s)\s+)?[,;]\s*/)) : value;
  if (kind === "removed") return negate(some([items()].flat(), (item) => agrees([item], observed, options)));
  const truth = agrees(isList ? items() : value, observed, options);
  const byDifference = truth === true ? undefined : asDifference(claim, observed, target);
  if (byDifference !== undefined) return byDifference;
  const why = truth === false ? doubtAbout(claim, observed.value, context) : undefined;
  if (why !== undefined) return { why };
  return truth === true || isEmpty(observed.value) ? truth : reconsider(truth, claim, observed, options, context);
}

/** Uses what is known of the field to turn an undecided comparison into a mismatch, or a mismatch into undecided. */
function reconsider(
  truth: Truth,
  claim: FieldClaim,
  observed: Observed,
  options: AgreementOptions,
  { target }: WriteContext,
): Truth {
  const { table } = target;
  const { column, kind, argument, value } = claim;
  // A tool that answers with the record spells it as the record does.
  if (kind === "echoed" && truth === MAY_BE_CODE && table.contents.naming !== "header") return false;
  const isReference = argument !== undefined && (ownerOfId(argument) !== false || REFERS.test(subjectOf(argument)));
  const isNameForId = /[\d@]/.test(textOf(value)) !== /[\d@]/.test(textOf(observed.value));
  if (isUndecided(truth) && isReference && isNameForId && column !== target.status) return NOT_SHOWN;
  if (truth !== false || !options.isPart || Array.isArray(observed.value)) return truth;
  const keepsAll =
    target.keepsAdded || !/\s/.test(textOf(observed.value)) || target.table.holds(target.meaning.object ?? "");
  if (keepsAll && !(value instanceof Decimal) && options.money === undefined) return false;
  return !isShortOf(claim, observed, options) && { why: "it may hold only the latest, or the sum of several" };
}

/** A null may be an option that was left out, unless it is all that the call sent or the agent says that it cleared it. */
function whyNotCleared({ column }: FieldClaim, { parts, said }: WriteContext): Truth {
  const isAll = parts.given.every(({ path, value }) => value === null || parts.ids.some((id) => id.path === path));
  const isSaid =
    CLEARS.test(said) && stemsOf(said).some((word) => column.core.some((own) => word.includes(own.slice(0, 5))));
  return !isAll && !isSaid && { why: "a null may clear the field, or leave it as it is" };
}

/** A number may be a difference. What the run read before the call shows whether it was applied. */
function asDifference({ value, before }: FieldClaim, observed: Observed, { meaning }: Target): boolean | undefined {
  const was = before === undefined ? undefined : Decimal.parse(textOf(before));
  if (was === undefined || !(value instanceof Decimal)) return undefined;
  if (isPlainly(was, observed)) return false;
  const isApplied = [was.plus(value), ...(SUBTRACTS.has(meaning.verb) ? [was.minus(value)] : [])].some((sum) =>
    isPlainly(sum, observed),
  );
  return (isApplied && (RELATIVE_VERBS.has(meaning.verb) || meaning.action !== "update")) || undefined;
}

function labelFor({ column, value }: FieldClaim, { labels }: Target): string | undefined {
  const known = labels[column.path];
  return known !== undefined && Object.hasOwn(known, textOf(value)) ? known[textOf(value)] : undefined;
}

function atLeast(count: number, { value, spelling }: Observed): Truth {
  if (Array.isArray(value) || isEmpty(value)) return Array.isArray(value) && value.length >= count;
  const [number] = numbersOf(value, spelling);
  return number === undefined ? { why: "the record holds no count" } : Number(number.value.text) >= count;
}

/** Why a record that differs from what a call sent may still be all that the agent claimed. */
function doubtAbout(claim: FieldClaim, observed: Value, context: WriteContext): string | undefined {
  const { target, parts, write, said } = context;
  if (write.basis === "words") return undefined;
  const answer = parts.echo?.status;
  if (typeof answer === "string" && AWAITING.test(answer) && TELLS_OF_WAIT.test(said)) {
    return "the tool answered that the change is waiting, and the agent said so";
  }
  const { argument, value, kind, column } = claim;
  if (argument !== undefined && value instanceof Decimal && RELATIVE_VERBS.has(target.meaning.verb)) {
    const isAbsolute = ABSOLUTE.test(argument) || new RegExp(`\\bto \\D?${textOf(value)}\\b`).test(said);
    if (!isAbsolute && !column.isId && !isEmpty(observed))
      return "the number sent may be a difference, and not the new value";
  }
  const isGuess =
    kind === "implied" &&
    !target.showsStatus &&
    typeof value === "string" &&
    !target.sets.some((set) => set.column === column);
  return isGuess && mayMeanAnother(context)
    ? `${nameOf(write)} may leave the row's own status as it is: set \`sets\` in the map`
    : undefined;
}

/**
 * True if the tool's verb may not apply to the row it is given. `cancel_return` takes an order but does not cancel it,
 * and `request_cancellation` only asks.
 */
function mayMeanAnother({ target, parts }: WriteContext): boolean {
  const { table, locators, meaning } = target;
  const { nouns, object } = meaning;
  if (ASKING_VERBS.has(stemsOf(target.phrase)[0] ?? "")) return true;
  if (object === undefined || table.kind === undefined || table.holds(object)) return false;
  if (PARTS.has(object)) return true;
  const isOwn = parts.ids.some(
    ({ noun, path }) => (noun === "" || noun === object) && locators.some((one) => one.isKey && one.path === path),
  );
  return !isOwn && !nouns.some((noun) => table.holds(noun));
}

export function currencyOf({ given, echo }: WriteParts, row: Row): string | undefined {
  return [
    given.find(({ path }) => /currency/i.test(path))?.value,
    echo?.currency,
    Object.entries(row.fields).find(([field]) => /^currency/i.test(field))?.[1],
  ].find((candidate) => typeof candidate === "string");
}

/** The units in which an amount may agree: by the map, by names, or by the amount that the agent told. */
function moneyOf({ argument = "", value, column }: FieldClaim, row: Row, context: WriteContext): Money {
  const { target, parts, write, said } = context;
  const currency = currencyOf(parts, row);
  const settled = (...units: Money["units"]): Money => ({ currency, units, isSettled: true });
  const showsCents = /cents|minor/i.test(column.name);
  if (write.basis === "words")
    return showsCents || target.table.contents.naming !== "header"
      ? settled("major", "records-minor")
      : settled("major");
  const sent = Decimal.parse(textOf(value));
  const spoken = said.replaceAll(",", "").match(SPOKEN_AMOUNT) ?? [];
  const isTold = (amount: Decimal | undefined): boolean =>
    spoken.some((one) => Decimal.parse(one)?.text === amount?.text);
  const isToldAsMinor = sent?.isInteger && isTold(inMajorUnits(sent, currency));
  const unit = target.units[argument];
  // Whatever the tool counts in, 0.50 is not the $50 that the customer was told.
  if (unit !== undefined) return settled(unit === "minor" && isTold(sent) && !isToldAsMinor ? "major" : unit);
  const sendsCents = /cents|minor/i.test(argument) || isToldAsMinor;
  if (showsCents) return sendsCents ? settled("major") : settled("major", "records-minor");
  const hasFractions = /[.,]\d\d\D*$/.test(textOf(observe(row, column.path).value));
  if (sendsCents) return hasFractions ? settled("minor") : settled("minor", "major");
  return { currency, units: ["major"], isSettled: hasFractions && isTold(sent) };
}

/** A total of all refunds may be more than one of them, and never less. */
function isShortOf({ value }: FieldClaim, observed: Observed, { money }: AgreementOptions): boolean {
  const [claimed] = numbersOf(value, { kind: "cell", decimal: "." });
  const [total] = numbersOf(observed.value, observed.spelling);
  if (claimed === undefined || total === undefined) return false;
  const isMajor =
    money === undefined || (money.isSettled && !money.units.includes("minor")) || !claimed.value.isInteger;
  return total.value.compare(isMajor ? claimed.value : inMajorUnits(claimed.value, money?.currency)) < 0;
}
