import { isStructure, STRUCTURE_KEY } from "../../core/contract/index.ts";
import type { RowHistory } from "../../core/judge/index.ts";
import { fieldOf, stringifyJson, textOf } from "../../core/values/index.ts";
import { isFiles, nounOf, spoken, withArticle } from "../fields.ts";
import type { DraftCheck, Expectation, Subject } from "./subject.ts";

const LONGEST_VALUE = 40;
const TELLING_FIELD = /status|state|stage/i;

/** A name that says what one row's check says: "the ticket's status is hold", "a refund is created". */
export function nameCheck(
  { table, row }: Subject,
  where: readonly Expectation[],
  expect: readonly Expectation[],
): string {
  if (isStructure(table.evidence.table, table.evidence.fields)) return namePart(row);
  const noun = nounOf(table.evidence.table);
  const isKeyed = where.length > 0 && where.every(({ field }) => table.evidence.key.includes(field));
  const values = where.flatMap((condition) => shortValue(condition) ?? []).join(" ");
  if (row.change === "created" && !isKeyed) {
    return `${withArticle(noun)} is created${values && `: ${where.flatMap(phrase).join(", ")}`}`;
  }
  const which = isKeyed && values !== "" ? `${noun} ${values}` : `the ${noun}`;
  if (row.change !== "updated") return `${which} ${row.change === "unchanged" ? "exists" : `is ${row.change}`}`;
  const main = expect.find(({ field }) => TELLING_FIELD.test(field)) ?? (expect.length === 1 ? expect[0] : undefined);
  const value = main && !isFiles(table) ? shortValue(main) : undefined;
  if (main !== undefined && value !== undefined)
    return `${which}${which.startsWith("the ") ? "'s" : ":"} ${spoken(main.field)} is ${value}`;
  return `${which} is updated`;
}

/** "the index by_status of tickets is created". */
function namePart({ now: { fields }, change }: RowHistory): string {
  const [kind, table, name] = STRUCTURE_KEY.map((field) =>
    textOf(fieldOf(fields, field)).replaceAll("${", () => "$${"),
  );
  return `the ${kind} ${name}${table === "" || table === name ? "" : ` of ${table}`} is ${change}`;
}

export function nameGroup({ table, row }: Subject, count: number): string {
  return `${count} rows of ${spoken(table.evidence.table)} are ${row.change}`;
}

export function distinctlyNamed(checks: readonly DraftCheck[]): DraftCheck[] {
  const counts = new Map<string, number>();
  return checks.map((check) => {
    const count = (counts.get(check.name) ?? 0) + 1;
    counts.set(check.name, count);
    return count === 1 ? check : { ...check, name: `${check.name} (${count})` };
  });
}

function phrase(condition: Expectation): string[] {
  const value = shortValue(condition);
  return value === undefined ? [] : [`${spoken(condition.field)} ${value}`];
}

/** A name may refer to parameters, and not to rows. */
function shortValue({ matcher, isExact, needs, isPersonal }: Expectation): string | undefined {
  if (!isExact || isPersonal || needs.length > 0) return undefined;
  const text =
    matcher === null || matcher === "" ? "empty" : typeof matcher === "string" ? matcher : stringifyJson(matcher);
  return text.length <= LONGEST_VALUE && !/^[[{]|\n/.test(text) ? text : undefined;
}
