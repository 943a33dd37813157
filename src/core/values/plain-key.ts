import { parseAmount } from "./cell-number.ts";
import { memoize } from "./collections.ts";
import { Decimal } from "./decimal.ts";
import { numbersOf, timesOf } from "./meanings.ts";
import type { Value } from "./value.ts";

const INTEGER = /^(?:0|-?[1-9]\d*)$/;
// A formula, a boolean, JSON, or a number with its unit.
const MAY_MEAN_MORE = /^\s*[=[{]|^(?:true|false|t|f|yes|no)$|\d\s/i;
const MOST_KEPT = 20_000;

/**
 * A key for looking a value up in a hash table: two values with different keys are unequal in every spelling. It ignores
 * case and outer spaces, so equal keys prove nothing. Undefined for whatever can be spelt in several ways.
 */
export function plainKey(value: Value): string | undefined {
  if (value instanceof Decimal) return INTEGER.test(value.text) ? value.text : undefined;
  if (typeof value !== "string") return undefined;
  return INTEGER.test(value) ? value : wordKey(value);
}

const wordKey = memoize(MOST_KEPT, (text) => {
  const word = text.trim();
  if (!/^[ -~]{1,200}$/.test(word) || MAY_MEAN_MORE.test(word) || Decimal.parse(word) !== undefined) return undefined;
  const cell = { kind: "cell" } as const;
  const meansMore =
    /\d/.test(word) && (parseAmount(word) || numbersOf(word, cell).length > 0 || timesOf(word, cell).length > 0);
  return meansMore ? undefined : word.toLowerCase();
});
