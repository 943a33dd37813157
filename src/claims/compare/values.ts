import {
  ambiguousNumber,
  asContainer,
  booleanOf,
  Decimal,
  every,
  type Fields,
  foldName,
  inside,
  isCode,
  isFields,
  numbersOf,
  type Observed,
  some,
  type Truth,
  textOf,
  unanimous,
  type Value,
  whyUnread,
} from "../../core/values/index.ts";
import { mayBeOneCurrency, type Unit, unitsBetween } from "../extract/amounts.ts";
import { idToken } from "../names/ids.ts";
import { memoizeName } from "../names/stems.ts";
import { type LabelContext, sameLabel } from "./labels.ts";
import { sameTime } from "./times.ts";

export interface Money {
  readonly currency?: string;
  /** The units in which the amount may agree. */
  readonly units: readonly Unit[];
  /** False if those are only assumed, so that agreeing in another unit is no mismatch. */
  readonly isSettled: boolean;
}

export interface AgreementOptions {
  readonly money?: Money;
  /** The record may hold more, as a field of comments does. */
  readonly isPart: boolean;
  /** A list must hold nothing else. */
  readonly isWhole: boolean;
  /** A function, because it is costly and needed only when the values differ. */
  labels(): LabelContext;
}

const NAMING_MEMBERS = ["name", "value", "display_value", "displayName", "label", "id", "key", "accountId", "email"];
const OTHER_FORM = { why: "the record holds this in another form" };
const OTHER_UNIT = { why: "the amounts differ only by their unit: set `units` in the map" };
const EMPTY = /^(?:|-|--|—|\(?(?:none|no value|empty|blank)\)?|null|n\/a|unassigned|unresolved)$/i;
const ALREADY_PLAIN = /^[\w.@#:-]*$/;
const PHONE = /^\+?[\d ().-]{9,20}$/;

const folded = memoizeName(foldName);

export function isEmpty(value: Value): boolean {
  return value === null || (typeof value === "string" ? EMPTY.test(value) : Array.isArray(value) && value.length === 0);
}

/** Whether a record bears out a value that was sent, in whatever way the system shows it. */
export function agrees(claimed: Value, observed: Observed, options: AgreementOptions): Truth {
  const { value } = observed;
  if (claimed === value) return true;
  const unread = whyUnread(value);
  if (unread !== undefined) return { why: unread };
  if (isEmpty(value)) return isEmpty(claimed) || claimed === false || textOf(claimed) === "0";
  if (isEmpty(claimed)) return Array.isArray(claimed) && !options.isWhole;
  const container = asContainer(value);
  const wanted = asContainer(claimed) ?? claimed;
  if (Array.isArray(wanted) || Array.isArray(container)) return agreesInList(wanted, observed, options);
  if (isFields(wanted) && isFields(container)) return agreesByMember(wanted, container, observed, options);
  if (isFields(wanted)) return anyName(wanted, (name) => agrees(name, observed, options));
  // An object may be keyed by data, as one of people and their rights is.
  if (isFields(container) && Object.hasOwn(container, textOf(wanted))) return true;
  if (isFields(container)) return anyName(container, (name) => agrees(wanted, inside(observed, "", name), options));
  if (typeof wanted !== "boolean") return agreesAsText(wanted, observed, options);
  const truth = booleanOf(value, { kind: "cell" });
  return truth === undefined ? OTHER_FORM : truth === wanted;
}

const PLAINLY: AgreementOptions = {
  isPart: false,
  isWhole: false,
  labels: () => ({ seen: new Set(), sampled: 0, isLoose: false, said: "" }),
};

/** Whether a record is a value, with no help from what is known of the tool or the column. */
export function isPlainly(value: Value, observed: Observed): boolean {
  return agrees(value, observed, PLAINLY) === true;
}

function agreesInList(claimed: Value, observed: Observed, options: AgreementOptions): Truth {
  const container = asContainer(observed.value);
  const wanted = Array.isArray(claimed) ? claimed : [claimed];
  if (container === undefined && wanted.some(isFields) && !wanted.every((item) => isFields(item) && "name" in item))
    return OTHER_FORM;
  const cells =
    container === undefined ? itemsIn(textOf(observed.value)) : Array.isArray(container) ? container : [container];
  if (options.isWhole && Array.isArray(container) && container.length !== wanted.length) return false;
  const items = cells.map((item) => inside(observed, "", item));
  const amongItems = { ...options, labels: () => ({ ...options.labels(), seen: new Set<string>(), sampled: 0 }) };
  return every(wanted, (item) => some(items, (cell) => agrees(item, cell, amongItems)));
}

/** The whole cell, and its pieces under each separator with which exports join a list. */
function itemsIn(text: string): string[] {
  return [text, ...text.split(/(?:(?<!\s)\s+)?[,;|]\s*/), ...text.split(/[\s,;|]+/)];
}

/** Members that the record does not keep are not held against it. */
function agreesByMember(claimed: Fields, record: Fields, observed: Observed, options: AgreementOptions): Truth {
  const names = new Map(Object.keys(record).map((name) => [folded(name), name]));
  const shared = Object.entries(claimed).filter(([name]) => names.has(folded(name)));
  if (options.isWhole && shared.length < Object.keys(claimed).length) return false;
  if (shared.length === 0) return OTHER_FORM;
  return every(shared, ([name, member]) =>
    agrees(member, inside(observed, name, record[names.get(folded(name)) ?? ""] ?? null), options),
  );
}

/** An object such as `{ id: 3, name: "Done" }` stands for any of its names. */
function anyName(object: Fields, test: (name: Value) => Truth): Truth {
  const answers = NAMING_MEMBERS.filter((name) => Object.hasOwn(object, name)).map((name) =>
    test(object[name] ?? null),
  );
  return answers.includes(true) || (!answers.includes(false) && (answers[0] ?? OTHER_FORM));
}

function agreesAsText(claimed: Value, observed: Observed, options: AgreementOptions): Truth {
  const sent = textOf(claimed);
  const shown = textOf(observed.value);
  if (options.money === undefined && idToken(sent) === idToken(shown)) return true;
  const said = plainText(sent);
  const kept = plainText(shown);
  if (options.money === undefined && said === kept) return true;
  const time = sameTime(sent, observed);
  if (time !== undefined) return time;
  if (PHONE.test(sent) && PHONE.test(shown) && /^[+(0]|\d[ -]\d/.test(sent + shown) && options.money === undefined) {
    return sent.replace(/\D/g, "").slice(-9) === shown.replace(/\D/g, "").slice(-9);
  }
  const [number] = isCode(claimed)
    ? []
    : numbersOf(claimed, { kind: "cell", decimal: /,\d\d$/.test(sent) ? "," : "." });
  const numbers = numbersOf(observed.value instanceof Decimal ? observed.value : shown.replace(/ ?%$/, ""), {
    ...observed.spelling,
    kind: "cell",
  });
  if (number !== undefined && numbers.length > 0) {
    const { money } = options;
    if (money === undefined && typeof claimed === "string" && hasVersions(sent, options)) return false;
    let mayBeOtherUnit = false;
    const answers = numbers.map(({ value, currency }) => {
      if (money === undefined) return value.text === number.value.text;
      if (!mayBeOneCurrency(money.currency ?? number.currency, currency)) return false;
      const units = unitsBetween(number.value, value, money.currency ?? currency);
      mayBeOtherUnit ||= units.length > 0 && !money.isSettled;
      // No amount with a fraction is in cents.
      return units.some((unit) => money.units.includes(unit) || (unit === "major" && !number.value.isInteger));
    });
    if (mayBeOtherUnit && !answers.includes(true)) return OTHER_UNIT;
    return unanimous(answers, () => ambiguousNumber(observed.value).replace("on the source", "in the map"));
  }
  const isCut = kept.length >= 40 && said.startsWith(kept.replace(/(?:\.\.\.|…)$/, ""));
  if (said === kept || isCut || ((options.isPart || said.length >= 20) && holdsWhole(shown, kept, said))) return true;
  return said.length > 40 ? false : sameLabel(sent, shown, options.labels());
}

/** A text may stand among others, but not in the middle of a sentence: "approved" is not in "not approved". */
function holdsWhole(shown: string, kept: string, said: string): boolean {
  const at = kept.lastIndexOf(said);
  const [lead] = /\p{L}+ $/u.exec(kept.slice(Math.max(0, at - 20), Math.max(0, at))) ?? [];
  return at !== -1 && (lead === undefined || !shown.toLowerCase().includes(lead + said.split(" ")[0]));
}

/** Beside 2.4.1, 1.10 is not 1.1. */
function hasVersions(sent: string, { labels }: AgreementOptions): boolean {
  return /^\d+\.\d+$/.test(sent) && [...labels().seen].some((value) => /^v?\d+\.\d\d?\.\d\d?$/.test(value));
}

export function plainText(text: string): string {
  if (ALREADY_PLAIN.test(text)) return text.toLowerCase();
  return text
    .normalize("NFKC")
    .replace(/<\/?[a-z][^>]*>|\s+/gi, " ")
    .replace(/[‘’]/g, "'")
    .replace(/ +/g, " ")
    .trim()
    .toLowerCase();
}
