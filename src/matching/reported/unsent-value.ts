import { stringifyJson, textOf } from "../../values/json.ts";
import { isMoney } from "../names/field-names.ts";
import { stemsOf } from "../names/stems.ts";
import { sameField } from "../names/vocabulary.ts";
import { wordAt } from "./ids-in-text.ts";
import { partsOf } from "./parts-of.ts";
import type { Reading } from "./read-sentence.ts";
import type { Write } from "./write.ts";

const PLAIN_KINDS = [/^\p{L}+$/u, /^\d+$/];

/**
 * For words that give a field one word or number which no call sent or showed. It is `contradicted` where a call sent
 * another, and `unseen` where the words may only put a value differently.
 */
export function unsentValue({ sets }: Reading, writes: readonly Write[]): "contradicted" | "unseen" | undefined {
  // A status is matched by its meaning, and an amount in its units.
  if (sets === undefined || sets.field === "status" || isMoney(sets.field)) return undefined;
  const said = sets.value.toLowerCase();
  const hasSaid = (text: string): boolean => wordAt(text.toLowerCase(), said) !== -1;
  if (writes.some((write) => hasSaid(stringifyJson(write.arguments)) || hasSaid(write.result ?? ""))) return undefined;
  const sent = writes
    .flatMap((write) => partsOf(write).given)
    .filter(({ path }) => lastWordOf(path) === lastWordOf(sets.field))
    .map(({ value }) => textOf(value).toLowerCase());
  // "Yearly" puts `year` into words.
  if (sent.some((value) => value !== "" && /\D/.test(said) && said.startsWith(value))) return undefined;
  const kind = PLAIN_KINDS.find((plain) => plain.test(said));
  if (kind === undefined) return undefined;
  // "Assigned to support" may describe whoever was sent.
  return sets.field !== "assignee" && sent.some((value) => kind.test(value)) ? "contradicted" : "unseen";
}

function lastWordOf(name: string): string {
  return sameField(stemsOf(name).at(-1) ?? "");
}
