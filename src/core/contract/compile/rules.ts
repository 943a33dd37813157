import { nearest } from "../../errors.ts";
import { analyse, type Meaning } from "../../expression/analyse.ts";
import { parseExpression } from "../../expression/parse.ts";
import { ExpressionFault } from "../../expression/term.ts";
import type { Matcher, Test } from "../../values/matcher.ts";
import { ContractProblem, type Place, placeInText } from "../problem.ts";
import type { Expression, Rule, RuleList, RuleRead } from "../rule.ts";
import type { RuleDocument } from "../schema/rules.ts";
import type { RecordSelector } from "../selector.ts";
import { referencesOf, splitReference } from "../template.ts";
import { type CheckScope, compileRecordSelector } from "./checks.ts";
import { checkReferences } from "./references.ts";

const BARE_REFERENCE = /^[$:{\s]*(\w+)\.([\w.*]+)[\s}]*$/;
const ROWS = ["row", "old"];
// CEL's own words, which its parser takes for no name.
const KEYWORDS =
  /^(?:true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while|__proto__|prototype|cel)$/;

export function compileRule(written: RuleDocument, at: Place, scope: CheckScope): Rule {
  for (const key of ["name", "hint"] as const) checkReferences(written[key], [...at, key], { params: scope.params });
  const each = compileEach(written, at, scope);
  const rows = each === undefined ? [] : ROWS;
  const names = new Map<string, Meaning>([
    ...rows.map((name) => [name, "row"] as const),
    ["params", scope.params],
    ["run", ["id"]],
    ["now", "a time"],
    ["reply", "text"],
    ["said", "text"],
  ]);
  const listNames = Object.keys(written.with ?? {});
  const lists = Object.entries(written.with ?? {}).map(([name, list]): RuleList => {
    const place = [...at, "with", name];
    if (names.has(name) || ROWS.includes(name) || KEYWORDS.test(name)) {
      throw new ContractProblem(place, `the name "${name}" is taken. Choose another.`);
    }
    const selector = compileRecordSelector(list, place, {
      ...scope,
      rows: [...rows, ...listNames],
      mayLookUp: true,
      isInRule: true,
    });
    refuseBareReferences(selector, scope.params, listNames);
    if (list.at === "seal" && selector.change?.includes("created")) {
      throw new ContractProblem([...place, "at"], "a created row was not there at the seal. Leave at out.");
    }
    return { ...selector, id: place.join("."), name, isAtSeal: list.at === "seal" };
  });
  for (const { name } of lists) names.set(name, "rows");
  const when = written.when === undefined ? undefined : compileExpression(written.when, [...at, "when"], names);
  const require = compileExpression(written.require, [...at, "require"], names);
  const rule: Rule = {
    id: at.join("."),
    name: written.name ?? written.require.trim().replace(/\s+/g, " ").replaceAll("${", "$$${"),
    hint: written.hint,
    each,
    with: lists,
    when: when?.expression,
    require: require.expression,
    reads: [...lists.flatMap((list) => referredTo(list, listNames)), ...(when?.reads ?? []), ...require.reads],
    isDueAtEnd: written.due === "end",
    at,
  };
  refuseAbsentRows(rule);
  return rule;
}

function compileEach({ each, change }: RuleDocument, at: Place, scope: CheckScope): Rule["each"] {
  if (each === undefined && change !== undefined) {
    throw new ContractProblem([...at, "change"], "change says which rows of each are meant. Add each: SOURCE.TABLE.");
  }
  try {
    return each === undefined
      ? undefined
      : compileRecordSelector({ record: each, change: change ?? ["created", "updated"] }, at, scope);
  } catch (error) {
    if (!(error instanceof ContractProblem) || error.at.at(-1) !== "record") throw error;
    throw new ContractProblem([...at, "each"], error.message.replace(/^record/, "each"), error.code);
  }
}

function compileExpression(
  text: string,
  at: Place,
  names: ReadonlyMap<string, Meaning>,
): { expression: Expression; reads: RuleRead[] } {
  try {
    const term = parseExpression(text);
    const reads = analyse(term, names).map(({ offset, ...use }) => ({ ...use, at: placeInText(at, offset) }));
    return { expression: { text, term, at }, reads };
  } catch (error) {
    throw error instanceof ExpressionFault ? new ContractProblem(placeInText(at, error.offset), error.message) : error;
  }
}

function referredTo(list: RuleList, listNames: readonly string[]): RuleRead[] {
  return list.where.flat().flatMap(({ matcher, at }) =>
    referencesOf(matcher)
      .map(splitReference)
      .filter(({ name, path }) => [...ROWS, ...listNames].includes(name) && path !== "")
      .map(({ name, path }) => {
        const isOfList = listNames.includes(name);
        if (listNames.indexOf(name) >= listNames.indexOf(list.name)) {
          throw new ContractProblem(at, `a where can use only the lists above it. Move ${name} up.`);
        }
        const field = isOfList ? path.replace(/^(?:\*|\d+)(?:\.|$)/, "") : path;
        const meant = isOfList ? `*.${field || "FIELD"}` : path;
        if (
          meant !== path ||
          (path.split(".").includes("*") && testsOf(matcher).some(({ operator }) => operator === "is"))
        ) {
          const lead = isOfList ? `${name} may have several rows` : "with a *, this is a list";
          throw new ContractProblem(at, `${lead}. Write { in: "\${${name}.${meant}}" }.`);
        }
        if (isOfList && list.change?.includes("unchanged")) {
          throw new ContractProblem(at, "a list with change: unchanged cannot go by another list. Leave change out.");
        }
        return { name, path: field, isWhole: true, at };
      }),
  );
}

/** `id: row.id` asks for the very text "row.id". No row has that, so the list would be empty and its rule pass. */
function refuseBareReferences({ where }: RecordSelector, params: readonly string[], lists: readonly string[]): void {
  for (const { matcher, at } of where.flat()) {
    const tests = testsOf(matcher).filter(({ operator }) => operator !== "glob" && operator !== "matches");
    for (const text of tests.flatMap(({ operand }) => operand).filter((value) => typeof value === "string")) {
      const [, name = "", path = ""] = (!text.startsWith("${") && BARE_REFERENCE.exec(text)) || [];
      // A list's name needs its *, since owners.txt is a fine path for a list of owners.
      const isRow = ROWS.includes(name) || (lists.includes(name) && path.startsWith("*"));
      const meant =
        isRow || `${name}.${path}` === "run.id" ? `${name}.${path}` : name === "params" && nearest(path, params);
      if (!meant) continue;
      const advice = `Write "\${${meant}}". For that very text, write { glob: "${text}" }.`;
      throw new ContractProblem(at, `"${text}" is plain text here. ${advice}`);
    }
  }
}

function testsOf(matcher: Matcher): Exclude<Test, { matcher: Matcher }>[] {
  return matcher.flatMap((test) => ("matcher" in test ? testsOf(test.matcher) : test));
}

/** A field of `old` where every row is new, or of `row` where every row is gone, could never be read. */
function refuseAbsentRows({ each, reads }: Rule): void {
  const absent = { created: "old", deleted: "row" }[each?.change?.join() ?? ""];
  const read = reads.find(({ name, path }) => name === absent && path !== "");
  if (read === undefined) return;
  const other = absent === "old" ? "row" : "old";
  throw new ContractProblem(read.at, `a ${each?.change?.join()} row has no ${absent}. Write ${other}.${read.path}.`);
}
