import { readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { assertUnchanged, type ExportFile } from "./export-file.ts";
import { gunzipped } from "./gunzipped.ts";
import { asUnreadable } from "./unreadable.ts";

export interface ByteChunk {
  readonly bytes: Buffer;
  readonly progress: number;
}

const CHUNK_BYTES = 64 * 1024;
const GZIP_MAGIC = 0x1f8b;

/** A file's content, unpacked if it is gzipped. The content decides, because browsers unpack without renaming. */
export async function* readBytes(file: ExportFile): AsyncGenerator<ByteChunk> {
  assertUnchanged(file);
  try {
    const whole = smallContent(file);
    if (whole === undefined) yield* streamed(file);
    else yield { bytes: whole, progress: 1 };
  } catch (error) {
    assertUnchanged(file);
    throw asUnreadable(file.name, error);
  }
  assertUnchanged(file);
}

/** For a file of one chunk, the trips of a stream through the thread pool cost more than reading it. */
function smallContent({ path, stats }: ExportFile): Buffer | undefined {
  if (stats === undefined || stats.size < 2 || stats.size > CHUNK_BYTES) return undefined;
  const bytes = readFileSync(path);
  return bytes.readUInt16BE() === GZIP_MAGIC ? undefined : bytes;
}

async function* streamed({ path, stats }: ExportFile): AsyncGenerator<ByteChunk> {
  const handle = await open(path);
  try {
    const { buffer } = await handle.read(Buffer.alloc(2), 0, 2, 0);
    const raw = handle.createReadStream({ start: 0, highWaterMark: CHUNK_BYTES, autoClose: false });
    for await (const bytes of buffer.readUInt16BE() === GZIP_MAGIC ? gunzipped(raw) : raw) {
      yield { bytes, progress: Math.min(1, raw.bytesRead / Number(stats?.size)) };
    }
  } finally {
    await handle.close();
  }
}
