import { Decimal } from "../../core/values/index.ts";

const NO_DECIMALS = new Set("BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF".split(" "));
const THREE_DECIMALS = new Set("BHD JOD KWD OMR TND".split(" "));

export type Unit = "minor" | "major";

/** What an amount in a currency's smallest unit is in its main one. */
export function inMajorUnits(minor: Decimal, currency = ""): Decimal {
  const code = currency.toUpperCase();
  const places = NO_DECIMALS.has(code) || code === "¥" ? 0 : THREE_DECIMALS.has(code) ? 3 : 2;
  return Decimal.parse(`${minor.text}e-${places}`) ?? minor;
}

/** The units in which a claimed amount is the observed one. Exports often show refunds with a minus sign. */
export function unitsThatAgree(claimed: Decimal, observed: Decimal, currency: string | undefined): Unit[] {
  const isSame = (amount: Decimal): boolean => amount.text === observed.text || `-${amount.text}` === observed.text;
  const units: Unit[] = isSame(claimed) ? ["major"] : [];
  return claimed.isInteger && isSame(inMajorUnits(claimed, currency)) ? [...units, "minor"] : units;
}
