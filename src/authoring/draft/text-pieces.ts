import { equals, escapePattern, fieldOf, type Observed, TYPED, textOf, timesOf } from "../../core/values/index.ts";
import {
  isDistinctive,
  isIdField,
  isNamedAfter,
  nounOf,
  RANDOM_TOKEN,
  shareAWord,
  stemOf,
  wordsOf,
} from "../fields.ts";
import { literalText } from "../flow-yaml.ts";
import { CONTACT_IN_TEXT } from "./personal.ts";
import type { Reference, Subject } from "./subject.ts";

/** Text as it stands, a reference, or something that will differ next time and why. */
type Piece = string | Reference | { readonly varies: string };

export interface TextContext {
  readonly references: readonly Reference[];
  /** Absent for values that were there before the run, and so do not come from its clock. */
  readonly span?: WorkPeriod;
  readonly task: string;
  /** Whether the state before has this token, so that the run did not make it up. */
  isOld(token: string): boolean;
}

// A digest of content looks random, and is the same each time.
const DIGEST_FIELD = /hash|sha\d*$|digest|checksum/i;

/** Where a value stands. */
export interface Spot {
  readonly table: string;
  readonly field: string;
  readonly isKey: boolean;
}

const SAME_TABLE = /^(?:parent|related|linked|previous|original|root|duplicate|merged|reply)/;
const ANY_TABLE = /^(?:target|entity|record|object|resource|subject|source|ref|\w+able)$/;

/** When the good run worked, in seconds since 1970. */
export interface WorkPeriod {
  readonly from: number;
  readonly to: number;
}

const TIME_IN_TEXT = /\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?|\b\d{10}(?:\d{3})?\b/g;

const STAMP_NAME =
  /^(?:last|sys|date|time)?(?:updated?|modified|changed|edited|created?|creation|inserted|synced)(?:at|on|date|time|ts|timestamp|utc|ms)?$|^(?:systemmodstamp|timestamp|ts|[cm]time)$/;
const EPOCH = /^(\d{10})(?:\d{3}|\d{6}|\d{9})?(?:\.\d+)?$/;
const MINUTE = 60;
const QUARTER_HOUR = 900;
const DAY = 86_400;
const WIDEST_ZONE = 14 * 3600;
const LONGEST_TERM = 400;
// The clocks of two machines differ a little.
const SLACK = 5;

/** Cuts text at the references, times and random tokens in it. */
export function piecesOf(text: string, spot: Spot, { references, span, task, isOld }: TextContext): Piece[] {
  let pieces: Piece[] = [text];
  const cut = (pattern: RegExp, replace: (found: string, before: string) => Piece | undefined): void => {
    pieces = pieces.flatMap((piece) => (typeof piece === "string" ? cutText(piece, pattern, replace) : piece));
  };
  const present = references.filter(({ value }) => value !== "" && text.includes(textOf(value)));
  for (const reference of present.sort((a, b) => textOf(b.value).length - textOf(a.value).length)) {
    // Neither part of a word, nor of a longer number or a date.
    const alone = `(?<![\\p{L}\\d]|\\d[.:-])${sourceOf(textOf(reference.value))}(?![\\p{L}\\d]|[.:-]\\d)`;
    cut(new RegExp(alone, "gu"), (_, before) => (isMeantInText(reference, before, spot) ? reference : undefined));
  }
  cut(TIME_IN_TEXT, (value) => {
    const varies =
      span && !task.includes(value) ? clockReading({ value, spelling: TYPED, unordered: [] }, span) : undefined;
    return varies === undefined ? undefined : { varies };
  });
  cut(CONTACT_IN_TEXT, (contact) => (task.includes(contact) ? undefined : { varies: "a personal value" }));
  if (!DIGEST_FIELD.test(spot.field)) {
    cut(RANDOM_TOKEN, (token) => (task.includes(token) || isOld(token) ? undefined : { varies: "a random token" }));
  }
  return pieces.filter((piece) => piece !== "");
}

/** The pieces as a contract's text or, if one of them varies, as a pattern. */
export function spellPieces(pieces: readonly Piece[], asPattern: boolean): string {
  const spelt = pieces.map((piece) => {
    if (typeof piece === "string")
      return asPattern ? piece.split("$").map(escapePattern).join("[$]") : literalText(piece);
    return "varies" in piece ? ".+" : `\${${piece.path}}`;
  });
  return asPattern ? `^${spelt.join("")}$` : spelt.join("");
}

/** A contract would read `$` and the `${` after it as the escape `$${`, so such text needs a pattern. */
export function hasDollarBeforeReference(pieces: readonly Piece[]): boolean {
  return pieces.slice(0, -1).some((piece) => typeof piece === "string" && piece.endsWith("$"));
}

function sourceOf(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
}

function cutText(
  text: string,
  pattern: RegExp,
  replace: (found: string, before: string) => Piece | undefined,
): Piece[] {
  const pieces: Piece[] = [];
  let end = 0;
  for (const { 0: found, index } of text.matchAll(pattern)) {
    const piece = replace(found, text.slice(0, index));
    if (piece === undefined) continue;
    pieces.push(text.slice(end, index), piece);
    end = index + found.length;
  }
  return [...pieces, text.slice(end)];
}

export function keyReference(subject: Subject): Reference[] {
  const { key } = subject.table.evidence;
  const field = subject.generated ?? (key.length === 1 ? key[0] : undefined);
  if (field === undefined || /[{}]/.test(field)) return [];
  return [{ path: `${subject.name}.${field}`, value: fieldOf(subject.row.now.fields, field), subject }];
}

/** The reference that a whole value stands for. Small numbers are equal by chance, so there the names must agree too. */
export function referenceFor(observed: Observed, spot: Spot, references: readonly Reference[]): Reference | undefined {
  const equal = references.filter(({ value }) => value !== "" && equals(value, observed) === true);
  const named = equal.find((reference) => isNamedFor(reference, spot));
  const likely = equal.find(({ value, subject }) => {
    const text = textOf(value);
    const mayBeAmount = subject !== undefined && /^\d{1,6}$/.test(text) && !isIdField(spot.field);
    return isDistinctive(text) && !mayBeAmount;
  });
  return likely !== undefined && likely.subject === undefined && named?.subject !== undefined
    ? likely
    : (named ?? likely);
}

function isNamedFor({ path, subject }: Reference, { table, field, isKey }: Spot): boolean {
  if (subject === undefined) return shareAWord(path, field) || (isKey && shareAWord(path, table));
  const target = subject.table.evidence.table;
  const stem = stemOf(field).join(" ");
  if (isNamedAfter(field, target)) return true;
  return isIdField(field) && ((target === table && SAME_TABLE.test(stem)) || ANY_TABLE.test(stem));
}

/** Whether a value that stands inside text, after the words `before`, is this reference and not its double. */
function isMeantInText(reference: Reference, before: string, spot: Spot): boolean {
  const { value, subject, path } = reference;
  if (isDistinctive(textOf(value))) return true;
  if (/^(?:[\w-]+\s*[,;]\s*)*$/.test(before) && /ids$/i.test(spot.field)) return isNamedFor(reference, spot);
  const [, word = "", mark] = /(\p{L}*)[\s/=:_-]*(#)?$/u.exec(before.slice(-40)) ?? [];
  const thing = subject === undefined ? path : nounOf(subject.table.evidence.table);
  return (
    (word !== "" && shareAWord(word, thing)) || (mark !== undefined && subject?.table.evidence.table !== spot.table)
  );
}

/** Whether a field only records when its row was written, as `updated_at` does. */
export function isStamp(field: string, observed: Observed): boolean {
  const isTime = EPOCH.test(textOf(observed.value)) || timesOf(observed.value, observed.spelling).length > 0;
  return isTime && STAMP_NAME.test(wordsOf(field).join(""));
}

/** Why a value seems to come from the clock, if it does. */
export function clockReading({ value, spelling }: Observed, span: WorkPeriod): string | undefined {
  const from = span.from - SLACK;
  const to = span.to + SLACK;
  const [, epoch] = EPOCH.exec(textOf(value)) ?? [];
  if (epoch !== undefined) return Number(epoch) >= from && Number(epoch) <= to ? "the time of the run" : undefined;
  for (const { seconds, iso } of timesOf(value, spelling)) {
    const time = Number(seconds.text);
    if (!iso.includes("T")) {
      if (daysOf(span).includes(iso)) return "the day of the run";
      continue;
    }
    const isRound = time % MINUTE === 0;
    if (time >= (isRound ? from - MINUTE : from) && time <= to) return "the time of the run";
    // The run's own minutes and seconds on another hour or day: a local time, or a deadline counted from now.
    const past = (((time - from) % QUARTER_HOUR) + QUARTER_HOUR) % QUARTER_HOUR;
    if (!isRound && past <= to - from && time >= from - WIDEST_ZONE && time <= to + LONGEST_TERM * DAY) {
      return "counted from the time of the run";
    }
  }
  return undefined;
}

/** For a time that may be a deadline counted from the day of the run: how many days later it is. */
export function daysAhead({ value, spelling }: Observed, span: WorkPeriod): number | undefined {
  const [time] = timesOf(value, spelling);
  const days = time && Math.floor(Number(time.seconds.text) / DAY) - Math.floor(span.from / DAY);
  return days !== undefined && days > 0 && days <= LONGEST_TERM ? days : undefined;
}

function daysOf({ from, to }: WorkPeriod): string[] {
  const local = -new Date(from * 1000).getTimezoneOffset() * MINUTE;
  return [from, to, from + local, to + local].map((time) => new Date(time * 1000).toISOString().slice(0, 10));
}
