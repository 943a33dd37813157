import { suggest } from "../../errors.ts";
import { isFields, type Value } from "../../values/value.ts";
import { ContractProblem, type Place } from "../problem.ts";
import type { Dialect } from "../sql-lexer.ts";
import { parseSqlText, type SqlText } from "../sql-text.ts";
import { hasUnclosedReference, partsOf, splitReference } from "../template.ts";

/** What references may name at one spot in a contract. */
export interface Scope {
  readonly params: readonly string[];
  readonly rows?: readonly string[];
  /** Rows that are bound, but too late for this spot. */
  readonly laterRows?: readonly string[];
  readonly env?: boolean;
  /** `rows` are a rule's own row and its lists. */
  readonly isInRule?: boolean;
  /** A command has the network unless it says otherwise. */
  readonly hasNetwork?: boolean;
}

export const RESERVED_NAMES = ["run", "env"];

export function checkReferences(value: Value | undefined, at: Place, scope: Scope): void {
  if (Array.isArray(value)) for (const item of value) checkReferences(item, at, scope);
  if (isFields(value)) for (const [key, field] of Object.entries(value)) checkReferences(field, [...at, key], scope);
  if (typeof value !== "string") return;
  if (hasUnclosedReference(value)) throw new ContractProblem(at, "a ${ is not closed. For a literal ${, write $${.");
  for (const part of partsOf(value)) {
    if ("reference" in part) checkReference(part.reference, `\${${part.reference}}`, at, scope);
  }
}

export function compileSql(sql: string, dialect: Dialect, at: Place, scope: Scope): SqlText {
  const spliced = partsOf(sql).find((part) => "reference" in part);
  if (spliced !== undefined) {
    throw new ContractProblem(
      at,
      `values are bound in SQL, never spliced. Write :${spliced.reference}, without quotes.`,
    );
  }
  const query = parseSqlText(
    sql.replaceAll("$${", () => "${"),
    dialect,
  );
  if (query.hasSecondStatement) throw new ContractProblem(at, "this holds more than one statement. Keep one SELECT.");
  for (const reference of query.references) checkReference(reference, `:${reference}`, at, scope);
  const quoted = scope.params.find((param) => query.text.some((text) => text.includes(`':${param}'`)));
  if (quoted !== undefined) throw new ContractProblem(at, `in quotes, ':${quoted}' is plain text. Write :${quoted}.`);
  return query;
}

function checkReference(reference: string, spelt: string, at: Place, scope: Scope): void {
  const fault = faultOf(reference, scope);
  if (fault !== undefined) throw new ContractProblem(at, `${spelt} ${fault}`);
}

function faultOf(reference: string, { params, rows = [], laterRows = [], env, isInRule }: Scope): string | undefined {
  const { name, path } = splitReference(reference);
  if (reference === "run.id" || params.includes(reference)) return undefined;
  if (name === "env") {
    if (!env) return "is only for connection settings in sources. Pass this value as a parameter.";
    return path === "" ? "needs the name of a variable: ${env.NAME}." : undefined;
  }
  if (rows.includes(name)) return path === "" ? `is a whole row. Name one of its fields, as in ${name}.id.` : undefined;
  if (laterRows.includes(name)) {
    return `is not bound yet. Selecting can use only rows bound by earlier checks: move that check up, or put this under expect.`;
  }
  if (path === "") return `is not a parameter.${suggest(name, params) || " Declare it under params."}`;
  if (name === "params" && params.includes(path)) return `is written \${${path}} outside an expression.`;
  if (isInRule)
    return `names no row and no list.${suggest(name, rows)} For a list's rows, write { in: "\${LIST.*.${path}}" }.`;
  return `names no bound row.${suggest(name, rows) || ` Bind one with as: ${name}.`}`;
}
