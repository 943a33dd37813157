import { type Contract, scoreOf } from "../../core/contract/index.ts";
import {
  asContainer,
  countWhile,
  type Fields,
  foldName,
  isFields,
  isSecretIn,
  mapFields,
  maskSecrets,
  namesSecret,
  parseJson,
  stringifyJson,
  TYPED,
  textOf,
  type Value,
} from "../../core/values/index.ts";
import { environment, holdsCredential } from "../../sources/index.ts";
import type { SpokenLine, TranscriptLine } from "./merge.ts";
import { phrasesIn, WORD_START, wordsIn } from "./phrases.ts";

export const MASK = "[redacted]";

// A shorter value, such as "12" or "yes", turns up by chance. It is masked only where it stands under its name.
const SHORTEST = 4;
const LONGEST = 1000;
const SHORTEST_VARIABLE = 12;
// Each phrase costs a hash. Past so many characters, only whole texts and single words are tried.
const MOST_SEARCHED = 100_000;
const SERVICE_TOKEN = /dw_(?:tok|run)-[0-9a-f]{12}_[0-9a-f]{64}/g;
// As in JSON that was cut off, a Python dict, YAML or SQL.
const NAMED_VALUE =
  /(?<![\w-])([A-Za-z][\w-]{0,79})(\\?["']?[ \t]*[:=][ \t]*)(?:(\\?["'])([^"'\\\n]+)|(?![\w-]+: )([^\s"'\\,;&(){}[\]]+))/g;
// Prose, code or a status, as in "bad token: expired" and "auth: 403". It is masked only in quotes after a secret's name.
const ORDINARY = /^(?:[\p{L}_.-]+|.{0,5})$/u;
const WORD = /[\p{L}\p{N}]+/gu;

/**
 * Hides in a conversation what other output hides: the fields that the contract redacts, those named like secrets, and
 * secret parameters. A value that was seen under such a name, or that `isRedacted` knows, is hidden wherever it stands.
 */
export class Mask {
  private readonly redacted: ReadonlySet<string>;
  private readonly values = new Set<string>();
  private readonly isRedacted: ((text: string) => boolean) | undefined;
  private sorted: string[] | undefined;

  /** `params` is the seal's JSON text. */
  constructor(contract: Contract, params: string, isRedacted?: (text: string) => boolean) {
    this.isRedacted = isRedacted;
    const paths = contract.sources.flatMap(({ tables = [] }) => tables.flatMap(({ redact }) => redact));
    // A tool does not say which table it reads, and may nest a row otherwise, so the last name of a path decides.
    this.redacted = new Set(paths.map((path) => foldName(path.split(".").findLast(isName) ?? path)));
    const secret = scoreOf(contract)?.secretParams ?? [];
    for (const [name, value] of Object.entries(parseJson(params) as Fields)) {
      if (secret.includes(name) || namesSecret(name)) this.hide(value);
    }
    for (const [name, value = ""] of Object.entries(environment())) {
      if (holdsCredential(name) && value.length >= SHORTEST_VARIABLE) this.hide(value);
    }
  }

  /** A message keeps its true `text` beside the masked one, since a rule may forbid saying a secret. */
  lines(lines: readonly TranscriptLine[]): TranscriptLine[] {
    this.recogniseIn(lines);
    const named = this.changed(lines, (text) => this.byName(text));
    return this.changed(named, (text) => this.byValue(text));
  }

  text(text: string): string {
    this.recogniseIn([{ role: "agent", text }]);
    return this.byValue(this.byName(text));
  }

  /** Learns the redacted values that these lines show, and gives them. */
  recogniseIn(lines: readonly TranscriptLine[]): string[] {
    const { isRedacted } = this;
    if (isRedacted === undefined) return [];
    const messages = lines.flatMap((line) => (line.role === "call" ? [] : (line.masked ?? line.text)));
    const calls = lines.flatMap((line) => (line.role === "call" ? [line.arguments, line.result ?? ""] : []));
    const found = new Set<string>();
    const tried = new Set<string>();
    let room = MOST_SEARCHED;
    for (const text of new Set([...messages, ...calls].flatMap(textsIn))) {
      const fits = text.length <= room;
      if (fits) room -= text.length;
      for (const part of [text, ...wordsIn(text), ...(fits ? phrasesIn(text) : [])]) {
        if (!tried.has(part) && isTelling(part) && isRedacted(part)) found.add(part);
        tried.add(part);
      }
    }
    for (const value of found) this.hide(value);
    return [...found];
  }

  private changed(lines: readonly TranscriptLine[], change: (text: string) => string): TranscriptLine[] {
    return lines.map((line) => {
      if (line.role === "call")
        return { ...line, arguments: change(line.arguments), result: line.result && change(line.result) };
      const masked = change(line.masked ?? line.text);
      return masked === line.text ? line : { ...line, masked };
    });
  }

  private byName(text: string): string {
    const hide = ({ value }: { value: Value }): string => this.hide(value);
    return inJson(text.replace(SERVICE_TOKEN, MASK), (whole) =>
      this.withoutNamed(maskSecrets({ value: whole, spelling: TYPED, unordered: [] }, [], false, hide)),
    );
  }

  private withoutNamed(value: Value): Value {
    if (Array.isArray(value)) return value.map((item) => this.withoutNamed(item));
    if (isFields(value)) {
      return mapFields(value, (member, name) =>
        member !== null && this.redacted.has(foldName(name)) ? this.hide(member) : this.withoutNamed(member),
      );
    }
    if (typeof value !== "string") return value;
    if (asContainer(value) !== undefined) return inJson(value, (inner) => this.withoutNamed(inner));
    return value.replace(NAMED_VALUE, (found, name: string, sign: string, quote = "", quoted?: string, bare = "") => {
      const text = quoted ?? bare;
      const lead = name + sign + quote;
      if (this.redacted.has(foldName(name))) return lead + this.hide(text);
      // Test runners print "PASS: name".
      if (name.toLowerCase() === "pass" || !isSecretIn({ [name]: text }, name)) return found;
      if (!ORDINARY.test(text)) return lead + this.hide(text);
      return quoted === undefined ? found : lead + MASK;
    });
  }

  private byValue(text: string): string {
    if (this.values.size === 0) return text;
    this.sorted ??= [...this.values].sort();
    const { sorted } = this;
    const scrub = (value: Value): Value => {
      if (Array.isArray(value)) return value.map(scrub);
      if (isFields(value)) {
        // A value may be a member's name too. Its place keeps two masked names apart.
        const named = (name: string, index: number): string =>
          this.values.has(name) && !(namesSecret(name) || this.redacted.has(foldName(name)))
            ? `${MASK} ${index + 1}`
            : name;
        return Object.fromEntries(
          Object.entries(value).map(([name, member], index) => [named(name, index), scrub(member)]),
        );
      }
      if (this.values.has(textOf(value))) return MASK;
      if (typeof value !== "string") return value;
      return asContainer(value) === undefined ? withoutValues(value, sorted) : inJson(value, scrub);
    };
    return inJson(text, scrub);
  }

  private hide(value: Value): string {
    if (Array.isArray(value) || isFields(value)) {
      for (const member of Object.values(value)) this.hide(member);
      return MASK;
    }
    const text = textOf(value).replace(/^"|"$/g, "");
    if (isTelling(text) && !this.values.has(text)) {
      this.values.add(text);
      this.sorted = undefined;
    }
    return MASK;
  }
}

function isTelling(text: string): boolean {
  const fits = text.length >= SHORTEST && text.length <= LONGEST;
  return fits && !/^(?:true|false|null)$/i.test(text) && !text.includes(MASK);
}

/** The names and plain values of JSON at any depth, or else the text itself. */
function textsIn(value: Value): string[] {
  const container = asContainer(value);
  if (container === undefined) return [textOf(value)];
  return [...(isFields(container) ? Object.keys(container) : []), ...Object.values(container).flatMap(textsIn)];
}

/**
 * Masks, in a quote from these messages, what is masked in them. The values are not stored, and a quote may have lost its
 * markup or its end, so this goes by the words that a masked message lacks.
 */
export function maskerOfQuotes(messages: readonly Pick<SpokenLine, "text" | "masked">[]): (quote: string) => string {
  const hidden = new Set(
    messages.flatMap(({ text, masked }) => {
      if (masked === undefined) return [];
      const shown = new Set(masked.match(WORD));
      return (text.match(WORD) ?? []).filter((word) => !shown.has(word));
    }),
  );
  return (quote) => {
    const spans: { from: number; to: number }[] = [];
    let open: (typeof spans)[number] | undefined;
    for (const { 0: word, index } of quote.matchAll(WORD)) {
      const to = index + word.length;
      const isHidden = hidden.has(word) || (quote[to] === "…" && [...hidden].some((whole) => whole.startsWith(word)));
      if (isHidden && open) open.to = to;
      else open = isHidden ? { from: index, to } : undefined;
      if (open?.from === index) spans.push(open);
    }
    return spans
      .filter(({ from, to }) => to - from >= SHORTEST || quote[to] === "…")
      .reduceRight((text, { from, to }) => text.slice(0, from) + MASK + text.slice(to), quote);
  };
}

/** A call's JSON less its masked members, but for those `kept`. The judge must not hold a mask against the record. */
export function withoutMasked(text: string, kept: readonly string[] = []): string {
  const without = (value: Value): Value => {
    const isKept = (member: Value): boolean => typeof member !== "string" || !member.includes(MASK);
    if (Array.isArray(value)) return value.filter(isKept).map(without);
    if (!isFields(value)) return value;
    const members = Object.entries(value).filter(
      ([name, member]) => kept.includes(name) || (isKept(name) && isKept(member)),
    );
    return mapFields(Object.fromEntries(members), without);
  };
  return text.includes(MASK) ? inJson(text, without) : text;
}

/** Changes the value that a text spells, or else the text itself. JSON stays valid, and keeps its layout if unchanged. */
function inJson(text: string, change: (value: Value) => Value): string {
  const container = asContainer(text);
  if (container === undefined) return textOf(change(text));
  const changed = stringifyJson(change(container));
  return changed === stringifyJson(container) ? text : changed;
}

/** Masks each value that stands as whole words. A log may hold so many that one pattern of them all would take minutes. */
function withoutValues(text: string, sorted: readonly string[]): string {
  let masked = "";
  let from = 0;
  for (const { index } of text.matchAll(WORD_START)) {
    const length = index < from ? 0 : longestAtStart(text.slice(index, index + LONGEST + 1), sorted);
    if (length === 0) continue;
    masked += text.slice(from, index) + MASK;
    from = index + length;
  }
  return masked + text.slice(from);
}

/** The length of the longest value that the text starts with, or 0. Any such value sorts just before the text. */
function longestAtStart(text: string, sorted: readonly string[]): number {
  for (let start = text; start.length >= SHORTEST; ) {
    const value = lastUpTo(start, sorted);
    let common = 0;
    while (common < value.length && value[common] === text[common]) common++;
    if (common === value.length && !/[A-Za-z\d]/.test(text[common] ?? "")) return common;
    start = value.slice(0, Math.min(common, value.length - 1));
  }
  return 0;
}

function lastUpTo(text: string, sorted: readonly string[]): string {
  return sorted[countWhile(sorted, (value) => value <= text) - 1] ?? "";
}

function isName(step: string): boolean {
  return !/^(?:\*|\d+)$/.test(step);
}
