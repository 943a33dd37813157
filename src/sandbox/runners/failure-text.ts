import { stripVTControlCharacters } from "node:util";

export const MESSAGE_LENGTH = 600;
const MESSAGE_LINES = 6;

/** The start of a failure's text, without colours or empty lines. */
export function firstLines(text: string): string {
  const lines = stripVTControlCharacters(text.slice(0, 8 * MESSAGE_LENGTH)).split(/\r?\n/);
  const kept = lines.map((line) => line.trim()).filter((line) => line !== "");
  return kept.slice(0, MESSAGE_LINES).join("\n").slice(0, MESSAGE_LENGTH);
}
