export const WORD_START = /(?<![A-Za-z\d])\S/g;
const WORD_END = /\S(?![A-Za-z\d])/g;
const CLAUSE_END = /[^\s"”|](?=[ \t]*(?:$|["”|\t]))|[^\s.!?](?=[.!?](?:\s|$))|[.!?](?=\s)/gm;
const WORD = /[^\s"'`,;:<>|()[\]{}=*]*[\p{L}\p{N}]/gu;
const MOST_WORD_ENDS = 12;
const MOST_CLAUSE_ENDS = 4;
const LONGEST = 1000;

/** The parts of a text that could be a field's value: from any word, a few words on, or to the end of a clause. */
export function* phrasesIn(text: string): Generator<string> {
  const endsOf = (pattern: RegExp): number[] => Array.from(text.matchAll(pattern), ({ index }) => index + 1);
  const words = endsOf(WORD_END);
  const clauses = endsOf(CLAUSE_END);
  let word = 0;
  let clause = 0;
  for (const { index } of text.matchAll(WORD_START)) {
    while ((words[word] ?? Infinity) <= index) word++;
    const near = words.slice(word, word + MOST_WORD_ENDS);
    while ((clauses[clause] ?? Infinity) <= (near.at(-1) ?? index)) clause++;
    for (const end of [...near, ...clauses.slice(clause, clause + MOST_CLAUSE_ENDS)]) {
      if (end - index <= LONGEST) yield text.slice(index, end);
    }
  }
}

/** Far fewer than its phrases. An address such as sam@example.com is one word. */
export function wordsIn(text: string): string[] {
  return text.split(/\s+/).flatMap((part) => (part.length <= LONGEST ? (part.match(WORD) ?? []) : []));
}
