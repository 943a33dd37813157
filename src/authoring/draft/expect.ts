import { observe, type RowHistory } from "../../core/judge/index.ts";
import {
  asContainer,
  covers,
  Decimal,
  distinctBy,
  equals,
  inside,
  isFields,
  type Observed,
  textOf,
  type Value,
  whyUnread,
} from "../../core/values/index.ts";
import { isFiles, isHiddenAt, isIdField, type SecretTest } from "../fields.ts";
import { literalText } from "../flow-yaml.ts";
import { isPersonal } from "./personal.ts";
import { anyValue, type Expectation, type Reference, type Subject } from "./subject.ts";
import {
  clockReading,
  daysAhead,
  hasDollarBeforeReference,
  isStamp,
  piecesOf,
  referenceFor,
  type Spot,
  spellPieces,
  type TextContext,
} from "./text-pieces.ts";

const LONGEST_FILE_TEXT = 2000;

export interface Knowledge extends TextContext {
  readonly isSecret: SecretTest;
}

const PROSE = /\S\s+(?:\S+\s+){2}\S/;
const CELL_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;

/** What to expect of a created or updated row. Paths in `skipped` are left out. */
export function expectRow(subject: Subject, skipped: readonly string[], known: Knowledge): Expectation[] {
  const { row } = subject;
  const paths = row.change === "created" ? Object.keys(row.now.fields).map((field) => [field]) : changedPaths(row);
  return expectPaths(subject, paths, skipped, known);
}

export function expectPaths(
  subject: Subject,
  paths: readonly (readonly string[])[],
  skipped: readonly string[],
  known: Knowledge,
): Expectation[] {
  const { row, table, generated } = subject;
  const hidden = [...skipped, ...table.settings.ignore, ...table.settings.redact, ...(generated ? [generated] : [])];
  const expectations = (isFiles(table) ? filePaths(row, paths) : paths).flatMap((steps) => {
    const observed = observe(row.now, steps.join("."));
    const parts = expectPath({ subject, hidden, known }, steps, observed);
    const named = [...hidden, ...parts.map(({ field }) => field)];
    // Its parts do not explain that a list or an object has come, or has lost members.
    const isLeft = row.differences.some(
      (found) => covers([steps.join(".")], found.steps) && !covers(named, found.steps),
    );
    return isLeft && parts.length > 0 ? [anyValue(steps.join("."), "its parts follow"), ...parts] : parts;
  });
  // What was left empty matters least, so it goes last.
  return expectations
    .map((expectation) => withStart(expectation, row))
    .sort((a, b) => Number(a.matcher === null) - Number(b.matcher === null));
}

/** A number that replaces another may be a sum of it, as stock and balances are. */
function withStart(expectation: Expectation, { sealed }: RowHistory): Expectation {
  const { field, matcher, guess } = expectation;
  const old = observe(sealed, field).value;
  const isAmount =
    matcher instanceof Decimal && old instanceof Decimal && old.text !== matcher.text && !isIdField(field);
  return isAmount && guess === undefined ? { ...expectation, guess: `always this number. It was ${old}` } : expectation;
}

interface Walk {
  readonly subject: Subject;
  readonly hidden: readonly string[];
  readonly known: Knowledge;
}

/** A list or an object is written whole if all of it is exact, and otherwise path by path. */
function expectPath(walk: Walk, steps: readonly string[], observed: Observed): Expectation[] {
  const { table } = walk.subject;
  const field = steps.join(".");
  if (covers(walk.hidden, steps) || whyUnread(observed.value) !== undefined) return [];
  const container = isFiles(table) ? undefined : asContainer(observed.value, observed.spelling);
  if (container === undefined) {
    const name = steps.findLast((step) => !/^\d+$/.test(step)) ?? field;
    const spot = { table: table.evidence.table, field: name, isKey: table.evidence.key.includes(field) };
    const expectation = expectScalar(field, observed, spot, walk.known);
    const isReference = /^\$\{[^{}]+\}$/.test(textOf(expectation.matcher));
    const isHidden = !isReference && isHiddenAt(table, walk.subject.row.now, field);
    return [isHidden ? anyValue(field, "this may hold a credential, so it is not written down") : expectation];
  }
  const members = Object.entries(container).map(([step, value]) => {
    const path = [...steps, step];
    return { step, path: path.join("."), found: expectPath(walk, path, inside(observed, step, value)) };
  });
  const parts = members.flatMap(({ found }) => found);
  const isWhole = members.every(
    ({ path, found }) => found[0]?.field === path && found[0].isExact && !found[0].isPersonal,
  );
  if (!isWhole && observed.unordered.includes("")) return [anyValue(field, "its items vary, and have no order")];
  if (!isWhole) return Array.isArray(container) ? [...parts, endOfList(field, container.length)] : parts;
  const literals = parts.map(({ matcher }) => (isFields(matcher) ? (matcher.is ?? null) : matcher));
  const matcher: Value = Array.isArray(container)
    ? literals
    : { is: Object.fromEntries(members.map(({ step }, index) => [step, literals[index] ?? null])) };
  const guess = parts.find((part) => part.guess !== undefined)?.guess;
  return [{ field, matcher, isExact: true, needs: parts.flatMap(({ needs }) => needs), guess }];
}

function endOfList(field: string, length: number): Expectation {
  return { field: `${field}.${length}`, matcher: null, isExact: true, needs: [] };
}

/** A changed list of plain values reads better whole than index by index. */
function changedPaths({ differences, now }: RowHistory): (readonly string[])[] {
  const paths = differences.map(({ steps }) => {
    const above = steps.length > 1 ? observe(now, steps.slice(0, -1).join(".")) : undefined;
    const parent = above && asContainer(above.value, above.spelling);
    const isPlainList = Array.isArray(parent) && parent.every((item) => asContainer(item) === undefined);
    return isPlainList ? steps.slice(0, -1) : steps;
  });
  return distinctBy(paths, (steps) => steps.join("."));
}

/** A file's content is named once. The mode of a new file depends on the umask, unless it is a program or a link. */
function filePaths({ now, change }: RowHistory, paths: readonly (readonly string[])[]): string[][] {
  const { text, mode } = now.fields;
  const content = typeof text === "string" && text.length <= LONGEST_FILE_TEXT ? "text" : "sha256";
  const isUsualMode = change === "created" && /^[0246]+$/.test(textOf(mode ?? null));
  const fields = paths.flatMap(([field = ""]) => {
    if (field === "mode") return isUsualMode ? [] : field;
    return field === "path" ? field : content;
  });
  return [...new Set(fields)].map((field) => [field]);
}

/** What to expect of one value that the good run wrote. `field` is its whole path, and `spot.field` the last name in it. */
function expectScalar(field: string, observed: Observed, spot: Spot, known: Knowledge): Expectation {
  const { value } = observed;
  const exact = (matcher: Value, used: readonly Reference[] = [], guess?: string): Expectation => {
    return { field, matcher, isExact: true, needs: used.flatMap(({ subject }) => subject?.name ?? []), guess };
  };
  if (value === null || value === "") return exact(value);
  const reference = referenceFor(observed, spot, known.references);
  if (reference !== undefined) return exact(`\${${reference.path}}`, [reference], guessAbout([reference]));
  if (typeof value === "string" && known.isSecret(spot.field, value)) {
    return anyValue(field, "this may hold a credential, so it is not written down");
  }
  const clock = whyFromClock(observed, spot, known);
  if (clock !== undefined) return anyValue(field, clock);
  if (typeof value !== "string") return exact(value, [], coincidence(value, spot, known.references));

  const pieces = piecesOf(value, spot, known);
  const used = pieces.filter((piece) => typeof piece !== "string" && "path" in piece);
  const isSpelt = used.length === 0 && !known.task.includes(value);
  if (isSpelt && isPersonal(spot.table, field, value)) return { ...exact(literalText(value)), isPersonal: true };
  const [varies] = pieces.flatMap((piece) => (typeof piece !== "string" && "varies" in piece ? piece.varies : []));
  if (varies !== undefined && pieces.length === 1) return anyValue(field, varies);
  if (varies !== undefined || hasDollarBeforeReference(pieces)) {
    const guess = varies === undefined ? guessAbout(used) : `.+ stands for ${varies}`;
    return { ...exact({ matches: spellPieces(pieces, true) }, used, guess), isExact: false };
  }
  const wording = PROSE.test(value) ? "these exact words. If others would do, use contains" : undefined;
  const guess = wording ?? guessAbout(used) ?? deadline(observed, known) ?? coincidence(value, spot, known.references);
  return exact(numberIn(observed, spot) ?? spellPieces(pieces, false), used, guess);
}

function guessAbout([first]: readonly Reference[]): string | undefined {
  return first && `the good run wrote ${describe(first)} here`;
}

function whyFromClock(observed: Observed, { field }: Spot, { span, task }: Knowledge): string | undefined {
  if (span === undefined || task.includes(textOf(observed.value))) return undefined;
  return clockReading(observed, span) ?? (isStamp(field, observed) ? "a clock field" : undefined);
}

function deadline(observed: Observed, { span, task }: Knowledge): string | undefined {
  const days = span === undefined || task.includes(textOf(observed.value)) ? undefined : daysAhead(observed, span);
  if (days === undefined) return undefined;
  return `always this date. If it means the day of the run + ${days}, it fails tomorrow: make it a parameter`;
}

function describe({ path, subject, isPersonal }: Reference): string {
  if (isPersonal) return path;
  if (subject !== undefined) return `the key of ${subject.name}`;
  return path === "run.id" ? "the run's id" : `the parameter ${path}`;
}

/** An equal value whose name does not fit is left as it is, and pointed out. */
function coincidence(value: Value, { field }: Spot, references: readonly Reference[]): string | undefined {
  const equal = references.find(
    (reference) => textOf(reference.value) === textOf(value) && (reference.subject === undefined || isIdField(field)),
  );
  return equal && `only by chance ${describe(equal)}. If not, write "\${${equal.path}}"`;
}

/** Saving a sheet again turns 745.00 into 745, which an expected number reads and expected text does not. */
function numberIn(observed: Observed, { field }: Spot): Decimal | undefined {
  const text = textOf(observed.value);
  if (observed.spelling.kind !== "cell" || !CELL_NUMBER.test(text) || /version/i.test(field)) return undefined;
  const number = Decimal.parse(text);
  return number !== undefined && equals(number, observed) === true ? number : undefined;
}
