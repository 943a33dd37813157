import { type BigIntStats, constants, existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import {
  chmod,
  copyFile,
  lstat,
  mkdir,
  mkdtemp,
  readdir,
  readlink,
  rm,
  symlink,
  utimes,
  writeFile,
} from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { Contract, Source } from "../core/contract/index.ts";
import { DonewhenError, messageOf } from "../core/errors.ts";
import { type Fields, isFields } from "../core/values/index.ts";
import type { LoadedContract } from "../io/load-contract.ts";
import { isWithin, realPath, removeTree } from "../sandbox/index.ts";
import { isServer, locationOf, treeLimits } from "../sources/index.ts";
import type { Home } from "../store/index.ts";
import { secondNames } from "./second-names.ts";

interface CopyOptions {
  /** More files and folders to leave out. */
  readonly secrets?: readonly string[];
  /** Paths such as `../desk.db`, which must lead from the copy to where they lead from the workspace. */
  readonly neighbours?: readonly string[];
}

const PREFIX = "donewhen-copy-";

/** A source that a copy of the workspace does not hold. */
export interface OutsideSource {
  readonly source: Source;
  /** Where the contract names it from the workspace, as in `../desk.db`. */
  readonly path?: string;
}

interface Copying {
  readonly root: string;
  readonly secrets: readonly string[];
  /** By device and inode, so that a second name for a secret is left out too. */
  readonly identities: ReadonlySet<string>;
  /** A link stays as it was written, unless it names the original by its whole path. */
  readonly keepsLinks: boolean;
  admit(path: string, size: number): void;
}

const JOURNALS = ["-wal", "-journal"];
const MAX_TRIES = 20;

const TIES_TO_THE_ORIGINAL = /^\s*(?:worktree\s*=.*|bare\s*=\s*true\s*)$/gim;

/** Gives `work` a fresh copy of a workspace, less what an agent must not see, and removes it afterwards. */
export async function withWorkspaceCopy<T>(
  home: Home,
  loaded: LoadedContract,
  workspace: string,
  work: (copy: string) => Promise<T>,
  { secrets = [], neighbours = [] }: CopyOptions = {},
): Promise<T> {
  const folder = await mkdtemp(join(realpathSync(tmpdir()), PREFIX));
  try {
    const original = resolve(workspace);
    const outside = neighbours.map((path) => relative(original, resolve(original, path))).filter(leavesFolder);
    const depth = Math.max(1, ...outside.map((path) => path.split(sep).lastIndexOf("..") + 1));
    const copy = join(folder, ...original.split(sep).slice(1).slice(-depth));
    try {
      const own = secretsOf(loaded);
      await copyDetached(original, copy, [home.path, folder, ...own, ...secondNames([original], own), ...secrets]);
      await detachGit(original, copy);
      for (const path of outside.sort()) await linkNeighbour(resolve(original, path), resolve(copy, path));
    } catch (error) {
      throw cannotCopy(original, error);
    }
    return await work(copy);
  } finally {
    await removeCopy(folder);
  }
}

/** Copies a folder without its `secrets` for a machine, where a link means the machine's own files. */
export async function copyForMachine(original: string, copy: string, secrets: readonly string[]): Promise<void> {
  try {
    await copyDetached(original, copy, [dirname(copy), ...secrets], true);
    await detachGit(original, copy);
  } catch (error) {
    throw cannotCopy(original, error);
  }
}

function cannotCopy(original: string, error: unknown): DonewhenError {
  return new DonewhenError("source_unreadable", `Cannot copy the workspace ${original}: ${messageOf(error)}.`);
}

/** A contract's file, and the folders that only its checks may read. */
export function secretsOf({ file, document, secrets = [] }: LoadedContract): string[] {
  const { hidden, answers, pilot = null } = document;
  const folders = [hidden, answers, isFields(pilot) && pilot.hidden].filter((path) => typeof path === "string");
  return [
    ...(file === undefined ? [] : [file]),
    ...secrets,
    ...folders.map((path) => resolve(dirname(file ?? "contract"), path)),
  ];
}

/** Removes a copy that a killed process left behind. Any other path is left alone. */
export async function removeLeftCopy(copy: string): Promise<void> {
  const temporary = realpathSync(tmpdir());
  const [name = ""] = relative(temporary, copy).split(sep);
  if (isWithin(copy, temporary) && name.startsWith(PREFIX)) await removeCopy(join(temporary, name));
}

function leavesFolder(path: string): boolean {
  return path.split(sep)[0] === "..";
}

async function linkNeighbour(target: string, link: string): Promise<void> {
  if (existsSync(link) || !existsSync(target)) return;
  await mkdir(dirname(link), { recursive: true });
  await symlink(target, link);
}

/** Other runs go on meanwhile, unless the folder is one that only `removeTree` can remove. */
async function removeCopy(folder: string): Promise<void> {
  // A folder left in the temporary directory is no reason to lose a verdict.
  await rm(folder, { recursive: true, force: true, maxRetries: 2 })
    .catch(() => removeTree(folder))
    .catch(() => {});
}

export function outsideSources(contract: Contract, params: Fields, workspace: string): OutsideSource[] {
  const values = { run: "run", params };
  return contract.sources.flatMap((source): OutsideSource[] => {
    if (isServer(source)) return [{ source }];
    const from = (folder: string): string => locationOf(source, values, folder).target;
    const target = from(workspace);
    const isFixed = target === from(join(workspace, "elsewhere"));
    const path = relative(workspace, target);
    if (isFixed || isAbsolute(path)) return [{ source }];
    if (path.split(sep)[0] === "..") return [{ source, path }];
    return isWithin(realPath(target), realPath(workspace)) ? [] : [{ source }];
  });
}

/**
 * Copies a folder without its `secrets`, and so that no link in the copy leads back to the original. A link into it
 * leads into the copy, and one to a folder above it is dropped.
 */
async function copyDetached(from: string, to: string, secrets: readonly string[], keepsLinks = false): Promise<void> {
  const found = secrets.flatMap((path) => statSync(path, { bigint: true, throwIfNoEntry: false }) ?? []);
  const root = realpathSync(from);
  await copyFolder(root, to, {
    root,
    secrets: secrets.map(realPath),
    identities: new Set(found.map(identityOf)),
    keepsLinks,
    admit: treeLimits(root),
  });
}

async function copyFolder(from: string, to: string, copying: Copying): Promise<void> {
  await mkdir(to, { recursive: true });
  const names = new Set(await readdir(from));
  for (const name of names) {
    // SQLite's side files go with their database, and its shared memory is made again.
    const database = name.replace(/-(?:wal|journal|shm)$/, "");
    const hasJournal = (file: string): boolean => JOURNALS.some((suffix) => names.has(file + suffix));
    if (database !== name && isFile(join(from, database)) && hasJournal(database)) continue;
    const source = join(from, name);
    const target = join(to, name);
    const stats = await lstat(source, { bigint: true });
    if (copying.identities.has(identityOf(stats))) continue;
    copying.admit(relative(copying.root, source), Number(stats.size));
    if (stats.isSymbolicLink()) await copyLink(source, target, copying);
    else if (stats.isDirectory()) await copyFolder(source, target, copying);
    else if (stats.isFile()) await (hasJournal(name) ? copyDatabase(source, target) : copyPlain(source, target));
    if (stats.isDirectory()) await chmod(target, Number(stats.mode));
  }
}

async function copyLink(source: string, target: string, { root, secrets, keepsLinks }: Copying): Promise<void> {
  const written = await readlink(source);
  if (keepsLinks) return symlink(isWithin(written, root) ? relative(dirname(source), written) || "." : written, target);
  const end = realPath(resolve(dirname(source), written));
  const leadsBack = end !== root && isWithin(root, end);
  if (leadsBack || secrets.some((secret) => isWithin(end, secret) && !isWithin(root, secret))) return;
  await symlink(isWithin(end, root) ? relative(dirname(source), end) || "." : end, target);
}

async function copyPlain(source: string, target: string): Promise<void> {
  const { atime, mtime } = statSync(source);
  await copyFile(source, target, constants.COPYFILE_FICLONE);
  await utimes(target, atime, mtime);
}

/** Committed rows may be in the journal alone, so the files count only if none changed while they were copied. */
async function copyDatabase(source: string, target: string): Promise<void> {
  const suffixes = ["", ...JOURNALS];
  const state = (): string =>
    suffixes
      .map((suffix) => statSync(source + suffix, { bigint: true, throwIfNoEntry: false }))
      .map((stats) => `${stats?.size}:${stats?.mtimeNs}`)
      .join();
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const before = state();
    try {
      for (const suffix of suffixes) {
        await rm(target + suffix, { force: true });
        if (isFile(source + suffix)) await copyPlain(source + suffix, target + suffix);
      }
      if (state() === before) return;
    } catch (error) {
      if (state() === before) throw error;
    }
  }
  throw new Error(`${source} keeps changing. Stop whatever writes to it`);
}

function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
}

function identityOf({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}

/**
 * In a git worktree or submodule `.git` is a file that names the real repository, where every run would commit.
 * This gives the copy a repository of its own instead.
 */
async function detachGit(original: string, copy: string): Promise<void> {
  const git = join(copy, ".git");
  if (!statSync(git, { throwIfNoEntry: false })?.isFile()) return;
  const named = /^gitdir: (.+?)\s*$/m.exec(readFileSync(git, "utf8"))?.[1];
  if (named === undefined || !existsSync(resolve(original, named))) return;
  const own = resolve(original, named);
  const pointer = join(own, "commondir");
  const shared = existsSync(pointer) ? resolve(own, readFileSync(pointer, "utf8").trim()) : own;

  await rm(git);
  await copyDetached(shared, git, [join(shared, "worktrees")]);
  for (const name of ["HEAD", "index"].filter((file) => existsSync(join(own, file)))) {
    await copyFile(join(own, name), join(git, name));
  }
  await writeFile(join(git, "config"), readFileSync(join(git, "config"), "utf8").replace(TIES_TO_THE_ORIGINAL, ""));
}
