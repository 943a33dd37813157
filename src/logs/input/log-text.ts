import { createReadStream, readFileSync, statSync } from "node:fs";
import { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { gunzipped } from "../../sources/export/gunzipped.ts";
import { type Decoder, decoderFor, EncodingFault } from "../../sources/export/text/decoder.ts";
import { lineEndMender } from "../../sources/export/text/read-text.ts";

const CHUNK_BYTES = 64 * 1024;

/**
 * A log as text with `\n` for every line end. Unlike an export, a log may grow while it is read, come through a
 * pipe, or have a line that was cut off inside a character.
 */
export async function* logText(path: string): AsyncGenerator<string> {
  let decode: Decoder | undefined;
  const plainEnds = lineEndMender();
  for await (const bytes of unpacked(path)) {
    decode ??= forgivingDecoder(bytes);
    yield plainEnds(await decode(bytes));
  }
  if (decode !== undefined) yield await decode(undefined);
}

function forgivingDecoder(head: Buffer): Decoder {
  const strict = decoderFor(head, undefined);
  const isUtf16 = head.subarray(0, 4).includes(0);
  let lenient: StringDecoder | undefined;
  return async (bytes) => {
    try {
      if (lenient === undefined) return await strict(bytes);
    } catch (error) {
      if (isUtf16 || !(error instanceof EncodingFault)) throw error;
      lenient = new StringDecoder("utf8");
    }
    return bytes === undefined ? lenient.end() : lenient.write(bytes);
  };
}

async function* unpacked(path: string): AsyncGenerator<Buffer> {
  // For a file of one chunk, a stream costs more than reading it.
  const stats = statSync(path);
  const whole = stats.isFile() && stats.size > 0 && stats.size <= CHUNK_BYTES ? readFileSync(path) : undefined;
  if (whole !== undefined && !isGzip(whole)) return yield whole;
  const file = createReadStream(path, { highWaterMark: CHUNK_BYTES });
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
