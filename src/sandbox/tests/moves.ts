import { basename, extname } from "node:path";

const IMPORT = /^\s*(?:import|from|use|pub use|mod|package|#\s*include)\b/;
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
    return lines.map((line) => (present.has(line) ? line : (fresh.get(withoutPaths(line, words)) ?? line))).join("\n");
  };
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
      return /[a-z]|\.\./i.test(reference) ? steps.join(".") : reference;
    });
  if (IMPORT.test(line)) return strip(line).trim();
  return line
    .replace(QUOTED, strip)
    .replace(/(?<![\w."'`/-])\w+(?=\.|::)/g, (head) => (words.has(head) ? "" : head))
    .trim();
}
