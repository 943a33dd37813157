import { stripVTControlCharacters } from "node:util";

export const MESSAGE_LENGTH = 600;
const MESSAGE_LINES = 6;

/** The start of a failure's text, without colours or empty lines. */
export function firstLines(text: string): string {
  const lines = stripVTControlCharacters(text.slice(0, 8 * MESSAGE_LENGTH)).split(/\r?\n/);
  const kept = lines.map((line) => line.trim()).filter((line) => line !== "");
  return kept.slice(0, MESSAGE_LINES).join("\n").slice(0, MESSAGE_LENGTH);
}

/** Adds a line to a failure's text, until there is enough of it. */
export function withLine(text: string | undefined, line: string): string {
  return text !== undefined && text.length > MESSAGE_LENGTH ? text : `${text ?? ""}${line.slice(0, MESSAGE_LENGTH)}\n`;
}
