import { identifierOf, keywordOf, lexSql, type SqlToken, unquoteSql } from "../../core/contract/index.ts";
import { Decimal, type Fields, type Value } from "../../core/values/index.ts";
import type { ToolCall } from "../logs/trajectory.ts";

/** One use of a tool, in the form of a tool that does only that. */
export interface PlainCall {
  readonly phrase: string;
  /** For a general tool, what sets this use apart from its others, such as "update ticket". */
  readonly kind?: string;
  readonly arguments: Fields;
}

type Tokens = readonly SqlToken[];

const WRITES = [
  { verb: "update", opening: ["update"] },
  { verb: "create", opening: ["insert", "into"] },
  { verb: "delete", opening: ["delete", "from"] },
];

/**
 * The writes in a call's SQL, one for each row that it names with literals. Any other write has no arguments, and so is
 * known only to be a write. Undefined if the call holds no SQL that writes.
 */
export function statementsIn({ arguments: given }: ToolCall): PlainCall[] | undefined {
  const sql = given.sql ?? given.query ?? given.statement;
  if (typeof sql !== "string") return undefined;
  const statements = split(lexSql(sql, "sqlite"), ";");
  const writes = statements.flatMap(writesOf);
  if (writes.length === 0) return undefined;
  const last = statements.findLast((tokens) => tokens.length > 0);
  return last?.length === 1 && keywordOf(last[0]) === "rollback" ? [] : writes;
}

function writesOf(tokens: Tokens): PlainCall[] {
  const write = WRITES.find(({ opening }) => opening.every((word, index) => keywordOf(tokens[index]) === word));
  if (write === undefined) return [];
  const [name, ...rest] = unqualified(tokens.slice(write.opening.length));
  const table = identifierOf(name);
  if (table === undefined || !["set", "where", "values", "("].includes(keywordOf(rest[0]))) return [];
  const [clauses = []] = split(rest, "returning");
  const rows = write.verb === "create" ? inserted(clauses) : assigned(clauses);
  const phrase = `${write.verb} ${table}`;
  return (rows.length > 0 ? rows : [{}]).map((row) => ({ phrase, kind: phrase, arguments: row }));
}

/** The literals after SET, for each row of a WHERE that is `column = literal` or `column IN (literals)`. */
function assigned(tokens: Tokens): Fields[] {
  const [set = [], where = []] = split(tokens, "where");
  const [column, sign, ...rest] = unqualified(where);
  const key = identifierOf(column);
  const ids = keywordOf(sign) === "in" ? literals(rest) : [sign?.text === "=" ? literal(rest) : undefined];
  if (key === undefined || ids.includes(undefined)) return [];
  const values = split(set.slice(1), ",").flatMap((part) => {
    const [target, , ...expression] = unqualified(part);
    const name = identifierOf(target);
    const value = literal(expression);
    return name === undefined || value === undefined ? [] : [[name, value] as const];
  });
  return values.some(([name]) => name === key)
    ? []
    : ids.map((id) => Object.fromEntries([[key, id ?? null], ...values]));
}

/** Each row of `(columns) VALUES (…), (…)`, without the columns that get an expression. */
function inserted(tokens: Tokens): Fields[] {
  const [columns = [], rows = []] = split(tokens, "values");
  const names = columns.flatMap((token) => identifierOf(token) ?? []);
  return split(rows, ",").map((row) =>
    Object.fromEntries(
      literals(row).flatMap((value, index) => (value === undefined || !names[index] ? [] : [[names[index], value]])),
    ),
  );
}

/** Splits at a sign or a keyword that stands outside all brackets. */
function split(tokens: Tokens, separator: string): SqlToken[][] {
  const parts: SqlToken[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    if (token.text === "(") depth++;
    if (token.text === ")") depth--;
    if (depth === 0 && keywordOf(token) === separator) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts;
}

function unqualified(tokens: Tokens): Tokens {
  return tokens[1]?.text === "." ? tokens.slice(2) : tokens;
}

function literals(bracketed: Tokens): (Value | undefined)[] {
  const isList = bracketed[0]?.text === "(" && bracketed.at(-1)?.text === ")";
  return isList ? split(bracketed.slice(1, -1), ",").map(literal) : [undefined];
}

/** Undefined unless the tokens are one string, number, boolean or null. */
function literal(tokens: readonly SqlToken[]): Value | undefined {
  const text = tokens.map((token) => token.text).join("");
  if (tokens.length === 1 && text.startsWith("'")) return unquoteSql(text);
  const word = text.toLowerCase();
  if (word === "true" || word === "false") return word === "true";
  return word === "null" ? null : Decimal.parse(text);
}
