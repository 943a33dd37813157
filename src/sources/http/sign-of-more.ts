import { textOf } from "../../values/json.ts";
import { foldName } from "../../values/names.ts";
import { prefixesOf, stepsOf } from "../../values/path.ts";
import { isFields, type Value } from "../../values/value.ts";
import type { Answer } from "./api-client.ts";
import { saysSomething } from "./rows-in.ts";

const SAYS_MORE = /^(?:(?:has)?more(?:results|records|items|pages)?|hasnext(?:page)?|(?:is)?truncated)$/;
// False here says only that a search ran to its end, not that this page holds all that it found.
const SAYS_CUT_SHORT = /^incompleteresults$/;
const SAYS_LAST = /^(?:(?:is)?last(?:page)?|done)$/;
const POINTS_ON =
  /^(?:(?:@odata\.)?next(?:page|records)?(?:url|uri|link|token|cursor|offset)?|continuation(?:token)?|lastevaluatedkey)$/;
const COUNTS_ALL = /^(?:total(?:size|count|results|records|items|elements|entries|rows)|@odata\.count)$/;
const COUNTS_PAGES = /^(?:totalpages|lastpage|pagecount|numpages)$/;
const SHOWS_PAGING = /^(?:startat|offset|skip|(?:current)?page|limit|perpage|maxresults|pagesize)$/;
const ENVELOPE = /^(?:(?:response)?meta(?:data)?|links|paging|pagination|pages?|(?:page|result)?info)$/;
const PAGING_HEADER = /^x-(?:wp-|pagination-)?(next-?(?:page|cursor)|total(?:-?count|-?pages)?|page-count)$/;

/**
 * What in an answer shows that the list goes on. Forgotten or misspelt paging would otherwise pass off the first page
 * as the whole. `rowsRead` is given for the first page, where a larger total is such a sign.
 */
export function signOfMore(
  { json, headers }: Answer,
  rowsPath: string | undefined,
  rowsRead?: number,
): string | undefined {
  const inBody = [json, ...holdersOf(json, rowsPath)].flatMap(envelopeOf);
  const members = [...inBody.map(([name, value]) => memberOf(name, name, value)), ...headerMembers(headers)];
  const flags = members.filter(({ text }) => text === "true" || text === "false");
  const goesOn = flags.find(({ fold, text }) => text === "true" && (SAYS_MORE.test(fold) || SAYS_CUT_SHORT.test(fold)));
  if (goesOn !== undefined) return `${goesOn.name} is true`;
  const ending = flags.find(({ fold }) => SAYS_MORE.test(fold) || SAYS_LAST.test(fold));
  if (ending !== undefined) {
    return SAYS_LAST.test(ending.fold) && ending.text === "false" ? `${ending.name} is false` : undefined;
  }
  const pointer = members.find(pointsOn);
  if (pointer !== undefined) return `the answer has ${pointer.name}`;
  if (rowsRead === undefined) return undefined;

  const pages = members.find(({ fold, text }) => COUNTS_PAGES.test(fold) && Number(text) > 1);
  if (pages !== undefined) return `${pages.name} is ${Number(pages.text)}`;
  // On its own, "total" may be a sum of money.
  const isPaged = members.some(({ fold }) => SHOWS_PAGING.test(fold));
  const totals = members.filter(({ fold }) => COUNTS_ALL.test(fold) || (isPaged && fold === "total"));
  const total = totals.find(({ text }) => Number(text) > rowsRead);
  return total && `${total.name} is ${Number(total.text)}, and ${rowsRead} came`;
}

interface Member {
  readonly name: string;
  readonly fold: string;
  readonly value: Value;
  readonly text: string;
}

function memberOf(name: string, meaning: string, value: Value): Member {
  return { name, fold: foldName(meaning), value, text: textOf(value) };
}

/** An offset that is no number is a cursor. */
function pointsOn({ fold, value, text }: Member): boolean {
  const isCursor = fold === "offset" && typeof value === "string" && Number.isNaN(Number(text));
  return (POINTS_ON.test(fold) || isCursor) && saysSomething(value);
}

function headerMembers(headers: Headers): Member[] {
  return [...headers].flatMap(([name, value]) => {
    const [, meaning] = PAGING_HEADER.exec(name) ?? [];
    if (meaning !== undefined) return memberOf(name, meaning === "total" ? "totalcount" : meaning, value);
    const [, total] = (name === "content-range" && /^(?:items )?\d+-\d+\/(\d+)$/.exec(value)) || [];
    return total === undefined ? [] : memberOf(`the total in ${name}`, "totalcount", total);
  });
}

/** The objects on the way to the rows. One with an id is a record, whose fields say nothing of pages. */
function holdersOf(json: Value, rowsPath: string | undefined): Value[] {
  const holders = prefixesOf(rowsPath ?? "").map((prefix) => stepsOf(json, prefix)?.value ?? null);
  return holders.filter((holder) => isFields(holder) && !Object.hasOwn(holder, "id"));
}

function envelopeOf(json: Value): [string, Value][] {
  if (!isFields(json)) return [];
  return Object.entries(json).flatMap(([name, value]): [string, Value][] =>
    isFields(value) && ENVELOPE.test(foldName(name)) ? envelopeOf(value) : [[name, value]],
  );
}
