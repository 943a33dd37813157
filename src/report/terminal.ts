import { StringDecoder } from "node:string_decoder";
import picocolors from "picocolors";

export type Palette = ReturnType<typeof picocolors.createColors>;

// Control characters move the cursor and set colours, and bidi marks reorder a line.
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** No colours, for text that goes into a file. */
export const PLAIN = picocolors.createColors(false);

const ESCAPE = "\u001b";
const STYLE_OR_MOVE = new RegExp(`${ESCAPE}\\[[\\d;:?]{0,64}[A-Za-z]`, "g");
const UNFINISHED = new RegExp(`${ESCAPE}(?:\\[[\\d;:?]{0,64})?$`);

/** Text from an agent, a record or a file, on one line and unable to act on the terminal. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (character) =>
    character === "\n" ? "\\n" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/**
 * Like `printable`, but keeps line breaks and tabs. It is safe on JSON, where each escape means the character that it
 * replaces.
 */
export function printableLines(text: string): string {
  return text.replace(UNSAFE, (character, at: number) =>
    "\n\t".includes(character) || text.startsWith("\r\n", at) ? character : printable(character),
  );
}

/** Colour on a terminal only, unless NO_COLOR or FORCE_COLOR says otherwise. */
export function paletteFor(stream: { isTTY?: boolean }): Palette {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const wanted = FORCE_COLOR ? FORCE_COLOR !== "0" : stream.isTTY === true && TERM !== "dumb";
  return picocolors.createColors(wanted && !NO_COLOR);
}

export function plural(count: number, noun: string): string {
  // Small numbers skip `toLocaleString`, whose first call takes longer than judging a small check.
  const digits = Number.isInteger(count) && count < 1000 ? count : count.toLocaleString("en-US");
  return `${digits} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Relays an agent's output as plain lines, so that it cannot hide the verdict or draw a fake one. Colours and cursor
 * moves are dropped, and a carriage return becomes a newline.
 */
export function liveOutput(write: (text: string) => void): (chunk: Buffer) => void {
  const decoder = new StringDecoder("utf8");
  let held = "";
  let afterReturn = false;
  return (chunk) => {
    const read = held + decoder.write(chunk);
    held = UNFINISHED.exec(read)?.[0] ?? "";
    const plain = read.slice(0, read.length - held.length).replace(STYLE_OR_MOVE, "");
    const text = afterReturn && plain.startsWith("\n") ? plain.slice(1) : plain;
    if (plain !== "") afterReturn = plain.endsWith("\r");
    if (text !== "") write(printableLines(text.replace(/\r\n?/g, "\n")));
  };
}
