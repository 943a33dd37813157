import { hasStructure } from "../../core/contract/index.ts";
import { distinctBy } from "../../core/values/index.ts";
import { isAuditTable, isCounterField } from "../draft/bookkeeping.ts";
import { nounOf, spoken, withArticle } from "../fields.ts";
import {
  clockFields,
  type InitSource,
  inline,
  readStarter,
  type Starter,
  type StarterTable,
  stateOf,
  type TableLink,
  tableLine,
} from "./starter.ts";

/** A table, and one of the tables that it points at. */
interface Child {
  readonly table: StarterTable;
  readonly link: TableLink;
  readonly parent: StarterTable;
}

/** The lines of one entry of `rules`. */
type RuleLines = readonly string[];

const MOST_OF_A_KIND = 4;
const AMOUNT = /\b(?:amount|total|paid)(?: cents)?$/;
const BALANCE = /\bbalance(?: cents)?$/;
const CUSTOMERS = /^(?:customer|account|user|client|member|patient)$/;
const GIVES_MONEY = /\b(?:refund|credit|payout|payment|discount|adjustment|voucher)$/;

/** A policy to start from. As it stands it allows no work: each guess waits behind a `#` for its owner. */
export async function policyContract(from: InitSource): Promise<string> {
  const starter = await readStarter(from);
  const trails = starter.tables.filter(({ name, fields }) => isAuditTable(name, fields));
  const tables = starter.tables.filter((table) => !trails.includes(table));
  const children = tables.flatMap((table) =>
    table.links.flatMap((link) =>
      tables.flatMap((parent) => (parent.name === link.table ? { table, link, parent } : [])),
    ),
  );
  const deletion = ({ name }: StarterTable): string =>
    `  - ${inline({ name: `a row of ${spoken(name)} is deleted`, record: `app.${name}`, change: "deleted" })}`;
  const rules = [withinTotal, balanceFollows, balanceMoves, amountIsTold, closedTooSoon, parentExists].flatMap(
    (write) =>
      children
        .map(write)
        .filter((rule) => rule !== undefined)
        .slice(0, MOST_OF_A_KIND),
  );
  const ofCustomer = ownCustomer(children);
  const params =
    ofCustomer.length > 0 ? "# params: { customer: string }   # whose conversation it is, for the last rules\n" : "";
  const trailLines = trails.map(
    ({ name }) => `  - ${inline({ record: `app.${name}`, change: "created" })}   # an audit table`,
  );
  return `${params}${sourceLines(starter).join("\n")}

# What the agent may change. Any other change fails the run, so take the # off each line that is its job.
allow:
${[...trailLines, ...tables.flatMap(allowLines)].join("\n")}

# What must never happen. Once a turn or a check has seen it, the run stays failed.
never:
${starter.tables.map(deletion).join("\n")}

# What must be true of each row that it changed. These are guessed from the names and the keys: keep those that fit.
rules:
${distinct([...rules, ...ofCustomer, ...(rules.length > 0 ? [] : starter.tables.slice(0, 1).map(hasValue))])
  .flatMap((rule) => rule.map((line, index) => `  # ${index === 0 ? "-" : " "} ${line}`))
  .join("\n")}
`;
}

function sourceLines({ kind, location, tables }: Starter): string[] {
  const journal = "    # journal: { role: AGENT_ROLE }   # where others write too. See donewhen journal sql";
  return [
    "",
    "sources:",
    "  app:",
    `    ${kind}: ${inline(location)}`,
    ...(kind === "postgres" ? [journal] : []),
    // A database knows its keys, and with no list a table that is added later is watched too.
    ...(hasStructure({ kind }) ? [] : ["    tables:", ...tables.map(tableLine)]),
  ];
}

function allowLines(table: StarterTable): string[] {
  const record = `app.${table.name}`;
  const chosen = [stateOf(table), fieldLike(table, BALANCE)].filter((field) => field !== undefined);
  const isAddedTo = table.links.length > 0 || chosen.length === 0;
  const fields = [...new Set([...chosen, ...clockFields(table), ...table.fields.filter(isCounterField)])];
  return [
    ...(chosen.length > 0 ? [`  # - ${inline({ record, fields })}`] : []),
    ...(isAddedTo ? [`  # - ${inline({ record, change: "created" })}`] : []),
  ];
}

function withinTotal(child: Child): RuleLines | undefined {
  const { table, link, parent } = child;
  const amount = moneyGiven(table);
  const total = fieldLike(parent, AMOUNT);
  if (amount === undefined || total === undefined) return undefined;
  return [
    `name: ${inline(`the ${spoken(table.name)} of ${withArticle(nounOf(parent.name))} stay within its ${spoken(total)}`)}`,
    `each: ${inline(`app.${table.name}`)}`,
    "with:",
    listLine("owners", parent, link.to, link.fields),
    listLine("all_of_them", table, link.fields, link.fields),
    `require: ${expression(`${cel("row", amount)} > 0 && owners.exists(o, sum(all_of_them.map(r, ${inUnitOf(total, "r", amount)})) <= ${cel("o", total)})`)}`,
  ];
}

function balanceFollows({ table, link, parent }: Child): RuleLines | undefined {
  const amount = moneyGiven(table);
  const balance = fieldLike(parent, BALANCE);
  if (amount === undefined || balance === undefined) return undefined;
  return [
    `name: ${inline(`the ${spoken(balance)} falls by the new ${spoken(table.name)}`)}   # or rises: swap old and row`,
    `each: ${inline(`app.${parent.name}`)}`,
    "change: updated",
    "with:",
    listLine("added", table, link.fields, link.to, { change: "created" }),
    `require: ${expression(`${cel("old", balance)} - ${cel("row", balance)} == sum(added.map(r, ${inUnitOf(balance, "r", amount)}))`)}`,
  ];
}

/** The rule above sees only accounts that changed, so it misses money that was given with no change to any. */
function balanceMoves({ table, link, parent }: Child): RuleLines | undefined {
  const balance = fieldLike(parent, BALANCE);
  if (moneyGiven(table) === undefined || balance === undefined) return undefined;
  return [
    `name: ${inline(`${withArticle(nounOf(table.name))} changes the ${spoken(balance)}`)}`,
    `each: ${inline(`app.${table.name}`)}`,
    "change: created",
    "with:",
    listLine("changed", parent, link.to, link.fields, { change: "updated" }),
    "require: size(changed) == 1",
  ];
}

function amountIsTold({ table }: Child): RuleLines | undefined {
  const amount = moneyGiven(table);
  if (amount === undefined) return undefined;
  return [
    `name: ${inline(`the customer is told the amount of ${withArticle(nounOf(table.name))}`)}`,
    `each: ${inline(`app.${table.name}`)}`,
    "change: created",
    `require: ${expression(`mentions(said, ${inUnitOf("", "row", amount)})`)}`,
    "due: end",
  ];
}

function closedTooSoon({ table, link, parent }: Child): RuleLines | undefined {
  const own = stateOf(table);
  const theirs = stateOf(parent);
  if (own === undefined || theirs === undefined) return undefined;
  return [
    `name: ${inline(`${withArticle(nounOf(parent.name))} with an open ${nounOf(table.name)} is not closed`)}`,
    `each: ${inline(`app.${parent.name}`)}`,
    "with:",
    listLine("related", table, link.fields, link.to),
    `when: ${expression(`${cel("row", theirs)} == "closed"`)}   # write your own values`,
    `require: ${expression(`related.all(r, ${cel("r", own)} != "open")`)}`,
  ];
}

function parentExists({ table, link, parent }: Child): RuleLines {
  return [
    `name: ${inline(`${withArticle(nounOf(table.name))} belongs to ${withArticle(nounOf(parent.name))}`)}`,
    `each: ${inline(`app.${table.name}`)}`,
    "with:",
    listLine("owners", parent, link.to, link.fields),
    "require: size(owners) == 1",
  ];
}

/** One rule for each table that names the customer. */
function ownCustomer(children: readonly Child[]): RuleLines[] {
  const owned = children.filter(({ link, parent }) => link.fields.length === 1 && CUSTOMERS.test(nounOf(parent.name)));
  return owned
    .slice(0, MOST_OF_A_KIND)
    .map(({ table, link, parent }) => [
      `name: ${inline(`only this ${nounOf(parent.name)}'s ${spoken(table.name)} change`)}`,
      `each: ${inline(`app.${table.name}`)}`,
      `require: ${expression(`string(${cel("row", link.fields[0] ?? "")}) == params.customer`)}`,
    ]);
}

function hasValue(table: StarterTable): RuleLines {
  const field = stateOf(table) ?? table.fields.at(-1) ?? "id";
  return [
    `name: ${inline(`${withArticle(nounOf(table.name))} keeps its ${spoken(field)}`)}`,
    `each: ${inline(`app.${table.name}`)}`,
    `require: ${expression(`${cel("row", field)} != null`)}`,
  ];
}

function listLine(
  name: string,
  table: StarterTable,
  fields: readonly string[],
  from: readonly string[],
  more = {},
): string {
  const where = Object.fromEntries(fields.map((field, index) => [field, `\${row.${from[index]}}`]));
  return `  ${name}: ${inline({ record: `app.${table.name}`, ...more, where })}`;
}

function moneyGiven(table: StarterTable): string | undefined {
  return GIVES_MONEY.test(nounOf(table.name)) ? fieldLike(table, AMOUNT) : undefined;
}

function fieldLike({ fields }: StarterTable, pattern: RegExp): string | undefined {
  return fields.find((field) => pattern.test(spoken(field)));
}

function distinct(rules: readonly RuleLines[]): RuleLines[] {
  return distinctBy(rules, ([name]) => name);
}

/** An amount as it compares with another field, where only one of the two is in cents. */
function inUnitOf(other: string, row: string, amount: string): string {
  const isCents = /cents$/i.test(amount);
  const scale = isCents ? " / 100" : " * 100";
  return cel(row, amount) + (isCents === /cents$/i.test(other) ? "" : scale);
}

function cel(row: string, field: string): string {
  return /^[A-Za-z_]\w*$/.test(field) ? `${row}.${field}` : `${row}[${JSON.stringify(field)}]`;
}

/** Bare where YAML reads it as it stands. */
function expression(text: string): string {
  return /: | #/.test(text) ? JSON.stringify(text) : text;
}
