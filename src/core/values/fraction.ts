import { Decimal } from "./decimal.ts";

// Sums of many quotients, and interest on interest, would otherwise grow without end.
const MOST_DIGITS = 80;
const TOO_LONG = 10n ** BigInt(MOST_DIGITS);
// Four decimal places and fifteen digits, which a float holds exactly.
const SHORT = 10_000n;
const SHORT_LIMIT = 10n ** 15n;
const DIGITS_OF_A_FLOAT = 25;
const POWERS = [1n, 10n, 100n, 1000n];

/** An exact quotient, so that 100 / 3 * 3 is 100. `isRough` marks one that rests on a float's last digits. */
export class Fraction {
  readonly top: bigint;
  /** Above zero. */
  readonly bottom: bigint;
  readonly isRough: boolean;

  constructor(top: bigint, bottom = 1n, isRough = false) {
    const isLong = bottom > TOO_LONG && magnitude(top) > TOO_LONG;
    const spare = isLong ? 10n ** BigInt(Math.min(digitsOf(top), digitsOf(bottom)) - MOST_DIGITS / 2) : 1n;
    this.top = top / spare;
    this.bottom = bottom / spare;
    this.isRough = isRough || isLong;
  }

  static of({ text }: Decimal, isRough = false): Fraction {
    const point = text.indexOf(".");
    if (point < 0) return new Fraction(BigInt(text), 1n, isRough);
    const places = text.length - point - 1;
    return new Fraction(BigInt(text.replace(".", "")), POWERS[places] ?? 10n ** BigInt(places), isRough);
  }

  /** An amount in whole cents, as most are, is read without spelling it out. */
  static ofCents(float: number): Fraction | undefined {
    const cents = Math.round(float * 100);
    return Math.abs(cents) < 1e13 && cents / 100 === float ? new Fraction(BigInt(cents), 100n) : undefined;
  }

  plus(other: Fraction): Fraction {
    const shared = greatestDivisor(this.bottom, other.bottom);
    const top = this.top * (other.bottom / shared) + other.top * (this.bottom / shared);
    return new Fraction(top, (this.bottom / shared) * other.bottom, this.isRough || other.isRough);
  }

  minus(other: Fraction): Fraction {
    return this.plus(other.negated());
  }

  negated(): Fraction {
    return new Fraction(-this.top, this.bottom, this.isRough);
  }

  times(other: Fraction): Fraction {
    return new Fraction(this.top * other.top, this.bottom * other.bottom, this.isRough || other.isRough);
  }

  dividedBy({ top, bottom, isRough }: Fraction): Fraction | undefined {
    return top === 0n ? undefined : this.times(new Fraction(top < 0n ? -bottom : bottom, magnitude(top), isRough));
  }

  /** With the sign of this number, as SQLite's `%` has. */
  remainder({ top, bottom, isRough }: Fraction): Fraction | undefined {
    if (top === 0n) return undefined;
    return new Fraction((this.top * bottom) % (top * this.bottom), this.bottom * bottom, this.isRough || isRough);
  }

  compare(other: Fraction): number {
    return Math.sign(Number(this.top * other.bottom - other.top * this.bottom));
  }

  /** Halves go away from zero. */
  rounded(places: bigint): Fraction {
    const scale = 10n ** places;
    const top = (2n * magnitude(this.top) * scale + this.bottom) / (2n * this.bottom);
    return new Fraction(this.top < 0n ? -top : top, scale);
  }

  /** Undefined where the digits never end. */
  toDecimal(): Decimal | undefined {
    let rest = this.bottom;
    let places = 0;
    for (let shared = greatestDivisor(rest, 10n); shared > 1n; shared = greatestDivisor(rest, 10n), places++)
      rest /= shared;
    return this.top % rest === 0n
      ? Decimal.parse(`${(this.top * 10n ** BigInt(places)) / this.bottom}e-${places}`)
      : undefined;
  }

  /** Most results are short decimals, for which one division gives the float that spells them. */
  toShortNumber(): number | bigint | undefined {
    if (SHORT % this.bottom !== 0n || magnitude(this.top * (SHORT / this.bottom)) >= SHORT_LIMIT) return undefined;
    return this.top % this.bottom === 0n ? this.top / this.bottom : this.toFloat();
  }

  toFloat(): number {
    if (magnitude(this.top) < SHORT_LIMIT && this.bottom < SHORT_LIMIT) return Number(this.top) / Number(this.bottom);
    const places = digitsOf(this.bottom) + DIGITS_OF_A_FLOAT;
    return Number(`${(this.top * 10n ** BigInt(places)) / this.bottom}e-${places}`);
  }
}

function magnitude(integer: bigint): bigint {
  return integer < 0n ? -integer : integer;
}

function digitsOf(integer: bigint): number {
  return String(magnitude(integer)).length;
}

function greatestDivisor(a: bigint, b: bigint): bigint {
  return b === 0n ? a : greatestDivisor(b, a % b);
}
