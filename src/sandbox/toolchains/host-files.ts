import { existsSync, lstatSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readAtMost } from "../../io/index.ts";

const LARGEST = 2 ** 20;
const MOST_LINKS = 10;

/** A tool's settings. Empty where they cannot be read, since each has a default. */
export function textOf(file: string): string {
  try {
    return statSync(file).isFile() ? readAtMost(file, LARGEST).toString() : "";
  } catch {
    return "";
  }
}

/** The paths in a folder, and none for anything else. */
export function childrenOf(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

/** The folders above `bin`, for a program and for each link on the way to its file. */
export function prefixesOf(program: string): string[] {
  const files = [program];
  for (const file of files) {
    const isLink = existsSync(file) && lstatSync(file).isSymbolicLink();
    if (isLink && files.length < MOST_LINKS) files.push(resolve(dirname(file), readlinkSync(file)));
  }
  return files.filter((file) => basename(dirname(file)) === "bin").map((file) => dirname(dirname(file)));
}
