import { createReadStream, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { DonewhenError } from "../../../core/errors.ts";
import { EncodingFault, markedEncoding, textDecoder } from "../../../io/index.ts";
import { causeOf, gunzipped, lineEndNormalizer } from "../../../sources/index.ts";
import type { LogProblem } from "../log-problem.ts";

export interface LogFile {
  readonly path: string;
  /** False for a pipe, which can be read only once. */
  readonly regular: boolean;
}

const LOG_NAME = /\.(?:json|jsonl|ndjson|log|traj|eval)(?:[.-][\d.-]+)?(?:\.gz)?$/i;
const SKIPPED_NAME = /^(?:\.git|node_modules|__MACOSX|\._.*)$/;

const READ_BYTES = 1024 * 1024;
/** Text of this size stays among V8's small objects, even at two bytes a character. Larger ones are slow to allocate. */
const CHUNK_BYTES = 32 * 1024;
const CUT_CHARACTER = /(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})$/;

/** The files that were named, and those below the folders that are named like logs. Each comes once. */
export function listLogFiles(paths: readonly string[], report: (problem: LogProblem) => void): LogFile[] {
  const seen = new Set<string>();
  const files: LogFile[] = [];

  function visit(path: string, named: boolean): void {
    const stats = statSync(path);
    if (!stats.isDirectory() && !named && !(stats.isFile() && LOG_NAME.test(path))) return;
    const identity = stats.isDirectory() || stats.isFile() ? realpathSync.native(path) : path;
    if (seen.has(identity)) return;
    seen.add(identity);
    if (stats.isDirectory()) visitFolder(path);
    else files.push({ path, regular: stats.isFile() });
  }

  function visitFolder(folder: string): void {
    const names = readdirSync(folder).filter((name) => !SKIPPED_NAME.test(name));
    for (const name of names.sort(new Intl.Collator("en", { numeric: true }).compare)) {
      try {
        visit(join(folder, name), false);
      } catch (error) {
        report({ file: join(folder, name), message: causeOf(error) });
      }
    }
  }

  for (const path of paths) {
    try {
      visit(path, true);
    } catch (error) {
      throw new DonewhenError("invalid_log", `${path}: ${causeOf(error)}`, { cause: error });
    }
    if (files.length === 0) {
      report({
        file: path,
        message: "this folder holds no .json, .jsonl, .ndjson, .log, .traj or .eval file, with or without .gz.",
      });
    }
  }
  return files;
}

/** A log as text with `\n` for every line end. Unlike an export, a log may come through a pipe, or grow as it is read. */
export async function* logText(path: string, encoding: string | undefined): AsyncGenerator<string> {
  const decode = textDecoder(encoding);
  const normalizeEnds = lineEndNormalizer();
  try {
    for await (const bytes of withoutCutCharacters(unpacked(path), encoding)) {
      for (let at = 0; at < bytes.length; at += CHUNK_BYTES)
        yield normalizeEnds(decode(bytes.subarray(at, at + CHUNK_BYTES)));
    }
  } catch (error) {
    if (!(error instanceof EncodingFault)) throw error;
    const fix = "Save the log as UTF-8. An audit also takes --log-encoding for logs, as --encoding for records.";
    throw new DonewhenError("invalid_log", `${path}:${error.line}: ${error.message}. ${fix}`);
  }
}

/**
 * A writer that is killed may leave a line that ends inside a UTF-8 character. No whole record ends so. Without those
 * bytes it is a cut-off line like any other, which is reported, and costs no other line.
 */
async function* withoutCutCharacters(chunks: AsyncIterable<Buffer>, stated = "utf-8"): AsyncGenerator<Buffer> {
  let isUtf8: boolean | undefined;
  let held: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    isUtf8 ??= /^utf-?8$/i.test(markedEncoding(chunk) ?? stated);
    if (!isUtf8) {
      yield chunk;
      continue;
    }
    const bytes = held.length === 0 ? chunk : Buffer.concat([held, chunk]);
    const cutAt = (end: number): number =>
      (bytes[end - 1] ?? 0) < 0x80
        ? end
        : end - (CUT_CHARACTER.exec(bytes.toString("latin1", Math.max(0, end - 3), end))?.[0].length ?? 0);
    for (let end = bytes.indexOf(0x0a); end !== -1; end = bytes.indexOf(0x0a, end + 1))
      bytes.fill(0x20, cutAt(end), end);
    held = bytes.subarray(cutAt(bytes.length));
    yield bytes.subarray(0, bytes.length - held.length);
  }
}

async function* unpacked(path: string): AsyncGenerator<Buffer> {
  if (/\.eval$/i.test(path)) return yield* (await import("./inspect-archive.ts")).samplesIn(path);
  // For a file of one chunk, a stream costs more than reading it.
  const stats = statSync(path);
  const whole = stats.isFile() && stats.size > 0 && stats.size <= READ_BYTES ? readFileSync(path) : undefined;
  if (whole !== undefined && !isGzip(whole)) return yield whole;
  const file = createReadStream(path, { highWaterMark: READ_BYTES });
  try {
    const chunks: AsyncIterableIterator<Buffer> = file[Symbol.asyncIterator]();
    const first = await chunks.next();
    if (first.done) return;
    const all = (async function* () {
      yield first.value;
      yield* chunks;
    })();
    if (!isGzip(first.value)) return yield* all;
    yield* gunzipped(Readable.from(all));
  } finally {
    file.destroy();
  }
}

function isGzip(head: Buffer): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}
