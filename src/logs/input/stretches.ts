import { countLineEnds } from "../../sources/export/text/read-text.ts";

/** Complete lines of a file. */
export interface Lines {
  readonly file: string;
  readonly first: number;
  readonly text: string;
}

/** Chunks that follow each other, and the complete lines that end in them. */
interface Stretch<Digest> {
  readonly chunks: readonly string[];
  /** Where those lines have been handed out. */
  readonly handed?: Handed<Digest>;
}

interface Handed<Digest> {
  /** The start of the first line, from the chunks before. */
  readonly head: string;
  /** What follows the last line, and the number of the line that this starts. */
  readonly rest: string;
  readonly nextLine: number;
  readonly digest: Promise<Digest | undefined>;
}

interface Handing<Digest> {
  isWorthIt(): boolean;
  digest(lines: Lines): Promise<Digest | undefined>;
}

const CHUNKS_IN_STRETCH = 4;
/** Enough to keep every thread busy, and to bound memory. */
const STRETCHES_AHEAD = 16;
const LONGEST_HEAD = 16 * 1024 * 1024;

/** Gives the chunks back in order, having read ahead to hand their lines out for as long as that is worth it. */
export async function* stretchesOf<Digest>(
  all: AsyncIterable<string>,
  file: string,
  handing: Handing<Digest> | undefined,
): AsyncGenerator<Stretch<Digest>> {
  const ahead: Stretch<Digest>[] = [];
  let chunks: string[] = [];
  let [line, head] = [1, ""];
  for await (const chunk of all) {
    const handsOut = handing?.isWorthIt() && head.length < LONGEST_HEAD;
    if (chunks.push(chunk) < CHUNKS_IN_STRETCH && handsOut) continue;
    const text = chunks.join("");
    const end = text.lastIndexOf("\n") + 1;
    const [rest, nextLine] = [text.slice(end), line + countLineEnds(text)];
    const lines = handsOut && end > 0 ? { file, first: line, text: head + text.slice(0, end) } : undefined;
    ahead.push({ chunks, handed: handing && lines && { head, rest, nextLine, digest: handing.digest(lines) } });
    if (end > 0) head = rest;
    else if (head.length < LONGEST_HEAD) head += rest;
    [chunks, line] = [[], nextLine];
    yield* ahead.splice(0, handsOut ? ahead.length - STRETCHES_AHEAD : ahead.length);
  }
  yield* ahead;
  yield { chunks };
}
