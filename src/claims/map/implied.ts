import { booleanOf } from "../../core/values/index.ts";
import type { ToolMeaning } from "../extract/tool-meaning.ts";
import { labelOf, looselySame } from "../names/statuses.ts";
import { stem, stemSet, stemsOf } from "../names/stems.ts";
import { STATUS_WORDS } from "../names/vocabulary.ts";
import { type RecordColumn, type RecordTable, statusColumn } from "../records/table.ts";
import type { Target } from "./plan.ts";

type Implied = Target["implied"];

/** These verbs often leave the status as it is, and set something else. */
const ASIDE_VERBS = stemSet("escalate merge archive");
const SURE_VERBS = stemSet("close solve resolve cancel reopen hold put place mark move set complete");
const UNDOES = /^(?:un[a-z]{3}|dis[a-z]{2}|deactiv|remov|clear|revok|revers|of$|stop)/;
const SWITCHED_ON = stemSet("is has enabled active on allowed");
const SHORTEST_ROOT = 5;
const MOST_LABELS = 40;

/** What a tool's name says that it writes, in the terms of this table. */
export function impliedBy(phrase: string, meaning: ToolMeaning, table: RecordTable): Implied {
  const status = knownStatus(meaning, table);
  const isInUse = status !== undefined && showsStatus(table, status.column, meaning.status ?? "");
  const flag = flagOf(phrase, meaning, table);
  return flag !== undefined && (flag.isOfPart || !isInUse) ? flag : (status ?? ownStatus(phrase, meaning, table));
}

/** `close_ticket` sets "closed". */
function knownStatus({ status, verb }: ToolMeaning, table: RecordTable): Implied {
  const column = statusColumn(table);
  if (status === undefined || column === undefined) return undefined;
  const isElsewhere = ASIDE_VERBS.has(verb) || table.columns.some(({ core }) => core.includes(verb));
  return isElsewhere && !SURE_VERBS.has(verb) && !showsStatus(table, column, status)
    ? undefined
    : { column, value: status };
}

function showsStatus(table: RecordTable, { path }: RecordColumn, status: string): boolean {
  return [...table.valuesOf(path)].some((value) => looselySame(status, value));
}

/** A column of true and false that the tool is named for: `locked` for `unlock_card`, and "Active" for `deactivate`. */
function flagOf(
  phrase: string,
  { status = "", verb, nouns }: ToolMeaning,
  table: RecordTable,
): (NonNullable<Implied> & { readonly isOfPart: boolean }) | undefined {
  const words = stemsOf(phrase);
  const isSwitch = verb === stem("enable") || ["active", "inactive"].map(labelOf).includes(labelOf(status));
  const isUndone = words.some((word) => UNDOES.test(word));
  const subjectOf = ({ core }: RecordColumn): string[] =>
    core.filter((word) => !SWITCHED_ON.has(word) && !table.contents.nouns.includes(word));
  const isOfVerb = (word: string): boolean =>
    word === verb || words.includes(`un${word}`) || labelOf(word) === labelOf(status);
  const flags = table.columns.filter((column) => {
    const values = [...table.valuesOf(column.path)];
    const subject = subjectOf(column);
    const isNamed = subject.every((word) => isOfVerb(word) || words.includes(word));
    const isFlag = values.length > 0 && values.every((value) => booleanOf(value, { kind: "cell" }) !== undefined);
    return isNamed && isFlag && !column.isId && (subject.length > 0 || isSwitch);
  });
  const [column] = flags.sort((a, b) => subjectOf(b).length - subjectOf(a).length);
  if (column === undefined || verb === stem("toggle")) return undefined;
  const subject = subjectOf(column);
  // A column that is named for the undoing itself, such as `disabled`, is set by it.
  const value = !isUndone || subject.some((word) => UNDOES.test(word));
  return { column, value, isOfPart: subject.some((word) => nouns.includes(word) && word !== verb) };
}

/** A status in the trade's own words, which the tool is named for and other rows show: "No Show" for `mark_no_show`. */
function ownStatus(phrase: string, { verb, status, action, nouns }: ToolMeaning, table: RecordTable): Implied {
  const words = stemsOf(phrase);
  if (status === undefined && words.some((word) => UNDOES.test(word))) return undefined;
  const isNamed = (label: string): boolean => {
    if (status !== undefined) return looselySame(status, label);
    const parts = stemsOf(label);
    // In most languages a verb and its participle begin alike.
    const deeds = nouns.filter((word) => !table.holds(word));
    if (action === undefined && parts.length === 1 && deeds.some((word) => shareRoot(word, parts[0] ?? "")))
      return true;
    return (
      (parts[0] === verb || verb === stem("mark")) && parts.length > 0 && parts.every((part) => words.includes(part))
    );
  };
  for (const column of table.columns.filter(
    ({ core, isId }) => !isId && (action === undefined || STATUS_WORDS.has(core.at(-1) ?? "")),
  )) {
    const labels = table.valuesOf(column.path);
    const value = labels.size > MOST_LABELS ? undefined : [...labels].find(isNamed);
    if (value !== undefined) return { column, value, isOwnWord: true };
  }
  return undefined;
}

function shareRoot(a: string, b: string): boolean {
  const length = Math.max(SHORTEST_ROOT, Math.min(a.length, b.length) - 2);
  return a !== b && a.length >= length && a.slice(0, length) === b.slice(0, length);
}
