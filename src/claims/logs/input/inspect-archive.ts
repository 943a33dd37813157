import { Decompress } from "fzstd";
import yauzl from "yauzl";
import { refuseBomb } from "../../../sources/index.ts";

const SAMPLE = /^samples\/[^/]+\.json$/;
const ZSTANDARD = 93;
const OTHER_LAYOUT = "some or all of its samples cannot be read. Convert it with `inspect log convert --to json`.";

/** The samples of an Inspect `.eval` file, which is a zip archive, one after another. */
export async function* samplesIn(path: string): AsyncGenerator<Buffer> {
  const zip = await yauzl.openPromise(path, { lazyEntries: true, autoClose: false });
  try {
    // A sample that was run again is added again under its name.
    const samples = new Map<string, yauzl.Entry>();
    let hasOthers = false;
    for await (const entry of zip.eachEntry()) {
      if (SAMPLE.test(entry.fileName)) samples.set(entry.fileName, entry);
      else hasOthers ||= /^samples\/.+\.json$/.test(entry.fileName);
    }
    for (const entry of samples.values()) {
      refuseBomb(entry.compressedSize, entry.uncompressedSize);
      yield* entry.compressionMethod === ZSTANDARD ? unpacked(zip, entry) : await zip.openReadStreamPromise(entry);
      yield Buffer.from("\n");
    }
    if (hasOthers || samples.size === 0) throw new Error(OTHER_LAYOUT);
  } finally {
    zip.close();
  }
}

/** Node reads Zstandard only from version 22. */
async function* unpacked(zip: yauzl.ZipFile, entry: yauzl.Entry): AsyncGenerator<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  const decoder = new Decompress((bytes) => {
    size += bytes.length;
    if (size > entry.uncompressedSize) throw new Error(`${entry.fileName} is larger than the archive says.`);
    chunks.push(Buffer.from(bytes));
  });
  for await (const packed of await zip.openReadStreamPromise(entry, { decodeFileData: false })) {
    decoder.push(packed);
    yield* chunks.splice(0);
  }
  decoder.push(new Uint8Array(), true);
  yield* chunks;
}
