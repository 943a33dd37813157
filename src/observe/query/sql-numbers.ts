import {
  Decimal,
  Fraction,
  fromBytes,
  fromFloat,
  parseAmount,
  show,
  splitCarried,
  textOf,
  type Value,
} from "../../core/values/index.ts";
import { nativeNumber, type SqlValue } from "../../io/index.ts";

const MAX_STEPS = 4096;
const MOST_QUOTIENTS = 1_000_000;
// Money has at most eight decimal places, so in a source with exact decimals only more of them hint at a float.
const FLOAT_PLACES = 9;
const FLOAT_DIGITS = 14;

/**
 * Carries values into and out of a query. A number that no float spells goes in as a float of its own, right beside
 * its value, so that it still sorts as a number, and is exact again in arithmetic or in a result.
 */
export class SqlNumbers {
  // Stand-ins are kept without their sign, so that they outlast SQLite's own minus and abs.
  private readonly floats = new Map<string, number>();
  private readonly decimals = new Map<number, Decimal>();
  private readonly quotients = new Map<number, Fraction>();

  toSql(value: Value): SqlValue {
    if (value === null) return null;
    if (typeof value === "boolean") return BigInt(value);
    if (!(value instanceof Decimal)) return textOf(value).replaceAll("\0", "\u2400");
    return nativeNumber(value) ?? value.sign * this.standIn(value.distanceTo(Decimal.of(0)));
  }

  /** A bound amount such as "12.5 USD" is its number to a query, and a bound time is its text. */
  paramToSql(value: Value): SqlValue {
    return this.toSql(typeof value === "string" ? (parseAmount(value)?.value ?? splitCarried(value).text) : value);
  }

  fromSql(cell: SqlValue): Value {
    if (cell === null || typeof cell === "string") return cell;
    if (typeof cell === "bigint") return Decimal.of(cell);
    if (typeof cell !== "number") return fromBytes(cell);
    const decimal = this.decimals.get(Math.abs(cell));
    return decimal === undefined ? fromFloat(cell) : decimal.times(Decimal.of(Math.sign(cell)));
  }

  /** Whether this cell is an ordinary number, and not a float that stands in for a longer decimal or a quotient. */
  isPlain(cell: SqlValue): cell is number | bigint {
    if (typeof cell !== "number") return typeof cell === "bigint";
    return !this.decimals.has(Math.abs(cell)) && !this.quotients.has(Math.abs(cell));
  }

  /** A number, or numeric text, to calculate with. */
  toFraction(cell: SqlValue): Fraction {
    if (typeof cell === "bigint") return new Fraction(cell);
    const cents = typeof cell === "number" ? Fraction.ofCents(cell) : undefined;
    if (cents !== undefined) return cents;
    const quotient = typeof cell === "number" ? this.quotients.get(Math.abs(cell)) : undefined;
    if (quotient !== undefined) return Number(cell) < 0 ? quotient.negated() : quotient;
    const value = this.fromSql(this.withoutNoise(cell));
    const decimal = typeof value === "string" ? Decimal.parse(value.trim()) : value;
    if (!(decimal instanceof Decimal)) throw new Error(misfit(value, "number"));
    return Fraction.of(decimal, this.isPlain(cell) && fillsFloat(decimal, FLOAT_PLACES));
  }

  fromFraction(fraction: Fraction): SqlValue {
    const meant = fraction.isRough ? shortNeighbour(fraction.toFloat()) : fraction.toShortNumber();
    if (meant !== undefined) return meant;
    const decimal = fraction.toDecimal();
    if (decimal !== undefined) return this.toSql(decimal);
    const float = fraction.toFloat();
    const isFree = this.isPlain(float) && Number(float.toPrecision(FLOAT_DIGITS - 1)) !== float;
    if (isFree && this.quotients.size < MOST_QUOTIENTS) {
      this.quotients.set(Math.abs(float), float < 0 ? fraction.negated() : fraction);
    }
    return float;
  }

  /** A program that took 4.99 from 50.10 in floats, and stored 45.110000000000007, meant 45.11. */
  withoutNoise(cell: SqlValue, places = FLOAT_PLACES): SqlValue {
    if (typeof cell !== "number" || !Number.isFinite(cell) || !this.isPlain(cell)) return cell;
    return (fillsFloat(Decimal.of(cell), places) ? shortNeighbour(cell) : undefined) ?? cell;
  }

  private standIn(decimal: Decimal): number {
    const known = this.floats.get(decimal.text);
    if (known !== undefined) return known;
    const float = Float64Array.of(Number(decimal.text));
    const bits = new BigInt64Array(float.buffer);
    const isBeyond = Number.isFinite(float[0]) && decimal.compare(Decimal.of(float[0] ?? 0)) > 0;
    const step = isBeyond ? 1n : -1n;
    for (let steps = 0; steps < MAX_STEPS; steps++, bits[0] = (bits[0] ?? 0n) + step) {
      const candidate = float[0] ?? 0;
      // A float with a short spelling already means that short decimal.
      if (!this.isPlain(candidate) || Number(Number(candidate).toPrecision(15)) === candidate) continue;
      this.floats.set(decimal.text, candidate);
      this.decimals.set(candidate, decimal);
      return candidate;
    }
    throw new Error(`SQLite cannot tell ${decimal.text} from the numbers around it. Use a record check`);
  }
}

export function misfit(value: Value, kind: string): string {
  return `${show(value)} is not a ${kind}. Use nullif on it, or in an export list it under empty`;
}

function fillsFloat({ text }: Decimal, places: number): boolean {
  if (text.length < FLOAT_DIGITS) return false;
  return (text.split(".")[1] ?? "").length >= places && text.replace(/^[-0.]+|\./g, "").length >= FLOAT_DIGITS;
}

/** The number with few decimal places that a float misses by less than a millionth of the last of them. */
function shortNeighbour(float: number): number | undefined {
  for (const places of [2, 4, 6, 8]) {
    const near = Number(float.toFixed(places));
    const slack = Math.max(10 ** -(places + 6), places === 2 ? Math.min(Math.abs(float) * 2 ** -51, 1e-5) : 0);
    // The residue of subtracting two floats has few significant bits. That tells it from a value that really is tiny.
    if (Math.abs(float - near) <= slack && (near !== 0 || Number.isInteger(float * 2 ** 64))) return near + 0;
  }
  return undefined;
}
