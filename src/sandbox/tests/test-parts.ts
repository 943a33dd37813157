import { runsTests } from "../../core/contract/index.ts";

// Some files serve both the product and its tests: a manifest, a Makefile, a Rust module. Only the tests' part of such
// a file is put back, so that a new dependency or a fix beside it stays.

type Span = readonly [start: number, end: number];
type Json = Record<string, unknown>;

interface MixedFile {
  readonly name: RegExp;
  /** Found in a file that has such a part. */
  readonly sign: RegExp;
  putBack(sealed: string, now: string): string;
}

const RUNNER_KEYS = ["jest", "mocha", "vitest", "ava", "tap", "nyc", "c8"];
const NPM_SETTING = /^\s*(?:script-shell|node-options|ignore-scripts)\b.*/gm;
const NO_TEST_YET = /no test specified/;

const MAKE_PART =
  /^(?:[^\s:=#][^:=\n]*)?(?<![\w./])(?:tests?|check)(?![./])[^:=\n]*:(?!=).*(?:\n\t.*)*|^(?:export )?(?:\w*TEST\w*|SHELL)\s*[:?+]?=.*|^\.IGNORE.*/gm;
const COMPILER_INPUT = /\.(?:c|cc|cpp|cxx|h|hpp|o)$|^-[lLI]/;

const RUST_TEST = /^#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b)/gm;
const RUST_TOKEN = /r(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'|\/\/.*|\/\*[\s\S]*?\*\/|[{};]/g;
const RUST_EXAMPLE = /^[ \t]*\/\/[/!] ?```.*\n(?:[ \t]*\/\/[/!].*\n)*?[ \t]*\/\/[/!] ?```/gm;
const PYTHON_EXAMPLE = /^[ \t]*>>> .*(?:\n(?![ \t]*(?:"""|'''|```|\r?$)).*)*/gm;
const VITEST_PART = /^[ \t]*test: *(?=\{)|^if \(import\.meta\.vitest\)/gm;
const SCRIPT_TOKEN = /(["'`])(?:\\[\s\S]|(?!\1)[^\\])*\1|\/\/.*|\/\*[\s\S]*?\*\/|[{}]/g;

const MIXED_FILES: readonly MixedFile[] = [
  { name: /(?:^|\/)package\.json$/, sign: /./, putBack: putBackManifest },
  {
    name: /(?:^|\/)\.npmrc$/,
    sign: /^/,
    putBack: (sealed, now) => swap(sealed, now, (text) => spansOf(text, NPM_SETTING)),
  },
  sectioned(/(?:^|\/)pyproject\.toml$/, /^\[tool\.(?:pytest|coverage|tox)/m),
  sectioned(/(?:^|\/)setup\.cfg$/, /^\[(?:tool:pytest|coverage|tox)/m),
  sectioned(/(?:^|\/)Cargo\.toml$/, /^\[(?:\[test\]|profile\.test)/m),
  { name: /(?:^|\/)(?:GNUm|[Mm])akefile$/, sign: /test|check/i, putBack: putBackMakefile },
  {
    name: /\.rs$/,
    sign: /\btest\b|```/,
    putBack: (sealed, now) =>
      putBackExamples(
        RUST_EXAMPLE,
        sealed,
        swap(sealed, now, (text) => blocksIn(text, RUST_TEST, RUST_TOKEN)),
      ),
  },
  {
    name: /\.(?:py|rst|md|txt)$/,
    sign: />>> /,
    putBack: (sealed, now) => withLostExamples(sealed, putBackExamples(PYTHON_EXAMPLE, sealed, now)),
  },
  { name: /(?:^|\/)vite\.config\.\w+$/, sign: /\btest:/, putBack: putBackVitest },
  { name: /\.[cm]?[jt]sx?$/, sign: /import\.meta\.vitest/, putBack: putBackVitest },
];

/** `read` is called only for a file of a kind that may have tests or their settings in it. */
export function hasTestPart(path: string, read: () => string): boolean {
  return mixedFileAt(path)?.sign.test(plain(read())) ?? false;
}

/** The file as it is now, with the tests' part as it was sealed. A file that is new has "" for `sealed`. */
export function withSealedPart(path: string, sealed: string, now: string): string {
  const restored = mixedFileAt(path)?.putBack(plain(sealed), plain(now));
  return restored === undefined || restored === plain(now) ? now : restored;
}

/** Without what Windows adds. The text has one character to a byte, so a byte order mark is three. */
function plain(text: string): string {
  return text.replace(/^\xef\xbb\xbf/, "").replaceAll("\r\n", "\n");
}

/** The lines of an .npmrc that bear on scripts. The others may hold a token, and are not kept. */
export function npmSettings(text: string): string {
  return (text.match(NPM_SETTING) ?? []).join("\n");
}

function mixedFileAt(path: string): MixedFile | undefined {
  return MIXED_FILES.find(({ name }) => name.test(path));
}

function putBackManifest(sealedText: string, nowText: string): string {
  const sealed = objectIn(sealedText);
  const now = objectIn(nowText);
  const before = { ...(sealed.scripts as Json | undefined) };
  const scripts = { ...(now.scripts as Json | undefined) };
  for (const name of Object.keys({ ...before, ...scripts })) {
    const script = String(before[name] ?? "");
    // A new script runs only if something calls it, which npm does with those that start with pre or post.
    const isCalled = script === "" ? /^(?:pre|post)/.test(name) : !NO_TEST_YET.test(script);
    if (isCalled && (/test|spec/.test(name) || runsTests(script))) scripts[name] = before[name];
  }
  const settings = Object.fromEntries(RUNNER_KEYS.map((key) => [key, sealed[key]]));
  const restored = JSON.stringify({ ...now, ...settings, ...(Object.keys(scripts).length > 0 && { scripts }) });
  return restored === JSON.stringify(now) ? nowText : restored;
}

function objectIn(text: string): Json {
  try {
    return { ...JSON.parse(text.trim()) };
  } catch {
    // npm fails on such a manifest by itself.
    return {};
  }
}

function sectioned(name: RegExp, header: RegExp): MixedFile {
  const sections = (text: string): Span[] =>
    spansOf(text, /^\[.*(?:\n(?!\[).*)*/gm).filter(([start, end]) => header.test(text.slice(start, end)));
  return { name, sign: header, putBack: (sealed, now) => swap(sealed, now, sections) };
}

/** A rule that builds the tests lists the product's sources, and gains one when the product does. */
function putBackMakefile(sealed: string, now: string): string {
  const words = (text: string): string[] => (text.match(MAKE_PART) ?? []).join(" ").split(/\s+/);
  const known = new Set(words(sealed));
  const rest = words(now).filter((word) => known.has(word) || !COMPILER_INPUT.test(word));
  return rest.join() === words(sealed).join() ? now : swap(sealed, now, (text) => spansOf(text, MAKE_PART));
}

function putBackVitest(sealed: string, now: string): string {
  const parts = (text: string): Span[] => blocksIn(text, VITEST_PART, SCRIPT_TOKEN);
  return swap(sealed, now, parts, (part) => (part.includes("test:") ? "test: {}" : ""));
}

/** Each sealed example that is no longer there takes the place of the one that is most like it. */
function putBackExamples(example: RegExp, sealed: string, now: string): string {
  const before: string[] = sealed.match(example) ?? [];
  const edited = new Set((now.match(example) ?? []).filter((text) => !before.includes(text)));
  let restored = now;
  for (const lost of before.filter((text) => !now.includes(text))) {
    const nearest = mostAlike(lost, [...edited], (text) => text);
    if (nearest === undefined) continue;
    edited.delete(nearest);
    restored = restored.replace(nearest, () => lost);
  }
  return restored;
}

/** All the examples of a docstring are one test, so one that was removed would not show as missing. It rejoins the others. */
function withLostExamples(sealed: string, now: string): string {
  let restored = now;
  for (const docstring of sealed.split(/"""|'''/)) {
    const examples: string[] = docstring.match(PYTHON_EXAMPLE) ?? [];
    for (const [index, lost] of examples.entries()) {
      if (restored.includes(lost)) continue;
      const isThere = (example: string): boolean => restored.includes(example);
      const above = examples.slice(0, index).findLast(isThere);
      const below = examples.slice(index).find(isThere);
      if (above !== undefined) restored = restored.replace(above, () => `${above}\n\n${lost}`);
      else if (below !== undefined) restored = restored.replace(below, () => `${lost}\n\n${below}`);
    }
  }
  return restored;
}

/** The candidate that has most of the text's words, if one has half of them. */
export function mostAlike<T>(text: string, candidates: readonly T[], textOf: (candidate: T) => string): T | undefined {
  const words = new Set(text.match(/\w+/g));
  const ranked = candidates.map((candidate) => {
    const own = new Set(textOf(candidate).match(/\w+/g));
    return { candidate, share: [...words].filter((word) => own.has(word)).length / Math.max(words.size, own.size) };
  });
  return ranked.filter(({ share }) => share >= 0.5).sort((a, b) => b.share - a.share)[0]?.candidate;
}

/** Puts the sealed parts in the places of the present ones, in order, and any that are left at the end. */
function swap(sealed: string, now: string, partsOf: (text: string) => Span[], empty = (_part: string) => ""): string {
  const wanted = partsOf(sealed).map((span) => sealed.slice(...span));
  const present = partsOf(now);
  const isSame = (span: Span, index: number): boolean => now.slice(...span).trim() === wanted[index]?.trim();
  if (present.length === wanted.length && present.every(isSame)) return now;
  const pieces = present.map(
    ([start, end], index) =>
      now.slice(present[index - 1]?.[1] ?? 0, start) + (wanted[index] ?? empty(now.slice(start, end))),
  );
  return [pieces.join("") + now.slice(present.at(-1)?.[1] ?? 0), ...wanted.slice(present.length), ""].join("\n");
}

function spansOf(text: string, pattern: RegExp): Span[] {
  return [...text.matchAll(pattern)].map(({ index, 0: found }) => [index, index + found.length]);
}

/** From each `start` to the brace that closes its block. `token` also takes strings and comments, to pass over them. */
function blocksIn(text: string, start: RegExp, token: RegExp): Span[] {
  const blocks: Span[] = [];
  for (const { index } of text.matchAll(start)) {
    if (index < (blocks.at(-1)?.[1] ?? 0)) continue;
    let depth = 0;
    for (const found of text.slice(index).matchAll(token)) {
      if (found[0] === "{") depth++;
      if (found[0] === "}") depth--;
      if (depth > 0 || (found[0] !== "}" && found[0] !== ";")) continue;
      blocks.push([index, index + found.index + 1]);
      break;
    }
  }
  return blocks;
}
