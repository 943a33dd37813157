import { textOf } from "../../core/values/index.ts";
import { checkWrite, type WriteOutcome } from "../compare/write-check.ts";
import { nameOf } from "../extract/claimed-change.ts";
import { type Action, meaningOf } from "../extract/tool-meaning.ts";
import { KNOWN_THINGS } from "../names/vocabulary.ts";
import type { RecordTable } from "../records/table.ts";
import { type AuditMap, dictionary, type TableMap, type ToolMap } from "./audit-map.ts";
import { type Example, type Examples, mayOnlyRead } from "./examples.ts";
import type { Guesses } from "./guesses.ts";
import { refusalsOf, withHabits, withLabels } from "./learning.ts";
import type { InferredMap, TableFacts, Target, ToolPlan } from "./plan.ts";
import { factsOf } from "./table-facts.ts";
import { chooseTargets } from "./targets.ts";

const DOES: Record<Action, string> = {
  create: "creates rows of",
  update: "updates",
  delete: "deletes rows of",
  add: "adds to rows of",
  ignore: "is ignored for",
};
const UNITS = {
  minor: "minor units, such as cents",
  major: "the same unit as the records",
  "records-minor": "whole units, and the records count in cents",
};

/**
 * Infers the map: choose each tool's table, try its examples there, and keep what they show of the tool and of the
 * table. `stated` is the same in the form of a map file, and `guesses` gets each guess as a sentence.
 */
export function inferMap(
  examples: Examples,
  all: readonly RecordTable[],
  guesses: Guesses,
): InferredMap & { readonly stated: Omit<AuditMap, "params"> } {
  const { given } = guesses;
  const drafts = draftPlans(examples, all, given);
  const tried = new Map(
    [...drafts].map(([tool, plan]) => [
      tool,
      (examples.byTool.get(tool) ?? []).map(({ write }) => checkWrite(write, plan)),
    ]),
  );
  const tools = new Map<string, ToolPlan>();
  const stated = { tables: dictionary<TableMap>(given.tables), tools: dictionary<ToolMap>(given.tools) };
  for (const [tool, draft] of drafts) {
    const outcomes = tried.get(tool) ?? [];
    const targets = draft.targets.map((target) =>
      withHabits(
        target,
        outcomes.filter((one) => one.target === target),
      ),
    );
    const plan = { ...draft, targets, refusals: refusalsOf(outcomes) };
    tools.set(tool, plan);
    stated.tools[tool] = stateTool(plan, outcomes, guesses);
    for (const target of targets) stateLabels(target, outcomes, stated.tables, guesses);
  }
  const tables = new Map<RecordTable, TableFacts>();
  for (const table of all) {
    const aimed = [...tried].filter(([tool]) => tools.get(tool)?.targets.some((target) => target.table === table));
    if (aimed.length === 0) continue;
    const { facts, entry } = factsOf(
      table,
      aimed.flatMap(([, outcomes]) => outcomes),
      guesses,
    );
    tables.set(table, facts);
    stated.tables[table.name] = { ...entry, ...stated.tables[table.name] };
  }
  return { tools, tables, stated };
}

function draftPlans({ byTool }: Examples, tables: readonly RecordTable[], given: AuditMap): Map<string, ToolPlan> {
  const commonestFirst = [...byTool].sort(([, a], [, b]) => b.length - a.length);
  const draft = (tool: string, examples: readonly Example[]): ToolPlan => {
    const entry = given.tools[tool];
    const targets = entry?.action === "ignore" ? [] : chooseTargets(examples, tables, entry);
    const { action, object = "" } = meaningOf(examples[0]?.write.phrase ?? "");
    const onlyReads = mayOnlyRead(examples);
    // A table of unknown kind takes its kind from the first tool that fits it, which helps to place the others.
    for (const { table, action } of targets)
      if (table.kind === undefined && action !== "add" && KNOWN_THINGS.has(object)) table.contents.nouns.push(object);
    return {
      action: entry?.action ?? targets[0]?.action ?? action ?? (onlyReads ? "ignore" : "update"),
      key: entry?.id,
      targets: targets.map((target) => withLabels(target, given.tables[target.table.name])),
    };
  };
  const unnamed = tables.filter(({ kind }) => kind === undefined);
  const plans = new Map(commonestFirst.map(([tool, examples]) => [tool, draft(tool, examples)]));
  if (unnamed.every(({ kind }) => kind === undefined)) return plans;
  for (const [tool, examples] of commonestFirst)
    if (plans.get(tool)?.targets.length === 0) plans.set(tool, draft(tool, examples));
  return plans;
}

function stateTool({ action, targets }: ToolPlan, outcomes: readonly WriteOutcome[], guesses: Guesses): ToolMap {
  const write = outcomes[0]?.write;
  const given = guesses.given.tools[write?.tool ?? ""] ?? {};
  const assume = (guess: string): void => guesses.assume(write === undefined ? "" : nameOf(write), guess);
  const names = [...new Set(targets.map(({ table }) => table.name))];
  const [target] = targets;
  if (action === "ignore" && given.action === undefined) assume("only reads, since no table shows what it is sent");
  if (target === undefined) return { action, table: null, ...given };
  if (given.table === undefined) assume(`${DOES[action]} ${names.join(" or ")}`);
  const located = outcomes.flatMap(({ location }) =>
    location?.isKey && location.rows.length > 0 ? (location.by ?? []) : [],
  );
  const id = located[0]?.path;
  if (id !== undefined && given.id === undefined) assume(`${id} is the key`);
  if (target.reference !== undefined) assume(`${target.reference.path} is the row that the new one is made from`);
  const fields = dictionary<string | null>();
  for (const { path } of outcomes.flatMap(({ parts }) => parts.given)) {
    if (path.startsWith("(") || [...target.locators, target.reference].some((one) => one?.isKey && one.path === path))
      continue;
    const column = target.columnFor(path)?.path;
    fields[path] = column ?? null;
    if (column !== undefined && column !== path && given.fields?.[path] === undefined) assume(`${path} is ${column}`);
  }
  for (const [argument, unit] of Object.entries(target.units))
    if (given.units?.[argument] === undefined) assume(`${argument} is in ${UNITS[unit]}`);
  const { implied, sets } = target;
  if (implied !== undefined && !sets.some(({ column }) => column === implied.column))
    assume(`sets ${implied.column.path} to ${textOf(implied.value)}`);
  const table = names.length > 1 ? names : names[0];
  return { action, table, id, ...given, fields: { ...fields, ...given.fields }, units: target.units };
}

/** States the labels of the values that were really sent. */
function stateLabels(
  target: Target,
  outcomes: readonly WriteOutcome[],
  tables: AuditMap["tables"],
  guesses: Guesses,
): void {
  const { name } = target.table;
  for (const { claim } of outcomes.flatMap(({ checks }) => checks)) {
    if (claim === undefined) continue;
    const { path } = claim.column;
    const sent = textOf(claim.value);
    const values = dictionary(tables[name]?.values);
    const label = dictionary(target.labels[path])[sent];
    if (label === undefined || dictionary(values[path])[sent] !== undefined) continue;
    tables[name] = { ...tables[name], values: { ...values, [path]: { ...values[path], [sent]: label } } };
    guesses.assume(`${name}.${path}`, `${JSON.stringify(sent)} is shown as ${JSON.stringify(label)}`);
  }
}
