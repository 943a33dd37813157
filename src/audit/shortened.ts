export const LONGEST_WORDS = 400;

export function shortened(words: string): string {
  return words.length <= LONGEST_WORDS ? words : `${words.slice(0, LONGEST_WORDS).replace(/\p{Surrogate}$/u, "")}…`;
}
