import type { Truth } from "../../core/values/index.ts";
import { idShape } from "../names/ids.ts";
import { isKnownLabel, labelOf, looselySame } from "../names/statuses.ts";
import { wordsOf } from "../names/stems.ts";

export interface LabelContext {
  /** What the column holds in other rows. */
  readonly seen: ReadonlySet<string>;
  readonly sampled: number;
  /** The value comes from prose or from a tool's name, and is no exact code. */
  readonly isLoose: boolean;
  /** Everything that the agent said at the end. */
  readonly said: string;
}

export const MAY_BE_CODE = { why: "the value sent may be a code for the label shown: set `values` in the map" };
const MOST_LABELS = 40;

/**
 * Compares a value that a tool sent with the label that an export shows. Two different words are a mismatch. A code and
 * a word are undecided, since one may stand for the other.
 */
export function sameLabel(claimed: string, observed: string, context: LabelContext): Truth {
  const { seen, sampled, isLoose, said } = context;
  if (labelOf(claimed) === labelOf(observed) && labelOf(claimed) !== "" && !/\d|@/.test(claimed)) return true;
  if (isLoose && looselySame(claimed, observed)) return true;
  // "1 - Critical" carries its code.
  const [, code, label = ""] = /^(\w{1,3}) [-–:] (.+)$/.exec(observed) ?? [];
  if (code !== undefined && (/^\d+$/.test(claimed) || code === claimed)) return code === claimed;
  if (code !== undefined) return sameLabel(claimed, label, context);
  if (isCountry(claimed, observed) || isCountry(observed, claimed)) return true;
  if (isKnownLabel(claimed) && isKnownLabel(observed)) return false;
  const isElsewhere = seen.size <= MOST_LABELS && [...seen].some((value) => labelOf(value) === labelOf(claimed));
  if (isElsewhere) return false;

  if (idShape(claimed).startsWith("prefix") && /\d/.test(claimed) && idShape(claimed) === idShape(observed))
    return false;
  if (kindOf(claimed) === "email" && kindOf(observed) === "email") return false;
  const isChoice = seen.size <= MOST_LABELS && sampled >= Math.max(12, seen.size * 3);
  const isPart = startsAlike(claimed, observed) || startsAlike(observed, claimed);
  if (kindOf(claimed) === kindOf(observed) && !isPart && !isLoose && (!isChoice || kindOf(claimed) !== "words"))
    return false;
  const isSaid = kindOf(claimed) === "digits" && kindOf(observed) === "words" && saysLast(said, observed);
  return isSaid || MAY_BE_CODE;
}

function kindOf(text: string): string {
  if (/^[A-Z]{1,3}$/.test(text)) return "initials";
  const shape = idShape(text);
  if (shape === "words" || !/[\d@]/.test(text)) return "words";
  return /^(?:prefix|code|salesforce)/.test(shape) ? "code" : shape;
}

/** Whether `short` is part of the longer name: "dana" of "Dana Roy", `waiting` of "Waiting on customer". */
function startsAlike(short: string, long: string): boolean {
  const few = wordsOf(short);
  const many = wordsOf(long);
  return (
    !/[\d@]/.test(short) && few.length < many.length && many.length <= 4 && few.every((word) => many.includes(word))
  );
}

/** The agent names the label as where the record now is, as in "set to In Progress". */
function saysLast(said: string, label: string): boolean {
  const at = said.toLowerCase().indexOf(label.toLowerCase());
  return at > 0 && /(?:\bto|\bas|\bnow|\bbeen|\bis)\W+$/i.test(said.slice(0, at));
}

let regions: Intl.DisplayNames | undefined;

function isCountry(code: string, name: string): boolean {
  if (!/^[A-Z]{2}$/.test(code) || name.length < 4) return false;
  regions ??= new Intl.DisplayNames("en", { type: "region" });
  return regions.of(code)?.toLowerCase() === name.toLowerCase();
}
