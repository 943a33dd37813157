import {
  CST,
  type Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  parseDocument,
  type Scalar,
  visit,
} from "yaml";
import { DonewhenError, messageOf } from "../errors.ts";
import { Decimal } from "../values/decimal.ts";
import type { Value } from "../values/value.ts";
import { fromJavaScript } from "./from-javascript.ts";
import { offsetInText, type Place } from "./problem.ts";

export interface YamlFile {
  readonly document: Value;
  /** "file:line:column" of a place, or of the nearest thing around it that is written. */
  locate(at: Place): string;
}

export const LARGEST_YAML_FILE = 2 * 2 ** 20;
// What YAML also calls numbers (00042, 0x1F, +15550100) are codes to the people who write them.
const NUMBER = /^-?(?:0|[1-9]\d*|(?=\.\d))(?:\.\d*)?(?:e[+-]?\d+)?$/i;
// In a header, a login, a variable or a parameter, version 3.10 must not turn into 3.1, nor 2.0 into 2.
const PASSED_ON_AS_TEXT = /^(?:sources\/[^/]+\/(?:headers|auth)|sandbox\/\w+\/env|variants)\//;
const UNQUOTED_REFERENCE = /^[^[{,]*[[{,].*[\s:[,]\$\{/;

const EXPRESSION = /^[\s-]*(?:when|require):/;
const QUOTE_IT = "Put the expression in 'single quotes', or on the next line after a >.";

const DEEPEST = 100;
// The YAML library compares each key with all before it and searches the document for each alias, so both take
// quadratic time.
const MOST_KEYS = 10_000;
const MOST_ALIASES = 1000;
const COLLECTIONS = ["block-map", "block-seq", "flow-collection"];

interface Token {
  /** Null for unquoted text. */
  readonly type: CST.TokenType | null;
  readonly source: string;
  readonly line: number;
  readonly column: number;
}

// Matches ids such as #1042, #A-17 and #${order}, but not a comment such as #todo.
const NAMES_A_THING = /^#(?:[\p{L}_-]*\d|\$\{|:\w)/u;
// Text that ends in one of these words was cut off, as in "Post it in #general".
const UNFINISHED = /(?:^|\s)(?:in|into|to|on|at|of|for|from|with|as|and|or|the|channel|tag|tagged|hashtag)$/i;
const NOT_TEXT = /^(?:-?[\d.]+|true|false|null|~)$/;
const UNSEEN = ["space", "newline", "doc-mode", "flow-error-end", "anchor", "tag"];

/** Reads YAML or JSON with exact numbers, and remembers where everything stands. */
export function readYaml(source: string, file: string): YamlFile {
  refuseCutText(source, file);
  return readStoredYaml(source, file);
}

/**
 * For a contract that is already stored. It skips `refuseCutText`, so that a stricter rule cannot break runs that were
 * sealed under it.
 */
export function readStoredYaml(source: string, file: string): YamlFile {
  const text = source.replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const tooMuch = pastYamlLimits(text);
  if (tooMuch !== undefined) throw new DonewhenError("invalid_contract", `${file}:${tooMuch}`);
  const yaml = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: "error" });
  const position = (offset: number): string => {
    const { line, col } = lineCounter.linePos(offset);
    return `${file}:${Math.max(line, 1)}:${Math.max(col, 1)}`;
  };

  const [error] = [...yaml.errors, ...yaml.warnings];
  if (error !== undefined) {
    const line = text.split("\n")[lineCounter.linePos(error.pos[0]).line - 1] ?? "";
    throw new DonewhenError("invalid_contract", `${position(error.pos[0])}: ${explain(error, line, text)}`);
  }
  // YAML takes a lone ! for a tag and drops it, which would turn a rule into its opposite.
  visit(yaml, {
    Pair(_, { key, value }) {
      if (!isScalar(key) || !EXPRESSION.test(`${String(key.value)}:`) || !isScalar(value) || value.tag !== "!") return;
      const place = position(key.range?.[0] ?? 0);
      throw new DonewhenError("invalid_contract", `${place}: YAML drops a ! at the start of a value. ${QUOTE_IT}`);
    },
  });
  try {
    keepNumbersExact(yaml);
    const document = fromJavaScript(yaml.toJS({ maxAliasCount: 1000 }), []);
    return { document, locate: (at) => position(offsetOf(yaml, text, at)) };
  } catch (cause) {
    throw new DonewhenError("invalid_contract", `${file}: ${messageOf(cause)}`);
  }
}

function explain({ code, message }: { code: string; message: string }, line: string, text: string): string {
  if (/^[ \t]*```/m.test(text)) return "remove the ``` lines around the contract.";
  if (/^[ \t]*[\w-]+:\u00a0|^ *\u00a0/m.test(text)) return `${message}. The file has no-break spaces: retype them.`;
  if (code === "MULTIPLE_DOCS") return "a file holds one contract. Remove the --- line, or split the file.";
  if (code === "DUPLICATE_KEY") return "this key is written twice. Remove one, or join their tests in one matcher.";
  if (EXPRESSION.test(line)) return `${message}. ${QUOTE_IT}`;
  if (UNQUOTED_REFERENCE.test(line)) return `${message}. Inside { } or [ ], put a reference in quotes: "\${name}".`;
  return `${message}.`;
}

function keepNumbersExact(yaml: Document): void {
  visit(yaml, {
    Scalar(role, node, ancestors) {
      const spelt = node.source ?? "";
      if (role === "key" && typeof node.value !== "string" && spelt !== "<<") node.value = spelt;
      else if (typeof node.value === "number") node.value = numberIn(spelt, ancestors) ?? spelt;
    },
  });
}

function numberIn(spelt: string, ancestors: readonly unknown[]): Decimal | undefined {
  const number = NUMBER.test(spelt) ? Decimal.parse(spelt) : undefined;
  if (number === undefined || number.text === spelt) return number;
  const keys = ancestors.filter(isPair).map(({ key }) => String(key));
  return PASSED_ON_AS_TEXT.test(keys.join("/")) ? undefined : number;
}

function offsetOf(yaml: Document, text: string, at: Place): number {
  let node: unknown = yaml.contents;
  let offset = yaml.contents?.range?.[0] ?? 0;
  for (const step of at) {
    const inner = offsetInText(step);
    if (inner !== undefined && isScalar(node)) return offsetInScalar(node, text, inner);
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
    const item: unknown = isSeq(node) && typeof step === "number" ? node.items[step] : undefined;
    const marker = pair?.key ?? item;
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
    node = pair === undefined ? item : pair.value;
  }
  return offset;
}

/** Folding and escapes move a value's characters, but keep their order, so each is sought after the one before. */
function offsetInScalar({ range, type, value }: Scalar, text: string, inner: number): number {
  const [start = 0, end = 0] = range ?? [];
  const isBlock = type === "BLOCK_FOLDED" || type === "BLOCK_LITERAL";
  let next = isBlock ? text.indexOf("\n", start) : start + Number(type !== "PLAIN");
  let found = start;
  for (const character of String(value)
    .slice(0, inner + 1)
    .replace(/\s/g, "")) {
    const index = text.indexOf(character, next);
    if (index < 0 || index >= end) break;
    found = index;
    next = index + 1;
  }
  return found;
}

/** Gives "line: problem" if building the document would overflow the stack or take minutes. */
function pastYamlLimits(text: string): string | undefined {
  const parser = new Parser();
  let aliases = 0;
  for (const lexeme of new Lexer().lex(text)) {
    for (const _ of parser.next(lexeme));
    if (/^\*\S+$/.test(lexeme)) aliases++;
    const problem = aliases > MOST_ALIASES ? "a file may use at most 1,000 aliases." : problemIn(parser.stack);
    if (problem !== undefined) return `${text.slice(0, parser.offset).split("\n").length}: ${problem}`;
  }
  return undefined;
}

function problemIn(open: readonly CST.Token[]): string | undefined {
  if (open.length > DEEPEST && open.filter(({ type }) => COLLECTIONS.includes(type)).length > DEEPEST) {
    return `this nests more than ${DEEPEST} deep.`;
  }
  const top = open.at(-1);
  const isMap = top?.type === "block-map" || (top?.type === "flow-collection" && top.start.source === "{");
  return isMap && top.items.length > MOST_KEYS ? "this map has more than 10,000 keys." : undefined;
}

/** YAML reads " #1042" as a comment, so a check on "order #1042" would pass on any order. */
export function refuseCutText(source: string, file: string): void {
  const tokens = tokensOf(source.replace(/\r\n?/g, "\n"));
  const cut = tokens.find((token, index) => token.type === "comment" && cutsText(tokens, index));
  if (cut === undefined) return;
  const word = cut.source.split(/[\s,\]}]/)[0];
  const fix = "Put the whole value in quotes. If it is a comment, put a space after the #.";
  throw new DonewhenError(
    "invalid_contract",
    `${file}:${cut.line}:${cut.column}: YAML reads ${word} and the rest of its line as a comment. ${fix}`,
  );
}

function cutsText(tokens: readonly Token[], index: number): boolean {
  const previous = tokens[index - 1];
  const comment = tokens[index];
  if (previous === undefined || comment === undefined || !/^#[^\s#]/.test(comment.source)) return false;
  const namesThing = NAMES_A_THING.test(comment.source);
  const isSameLine = previous.line === comment.line;
  if (previous.type === null) {
    if (NOT_TEXT.test(previous.source)) return false;
    if (isSameLine) return namesThing || UNFINISHED.test(previous.source);
    // Text that is wrapped goes on in a line that is indented past its key.
    return namesThing && /\s/.test(previous.source) && comment.column > ownerColumn(tokens, index - 1);
  }
  if (previous.type === "comma") return isSameLine && namesThing && /[\]}]/.test(comment.source);
  if (previous.type === "flow-seq-start") return isSameLine && comment.source.includes("]");
  if (previous.type !== "map-value-ind" && previous.type !== "seq-item-ind") return false;
  let nextIndex = index + 1;
  while (tokens[nextIndex]?.type === "comment") nextIndex++;
  const next = tokens[nextIndex];
  const owner = ownerColumn(tokens, index);
  const opensList = next?.type === "seq-item-ind" && previous.type === "map-value-ind" && next.column === owner;
  const hasValue = next !== undefined && (opensList || next.column > owner);
  if (!hasValue) return isSameLine || (namesThing && comment.column > owner);
  // If a nested block follows, the comment is about that block. If plain text follows, the # was the start of that
  // text.
  return namesThing && next.type === null && tokens[nextIndex + 1]?.type !== "map-value-ind";
}

/** The column of the key or the dash to which the value at `index` belongs. */
function ownerColumn(tokens: readonly Token[], index: number): number {
  const mark = tokens[index - 1];
  return (mark?.type === "map-value-ind" ? tokens[index - 2] : mark)?.column ?? 0;
}

/**
 * Uses the lexer, because a cut inside { } or [ ] leaves text that does not parse. A token that spans lines is placed
 * at its last.
 */
function tokensOf(text: string): Token[] {
  const tokens: Token[] = [];
  let line = 1;
  let column = 1;
  let isScalar = false;
  for (const source of new Lexer().lex(text)) {
    if (source === CST.SCALAR) {
      isScalar = true;
      continue;
    }
    const isBlock: boolean =
      isScalar && tokens.findLast(({ type }) => type !== "comment")?.type === "block-scalar-header";
    const type = isScalar ? (isBlock ? "scalar" : null) : CST.tokenType(source);
    const lines = source.split("\n");
    line += lines.length - 1;
    if (!UNSEEN.includes(type ?? "")) tokens.push({ type, source, line, column });
    if (type !== "doc-mode" && type !== "flow-error-end") {
      column = (lines.length > 1 ? 1 : column) + (lines.at(-1)?.length ?? 0);
    }
    isScalar = false;
  }
  return tokens;
}
