import { Decimal, memoize } from "../../core/values/index.ts";

const NO_DECIMALS = new Set("BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF VND VUV XAF XOF XPF".split(" "));
const CODE = /^[A-Z]{3}$/;
const THREE_DECIMALS = new Set("BHD JOD KWD OMR TND".split(" "));

/** How an amount that is sent stands to the records: in cents, in their own unit, or whole where they count in cents. */
export const UNITS = ["minor", "major", "records-minor"] as const;
export type Unit = (typeof UNITS)[number];

/** What an amount in a currency's smallest unit is in its main one. */
export function inMajorUnits(minor: Decimal, currency = ""): Decimal {
  const code = currency.toUpperCase();
  const places = NO_DECIMALS.has(code) || code === "¥" ? 0 : THREE_DECIMALS.has(code) ? 3 : 2;
  return Decimal.parse(`${minor.text}e-${places}`) ?? minor;
}

/** The same, where the records may also be the side that counts in cents. */
export function unitsBetween(claimed: Decimal, observed: Decimal, currency: string | undefined): Unit[] {
  const units = unitsThatAgree(claimed, observed, currency);
  const shown = observed.isInteger ? inMajorUnits(observed, currency).text.replace("-", "") : undefined;
  return shown === claimed.text ? [...units, "records-minor"] : units;
}

/** Whether two currencies, each a code or a sign, can be one. "$" can be CAD, and "€" cannot. */
export function mayBeOneCurrency(a: string | undefined, b: string | undefined): boolean {
  if (a === undefined || b === undefined) return true;
  const codes = [a, b].map((one) => one.toUpperCase()).filter((one) => CODE.test(one));
  if (codes.length === 2) return codes[0] === codes[1];
  const signs = [a, b].map((one) => /\p{Sc}/u.exec(signOf(one).normalize("NFKC"))?.[0]);
  return signs.includes(undefined) || signs[0] === signs[1];
}

const signOf = memoize(1000, (currency) =>
  CODE.test(currency.toUpperCase())
    ? new Intl.NumberFormat("en", { style: "currency", currency, currencyDisplay: "narrowSymbol" }).format(0)
    : currency,
);

/** The units in which a claimed amount is the observed one. Exports often show refunds with a minus sign. */
export function unitsThatAgree(claimed: Decimal, observed: Decimal, currency: string | undefined): Unit[] {
  const isSame = (amount: Decimal): boolean => amount.text === observed.text || `-${amount.text}` === observed.text;
  const units: Unit[] = isSame(claimed) ? ["major"] : [];
  return claimed.isInteger && isSame(inMajorUnits(claimed, currency)) ? [...units, "minor"] : units;
}
