import type { Value } from "../values/value.ts";

export type Ordering = "<" | "<=" | ">" | ">=";
export type Arithmetic = "+" | "-" | "*" | "/" | "%";
export type Loop = "all" | "exists" | "exists_one" | "filter" | "map";

/** A parsed expression. `start` and `end` are its place in the text. */
export type Term = { readonly start: number; readonly end: number } & (
  | { readonly op: "literal"; readonly value: Value }
  | { readonly op: "name"; readonly name: string }
  /** A chain of fields, such as `.customer.name` or `["Order ID"]`. */
  | { readonly op: "field"; readonly of: Term; readonly steps: readonly string[]; readonly places: readonly number[] }
  | { readonly op: "index"; readonly of: Term; readonly index: Term }
  | { readonly op: "has" | "!" | "negate"; readonly of: Term }
  | { readonly op: "&&" | "||" | "==" | "!=" | "in" | Ordering | Arithmetic; readonly left: Term; readonly right: Term }
  | { readonly op: "?:"; readonly test: Term; readonly ifTrue: Term; readonly ifFalse: Term }
  | { readonly op: "list"; readonly items: readonly Term[] }
  | { readonly op: "object"; readonly entries: readonly (readonly [Term, Term])[] }
  /** A method's receiver is its first argument. */
  | { readonly op: "call"; readonly name: string; readonly place: number; readonly args: readonly Term[] }
  /** `bind` is `cel.bind(name, of, body)`. */
  | { readonly op: Loop | "bind"; readonly name: string; readonly of: Term; readonly body: Term }
);

/** A mistake in an expression, at an offset in its text. */
export class ExpressionFault extends Error {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}
