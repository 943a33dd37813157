import { isUtf8 } from "node:buffer";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { DonewhenError, messageOf } from "../../core/errors.ts";
import { sha256 } from "../../core/receipt/index.ts";

const BOM = "\ufeff";

export interface SettingsFile {
  /** The real path, so that writing the file does not replace a symbolic link. */
  readonly file: string;
  /** The text without its byte order mark, or null if the file does not exist. */
  readonly text: string | null;
  readonly hasBom: boolean;
}

export function readSettings(path: string): SettingsFile {
  return explaining("read", path, () => {
    const file = realPath(path);
    if (!fs.existsSync(file)) return { file, text: null, hasBom: false };
    if (!fs.statSync(file).isFile()) throw new Error("it is not a file");
    const bytes = fs.readFileSync(file);
    if (!isUtf8(bytes) || bytes.includes(0))
      throw new Error("it is not UTF-8, which is what the host reads. Save it so");
    const text = bytes.toString();
    return text.startsWith(BOM) ? { file, text: text.slice(1), hasBom: true } : { file, text, hasBom: false };
  });
}

/** Replaces the file atomically, keeping its mode and owner. Null text deletes it. */
export function writeSettings(settings: SettingsFile): void {
  const { file } = settings;
  const content = contentOf(settings);
  explaining("write", file, () => {
    if (content === null) return fs.rmSync(file, { force: true });
    fs.mkdirSync(dirname(file), { recursive: true });
    const draft = `${file}.${randomBytes(4).toString("hex")}`;
    const old = fs.statSync(file, { throwIfNoEntry: false });
    if (old !== undefined) fs.accessSync(file, fs.constants.W_OK);
    try {
      fs.writeFileSync(draft, content, { mode: old?.mode, flag: "wx", flush: true });
      if (old !== undefined) fs.chmodSync(draft, old.mode);
      if (old !== undefined && process.getuid?.() === 0) fs.chownSync(draft, old.uid, old.gid);
      fs.renameSync(draft, file);
    } finally {
      fs.rmSync(draft, { force: true });
    }
  });
}

/** Removes the folders above a file that hold nothing now, short of the workspace. */
export function removeEmptyFolders(file: string, workspace: string): void {
  const folder = dirname(file);
  if (folder === realPath(workspace) || !fs.existsSync(folder) || fs.readdirSync(folder).length > 0) return;
  fs.rmdirSync(folder);
  removeEmptyFolders(folder, workspace);
}

export function digestOf(settings: SettingsFile): string | null {
  const content = contentOf(settings);
  return content === null ? null : sha256(content);
}

function contentOf({ text, hasBom }: SettingsFile): string | null {
  return text !== null && hasBom ? BOM + text : text;
}

/** Follows links, also those to a file that does not exist yet. */
function realPath(path: string): string {
  if (fs.statSync(path, { throwIfNoEntry: false })) return fs.realpathSync(path);
  const folder = realPath(dirname(path));
  const isLink = fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  return isLink ? realPath(resolve(folder, fs.readlinkSync(path))) : join(folder, basename(path));
}

function explaining<T>(verb: string, file: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new DonewhenError("hook_unusable", `Cannot ${verb} ${file}: ${messageOf(error)}.`, { cause: error });
  }
}
