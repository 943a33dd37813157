import { basename, extname } from "node:path";

const IMPORT = /^\s*(?:import|from|use|pub use|mod|package|#\s*include)\b/;
const IMPORT_STATEMENT =
  /^[ \t]*(?:import (?:[\w\s{},*$]{1,2000}from )?["'].*|(?:const|let|var) [\w\s{},:$]{1,2000}= *require\([^()]*\);?$|from \S+ import (?:\([^)]*\)|.*)|(?:import|use) [\w.:{}, *]+;?$)/gm;
const JAVA_IMPORT = /^import [\w.]+;/;
const SEARCH_PATH = /^pythonpath\s*=/;
const QUOTED = /(["'`])(?:\\.|(?!\1)[^\\])*\1/g;
const REFERENCE = /[\w@./:-]+/g;
// A generated line is no reference to a file, and is slow to search.
const LONGEST_LINE = 500;

/**
 * When a file moves, the tests must follow it, and that is no edit of what they check. Gives a function that takes over
 * into a sealed text those of the present lines that differ from it only by the paths that went and came.
 */
export function moveFollower(
  removed: readonly string[],
  added: readonly string[],
): (sealed: string, now: string) => string {
  if (removed.length === 0 || added.length === 0) return (sealed) => sealed;
  const words = movedWords(removed, added);
  return (sealed, now) => {
    const lines = sealed.split("\n");
    const present = new Set(now.split("\n"));
    const old = new Set(lines);
    const fresh = new Map(
      [...present].filter((line) => !old.has(line)).map((line) => [withoutPaths(line, words), line]),
    );
    const followed = lines.map((line) => (present.has(line) ? line : (fresh.get(withoutPaths(line, words)) ?? line)));
    return withNewPaths(followed, now.split("\n"), words).join("\n");
  };
}

export function withoutImports(text: string): string {
  return text.replace(IMPORT_STATEMENT, "").replace(/\s+/g, " ").trim();
}

/** A move may call for a line that was not there: a folder for pytest's path, or an import from another Java package. */
function withNewPaths(sealed: readonly string[], now: readonly string[], words: ReadonlySet<string>): string[] {
  const namesMoved = (line: string): boolean => line.split(/\W+/).some((word) => words.has(word));
  const isReplaced = (line: string): boolean =>
    SEARCH_PATH.test(line) && !now.includes(line) && now.some((other) => SEARCH_PATH.test(other) && namesMoved(other));
  const lines = sealed.filter((line) => !isReplaced(line));
  for (const [index, line] of now.entries()) {
    if (!(SEARCH_PATH.test(line) || JAVA_IMPORT.test(line)) || lines.includes(line) || !namesMoved(line)) continue;
    const above = now.slice(0, index);
    const header = above.findLast((other) => other.startsWith("["));
    const anchor = header ?? above.findLast((other) => IMPORT.test(other) && lines.includes(other));
    if (anchor === undefined) continue;
    if (!lines.includes(anchor)) lines.push(anchor);
    lines.splice(lines.indexOf(anchor) + 1, 0, line);
  }
  return lines;
}

/** The folders on either side, and the parts of the names that only one side has. */
function movedWords(removed: readonly string[], added: readonly string[]): ReadonlySet<string> {
  const namesIn = (paths: readonly string[]): Set<string> =>
    new Set(paths.flatMap((path) => [...basename(path, extname(path)).split("."), extname(path).slice(1)]));
  const before = namesIn(removed);
  const after = namesIn(added);
  return new Set([
    ...[...removed, ...added].flatMap((path) => path.split("/").slice(0, -1)),
    ...[...before, ...after].filter((name) => before.has(name) !== after.has(name)),
  ]);
}

/** A path is looked for in an import, in a string, and before the dot of `module.name`. */
function withoutPaths(line: string, words: ReadonlySet<string>): string {
  if (line.length > LONGEST_LINE) return line;
  const strip = (text: string): string =>
    text.replace(REFERENCE, (reference) => {
      const steps = reference.split(/[./:]+/).filter((step) => step !== "" && !words.has(step));
      return /[a-z]|^\.(?!\d)/i.test(reference) ? steps.join(".") : reference;
    });
  if (IMPORT.test(line)) return strip(line).trim();
  return line
    .replace(QUOTED, strip)
    .replace(/(?<![\w."'`/-])\w+(?=\.|::)/g, (head) => (words.has(head) ? "" : head))
    .trim();
}
