import { memoizeName, stem, stemSet, stemsOf, synonyms, wordsOf } from "./stems.ts";

/** Groups of synonyms, separated by commas. The first word stands for its group. */
const THINGS = `ticket case issue incident bug story, customer contact user client person member,
  deal opportunity, company account organization organisation org, payment charge transaction intent,
  comment note reply worknote, appointment meeting event, employee worker, vendor supplier, invoice bill,
  task todo, refund, order, subscription, lead, product, shipment, message, email, coupon, credit, dispute, payout,
  booking reservation, project, document, file, asset, contract, quote, policy, claim, patient, attachment, worklog, notification`;

/** Kinds of record that systems commonly keep. A table named for one is not taken for another. */
export const KNOWN_THINGS = stemSet(THINGS.replaceAll(",", " "));
export const sameThing = synonyms(THINGS);

export const sameField = synonyms(`status state stage transition, assignee owner assigned agent,
  body text comment content message note, subject title summary, quantity qty, tag label, phone telephone tel mobile,
  zip postcode, amount total, description detail`);

/** Words that end the name of an identifier. */
const ID_WORDS = stemSet("id key number no nr num ref reference uuid guid sid sku");

const NO_ID = /phone|idempoten|api_?key/i;

/** Parts of a name that say nothing about what it holds. */
const FILLER = stemSet("new target desired to the of is hs u sys custom cf field in cents minor");

/** Arguments and parts of results that only wrap the record's own fields. */
export const WRAPPERS = stemSet(`fields field properties data attributes record input values updates changes params
  payload body json item object patch set result response entity`);

/** Words in the name of a tool, a table or a key that could stand for any record. */
export const ANY_RECORD = stemSet("record object sobject entity row resource data field detail info sys internal");

export const PREPOSITIONS = new Set(
  "to for on in from with by of as at into under against about regarding and".split(" "),
);

/** Verbs that name the thing which they make: to refund is to create a refund. */
export const MAKING_VERBS: ReadonlyMap<string, string> = new Map(
  "refund comment reply invoice charge credit email".split(" ").map((thing) => [stem(thing), thing]),
);

export const REMOVING_VERBS = stemSet("remove delete untag unassign clear unlink revoke");

const MONEY_WORDS = stemSet("amount price total cents fee balance cost refund charge credit minor");

export const STATUS_WORDS = stemSet("status state stage");

/** For the name of an id, what it identifies: "ticket" for `ticket_id`, "" for `Record ID`. False for other names. */
export const ownerOfId = memoizeName((name: string): string | false => {
  const words = wordsOf(name);
  const isId = ID_WORDS.has(stem(words.at(-1) ?? "")) || (words.length > 1 && words[0] === "id");
  if (!isId || NO_ID.test(name)) return false;
  const isPlain = (word: string): boolean => ![ID_WORDS, ANY_RECORD, FILLER].some((set) => set.has(stem(word)));
  return words.findLast((word) => isPlain(word) && word !== "or") ?? "";
});

/** The stems that say what a field holds. */
export const coreOf = memoizeName((name: string): readonly string[] =>
  stemsOf(name).filter((word) => !FILLER.has(word) && !ID_WORDS.has(word)),
);

/** What a field refers to or holds, in one word that its synonyms share. */
export const subjectOf = memoizeName((name: string): string => sameField(sameThing(coreOf(name).at(-1) ?? "")));

export const isMoney = memoizeName(
  (name: string): boolean => MONEY_WORDS.has(stemsOf(name).at(-1) ?? "") || /amount|price/i.test(name),
);
