import { spawnSync } from "node:child_process";
import { type FoundEntry, stampOf } from "./tree.ts";

/** An entry of any kind, also a socket or a device. */
export interface ListedEntry {
  /** From the root, with one byte to a character. */
  readonly key: string;
  readonly path: string;
  readonly kind?: FoundEntry["kind"];
  readonly user: number;
  readonly group: number;
  readonly mode: number;
  readonly size: number;
  /** The inode, and the time of its last change. */
  readonly change: string;
}

const FORMAT = "%y %U %G %m %s %i:%C@ %P\\0";
const LINE = /(\S) (\d+) (\d+) (\d+) (\d+) (\S+) ([^\0]*)\0/gy;
const KINDS: Readonly<Record<string, FoundEntry["kind"]>> = { f: "file", d: "folder", l: "link" };
const MAX_BYTES = 2 ** 28;

/**
 * Lists a folder with GNU find, which is several times faster than a walk in Node. Two listings are equal only if nothing
 * was written in between, since no program can set the time of an inode's last change. Undefined if anything is unreadable.
 */
export function listTree(root: string): string | undefined {
  const { status, stdout } = spawnSync("find", [root, "-printf", FORMAT], {
    env: { PATH: "/usr/bin:/bin" },
    encoding: "latin1",
    stdio: ["ignore", "pipe", "ignore"],
    maxBuffer: MAX_BYTES,
  });
  return status === 0 && stdout.startsWith("d") ? stdout : undefined;
}

/** What is below the root, a folder before what it holds. */
export function entriesOf(listing: string): ListedEntry[] {
  const entries = Array.from(
    listing.matchAll(LINE),
    ([, type = "", user, group, mode = "", size, change = "", key = ""]) => ({
      key,
      path: /[\x80-\xff]/.test(key) ? Buffer.from(key, "latin1").toString() : key,
      kind: KINDS[type],
      user: Number(user),
      group: Number(group),
      mode: Number.parseInt(mode, 8) & 0o777,
      size: Number(size),
      change,
    }),
  );
  return entries.slice(1);
}

/** The stamp that a walk gives the same entry. */
export function listedStamp({ change }: ListedEntry): string {
  const [inode, seconds, fraction = ""] = change.split(/[:.]/);
  return stampOf({ ino: Number(inode), ctimeMs: Number(seconds) * 1000 + Number(fraction.slice(0, 9)) / 1e6 });
}
