import { createHash } from "node:crypto";
import {
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { treeLimits } from "../../sources/index.ts";

export interface TreeEntry {
  /** From the root, with `/` between folders. */
  readonly path: string;
  /** The same as bytes, because a file's name need not be UTF-8. */
  readonly name: Buffer;
  readonly kind: "file" | "folder" | "link";
  readonly mode: number;
  readonly mtimeMs: number;
  /** Stays the same for as long as the entry is left alone. A walk gives it when asked for `stamps`. */
  readonly stamp?: string;
}

export interface FoundEntry extends TreeEntry {
  readonly location: Buffer;
  readonly size: number;
}

interface WalkOptions {
  /** Absolute paths to pass over, with all that is in them. */
  readonly except?: readonly string[];
  skips?(path: string): boolean;
  readonly followsLinks?: boolean;
  readonly stamps?: boolean;
}

const SLASH = Buffer.from("/");

const buffer = Buffer.allocUnsafeSlow(2 ** 20);

export function locate(root: string, name: Buffer): Buffer {
  return Buffer.concat([Buffer.from(root.replace(/\/$/, "")), SLASH, name]);
}

/** Every file, folder and link below `root`, in order of name, a folder before what it holds. */
export function* walkTree(root: string, options: WalkOptions = {}): Generator<FoundEntry> {
  const admit = treeLimits(root);
  for (const entry of walkFolder(root, options)) {
    admit(entry.path, entry.size);
    yield entry;
  }
}

function* walkFolder(root: string, options: WalkOptions, folder?: Buffer): Generator<FoundEntry> {
  const names = readdirSync(folder === undefined ? root : locate(root, folder), { encoding: "buffer" });
  for (const own of names.sort(Buffer.compare)) {
    const name = folder === undefined ? own : Buffer.concat([folder, SLASH, own]);
    const path = name.toString();
    const location = locate(root, name);
    if (options.except?.includes(location.toString()) || options.skips?.(path)) continue;
    const stats = (options.followsLinks ? statSync : lstatSync)(location, { throwIfNoEntry: false });
    const kind = stats && kindOf(stats);
    if (stats === undefined || kind === undefined) continue;
    const stamp = options.stamps ? stampOf(stats) : undefined;
    yield { path, name, location, kind, mode: stats.mode & 0o777, mtimeMs: stats.mtimeMs, size: stats.size, stamp };
    if (kind === "folder") yield* walkFolder(root, options, name);
  }
}

/**
 * An agent that is still at work could swap a file, or a folder above it, for a link to what it may not read. So the
 * file is opened first, and Linux is asked what was really opened. `entry` must come from a walk of a real path.
 */
export function withOpenedFile(entry: FoundEntry, use: (entry: FoundEntry) => void): void {
  if (entry.kind !== "file" || process.platform !== "linux") {
    use(entry);
    return;
  }
  const descriptor = openSync(entry.location, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const location = Buffer.from(`/proc/self/fd/${descriptor}`);
    const isSame = fstatSync(descriptor).isFile() && readlinkSync(location, "buffer").equals(entry.location);
    if (!isSame) throw new Error(`${entry.path} was replaced while it was read`);
    use({ ...entry, location });
  } finally {
    closeSync(descriptor);
  }
}

export function stampOf({ ino, ctimeMs }: Pick<Stats, "ino" | "ctimeMs">): string {
  return `${ino} ${ctimeMs}`;
}

function kindOf(stats: Stats): TreeEntry["kind"] | undefined {
  if (stats.isSymbolicLink()) return "link";
  return stats.isDirectory() ? "folder" : stats.isFile() ? "file" : undefined;
}

/** A file's content. The chunks share one buffer, so each is valid only until the next is read. */
export function* fileChunks(location: string | Buffer): Generator<Buffer> {
  const descriptor = openSync(location, "r");
  try {
    for (let length = readSync(descriptor, buffer); length > 0; length = readSync(descriptor, buffer)) {
      yield buffer.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}

export function fileDigest(location: string | Buffer): string {
  const hash = createHash("sha256");
  for (const chunk of fileChunks(location)) hash.update(chunk);
  return hash.digest("hex");
}

/** Builds a folder from entries that an agent may have made, and never writes through a link among them. */
export class TreeWriter {
  private readonly root: string;
  private readonly folders = new Set<string>();

  constructor(root: string) {
    this.root = root;
    mkdirSync(root, { recursive: true });
  }

  /** `make` creates a file or a link at the place that it is given. */
  put({ name, kind, mode, mtimeMs }: TreeEntry, make: (location: Buffer) => void): void {
    for (let end = name.indexOf("/"); end > 0; end = name.indexOf("/", end + 1))
      this.ensureFolder(name.subarray(0, end));
    if (kind === "folder") {
      this.ensureFolder(name);
      return;
    }
    const location = locate(this.root, name);
    const existing = lstatSync(location, { throwIfNoEntry: false });
    if (existing !== undefined) rmSync(location, { recursive: true });
    if (existing?.isDirectory()) this.folders.clear();
    make(location);
    if (kind === "link") return;
    chmodSync(location, mode);
    // Build tools go by these times.
    utimesSync(location, mtimeMs / 1000, mtimeMs / 1000);
  }

  copy(entry: FoundEntry): void {
    this.put(entry, (location) =>
      entry.kind === "link"
        ? symlinkSync(readlinkSync(entry.location, "buffer"), location)
        : copyFileSync(entry.location, location, constants.COPYFILE_FICLONE),
    );
  }

  private ensureFolder(name: Buffer): void {
    const key = name.toString("latin1");
    const location = locate(this.root, name);
    if (this.folders.has(key)) return;
    if (!lstatSync(location, { throwIfNoEntry: false })?.isDirectory()) {
      rmSync(location, { force: true });
      mkdirSync(location);
    }
    this.folders.add(key);
  }
}

export function copyTree(from: string, to: string, options?: WalkOptions): void {
  const writer = new TreeWriter(to);
  for (const entry of walkTree(from, options)) writer.copy(entry);
}

/** Also removes folders that a command left without write permission, or nested deeper than a path can reach. */
export function removeTree(root: string): void {
  try {
    rmSync(root, { recursive: true, force: true });
  } catch {
    chmodSync(root, 0o700);
    // Each folder is moved up to here before it is looked into, which keeps every path short.
    const flat = mkdtempSync(`${root}/`);
    const folders = [root];
    for (const folder of folders) {
      for (const name of readdirSync(folder, "buffer")) {
        const location = locate(folder, name);
        if (location.toString() === flat || !lstatSync(location).isDirectory()) continue;
        const moved = `${flat}/${folders.length}`;
        chmodSync(location, 0o700);
        renameSync(location, moved);
        folders.push(moved);
      }
    }
    rmSync(root, { recursive: true, force: true });
  }
}
