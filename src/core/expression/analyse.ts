import { suggest } from "../errors.ts";
import { Decimal } from "../values/decimal.ts";
import { Budget } from "./budget.ts";
import { evaluate } from "./evaluate.ts";
import { FUNCTIONS, type Shape } from "./functions.ts";
import { is } from "./operand.ts";
import { ExpressionFault, type Term } from "./term.ts";

/** What a name stands for: a row, a list of rows, a map with these keys, or a plain value. */
export type Meaning = "row" | "rows" | readonly string[] | Shape;

/** Something that an expression may read. */
export interface Use {
  readonly name: string;
  /** Within a row, or within each row of a list. `*` is any item or key, and "" the row itself. */
  readonly path: string;
  /** False where only its size, its keys, its presence or its own parts are read. */
  readonly isWhole: boolean;
  readonly offset: number;
  /** The written text that it is compared with. */
  readonly words?: readonly string[];
  /** The term that reads it. */
  readonly term: Term;
}

/** What a term may stand for. */
interface Known {
  readonly shape?: Shape;
  /** The places in rows that it may be, or may hold `depth` lists deep. */
  readonly origins: readonly Origin[];
}

interface Origin {
  readonly name: string;
  readonly steps: readonly string[];
  readonly depth: number;
  /** Where its first field is written. */
  readonly offset?: number;
}

const TRUTH: Known = { shape: "true or false", origins: [] };
// What triggers and other rule languages call the two versions of a row.
const VERSIONS = [
  [/^(?:new|after|current|this|self|record)$/i, "row"],
  [/^(?:before|prev|previous|original|oldSelf)$/i, "old"],
] as const;
const MOST_ORIGINS = 100;
const ORDERED: readonly (Shape | undefined)[] = ["a number", "text", "a time", "a duration", undefined];
const OTHER_NAMES: Record<string, string> = {
  length: "size",
  len: "size",
  count: "size",
  any: "exists",
  some: "exists",
  every: "all",
  includes: "contains",
  lower: "lowerAscii",
  toLowerCase: "lowerAscii",
};

/** Refuses an expression that could never be true or false, and lists what it reads. */
export function analyse(term: Term, names: ReadonlyMap<string, Meaning>): Use[] {
  const analysis = new Analysis(names);
  analysis.truth(term, new Map());
  return analysis.uses;
}

type Locals = ReadonlyMap<string, Known>;

class Analysis {
  readonly uses: Use[] = [];
  private readonly names: ReadonlyMap<string, Meaning>;

  constructor(names: ReadonlyMap<string, Meaning>) {
    this.names = names;
  }

  truth(term: Term, locals: Locals): Known {
    const shape = this.whole(term, locals) ?? (term.op === "+" ? "a sum" : undefined);
    if (shape === undefined || shape === "true or false") return TRUTH;
    const advice = shape === "a list" ? "Use all, exists or size(…) > 0." : "Compare it with something.";
    throw new ExpressionFault(term.start, `this is ${shape}, where true or false is needed. ${advice}`);
  }

  /** Visits a term all of whose value is read. */
  private whole(term: Term, locals: Locals): Shape | undefined {
    const { shape, origins } = this.visit(term, locals);
    this.note(origins, term, true);
    return shape;
  }

  private note(origins: readonly Origin[], term: Term, isWhole: boolean, words?: readonly string[]): void {
    for (const { name, steps, offset = term.start } of origins) {
      this.uses.push({ name, path: steps.join("."), isWhole, offset, term, words });
    }
  }

  private visit(term: Term, locals: Locals): Known {
    const known = this.meaningOf(term, locals);
    if (known.origins.length <= MOST_ORIGINS) return known;
    throw new ExpressionFault(term.start, "this joins too many lists. Split the rule.");
  }

  private meaningOf(term: Term, locals: Locals): Known {
    switch (term.op) {
      case "literal":
        return { shape: shapeOfLiteral(term.value), origins: [] };
      case "name":
        return locals.get(term.name) ?? this.name(term, term.name, locals);
      case "field":
        return this.field(term, locals);
      case "index": {
        this.whole(term.index, locals);
        const origins = itemsOf(this.visit(term.of, locals), term.of).origins;
        this.note(origins, term, false);
        return { origins };
      }
      case "has":
        this.visit(term.of, locals);
        return TRUTH;
      case "!":
        return this.truth(term.of, locals);
      case "negate":
        return { shape: this.whole(term.of, locals) ?? "a number", origins: [] };
      case "&&":
      case "||":
        this.truth(term.left, locals);
        return this.truth(term.right, locals);
      case "?:": {
        this.truth(term.test, locals);
        const one = this.visit(term.ifTrue, locals);
        const other = this.visit(term.ifFalse, locals);
        return {
          shape: one.shape === other.shape ? one.shape : undefined,
          origins: [...one.origins, ...other.origins],
        };
      }
      case "list":
        return listOfAll(term.items.flatMap((item) => this.visit(item, locals).origins));
      case "object": {
        for (const [key] of term.entries) this.whole(key, locals);
        return { ...listOfAll(term.entries.flatMap(([, value]) => this.visit(value, locals).origins)), shape: "a map" };
      }
      case "call":
        return this.call(term, locals);
      case "bind":
        return this.visit(term.body, this.within(term, this.visit(term.of, locals), locals));
      case "all":
      case "exists":
      case "exists_one":
      case "filter":
      case "map": {
        const list = this.visit(term.of, locals);
        const inner = this.within(term, itemsOf(list, term.of), locals);
        this.keysOf(list, term);
        if (term.op === "map") return listOfAll(this.visit(term.body, inner).origins);
        this.truth(term.body, inner);
        return term.op === "filter" ? { shape: "a list", origins: list.origins } : TRUTH;
      }
      default:
        return this.binary(term, locals);
    }
  }

  /** The keys of a row are all of its fields. */
  private keysOf({ origins }: Known, term: Term): void {
    this.note(
      origins.filter(({ steps, depth }) => steps.length + depth === 0),
      term,
      true,
    );
  }

  private name(term: Term, name: string, locals: Locals): Known {
    const meaning = this.names.get(name);
    if (meaning === undefined) throw new ExpressionFault(term.start, this.unknownName(name, locals));
    const origins = [{ name, steps: [], depth: meaning === "rows" ? 1 : 0 }];
    this.note(origins, term, false);
    if (meaning === "row" || meaning === "rows") return { shape: meaning === "row" ? "a map" : "a list", origins };
    return { shape: typeof meaning === "string" ? meaning : "a map", origins: [] };
  }

  private unknownName(name: string, locals: Locals): string {
    if (name === "row" || name === "old") return `${name} is a row of each. Add each: SOURCE.TABLE to the rule.`;
    const version = VERSIONS.find(([words]) => words.test(name))?.[1];
    if (version && this.names.has("row")) return `there is no name "${name}". Did you mean "${version}"?`;
    const params = this.names.get("params");
    if (Array.isArray(params) && params.includes(name)) return `there is no name "${name}". Write params.${name}.`;
    const advice = suggest(name, [...locals.keys(), ...this.names.keys()]);
    const isFar = !advice.includes("Did you mean");
    return `there is no name "${name}".${advice}${isFar ? ` A field is row.${name}, and text needs quotes.` : ""}`;
  }

  private field(term: Term & { op: "field" }, locals: Locals): Known {
    const { shape, origins } = this.visit(term.of, locals);
    const [first = ""] = term.steps;
    const [place = term.start] = term.places;
    const owner = term.of.op === "name" && !locals.has(term.of.name) ? term.of.name : "";
    const keys = this.names.get(owner);
    if (Array.isArray(keys) && (!keys.includes(first) || term.steps.length > 1)) {
      const path = term.steps.join(".");
      throw new ExpressionFault(
        place,
        `${owner} has no "${path}".${suggest(path, keys) || " Declare it under params."}`,
      );
    }
    if (shape !== undefined && shape !== "a map") {
      const advice =
        first in OTHER_NAMES || first === "size"
          ? " Write size(…)."
          : ` Write LIST.all(item, item.${first} …), or LIST[0].${first}.`;
      throw new ExpressionFault(
        place,
        `this is ${shape}, which has no field "${first}".${shape === "a list" ? advice : ""}`,
      );
    }
    const inner = origins.map((origin): Origin => {
      const steps = [...origin.steps, ...term.steps.slice(origin.depth)];
      const depth = Math.max(0, origin.depth - term.steps.length);
      return { ...origin, steps, depth, offset: origin.offset ?? (steps.length > 0 ? place : undefined) };
    });
    this.note(inner, term, false);
    return { origins: inner };
  }

  private within(term: Term & { name: string }, known: Known, locals: Locals): Locals {
    if (!this.names.has(term.name)) return new Map([...locals, [term.name, known]]);
    throw new ExpressionFault(term.start, `the name "${term.name}" is taken. Call the item something else.`);
  }

  private call(term: Term & { op: "call" }, locals: Locals): Known {
    const { name, args, place } = term;
    const builtin = FUNCTIONS.get(name);
    if (builtin === undefined && this.names.has(name)) {
      throw new ExpressionFault(place, `${name} is no function. Write ${name}, without the brackets.`);
    }
    if (builtin === undefined) {
      const meant = Object.hasOwn(OTHER_NAMES, name) ? ` Did you mean "${OTHER_NAMES[name]}"?` : "";
      const choices =
        meant || suggest(name, [...FUNCTIONS.keys(), "has", "all", "exists", "exists_one", "filter", "map"]);
      throw new ExpressionFault(place, `there is no function "${name}".${choices}`);
    }
    const [least, most] = builtin.takes;
    const [first] = args;
    if (first === undefined || args.length < least || args.length > most) {
      const count = least === most ? least : `${least} to ${most}`;
      throw new ExpressionFault(
        place,
        `${name} takes ${count} value${most > 1 ? "s" : ""}, counting one before the dot, and has ${args.length}.`,
      );
    }
    const known = args.map((arg) => this.visit(arg, locals));
    const origins = known.flatMap((one) => one.origins);
    if (name === "size") this.keysOf({ origins }, term);
    if (name === "flatten") return listOfAll(itemsOf(itemsOf({ origins }, first), first).origins);
    // The size of a list of rows does not depend on their fields.
    this.note(name === "size" ? origins.filter(({ depth }) => depth === 0) : origins, term, true);
    if (name === "sum" && origins.some(({ steps }) => steps.length === 0)) {
      throw new ExpressionFault(place, "sum takes numbers, and these are rows. Write sum(LIST.map(item, item.FIELD)).");
    }
    refuseBadLiterals(term);
    if (name === "min" || name === "max") return args.length > 1 ? { origins } : itemsOf({ origins }, first);
    return { shape: builtin.gives, origins: name === "distinct" || name === "dyn" ? origins : [] };
  }

  private binary(term: Extract<Term, { left: Term }>, locals: Locals): Known {
    const left = this.visit(term.left, locals);
    const right = this.visit(term.right, locals);
    const origins = [...left.origins, ...right.origins];
    const isList = left.shape === "a list" || right.shape === "a list";
    const isNullTest = (left.shape === "null" || right.shape === "null") && term.op !== "in";
    const key = term.op === "in" && term.left.op === "literal" ? term.left.value : undefined;
    // `"note" in row` asks for a field, which may be misspelt like any other.
    const rows = typeof key === "string" ? right.origins.filter(({ steps, depth }) => steps.length + depth === 0) : [];
    this.note(
      rows.map((row) => ({ ...row, steps: [String(key)] })),
      term,
      false,
    );
    if (!isNullTest)
      this.note(
        origins.filter((origin) => !rows.includes(origin) && !(term.op === "+" && origin.depth > 0)),
        term,
        true,
        ["==", "!=", "in"].includes(term.op) ? [term.left, term.right].flatMap(wordsIn) : undefined,
      );
    if (term.op === "+") return { shape: isList ? "a list" : left.shape && sumShape(left.shape, right.shape), origins };
    if (["-", "*", "/", "%"].includes(term.op)) return { shape: sumShape(left.shape, right.shape), origins: [] };
    if (term.op === "in" && right.shape !== undefined && right.shape !== "a list" && right.shape !== "a map") {
      throw new ExpressionFault(
        term.right.start,
        `in takes a list, and this is ${right.shape}. For text, use contains.`,
      );
    }
    const unordered = [left.shape, right.shape].find((shape) => !ORDERED.includes(shape));
    if (/[<>]/.test(term.op) && unordered !== undefined) {
      throw new ExpressionFault(term.start, `${term.op} takes numbers, times or text, and one side is ${unordered}.`);
    }
    return TRUTH;
  }
}

function wordsIn(term: Term): string[] {
  if (term.op === "list") return term.items.flatMap(wordsIn);
  return term.op === "literal" && typeof term.value === "string" ? [term.value] : [];
}

function shapeOfLiteral(value: unknown): Shape {
  if (value instanceof Decimal) return "a number";
  return value === null ? "null" : typeof value === "string" ? "text" : "true or false";
}

/** Arithmetic gives a number, unless a side may be a time or text. It is never true or false, which is what matters. */
function sumShape(left: Shape | undefined, right: Shape | undefined): Shape | undefined {
  return left === "text" || right === "text"
    ? "text"
    : left === "a duration" || right === "a duration" || left === "a time"
      ? "a duration"
      : "a number";
}

function listOfAll(origins: readonly Origin[]): Known {
  return { shape: "a list", origins: origins.map((origin) => ({ ...origin, depth: origin.depth + 1 })) };
}

function itemsOf({ shape, origins }: Known, term: Term): Known {
  if (shape !== undefined && shape !== "a list" && shape !== "a map") {
    throw new ExpressionFault(term.start, `this is ${shape}, where a list is needed.`);
  }
  return {
    origins: origins.map((origin) =>
      origin.depth > 0 ? { ...origin, depth: origin.depth - 1 } : { ...origin, steps: [...origin.steps, "*"] },
    ),
  };
}

/** A pattern, a duration or a time that is written out is tried now, and not when a run depends on it. */
function refuseBadLiterals(term: Term & { op: "call" }): void {
  const [first, ...rest] = term.args;
  const args =
    term.name === "matches" && first ? [{ ...first, op: "literal", value: "" } as const, ...rest] : term.args;
  if (!args.every(({ op }) => op === "literal")) return;
  const value = evaluate({ ...term, args }, { budget: new Budget(Number.POSITIVE_INFINITY), valueOf: () => null });
  if (is(value, "unknown")) throw new ExpressionFault(args.at(-1)?.start ?? term.start, `${value.why}.`);
}
