/** Text as one word of a POSIX shell, in quotes only where it needs them. */
export function shellWord(word: string): string {
  return /^[\w./:=@+-]+$/.test(word) ? word : shellQuoted(word);
}

/** Always in quotes, so that it is no keyword or assignment either. */
export function shellQuoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** A word of a script that names bash, or sh where there is none. */
export const BASH_OR_SH = '"$(command -v bash || echo /bin/sh)"';
