import { fieldOf, isFields, sha256Of, textOf, type Value } from "../../core/values/index.ts";
import { spoken, stemOf } from "../fields.ts";
import { anyValue, type Expectation, type Reference, type Subject } from "./subject.ts";

/** An email address, or a phone number with its country. */
export const CONTACT_IN_TEXT = /[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+|\+\d[\d ().-]{7,18}\d/g;

const PEOPLE =
  "customer|user|contact|patient|employee|member|passenger|guest|student|person|people|client|recipient|requester|holder|lead";
// These are tested on the words of a path, in lower case with a space between them.
const PERSONAL_FIELD = new RegExp(
  `\\b(?:e ?mail|phone|mobile|telephone|fax|address\\d?|street|zip|post(?:al)? ?code|dob|birth\\w*|ssn|passport|iban|surname|(?:first|last|full|given|family|middle|${PEOPLE}) ?name)\\b`,
);
const ABOUT_ONE =
  / (?:id|type|kind|status|verified|confirmed|valid|sent|count|at|template|subject|body|country|state|opt in)$/;
const OF_PEOPLE = new RegExp(`^(?:${PEOPLE})$`);

/** Whether a value says who somebody is or how to reach them. A contract is committed, and must hold for anyone. */
export function isPersonal(table: string, path: string, value: Value): boolean {
  if (typeof value !== "string" || value === "") return false;
  if (value.match(CONTACT_IN_TEXT)?.[0] === value) return true;
  const words = spoken(path);
  if (words === "name") return OF_PEOPLE.test(stemOf(table).at(-1) ?? "");
  return PERSONAL_FIELD.test(words) && !ABOUT_ONE.test(words);
}

/** What a row holds of a person, and the run left alone: a reply goes to `${customer.email}`. */
export function personalReferences(subject: Subject): Reference[] {
  const { table, row, name } = subject;
  return Object.entries(row.now.fields).flatMap(([field, value]) => {
    const isSteady = value === fieldOf(row.sealed.fields, field) && !table.settings.redact.includes(field);
    const isUsable = isSteady && /^[\w ]+$/.test(field) && isPersonal(table.evidence.table, field, value);
    return isUsable ? { path: `${name}.${field}`, value, subject, isPersonal: true } : [];
  });
}

/** A personal value that no parameter or row gives is still asked for exactly, by its hash. */
export function withoutPersonal(expectation: Expectation): Expectation {
  const { field, matcher } = expectation;
  if (!expectation.isPersonal) return expectation;
  const choices = isFields(matcher) ? [matcher.in ?? null].flat() : [matcher];
  if (!choices.every((choice) => typeof choice === "string" && !choice.includes("${"))) {
    return anyValue(field, "personal values, which are not written down");
  }
  const digests = choices.map((choice) => sha256Of(textOf(choice)));
  const guess = "a personal value, so only its hash. If it varies, make it a parameter";
  return { ...expectation, matcher: { sha256: isFields(matcher) ? digests : (digests[0] ?? null) }, guess };
}
