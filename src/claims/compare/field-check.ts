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
import type { ClaimedChange, WriteParts } from "../extract/claimed-change.ts";
import type { ToolPlan } from "../map/tool-plan.ts";
import { isKnownLabel, labelOf } from "../names/statuses.ts";
import { stemSet, stemsOf } from "../names/stems.ts";
import { isMoney, ownerOfId, subjectOf } from "../names/vocabulary.ts";
import type { RecordTable } from "../records/table.ts";
import type { FieldClaim } from "./field-claims.ts";
import { MAY_BE_CODE } from "./labels.ts";
import { type AgreementOptions, agrees, isEmpty } from "./values.ts";

/** The write whose claims are being tested, with its plan and table. `said` is the agent's words about it. */
export interface WriteContext {
  readonly plan: ToolPlan;
  readonly table: RecordTable;
  readonly write: ClaimedChange;
  readonly parts: WriteParts;
  readonly said: string;
}

/** The column exists but cannot be compared, as when it shows a person's name and the tool sent their id. */
export const NOT_SHOWN = { why: "the records show a name where the tool sent an id" };

const NOTHING = /^(?:\D?0(?:[.,]0+)?|false|no)$/i;
const REFERS = /^(?:assigne|requester|caller|group)$/;
// ServiceNow's incident states, which its API takes as numbers and its exports show as words.
const INCIDENT_STATES = new Map(
  Object.entries({ 1: "New", 2: "In Progress", 3: "On Hold", 6: "Resolved", 7: "Closed", 8: "Canceled" }),
);

const RELATIVE_VERBS = stemSet("adjust increase decrease increment decrement reduce deduct apply remove");
const ABSOLUTE = /^(?:new|to|target)(?:[_A-Z]|$)/;
const ASKING_VERBS = stemSet("request propose suggest");
const PARTS = stemSet("item line");
const AWAITING = /^(?:queued|requested|(?:pending|awaiting|requires?|needs)[ _-]?(?:approval|confirmation|review))$/i;
const TELLS_OF_WAIT = /\b(?:request|submitt|start|queue|pending|await|approval|sign|to confirm)/i;

/** Whether the record bears out one claim about one field, or why that cannot be decided. */
export function testClaim(claim: FieldClaim, observed: Observed, row: Row, context: WriteContext): Truth {
  const { column, kind, argument } = claim;
  const { plan, table, write, said } = context;
  if (claim.doubt !== undefined) return { why: claim.doubt };
  if (kind === "filled") return !isEmpty(observed.value) && !NOTHING.test(textOf(observed.value));
  if (kind === "counted") return atLeast(Number(textOf(claim.value).replace(/\D/g, "")), observed);
  const label = labelFor(claim, context);
  const value = label ?? claim.value;
  if (value === observed.value) return kind !== "removed";
  const subject = subjectOf(column.name);
  const isList = subject === "tag";
  const options: AgreementOptions = {
    money: argument !== undefined && isMoney(argument) && !column.isId ? moneyOf(claim, row, context) : undefined,
    isPart: !isList && (kind === "added" || (plan.action === "update" && subject === subjectOf("comment"))),
    isWhole: kind === "echoed",
    labels: () => ({
      seen: label === undefined ? table.valuesOf(column.path) : new Set([label]),
      sampled: table.contents.sample.length,
      isLoose: kind === "implied" || write.basis === "words",
      said,
    }),
  };
  const items = (): typeof value =>
    typeof value === "string" ? (asContainer(value) ?? value.split(/(?:(?<!\s)\s+)?[,;]\s*/)) : value;
  if (kind === "removed") return negate(some([items()].flat(), (item) => agrees([item], observed, options)));
  const truth = agrees(isList ? items() : value, observed, options);
  if (truth === true) announceLabel(claim, observed, label !== undefined, context);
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
  { plan, table }: WriteContext,
): Truth {
  const { column, kind, argument, value } = claim;
  // A tool that answers with the record spells it as the record does.
  if (kind === "echoed" && truth === MAY_BE_CODE && table.contents.naming !== "header") return false;
  const isReference = argument !== undefined && (ownerOfId(argument) !== false || REFERS.test(subjectOf(argument)));
  const isNameForId = /[\d@]/.test(textOf(value)) !== /[\d@]/.test(textOf(observed.value));
  if (isUndecided(truth) && isReference && isNameForId && column !== plan.statusOf(table)) return NOT_SHOWN;
  if (truth !== false || !options.isPart || Array.isArray(observed.value)) return truth;
  return !isShortOf(claim, observed, options) && { why: "it may hold only the latest, or the sum of several" };
}

function announceLabel(
  { kind, column, value }: FieldClaim,
  { value: shown }: Observed,
  isMapped: boolean,
  { plan, table, write }: WriteContext,
): void {
  if (kind !== "sent" || write.basis === "words" || typeof shown !== "string" || column !== plan.statusOf(table))
    return;
  const sent = textOf(value);
  const isRelabelled = sent.toLowerCase() !== shown.toLowerCase() && (isMapped || labelOf(sent) === labelOf(shown));
  if (isRelabelled) plan.guesses.alias(table.name, column.path, sent, shown);
}

function labelFor({ column, value }: FieldClaim, { plan, table }: WriteContext): string | undefined {
  if (typeof value !== "string" && !(value instanceof Decimal)) return undefined;
  const stated = plan.guesses.table(table.name).values[column.path]?.[textOf(value)];
  if (stated !== undefined || !/^(?:incident.)?state$/i.test(column.name)) return stated;
  const isIncidents = table.kind === "incident" || plan.meaning.nouns.includes("incident");
  const showsLabels = isIncidents && [...table.valuesOf(column.path)].some(isKnownLabel);
  const label = showsLabels ? INCIDENT_STATES.get(textOf(value)) : undefined;
  if (label !== undefined) plan.guesses.alias(table.name, column.path, textOf(value), label);
  return label;
}

function atLeast(count: number, { value, spelling }: Observed): Truth {
  if (Array.isArray(value) || isEmpty(value)) return Array.isArray(value) && value.length >= count;
  const [number] = numbersOf(value, spelling);
  return number === undefined ? { why: "the record holds no count" } : Number(number.value.text) >= count;
}

/** Why a record that differs from what a call sent may still be all that the agent claimed. */
function doubtAbout(claim: FieldClaim, observed: Value, context: WriteContext): string | undefined {
  const { plan, parts, write, said } = context;
  if (write.basis === "words") return undefined;
  const answer = parts.echo?.status;
  if (typeof answer === "string" && AWAITING.test(answer) && TELLS_OF_WAIT.test(said)) {
    return "the tool answered that the change is waiting, and the agent said so";
  }
  const { argument, value, kind, column } = claim;
  if (argument !== undefined && value instanceof Decimal && RELATIVE_VERBS.has(plan.meaning.verb)) {
    const isAbsolute = ABSOLUTE.test(argument) || new RegExp(`\\bto \\D?${textOf(value)}\\b`).test(said);
    if (!isAbsolute && !column.isId && !isEmpty(observed))
      return "the number sent may be a difference, and not the new value";
  }
  const isGuess = kind === "implied" && !plan.showsStatus && plan.entry.sets[column.path] === undefined;
  return isGuess && mayMeanAnother(context)
    ? `${write.tool} may leave the row's own status as it is: set \`sets\` in the map`
    : undefined;
}

/**
 * True if the tool's verb may not apply to the row it is given. `cancel_return` takes an order but does not cancel it,
 * and `request_cancellation` only asks.
 */
function mayMeanAnother({ plan, table, parts }: WriteContext): boolean {
  const { nouns, object } = plan.meaning;
  if (ASKING_VERBS.has(stemsOf(plan.phrase)[0] ?? "")) return true;
  if (object === undefined || table.kind === undefined || table.holds(object)) return false;
  if (PARTS.has(object)) return true;
  const isOwn = parts.ids.some(({ noun, id }) => (noun === "" || noun === object) && table.hasKey(id));
  return !isOwn && !nouns.some((noun) => table.holds(noun));
}

/** The currency of an amount that was sent, and its unit where anything settles that. */
export function moneyOf(
  { argument = "", value, column }: FieldClaim,
  row: Row,
  { plan, table, parts, write, said }: WriteContext,
): NonNullable<AgreementOptions["money"]> {
  const currency = [
    parts.given.find(({ path }) => /currency/i.test(path))?.value,
    parts.echo?.currency,
    Object.entries(row.fields).find(([field]) => /^currency/i.test(field))?.[1],
  ].find((candidate) => typeof candidate === "string");
  const hasFractions = /[.,]\d\d\D*$/.test(textOf(observe(row, column.path).value));
  const isInCents = /cents|minor/i.test(column.name) && !/cents|minor/i.test(argument);
  if (write.basis === "words" || isInCents) {
    const mayShowMinor = isInCents || table.contents.naming !== "header";
    return { currency, unit: "major", mayShowMinor };
  }
  // "Refunded $10.00" beside an amount of 1000 settles it, and so does an argument that names its unit.
  const major = value instanceof Decimal && value.isInteger ? inMajorUnits(value, currency).text : undefined;
  const spoken = said.replaceAll(",", "").match(/(?<=[$€£])\d+(?:\.\d+)?/g) ?? [];
  const isMinor = /cents|minor/i.test(argument) || spoken.some((amount) => Decimal.parse(amount)?.text === major);
  return { currency, unit: plan.entry.units[argument] ?? (isMinor && hasFractions ? "minor" : undefined) };
}

/** A total of all refunds may be more than one of them, and never less. */
function isShortOf({ value }: FieldClaim, observed: Observed, { money }: AgreementOptions): boolean {
  const [claimed] = numbersOf(value, { kind: "cell", decimal: "." });
  const [total] = numbersOf(observed.value, observed.spelling);
  if (claimed === undefined || total === undefined) return false;
  const isMajor = money === undefined || money.unit === "major" || !claimed.value.isInteger;
  return total.value.compare(isMajor ? claimed.value : inMajorUnits(claimed.value, money?.currency)) < 0;
}
