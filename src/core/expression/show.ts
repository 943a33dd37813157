import { Decimal } from "../values/decimal.ts";
import type { Fraction } from "../values/fraction.ts";
import { show } from "../values/json.ts";
import { type CelValue, is, labelOf, type TimeValue } from "./operand.ts";

const MOST_ITEMS = 5;
const PLACES_SHOWN = 10n;
const UNITS = [
  ["h", 3600],
  ["m", 60],
] as const;

/** An operand as it reads in a message: text in quotes, numbers bare, and anything long cut short. */
export function showOperand(operand: CelValue, depth = 0): string {
  if (typeof operand !== "object" || operand === null) return show(operand);
  const several = (parts: readonly string[], count: number): string =>
    [...parts, ...(count > parts.length ? [`… ${count} in all`] : [])].join(", ");
  const most = depth < 2 ? MOST_ITEMS : 0;
  switch (operand.kind) {
    case "cell":
      operand.shown ??= show(operand.value);
      return operand.shown;
    case "row":
      return operand.label();
    case "number":
      return spellNumber(operand.value);
    case "time":
    case "duration":
      return spellMoment(operand);
    case "unknown":
      return "unknown";
    case "list": {
      const items = operand.items.slice(0, most).map((item) => showOperand(item, depth + 1));
      return `[${several(items, operand.items.length)}]`;
    }
    case "map": {
      const entries = [...operand.entries].slice(0, most);
      const members = entries.map(([key, value]) => `${show(key)}: ${showOperand(value, depth + 1)}`);
      return `{${several(members, operand.entries.size)}}`;
    }
  }
}

/** The same with where it came from, as in `row.amount (4.99)`. */
export function nameOperand(operand: CelValue): string {
  return is(operand, "cell") ? `${labelOf(operand)} (${showOperand(operand)})` : showOperand(operand);
}

export function spellNumber(value: Fraction): string {
  return value.toDecimal()?.text ?? `${value.rounded(PLACES_SHOWN).toDecimal()}…`;
}

export function spellMoment({ kind, seconds, drift, written }: TimeValue): string {
  if (written !== undefined) return written.iso;
  if (kind === "time") {
    const iso = new Date(Math.round(seconds.toFloat() * 1000)).toISOString().replace(".000", "");
    return drift === 0 ? iso : iso.slice(0, -1);
  }
  let rest = Math.abs(seconds.toFloat());
  let text = "";
  for (const [unit, size] of UNITS) {
    if (rest >= size) text += `${Math.floor(rest / size)}${unit}`;
    rest %= size;
  }
  if (rest > 0 || text === "") text += `${Decimal.parse(rest.toFixed(6))}s`;
  return seconds.top < 0n ? `-${text}` : text;
}
