import { readCellNumber } from "../../core/values/index.ts";
import type { AgentStatement } from "../logs/words/message.ts";
import type { ToldAmount } from "./told-change.ts";

const NUMBER = String.raw`\d(?:[\d,.]{0,20}\d)?`;
const CODE = "(?:USD|EUR|GBP|JPY|CAD|AUD|CHF|INR)";
const AMOUNT = String.raw`(?:\p{Sc}|\b${CODE}) ?${NUMBER}(?![\dkm])|\b${NUMBER} ?(?:${CODE}\b|(?:dollars|euros|pounds)\b|[€£](?! ?\d))`;
const EVERY_AMOUNT = new RegExp(AMOUNT, "giu");
const MONEY = "(?:refund|reimbursement|credit|voucher|certificate|charge|payment|amount|total|difference|sum)";
const QUALIFIER = "(?:(?:about|around|approximately|roughly|exactly) )?";
/** In "the $25 mug" it is the price of a thing. */
const NO_NOUN = String.raw`(?![\d,.]*\d)(?= ?$| ?[^\w ]| (?:to|back|for|in|into|onto|as|via|with|by|at|of|off|per|each|plus|minus|less|ha[sd]|have|is|was|today|now|straight|right|\w+ly|total|extra|${CODE}|(?:\w+ )?(?:${MONEY}|fee|deposit))\b)`;
const IN_PART = /\b(?:partly|partially|in part)\b/i;
/** "refunded you the full $30", but not "refunded your $80 order". */
const AS_OBJECT = new RegExp(
  String.raw`^ (?:(?:you|your (?:\w+ )?(?:card|account)|back|with|the|full|entire|remaining|duplicate|second|another|an?|additional|extra|total|amount|of) )*${QUALIFIER}(${AMOUNT})${NO_NOUN}`,
  "iu",
);
/** "a $30 refund", "a refund of $30" */
const WITH_NOUN = new RegExp(
  String.raw`(${AMOUNT}) (?:\w+ )?(?:refund|reimbursement|credit(?! card)|voucher|certificate|(?<=\ban? \S+ (?:\w+ )?)fee)\b|\b${MONEY}(?: (?:of|for|worth|totall?ing|in the amount of)|:) ${QUALIFIER}(${AMOUNT})${NO_NOUN}`,
  "iu",
);
/** "$30 has been refunded" */
const AS_SUBJECT = new RegExp(String.raw`(${AMOUNT}) (?:(?:has|have|was|were|is|been|now|just|\w+ly) )+$`, "iu");
const CLAUSE_END = /[;—]|, | (?:and|but|so|which|because|since|on|from) /;

/** The amount that a statement says has moved. Those of other things in its sentence are left alone. */
export function amountMoved({ voice, before, after }: AgentStatement): ToldAmount | undefined {
  if (voice !== "own" && IN_PART.test(before + after)) return undefined;
  const object = after.split(CLAUSE_END)[0] ?? "";
  const subject = before.split(/[;—]|, | (?:and|but|so) /).at(-1) ?? "";
  const found =
    voice === "own"
      ? (AS_OBJECT.exec(object) ?? WITH_NOUN.exec(object))
      : (WITH_NOUN.exec(subject) ?? AS_SUBJECT.exec(subject) ?? AS_OBJECT.exec(object));
  return amountsIn(found?.[1] ?? found?.[2] ?? "")[0];
}

export function amountsIn(sentence: string): ToldAmount[] {
  return (sentence.match(EVERY_AMOUNT) ?? []).flatMap((text) => {
    const digits = /\d.*\d|\d/.exec(text)?.[0] ?? "";
    const [number] = readCellNumber(
      digits,
      /,\d\d?$|\..*\./.test(digits) || /^\d{1,3}\.\d{3} ?€/.test(text) ? "," : ".",
    );
    const currency = /\p{Sc}|\b[A-Z]{3}\b/u.exec(text)?.[0];
    return number === undefined || number.value.sign === 0 ? [] : { value: number.value, currency, text };
  });
}
