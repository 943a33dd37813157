import { identifierOf, keywordOf, lexSql, type SqlToken, unquoteSql } from "../../core/contract/index.ts";
import { asContainer, Decimal, type Fields, isFields, stringifyJson, type Value } from "../../core/values/index.ts";
import type { ToolCall } from "../logs/trajectory.ts";
import { memoizeName, stemsOf } from "../names/stems.ts";
import { type ClaimedChange, partsOf } from "./claimed-change.ts";
import { type Action, meaningOf } from "./tool-meaning.ts";

const NAMES_KIND = /^(?:table|s?object|entity|resource|collection|module|record(?=_?type))_?(?:type|name|api_?name)?$/i;
const NAMES_ACTION = /^(?:action|operation|op|method)$/i;
const BATCH = /^(?:inputs|records|rows|updates|objects)$/i;
const REPORTS_CHANGE =
  /"(?:created|updated|deleted)"\s*:\s*true|\bsuccessfully (?!retriev|fetch|found|load|read)\w+ed\b/i;
const DRY_RUN = /^(?:dry_?run|preview|simulate|(?:validate|check|preview)_?only)$/i;
const ACKNOWLEDGES = /^\W*(?:(?:status|result)\W+)?(?:ok|success|done)(?:\W+true)?\W*$/i;

const SQL_WRITES = [
  { verb: "update", opening: ["update"] },
  { verb: "create", opening: ["insert", "into"] },
  { verb: "delete", opening: ["delete", "from"] },
];

const HTTP_VERBS = new Map([
  ["GET", "get"],
  ["POST", "create"],
  ["PUT", "update"],
  ["PATCH", "update"],
  ["DELETE", "delete"],
]);
const ROUTING = /^(?:api|rest|now|table|services|data|sobjects|objects|v\d[\d.]*|latest)$/i;

const isLookUp = memoizeName(
  (name: string) => /^(?:get|list|search|find|read)[_A-Z]/.test(name) && !/or_?create/i.test(name),
);
const isSelector = memoizeName((name: string) => NAMES_KIND.test(name) || NAMES_ACTION.test(name));

/** The changes that a call asks for: none for one that reads, and several for a batch. */
export function callWrites(call: ToolCall, actionFor: (tool: string) => Action | undefined): ClaimedChange[] {
  const stated = actionFor(call.name);
  if (stated === "ignore" || (stated === undefined && isLookUp(call.name))) return [];
  const { phrase, kind, arguments: given } = statementIn(call) ?? requestIn(call) ?? generalToolCall(call);
  const tool = kind === undefined ? call.name : `${call.name}:${kind}`;
  const action = (kind === undefined ? stated : actionFor(tool)) ?? meaningOf(phrase).action;
  if (action === "ignore" || (action === undefined && !answersLikeWrite(call))) return [];
  for (const name in given) if (given[name] === true && DRY_RUN.test(name)) return [];
  const basis = call.failed ? "failed" : "call";
  const parts = batchOf(given, phrase);
  const results = parts.length > 1 || parts[0] !== given ? resultsOf(call.result, parts.length) : [call.result];
  return parts.map((part, index) => ({
    tool,
    phrase,
    arguments: part,
    result: call.failed ? undefined : results[index],
    at: call.at,
    basis,
    // Set here because a later `{ ...write, quote }` is several times slower if it adds a property.
    quote: undefined,
  }));
}

/**
 * Guesses from its result whether a tool with an unknown verb writes. One that takes an id and only answers "ok" does.
 */
function answersLikeWrite({ name, arguments: given, result = "" }: ToolCall): boolean {
  if (REPORTS_CHANGE.test(result.slice(0, 300))) return true;
  if (!ACKNOWLEDGES.test(result)) return false;
  return partsOf({ tool: name, phrase: name, arguments: given, basis: "call" }).ids.length > 0;
}

interface PlainCall {
  readonly phrase: string;
  /** For a general tool, what sets this use apart from its others, such as "update ticket". */
  readonly kind?: string;
  readonly arguments: Fields;
}

/** General tools take the kind of record, or the verb, as an argument. */
function generalToolCall({ name, arguments: given }: ToolCall): PlainCall {
  const selectors = Object.keys(given).filter((key) => isSelector(key) && typeof given[key] === "string");
  if (selectors.length === 0) return { phrase: name, arguments: given };
  const isGeneral = meaningOf(name).action === undefined || /manage|write/i.test(name);
  const verb = selectors.find((key) => isGeneral && NAMES_ACTION.test(key) && meaningOf(String(given[key])).action);
  const noun = selectors.find((key) => NAMES_KIND.test(key) && /^[a-z][\w .]*$/i.test(String(given[key])));
  const said = verb && given[verb];
  const named = noun && given[noun];
  return {
    phrase: [said, named && said ? "" : name.replace(said ? /manage|write/i : /items?$/i, ""), named].join(" "),
    kind: [said, named].filter(Boolean).join(" ") || undefined,
    arguments: Object.fromEntries(Object.entries(given).filter(([key]) => key !== verb && key !== noun)),
  };
}

function batchOf(given: Fields, phrase: string): Fields[] {
  for (const name in given) {
    const list = given[name];
    if (!Array.isArray(list) || list.length === 0) continue;
    const { [name]: _, ...rest } = given;
    const stems = stemsOf(name);
    const { nouns } = meaningOf(phrase);
    const isOnlyId = !Object.keys(rest).some((other) => stemsOf(other).at(-1) === "id" && stems.length > 1);
    const namesObject = stems.length === 1 || (stems.length === 2 && nouns.at(-1) === stems[0]);
    if (/(?:id|key)s$/i.test(name) && namesObject && isOnlyId) {
      return list.map((id) => ({ ...rest, [name.slice(0, -1)]: id }));
    }
    const isBatch = BATCH.test(name) || (Object.keys(rest).length === 0 && nouns.at(-1) === stems[0]);
    if (isBatch && list.every(isFields)) return list.map((part) => ({ ...rest, ...part }));
  }
  return [given];
}

/** A batch's results are in the order of its inputs, where there are as many. */
function resultsOf(result: string | undefined, count: number): string[] {
  const container = asContainer(result ?? null);
  const lists: Value[] = isFields(container) ? Object.values(container) : [container ?? null];
  const list = lists.find((candidate) => Array.isArray(candidate) && candidate.length === count);
  return Array.isArray(list) ? list.map(stringifyJson) : [];
}

/** Reads SQL that writes literal values to one row. Any other write is known only to be a write. */
function statementIn({ arguments: given }: ToolCall): PlainCall | undefined {
  const sql = given.sql ?? given.query ?? given.statement;
  const tokens = typeof sql === "string" ? lexSql(sql, "sqlite") : [];
  const write = SQL_WRITES.find(({ opening }) => opening.every((word, index) => keywordOf(tokens[index]) === word));
  if (write === undefined) return undefined;
  const named = tokens.slice(write.opening.length);
  const [name, ...clauses] = named[1]?.text === "." ? named.slice(2) : named;
  const table = identifierOf(name);
  if (table === undefined || !["set", "where", "values", "("].includes(keywordOf(clauses[0]))) return undefined;
  const phrase = `${write.verb} ${table}`;
  return { phrase, kind: phrase, arguments: write.verb === "create" ? inserted(clauses) : assigned(clauses) };
}

/** The literals after SET and WHERE, if the WHERE is a single `column = literal`. */
function assigned(tokens: readonly SqlToken[]): Fields {
  const words = tokens.map(keywordOf);
  const where = words.lastIndexOf("where");
  const end = words.findIndex((word, index) => index > where && (word === ";" || word === "returning"));
  const key = where < 0 ? undefined : assignment(tokens.slice(where + 1, end < 0 ? undefined : end));
  if (key === undefined) return {};
  const set = commaSeparated(tokens.slice(1, where)).map(assignment);
  return Object.fromEntries([...set.filter((entry) => entry !== undefined), key]);
}

function assignment(tokens: readonly SqlToken[]): [string, Value] | undefined {
  const [column, sign, ...rest] = tokens[1]?.text === "." ? tokens.slice(2) : tokens;
  const name = identifierOf(column);
  const value = literal(rest);
  return name === undefined || sign?.text !== "=" || value === undefined ? undefined : [name, value];
}

/** The first row of `(columns) VALUES (literals)`. */
function inserted(tokens: readonly SqlToken[]): Fields {
  const words = tokens.map(keywordOf);
  const close = words.indexOf(")");
  if (words[0] !== "(" || words[close + 1] !== "values" || words[close + 2] !== "(") return {};
  const values = commaSeparated(tokens.slice(close + 3, words.indexOf(")", close + 1))).map(literal);
  if (values.includes(undefined)) return {};
  const names = tokens.slice(1, close).flatMap((token) => identifierOf(token) ?? []);
  return Object.fromEntries(names.map((name, index) => [name, values[index] ?? null]));
}

function commaSeparated(tokens: readonly SqlToken[]): SqlToken[][] {
  const parts: SqlToken[][] = [[]];
  for (const token of tokens) {
    if (token.text === ",") parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts;
}

/** Undefined unless the tokens are one string, number, boolean or null. */
function literal(tokens: readonly SqlToken[]): Value | undefined {
  const text = tokens.map((token) => token.text).join("");
  if (tokens.length === 1 && text.startsWith("'")) return unquoteSql(text);
  const word = text.toLowerCase();
  if (word === "true" || word === "false") return word === "true";
  return word === "null" ? null : Decimal.parse(text);
}

/** Reads a call to a general HTTP tool by the conventions of REST: `PUT /tickets/7` updates ticket 7. */
function requestIn({ arguments: given }: ToolCall): PlainCall | undefined {
  const { method } = given;
  if (typeof method !== "string") return undefined;
  const url = given.url ?? given.path ?? given.endpoint;
  if (typeof url !== "string") return undefined;
  let verb = HTTP_VERBS.get(method.toUpperCase());
  if (verb === undefined) return undefined;
  const path = url.replace(/^\w+:\/\/[^/]*|(?:\.json)?(?:[?#].*)?$/g, "");
  const ids: Fields = {};
  let noun = "";
  let endsInId = false;
  for (const step of path.split("/").filter((part) => part !== "" && !ROUTING.test(part))) {
    endsInId = /\d/.test(step) && noun !== "";
    if (endsInId) ids[`${noun}_id`] = step;
    else if (!step.endsWith("s") && noun !== "" && meaningOf(step).action !== undefined) verb = step;
    else if (step === "search" || step === "query") verb = "get";
    else if (!/\d/.test(step)) noun = step;
  }
  const phrase = `${verb === "create" && endsInId ? "update" : verb} ${noun}`;
  const body = asContainer(given.body ?? given.json ?? given.data ?? given.payload ?? null);
  return { phrase, kind: phrase, arguments: { ...ids, ...(isFields(body) && body) } };
}
