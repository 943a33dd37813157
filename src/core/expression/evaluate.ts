import { Decimal } from "../values/decimal.ts";
import { textOf } from "../values/json.ts";
import { negate, type Truth } from "../values/truth.ts";
import { calculate } from "./arithmetic.ts";
import type { Budget } from "./budget.ts";
import { areEqual, isAmong, isOrdered } from "./compare.ts";
import { FUNCTIONS } from "./functions.ts";
import { asBoolean, asInteger, asList, notA } from "./kinds.ts";
import {
  amountOf,
  type CelValue,
  cellOf,
  fromTruth,
  is,
  isNothing,
  listOf,
  opened,
  type Unknown,
  unknown,
} from "./operand.ts";
import { nameOperand, showOperand } from "./show.ts";
import type { Term } from "./term.ts";
import type { Traced } from "./trace.ts";

/** Where an expression gets its names, and whom it tells what it read. */
export interface EvaluationContext {
  readonly budget: Budget;
  valueOf(name: string): CelValue;
  /** Called for a field that was read and is null. */
  onNull?(term: Term): void;
  /** If present, it is filled with what the answer rests on. */
  readonly trace?: Traced[];
}

/** The names that loops and `cel.bind` have given, innermost first. */
interface Local {
  readonly name: string;
  readonly value: CelValue;
  readonly outer: Local | undefined;
  readonly isInLoop: boolean;
}

type TermOf<Op extends Term["op"]> = Term & { readonly op: Op };

const numbers = new WeakMap<Decimal, CelValue>();

/** Throws `OverBudget` when the steps run out. Every other error is an undecided answer. */
export function decide(term: Term, around: EvaluationContext): Truth {
  return test(term, around, undefined);
}

export function evaluate(term: Term, around: EvaluationContext, local?: Local): CelValue {
  const value = reckon(term, around, local);
  if (around.trace !== undefined && term.op !== "literal")
    around.trace.push({ term, value, isInLoop: local?.isInLoop ?? false });
  return value;
}

function test(term: Term, around: EvaluationContext, local: Local | undefined): boolean | Unknown {
  return asBoolean(evaluate(term, around, local));
}

function reckon(term: Term, around: EvaluationContext, local: Local | undefined): CelValue {
  const { budget } = around;
  budget.spend(1);
  switch (term.op) {
    case "literal":
      return literal(term.value);
    case "name":
      for (let at = local; at !== undefined; at = at.outer) if (at.name === term.name) return at.value;
      return around.valueOf(term.name);
    case "field":
    case "index": {
      const value = term.op === "field" ? field(term, around, local) : item(term, around, local);
      if (isNothing(value)) around.onNull?.(term);
      return value;
    }
    case "has": {
      const isOfNoRow = term.of.op === "field" && reckon(term.of.of, { ...around, trace: undefined }, local) === null;
      const value = isOfNoRow ? null : evaluate(term.of, around, local);
      return is(value, "unknown") ? value : !isNothing(value);
    }
    case "!":
      return fromTruth(negate(test(term.of, around, local)));
    case "negate":
      return calculate("*", evaluate(term.of, around, local), amountOf(-1), budget);
    case "&&":
    case "||": {
      const decisive = term.op === "||";
      const left = test(term.left, around, local);
      if (left === decisive) return left;
      const right = test(term.right, around, local);
      return right === decisive || typeof left === "boolean" ? right : left;
    }
    case "?:": {
      const truth = test(term.test, around, local);
      return typeof truth === "boolean" ? evaluate(truth ? term.ifTrue : term.ifFalse, around, local) : truth;
    }
    case "list":
      return listOf(term.items.map((one) => evaluate(one, around, local)));
    case "object":
      return object(term, around, local);
    case "call": {
      const [first = null, ...rest] = term.args.map((arg) => evaluate(arg, around, local));
      const args = [first, ...rest] as const;
      for (const arg of args) if (is(arg, "cell") && typeof arg.value === "string") budget.spendOnText(arg.value);
      return args.find((arg) => is(arg, "unknown")) ?? FUNCTIONS.get(term.name)?.call(args, budget) ?? null;
    }
    case "bind": {
      const value = evaluate(term.of, around, local);
      return evaluate(term.body, around, { name: term.name, value, outer: local, isInLoop: local?.isInLoop ?? false });
    }
    case "all":
    case "exists":
      return quantify(term, around, local);
    case "exists_one":
    case "filter":
    case "map":
      return collect(term, around, local);
    default:
      return combine(term.op, evaluate(term.left, around, local), evaluate(term.right, around, local), around, term);
  }
}

function literal(value: TermOf<"literal">["value"]): CelValue {
  if (!(value instanceof Decimal)) return typeof value === "string" ? value.normalize() : (value as boolean | null);
  if (!numbers.has(value)) numbers.set(value, amountOf(value));
  return numbers.get(value) ?? null;
}

function combine(
  op: Exclude<Extract<Term, { left: Term }>["op"], "&&" | "||">,
  a: CelValue,
  b: CelValue,
  around: EvaluationContext,
  term: Term,
): CelValue {
  const { budget } = around;
  switch (op) {
    case "==":
      return fromTruth(areEqual(a, b, budget));
    case "!=":
      return fromTruth(negate(areEqual(a, b, budget)));
    case "<":
    case "<=":
    case ">":
    case ">=":
      return fromTruth(isOrdered(op, a, b, budget));
    case "in": {
      const container = opened(b);
      if (container?.kind === "map") {
        const key = keyOf(a);
        const value = typeof key === "string" ? (container.entries.get(key) ?? null) : key;
        if (isNothing(value)) around.onNull?.(term);
        return typeof key === "string" ? container.entries.has(key) && (is(b, "map") || !isNothing(value)) : key;
      }
      const list = asList(b);
      return list.kind === "unknown" ? list : fromTruth(isAmong(a, list, budget));
    }
    default:
      return calculate(op, a, b, budget);
  }
}

function field(term: TermOf<"field">, around: EvaluationContext, local: Local | undefined): CelValue {
  let value = reckon(term.of, around, local);
  if (value === null && term.of.op === "name") {
    const { name } = term.of;
    return unknown(`${name} is null here, so it has no ${term.steps[0]}. Test ${name} != null first, or set change`);
  }
  if (is(value, "row")) return value.cell(term.steps.join("."));
  for (const step of term.steps) value = member(value, step);
  return value;
}

/** What JSON lacks is null, however deep. A map that the expression wrote must have the key, as in CEL. */
function member(of: CelValue, key: string): CelValue {
  if (is(of, "unknown")) return of;
  if (is(of, "row")) return of.cell(key);
  const container = opened(of);
  const found = container?.kind === "map" ? container.entries.get(key) : undefined;
  if (found !== undefined) return found;
  if (is(of, "map")) return unknown(`${showOperand(of)} has no key "${key}"`);
  if (!is(of, "cell") || (container?.kind !== "map" && !isNothing(of))) {
    return notA(`something with a field "${key}"`, of);
  }
  return cellOf(of, key, { value: null, spelling: of.spelling, unordered: [] });
}

function item(term: TermOf<"index">, around: EvaluationContext, local: Local | undefined): CelValue {
  const of = reckon(term.of, around, local);
  const index = evaluate(term.index, around, local);
  const list = is(of, "row") ? undefined : opened(of);
  if (list?.kind !== "list") {
    const key = keyOf(index);
    return typeof key === "string" ? member(of, key) : key;
  }
  const place = list.doubt === undefined ? asInteger(index) : unknown(list.doubt);
  if (typeof place !== "number") return place;
  const found = list.items[place];
  if (found !== undefined) return found;
  return unknown(`${term.of.op === "name" ? term.of.name : nameOperand(of)} has no item ${place}`);
}

/** JSON's keys are text, so the number 7 finds the key "7". */
function keyOf(operand: CelValue): string | Unknown {
  const value = is(operand, "cell") ? operand.value : is(operand, "number") ? operand.value.toDecimal() : operand;
  const isKey = typeof value === "string" || typeof value === "boolean" || value instanceof Decimal;
  return isKey ? textOf(value) : notA("a key", operand);
}

function object(term: TermOf<"object">, around: EvaluationContext, local: Local | undefined): CelValue {
  const entries = new Map<string, CelValue>();
  for (const [name, value] of term.entries) {
    const key = keyOf(evaluate(name, around, local));
    if (typeof key !== "string") return key;
    if (entries.has(key)) return unknown(`a map in it has the key "${key}" twice`);
    entries.set(key, evaluate(value, around, local));
  }
  return { kind: "map", entries };
}

type LoopTerm = Extract<Term, { body: Term }>;

/** A list that has items is shown by what was read of them. */
function itemsOf(term: LoopTerm, around: EvaluationContext, local: Local | undefined): ReturnType<typeof asList> {
  const of = reckon(term.of, around, local);
  const list = asList(of);
  if (list.kind === "list" && list.items.length === 0)
    around.trace?.push({ term: term.of, value: of, isInLoop: local?.isInLoop ?? false });
  return list;
}

/** One item can decide it, whatever is unknown of the others. Only that item is then shown. */
function quantify(term: LoopTerm, around: EvaluationContext, local: Local | undefined): CelValue {
  const list = itemsOf(term, around, local);
  if (list.kind === "unknown") return list;
  const decisive = term.op === "exists";
  const { trace } = around;
  const first = trace?.length ?? 0;
  let answer: boolean | Unknown = list.doubt === undefined ? !decisive : unknown(list.doubt);
  for (const value of list.items) {
    const start = trace?.length ?? 0;
    const truth = test(term.body, around, { name: term.name, value, outer: local, isInLoop: true });
    if (truth === decisive) {
      trace?.splice(first, start - first);
      return decisive;
    }
    if (typeof answer === "boolean") answer = truth;
  }
  return answer;
}

function collect(term: LoopTerm, around: EvaluationContext, local: Local | undefined): CelValue {
  const list = itemsOf(term, around, local);
  if (list.kind === "unknown") return list;
  const items: CelValue[] = [];
  let { doubt } = list;
  for (const value of list.items) {
    const result = evaluate(term.body, around, { name: term.name, value, outer: local, isInLoop: true });
    const isKept = term.op === "map" || asBoolean(result);
    if (isKept === true) items.push(term.op === "map" ? result : value);
    else if (isKept !== false) doubt ??= isKept.why;
  }
  if (term.op !== "exists_one") return listOf(items, doubt);
  return items.length > 1 || doubt === undefined ? items.length === 1 : unknown(doubt);
}
