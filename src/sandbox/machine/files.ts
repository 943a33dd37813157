import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import {
  closeSync,
  fchmodSync,
  futimesSync,
  linkSync,
  mkdirSync,
  openSync,
  readdirSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, posix } from "node:path";
import type { ReadEntry } from "tar";
import { DonewhenError } from "../../core/errors.ts";
import { OutputTail } from "../commands/output.ts";
import { isWithin, realPaths } from "../workspace/paths.ts";
import { locate, removeTree, TreeWriter, walkTree } from "../workspace/tree.ts";
import { answerOf, callEngine, type EngineAnswer, engineError, KEPT_LOG } from "./engine.ts";
import type { CopyOutOptions } from "./machine.ts";
import type { Site } from "./site.ts";

const MOST_BYTES = 4 * 2 ** 30;
const MOST_ENTRIES = 500_000;
const COPY_TIMEOUT = 30 * 60_000;
const NOTHING_THERE = /could not be found on container|Could not find the file|No such container:path|not a directory/;

/** Sends an archive that is unpacked at the root, so that the engine makes the folders above `path`. */
export async function copyIn(site: Site, container: string, hostPath: string, path: string, owner?: string) {
  const { create } = await import("tar");
  const source = realpathSync(hostPath);
  const isFolder = statSync(source).isDirectory();
  const names = isFolder ? readdirSync(source) : [basename(source)];
  const doing = `copy ${hostPath} to ${path} on the machine`;
  if (names.length > 0) {
    const onWriteEntry = (entry: { path: string; linkpath?: string; type?: string }): void => {
      entry.path = posix.join(".", path, isFolder ? entry.path : "");
    };
    // Without the cache a hard link is copied as a file, and needs no renaming. `portable` leaves the owner out.
    const linkCache = new (class extends Map {
      override get = () => undefined;
    })();
    const options = { cwd: isFolder ? source : dirname(source), portable: true, strict: true, onWriteEntry, linkCache };
    const archive = create(
      options,
      names.map((name) => `./${name}`),
    );
    const child = unpackAt(site, container, "/");
    const answer = answerOf(child, COPY_TIMEOUT);
    let fault: unknown;
    archive.on("error", (error) => {
      fault = error;
      child.kill("SIGKILL");
    });
    archive.pipe(child.stdin);
    const { isOk, log } = await answer;
    if (!isOk) throw fault ?? engineError(site.engine, doing, log);
  }
  const isRoots = owner === undefined || owner === "root" || owner === "0";
  if (names.length > 0 && isRoots) return;
  const script = '{ [ -e "$1" ] || mkdir -p "$1"; } && { [ -z "$2" ] || chown -hR "$2" "$1"; }';
  const args = ["exec", "--user", "0", "--workdir", "/", container, "/bin/sh", "-c", script, "sh", path];
  await callEngine(site.engine, doing, [...args, isRoots ? "" : owner], COPY_TIMEOUT);
}

/** Lays a folder of one container over the same of another, with its owners and modes. */
export async function copyAcross(site: Site, from: string, to: string, path: string): Promise<void> {
  const packing = site.spawn(["cp", `${from}:${path}/.`, "-"]);
  const log = new OutputTail(KEPT_LOG);
  packing.stderr.on("data", log.add);
  const timer = setTimeout(() => packing.kill("SIGKILL"), COPY_TIMEOUT);
  let unpacked: Promise<EngineAnswer> | undefined;
  packing.stdout.once("data", (first: Buffer) => {
    // Podman refuses its own archive of an empty folder.
    if (first[0] === 0) return;
    const unpacking = unpackAt(site, to, path);
    unpacking.stdin.write(first);
    packing.stdout.pipe(unpacking.stdin);
    unpacked = answerOf(unpacking, COPY_TIMEOUT).finally(() => packing.stdout.unpipe().resume());
  });
  const [code] = await once(packing, "close").finally(() => clearTimeout(timer));
  const answer = await unpacked;
  if (code === 0 && answer?.isOk !== false) return;
  throw engineError(site.engine, `keep ${path} as it was left`, log.output.text + (answer?.log ?? ""));
}

/** Takes an archive as its input, and keeps the owners that it names. */
function unpackAt(site: Site, container: string, folder: string): ChildProcessWithoutNullStreams {
  const { name, isLocal, isRootless } = site.engine;
  const keepOwner = name === "podman" ? ["--archive=false"] : [];
  // Podman 4 leaves its input in TMPDIR. A client with no runtime folder keeps its state there too, which must not move.
  const canMove = isLocal && (!isRootless || process.env.XDG_RUNTIME_DIR !== undefined);
  return site.spawn(
    ["cp", ...keepOwner, "-", `${container}:${folder}`],
    canMove ? { TMPDIR: site.leftovers.scratch } : {},
  );
}

/** The engine packs `path`, and nothing in that archive is trusted. What was at `hostPath` is replaced. */
export async function copyOut(site: Site, container: string, path: string, hostPath: string, options?: CopyOutOptions) {
  const { Parser } = await import("tar");
  const followLink = site.engine.name === "docker" ? ["--follow-link"] : [];
  const child = site.spawn(["cp", ...followLink, `${container}:${path}`, "-"]);
  child.stdin.end();
  const log = new OutputTail(KEPT_LOG);
  child.stderr.on("data", log.add);
  const unpacker = new Unpacker(hostPath, path, options?.keepsLinks ?? false);
  let fault: unknown;
  const fail = (error: unknown): void => {
    fault ??= error;
    child.kill("SIGKILL");
  };
  const parser = new Parser({ onReadEntry: (entry) => (fault ? entry.resume() : unpacker.add(entry, fail)) });
  parser.on("error", fail);
  child.stdout.on("data", (chunk: Buffer) => parser.write(chunk));
  const timer = setTimeout(() => child.kill("SIGKILL"), COPY_TIMEOUT);
  const [code] = await once(child, "close").finally(() => clearTimeout(timer));
  const isWhole = code === 0 && fault === undefined;
  const isFound = unpacker.finish(isWhole);
  if (fault !== undefined) throw fault;
  if (isFound && !options?.keepsLinks && statSync(hostPath).isDirectory()) dropLeavingLinks(realpathSync(hostPath));
  if (isWhole || NOTHING_THERE.test(log.output.text)) return isFound;
  throw engineError(site.engine, `copy ${path} out of the machine`, log.output.text);
}

/** Writes files, folders and links as this user, and never through a link. */
class Unpacker {
  private readonly target: string;
  private readonly path: string;
  private readonly keepsModes: boolean;
  private writer: TreeWriter | undefined;
  private readonly files = new Set<string>();
  private file: { readonly descriptor: number; readonly mode: number; readonly mtimeMs: number } | undefined;
  private bytes = 0;
  private entries = 0;

  constructor(target: string, path: string, keepsModes: boolean) {
    this.keepsModes = keepsModes;
    this.target = target;
    this.path = path;
  }

  add(entry: ReadEntry, fail: (error: unknown) => void): void {
    try {
      this.put(entry);
    } catch (error) {
      fail(error);
    }
    entry.on("data", (chunk: Buffer) => {
      try {
        if (this.file !== undefined) writeFileSync(this.file.descriptor, chunk);
      } catch (error) {
        fail(error);
      }
    });
    entry.resume();
  }

  /** Whether anything is left at the target. */
  finish(isWhole: boolean): boolean {
    this.closeFile();
    if (this.writer === undefined) return false;
    if (!isWhole) removeTree(this.target);
    return isWhole;
  }

  private put({ path, type, size, mode = 0o644, mtime, linkpath = "" }: ReadEntry): void {
    this.closeFile();
    this.bytes += size;
    if (this.bytes > MOST_BYTES || ++this.entries > MOST_ENTRIES) throw this.tooLarge();
    const name = this.nameOf(path);
    const isFile = type === "File" || type === "OldFile" || (type === "Link" && this.files.has(this.nameOf(linkpath)));
    const isTop = name === basename(this.target);
    const kind = isFile ? "file" : type === "Directory" ? "folder" : type === "SymbolicLink" && !isTop && "link";
    if (!kind || name.split("/").includes("..")) return;
    if (this.writer === undefined) {
      mkdirSync(dirname(this.target), { recursive: true });
      removeTree(this.target);
      this.writer = new TreeWriter(dirname(this.target));
    }
    const permissions = this.keepsModes ? mode & 0o7777 : (mode & 0o755) | 0o600;
    const entry = {
      path: name,
      name: Buffer.from(name),
      kind,
      mode: permissions,
      mtimeMs: mtime?.getTime() ?? 0,
    } as const;
    this.writer.put(entry, (location) => {
      if (kind === "link") symlinkSync(linkpath, location);
      else if (type === "Link") linkSync(locate(dirname(this.target), Buffer.from(this.nameOf(linkpath))), location);
      else this.file = { descriptor: openSync(location, "wx"), ...entry };
    });
    if (isFile) this.files.add(name);
    else this.files.delete(name);
  }

  /** The archive's one top entry becomes the target. */
  private nameOf(path: string): string {
    const below = path.split("/").filter((part) => part !== "" && part !== ".");
    return [basename(this.target), ...below.slice(this.path === "/" ? 0 : 1)].join("/");
  }

  /** Writing has changed its time, and may have changed its mode. */
  private closeFile(): void {
    if (this.file === undefined) return;
    const { descriptor, mode, mtimeMs } = this.file;
    this.file = undefined;
    fchmodSync(descriptor, mode);
    futimesSync(descriptor, mtimeMs / 1000, mtimeMs / 1000);
    closeSync(descriptor);
  }

  private tooLarge(): DonewhenError {
    const most = `${MOST_BYTES / 2 ** 30} GB or ${MOST_ENTRIES.toLocaleString("en")} files`;
    return new DonewhenError("too_large", `${this.path} on the machine holds more than ${most}, so it is not copied.`);
  }
}

/** A link may lead out only by way of another, so all are judged before any is removed. */
function dropLeavingLinks(root: string): void {
  const leaving = [...walkTree(root)].filter(
    ({ kind, location }) => kind === "link" && !realPaths([location.toString()]).some((end) => isWithin(end, root)),
  );
  for (const { location } of leaving) rmSync(location);
}
