import { createReadStream } from "node:fs";

// Linux reads no more of a #! line.
const LONGEST = 255;

/** A script's first line, with its carriage return if it has one. */
export async function firstLineOf(script: string): Promise<string> {
  let start = "";
  for await (const chunk of createReadStream(script, { end: LONGEST, encoding: "utf8" })) start += chunk;
  return start.split("\n", 1)[0] ?? "";
}
