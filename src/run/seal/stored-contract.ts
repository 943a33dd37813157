import { type Contract, compileContract, type Source } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import {
  type Fields,
  isFields,
  mapFields,
  memoize,
  parseOwnJson,
  stringifyJson,
  textOf,
  type Value,
} from "../../core/values/index.ts";
import { decrypt, encrypt } from "../../io/index.ts";
import { holdsCredential, isServer, replaceInBody, replaceInText } from "../../sources/index.ts";
import { derivedKey, type Home } from "../../store/index.ts";

export interface StoredContract {
  /** The contract as written, as JSON text with exact numbers, and with a mask for whatever may be a credential. */
  readonly document: string;
  /** The URLs, headers and other settings behind the masks, encrypted. */
  readonly urls?: string;
}

/** The keys that lead to a setting, and last its value. */
type Setting = Value[];

interface WrittenSecret {
  /** The keys and list indexes that lead to it, from the top of the contract. */
  readonly steps: readonly string[];
  readonly value: Value;
  /** What stands in its place. The contract stays valid with it. */
  readonly mask: Value;
}

const MASK = "(encrypted)";
const HAS_LOGIN = /:\/\/[^/]+@/;
const ONLY_A_VARIABLE = /^(?:Bearer |Basic |token )?\$\{env\.[^{}]+\}$/;

/** Many runs share a contract. This takes its settings and its document as one JSON array. */
const compiled = memoize(64, (text) => {
  const [settings, document] = parseOwnJson(text) as [Setting[], Fields];
  return compileContract(withSettings(document, settings));
});

export function storeContract(home: Home, contract: Contract, document: Fields): StoredContract {
  const secrets = writtenSecrets(contract, document);
  const redacts = contract.sources.some(({ tables }) => tables?.some(({ redact }) => redact.length > 0));
  // A contract that redacts stores its empty list too: decrypting it proves that the salt is still the same.
  if (secrets.length === 0 && !redacts) return { document: stringifyJson(document) };
  const masks = secrets.map(({ steps, mask }): Setting => [...steps, mask]);
  const settings = secrets.map(({ steps, value }): Setting => [...steps, value]);
  const urls = encrypt(derivedKey(home, "urls"), stringifyJson(settings));
  return { document: stringifyJson(withSettings(document, masks)), urls };
}

export function restoreContract(home: Home, { document, urls }: StoredContract): Contract {
  const settings = urls === undefined ? "[]" : decrypt(derivedKey(home, "urls"), urls);
  if (settings !== undefined) return compiled(`[${settings},${document}]`);
  const secret = home.databaseUrl ? "The secret in the table donewhen.vault" : `The file "secret" in ${home.path}`;
  const message = `${secret} is not the one that this run was sealed with. Restore it.`;
  throw new DonewhenError("home_unusable", message);
}

export function redactionSalt(home: Home): Buffer {
  return derivedKey(home, "redact");
}

function withSettings(document: Fields, settings: readonly Setting[]): Fields {
  return settings.reduce(
    (changed, setting) => replacedAt(changed, setting.slice(0, -1), setting.at(-1) ?? "") as Fields,
    document,
  );
}

function replacedAt(value: Value, [step, ...rest]: readonly Value[], setting: Value): Value {
  if (step === undefined) return setting;
  const replace = (member: Value, key: string | number): Value =>
    String(key) === step ? replacedAt(member, rest, setting) : member;
  if (Array.isArray(value)) return value.map(replace);
  return isFields(value) ? mapFields(value, replace) : value;
}

/** The settings of a contract, as written, that may hold a credential. */
function writtenSecrets({ sources }: Contract, document: Fields): WrittenSecret[] {
  return settingsIn(document, []).flatMap(({ steps, value }) => {
    const mask = value === null ? value : maskOf(sources, steps, value);
    return stringifyJson(mask) === stringifyJson(value) ? [] : { steps, value, mask };
  });
}

function maskOf(sources: readonly Source[], [section, name, ...rest]: readonly string[], value: Value): Value {
  const text = textOf(value);
  // The path of a webhook's URL is often all that is needed to post to it.
  if (section === "notify") return `${new URL(text).origin}/${MASK}`;
  const isModelUrl = (section === "topic_model" && name === "url") || (section === "user" && rest[0] === "url");
  if (isModelUrl || (section === "done" && rest.join() === "url")) return replaceInText(text, hide);
  const isVariable =
    section === "machine"
      ? name === "env" && rest.length === 1
      : section === "sandbox" && rest[0] === "env" && rest.length === 2;
  if (isVariable) {
    return holdsCredential(rest.at(-1) ?? "") || HAS_LOGIN.test(text) || replaceInText(text, hide) !== text
      ? MASK
      : value;
  }
  const source = section === "sources" ? sources.find((candidate) => candidate.name === name) : undefined;
  return source === undefined ? value : maskInSource(source, rest, value);
}

function maskInSource(source: Source, steps: readonly string[], value: Value): Value {
  const [key] = steps;
  if (key === source.kind) return isServer(source) ? hide(textOf(value)) : value;
  if (key === "refresh") return value === "none" ? value : MASK;
  if (key === "headers" || key === "auth") return steps.at(-1) === "client_auth" ? value : hide(textOf(value));
  // What was asked for is part of the evidence, so a request keeps all but its credentials.
  const [part = "", detail, field = ""] = key === "tables" ? steps.slice(2) : steps;
  if (detail === "expect") return steps.length === 3 ? replaceInBody(value, hide, [field]) : value;
  const isRequest = ["probe", "get", "search", "body", "by_key"].includes(part) && detail !== "rows";
  return isRequest ? replaceInBody(value, hide) : value;
}

function hide(credential: string): string {
  return ONLY_A_VARIABLE.test(credential) ? credential : MASK;
}

/** Every value that is neither a list nor keys, and each request's body as a whole. */
function settingsIn(value: Value, steps: readonly string[]): { steps: readonly string[]; value: Value }[] {
  const isBody = /^sources\/[^/]+\/(?:probe|tables\/.+)\/body$/.test(steps.join("/"));
  if (isBody || (!isFields(value) && !Array.isArray(value))) return [{ steps, value }];
  return Object.entries(value).flatMap(([key, member]) => settingsIn(member, [...steps, key]));
}
