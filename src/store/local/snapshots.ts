import { randomUUID } from "node:crypto";
import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, systemCodeOf } from "../../core/errors.ts";
import { Database, retry } from "../../io/index.ts";
import { hashOfBytes, type Parts, SnapshotDamaged, type Stored } from "../parts.ts";
import { digestOf, type WholeFiles } from "../whole-files.ts";
import { createOnce } from "./keyring.ts";

const WHOLE_NAME = /^([0-9a-f]{64})\.sqlite$/;
const PART_NAME = /^([0-9a-f]{64}\.(?:list|part|newest))$/;
// After this a seal goes ahead without its turn, since the process that has it may be frozen.
const TURN_WAIT = 90_000;

export function localWholeFiles(home: string): WholeFiles {
  const folder = join(home, "snapshots");
  const placeOf = (digest: string): string => join(folder, `${digest}.sqlite`);
  const storedHash = async (digest: string) => (existsSync(placeOf(digest)) ? digestOf(placeOf(digest)) : undefined);
  return {
    placeOf,
    storedHash,
    async prepare(file) {
      const digest = await digestOf(file);
      flush(file, "r+");
      return digest;
    },
    async keep(file, digest) {
      renameSync(file, placeOf(digest));
      flushFolder(folder);
    },
    async verified(digest) {
      const found = await storedHash(digest);
      if (found !== undefined && found !== digest) throw new SnapshotDamaged("altered", placeOf(digest));
      return found && placeOf(digest);
    },
    list: async () => filesIn(folder, WHOLE_NAME),
    async remove(digests) {
      for (const digest of digests) rmSync(placeOf(digest), { force: true });
    },
  };
}

/** A file for each. None is changed in place, so the folder can be copied while in use, and pruned on a full disk. */
export function localParts(home: string): Parts {
  const folder = join(home, "snapshots");
  const placeOf = (name: string): string => join(folder, name);
  function each<T>(names: readonly string[], use: (bytes: Buffer) => T): Map<string, T> {
    const found = new Map<string, T>();
    for (const name of names) {
      try {
        found.set(name, use(readFileSync(placeOf(name))));
      } catch (error) {
        if (systemCodeOf(error) !== "ENOENT") throw error;
      }
    }
    return found;
  }
  async function writeOne([name, bytes]: readonly [string, Buffer]): Promise<void> {
    const draft = join(home, "tmp", `work-${randomUUID()}`);
    try {
      await writeFile(draft, bytes, { mode: 0o600, flush: true });
      renameSync(draft, placeOf(name));
    } finally {
      rmSync(draft, { force: true });
    }
  }
  const parts: Parts = {
    placeOf,
    read: async (names) => each(names, (bytes) => bytes),
    hashes: async (names) => each(names, hashOfBytes),
    hasAll: async (names) => names.every((name) => existsSync(placeOf(name))),
    async write(added) {
      await Promise.all([...added].map(writeOne));
      flushFolder(folder);
    },
    list: async () => filesIn(folder, PART_NAME),
    async remove(names) {
      for (const name of names) rmSync(placeOf(name), { force: true });
    },
    under: () => parts,
    // Series share sixteen locks, so that lock files do not pile up.
    inTurn: (series, work) => whileLocked(join(home, "cache", "locks"), series.slice(0, 1), () => work(parts)),
  };
  return parts;
}

/** The lock is SQLite's, on an empty file, because the system frees that when a process dies. */
async function whileLocked<T>(folder: string, name: string, work: () => Promise<T>): Promise<T> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!existsSync(join(folder, name))) createOnce(join(folder, name), Buffer.of());
  const database = new Database(join(folder, name), 0);
  const tryToLock = async (): Promise<boolean> => {
    try {
      database.exec("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
      return true;
    } catch (error) {
      if (/is locked/.test(messageOf(error))) return false;
      throw error;
    }
  };
  try {
    await retry(tryToLock, { again: (isHeld) => !isHeld, timeLimit: TURN_WAIT, firstPause: 5, longestPause: 50 });
    return await work();
  } finally {
    database.close();
  }
}

function filesIn(folder: string, pattern: RegExp): Stored[] {
  return readdirSync(folder).flatMap((file) => {
    const name = pattern.exec(file)?.[1];
    const stats = name === undefined ? undefined : statSync(join(folder, file), { throwIfNoEntry: false });
    return name === undefined || stats === undefined ? [] : { name, bytes: stats.size };
  });
}

function flushFolder(folder: string): void {
  if (process.platform !== "win32") flush(folder, "r");
}

function flush(path: string, flags: string): void {
  const descriptor = openSync(path, flags);
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
