import { type Fields, fieldOf, foldName, textOf } from "../../core/values/index.ts";
import { stem, stemsOf, wordsOf } from "../names/stems.ts";
import { KINDS_BY_COLUMNS, VENDORS, vendorOfId } from "../names/vendors.ts";
import { ANY_RECORD, KNOWN_THINGS, ownerOfId, sameThing } from "../names/vocabulary.ts";

/** What a table holds, and which of its fields tell its rows apart. */
export interface Identity {
  /** Stems, with the kind of record last. Empty where neither the name nor the key says, as for `export.csv`. */
  readonly nouns: string[];
  readonly keys: readonly string[];
}

const ANY_PLURAL = /^(?:exports|reports|results|records|rows|details|fields|columns|days|weeks|months|us)$/;

/** Guesses what a table holds and its keys, from its name, its columns and its first rows. */
export function identityOf(
  table: { readonly name: string; readonly fields: readonly string[]; readonly primaryKey: readonly string[] },
  sample: readonly Fields[],
  logNouns: ReadonlySet<string>,
): Identity {
  const isNoun = (word: string): boolean =>
    (KNOWN_THINGS.has(word) || logNouns.has(word)) && !ANY_RECORD.has(word) && !VENDORS.has(word);
  const isUnique = (field: string): boolean =>
    new Set(sample.map((row) => textOf(fieldOf(row, field)))).size >= sample.length * 0.9;
  const ownerOf = (field: string): string => stem(ownerOfId(field) || "");
  const ids = table.fields.filter((field) => ownerOfId(field) !== false);
  const bare = ids.filter((field) => ownerOf(field) === "");

  const words = wordsOf(table.name.replace(/[ _-](?:by|for|with|from|of)[ _-].*/i, ""));
  let nouns = words.map(stem).filter(isNoun);
  // `policy_drivers` holds drivers, whether or not the word is known.
  const last = words.at(-1) ?? "";
  if (nouns.length > 0 && /[^su]s$/.test(last) && !isNoun(stem(last)) && !ANY_PLURAL.test(last)) nouns.push(stem(last));
  const named = (): string[] => ids.filter((field) => sameThing(ownerOf(field)) === sameThing(nouns.at(-1) ?? "-"));
  // A list of people is one of employees or patients, as its id says.
  const isVague = nouns.length === 0 || (nouns.at(-1) === "person" && named().length === 0);
  if (isVague && bare.length === 0 && ids.some(isUnique)) nouns = ids.filter(isUnique).slice(0, 1).map(ownerOf);
  // "Parent ticket ID" is named for a ticket too, but for another one.
  const own = named().filter(
    (field) => stemsOf(field).length <= nouns.length + 1 && !/parent|related|linked/i.test(field),
  );
  const likeTable = table.fields.filter(
    (field) => [nouns.at(-1), nouns.join()].includes(stemsOf(field).join()) && isUnique(field),
  );
  const declared = table.primaryKey.length === 1 ? table.primaryKey : [];
  const keys = [...new Set([...declared, ...bare, ...own, ...likeTable])];
  if (nouns.length === 0) nouns = [guessKind(table.fields, keys, sample) ?? []].flat();
  if (keys.length > 0) return { nouns, keys };
  const [first] = table.fields;
  const isKey = first !== undefined && isUnique(first) && (sample.length > 1 || ids.includes(first));
  return { nouns, keys: isKey ? [first] : [] };
}

/** What a file such as `export.csv` holds, going by its ids and the names of its columns. */
function guessKind(
  fields: readonly string[],
  keys: readonly string[],
  [row = {}]: readonly Fields[],
): string | undefined {
  const ids = keys.map((key) => textOf(fieldOf(row, key)));
  const byPrefix = ids.map(vendorOfId).find(Boolean)?.kind;
  const byStatus = fields.filter(
    (field) => /^\w+ ?(?:status|stage)$/i.test(field) && fields.includes(field.replace(/status|stage/i, "Name")),
  );
  const folds = fields.map(foldName);
  const byColumns = KINDS_BY_COLUMNS.find(({ columns }) =>
    columns.every((column) => folds.some((fold) => column.test(fold))),
  );
  const kind = byPrefix ?? byColumns?.kind;
  return kind === undefined ? byStatus.flatMap(stemsOf).find((word) => KNOWN_THINGS.has(word)) : stem(kind);
}
