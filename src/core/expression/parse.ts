import { createRequire } from "node:module";
import type { ASTNode, ParseError } from "@marcbachmann/cel-js";
import { Decimal } from "../values/decimal.ts";
import type { Value } from "../values/value.ts";
import { ExpressionFault, type Loop, type Term } from "./term.ts";

interface Parser {
  parse(text: string): ASTNode;
}

const LONGEST = 10_000;
const LIMITS = { maxAstNodes: 2000, maxDepth: 50, maxListElements: 1000, maxMapEntries: 500, maxCallArguments: 32 };
// Loops stay calls, and are told apart below.
const NO_MACROS = { findMacro: () => undefined };
const LOOPS: readonly string[] = ["all", "exists", "exists_one", "filter", "map"] satisfies Loop[];

// What people bring from SQL, Python, JavaScript and the rest of the contract.
const SLIPS: readonly (readonly [RegExp, string])[] = [
  [/^\$\{/, "An expression takes no ${…}. Write row.FIELD or params.NAME."],
  [/^=>/, "Write a loop as list.all(item, item.amount > 0)."],
  [/^=/, "To compare, write == or !=."],
  [/^(?:and\b|&)/i, "Write && for and."],
  [/^(?:or\b|\|)/i, "Write || for or."],
  [/^not\b/i, "Write ! for not, as in !(x in list)."],
  [/^is\b/i, "Write == null or != null."],
  [/^[“”‘’]/, "Use straight quotes."],
];

let parser: Parser | undefined;

/**
 * Parses CEL with cel-js. Its evaluator is not used, because it holds 5 and "5" unequal, reads literals as floats and
 * cannot count its steps.
 */
export function parseExpression(text: string): Term {
  if (text.length > LONGEST)
    throw new ExpressionFault(0, "an expression has at most 10,000 characters. Split the rule.");
  // Loaded here, so that a contract without rules does not wait for it.
  parser ??= new (createRequire(import.meta.url)("#cel").Parser)(LIMITS, NO_MACROS) as Parser;
  try {
    return termOf(parser.parse(text));
  } catch (error) {
    if (error instanceof Error && error.name === "ParseError") throw syntaxFault(error as ParseError, text);
    throw error instanceof RangeError ? new ExpressionFault(0, "this nests too deep. Split the rule.") : error;
  }
}

function syntaxFault({ code, summary, range }: ParseError, text: string): ExpressionFault {
  const offset = range?.start ?? 0;
  const rest = text.slice(offset).trim();
  if (code === "limit_exceeded") return new ExpressionFault(offset, `this is too large (${summary}). Split the rule.`);
  if (!/^(?:un)?expected_/.test(code)) return new ExpressionFault(offset, `this is not valid CEL. ${summary}.`);
  if (rest === "") return new ExpressionFault(offset, "the expression ends too soon. Is a bracket or a value missing?");
  const [, advice = "See docs/rules.md for the syntax."] = SLIPS.find(([slip]) => slip.test(rest)) ?? [];
  return new ExpressionFault(offset, `"${/^(?:\w{1,40}|.)/u.exec(rest)?.[0]}" cannot stand here. ${advice}`);
}

function termOf(node: ASTNode): Term {
  const place = { start: node.start, end: node.end };
  switch (node.op) {
    case "value":
      return { ...place, op: "literal", value: literalOf(node) };
    case "id":
      return { ...place, op: "name", name: node.args };
    case ".":
    case ".?":
      return withField(termOf(node.args[0]), node.args[1], node.pos, node.end);
    case "[]":
    case "[?]": {
      const of = termOf(node.args[0]);
      const index = termOf(node.args[1]);
      return index.op === "literal" && typeof index.value === "string"
        ? withField(of, index.value, index.start, node.end)
        : { ...place, op: "index", of, index };
    }
    case "!_":
    case "-_":
      return { ...place, op: node.op === "!_" ? "!" : "negate", of: termOf(node.args) };
    case "?:": {
      const [test, ifTrue, ifFalse] = node.args;
      return { ...place, op: "?:", test: termOf(test), ifTrue: termOf(ifTrue), ifFalse: termOf(ifFalse) };
    }
    case "list":
      return { ...place, op: "list", items: node.args.map(termOf) };
    case "map":
      return { ...place, op: "object", entries: node.args.map(([key, value]) => [termOf(key), termOf(value)]) };
    case "call":
      return callOf(node.args[0], node.args[1].map(termOf), place);
    case "rcall": {
      const [name, receiver, args] = node.args;
      return methodOf(name, termOf(receiver), args.map(termOf), place, node.input.indexOf(name, receiver.end));
    }
    default:
      return { ...place, op: node.op, left: termOf(node.args[0]), right: termOf(node.args[1]) };
  }
}

/** A number is read again from its text, since the parser has rounded it. */
function literalOf({ args, input, start, end }: Extract<ASTNode, { op: "value" }>): Value {
  if (typeof args === "string" && args.includes("${") && !/^r/i.test(input.slice(start))) {
    throw new ExpressionFault(start, 'an expression takes no ${…}. Write params.NAME, or r"${" for that very text.');
  }
  if (args === null || typeof args === "string" || typeof args === "boolean") return args;
  if (args instanceof Uint8Array) throw new ExpressionFault(start, "rules have no bytes. Write text, without the b.");
  const spelt = input.slice(start, end).replace(/u$/i, "");
  const number = /^0x/i.test(spelt) ? Decimal.of(BigInt(spelt)) : Decimal.parse(spelt);
  if (number === undefined) throw new ExpressionFault(start, `${spelt} has too many digits.`);
  return number;
}

function withField(of: Term, step: string, place: number, end: number): Term {
  return of.op === "field"
    ? { ...of, end, steps: [...of.steps, step], places: [...of.places, place] }
    : { op: "field", start: of.start, end, of, steps: [step], places: [place] };
}

type Span = Pick<Term, "start" | "end">;

function callOf(name: string, args: readonly Term[], span: Span): Term {
  if (name !== "has") return { ...span, op: "call", name, place: span.start, args };
  const [of, extra] = args;
  if (of?.op === "field" && extra === undefined) return { ...span, op: "has", of };
  throw new ExpressionFault(span.start, "has takes one field, as in has(row.note).");
}

function methodOf(name: string, of: Term, args: readonly Term[], span: Span, place: number): Term {
  const [variable, first, second] = args;
  const isNamed = variable?.op === "name" && first !== undefined;
  if (name === "bind" && of.op === "name" && of.name === "cel") {
    if (isNamed && second && args.length === 3)
      return { ...span, op: "bind", name: variable.name, of: first, body: second };
    throw new ExpressionFault(place, "write cel.bind(NAME, VALUE, EXPRESSION).");
  }
  if (!LOOPS.includes(name)) return { ...span, op: "call", name, place, args: [of, ...args] };
  if (!isNamed || args.length > (name === "map" ? 3 : 2)) {
    throw new ExpressionFault(
      place,
      `${name} takes a name and an expression, as in list.${name}(item, item.amount > 0).`,
    );
  }
  const loop = { ...span, name: variable.name, of, body: first };
  if (second === undefined) return { ...loop, op: name as Loop };
  return { ...loop, op: "map", of: { ...loop, op: "filter" }, body: second };
}
