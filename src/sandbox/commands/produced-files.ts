import { lstatSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { ProducedFile } from "../../core/judge/index.ts";
import { asContainer, foldName, isFields, stringifyJson } from "../../core/values/index.ts";
import { decodeText, EncodingFault } from "../../io/index.ts";
import { fileDigest, locate, removeTree, TreeWriter } from "../workspace/tree.ts";
import { withoutNaN } from "./output.ts";

const MAX_BYTES = 2 ** 22;

// Produced files are read outside the sandbox, where a link could lead anywhere on the owner's machine. So none is followed.

/** Removes a file, or the link that stands in the way of it. */
export function clearPath(root: string, path: string): void {
  const link = firstLink(root, path);
  if (link !== undefined) rmSync(link);
  else if (statOf(join(root, path)) !== undefined) removeTree(join(root, path));
}

/** Whether `clearPath` would find anything to remove. */
export function hasPath(root: string, path: string): boolean {
  return firstLink(root, path) !== undefined || statOf(join(root, path)) !== undefined;
}

export function producedFile(root: string, path: string): ProducedFile {
  if (firstLink(root, path) !== undefined) return { path, fault: "is reached through a link, not a regular file" };
  const stats = statOf(join(root, path));
  // An overlay marks a removed file with a device.
  if (stats === undefined || stats.isCharacterDevice()) return { path, fault: "was not produced" };
  if (!stats.isFile()) return { path, fault: "is not a regular file" };
  try {
    return { path, sha256: fileDigest(join(root, path)) };
  } catch {
    return { path, fault: "cannot be read" };
  }
}

/** Copies those that were really produced to the same paths below `to`. */
export function keepProduced(root: string, files: readonly ProducedFile[], to: string): void {
  const writer = new TreeWriter(to);
  for (const { path } of files.filter((file) => "sha256" in file)) {
    const name = Buffer.from(path);
    const { mode, mtimeMs, size } = lstatSync(join(root, path));
    writer.copy({ path, name, location: locate(root, name), kind: "file", mode: mode & 0o777, mtimeMs, size });
  }
}

function firstLink(root: string, path: string): string | undefined {
  const steps = path.split("/");
  return steps.map((_, index) => join(root, ...steps.slice(0, index + 1))).find((on) => statOf(on)?.isSymbolicLink());
}

function statOf(path: string): ReturnType<typeof lstatSync> {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** Rewrites a produced file such as metrics.json, one object of figures, so that it reads as a table of one row. */
export function makeOneRow(file: string, wanted: readonly string[]): void {
  const name = /^(.+)\.json$/i.exec(basename(file))?.[1];
  const isName = (other: string): boolean => foldName(other) === foldName(name ?? "");
  if (name === undefined || !wanted.some(isName) || statSync(file).size > MAX_BYTES) return;
  let text: string;
  try {
    text = decodeText(readFileSync(file));
  } catch (error) {
    // The reader of exports names the file and the line.
    if (error instanceof EncodingFault) return;
    throw error;
  }
  const figures = asContainer(withoutNaN(text.trim())) ?? null;
  // An object of nothing but objects is already read, as rows by id.
  if (!isFields(figures) || Object.values(figures).every(isFields)) return;
  if (Object.entries(figures).some(([key, value]) => isName(key) && Array.isArray(value))) return;
  const lists = Object.entries(figures).filter(([, value]) => Array.isArray(value));
  writeFileSync(file, stringifyJson({ ...Object.fromEntries(lists), [name]: [figures] }));
}
