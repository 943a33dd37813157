import { appendFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { Database } from "../../io/index.ts";
import { type FoundEntry, fileChunks, fileDigest, type TreeEntry, type TreeWriter } from "./tree.ts";

// A stored format: a folder in one SQLite file, kept beside the snapshots under its hash. Older ones lack `stamp`.
const SCHEMA = `PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = 1;
CREATE TABLE entries (id INTEGER PRIMARY KEY, name BLOB, kind TEXT, mode INTEGER, mtime REAL, stamp TEXT);
CREATE TABLE chunks (entry INTEGER, data BLOB);
CREATE INDEX chunks_by_entry ON chunks (entry)`;

interface ArchiveEntry extends TreeEntry {
  /** A file's content, or a link's target. */
  chunks(): Iterable<Buffer>;
}

export function contentOf(entry: FoundEntry): Iterable<Buffer> {
  if (entry.kind === "folder") return [];
  return entry.kind === "link" ? [readlinkSync(entry.location, "buffer")] : fileChunks(entry.location);
}

export function hasSameContent(a: FoundEntry, b: FoundEntry): boolean {
  if (a.kind === "file" && b.kind === "file") return fileDigest(a.location) === fileDigest(b.location);
  return a.kind === b.kind && Buffer.concat([...contentOf(a)]).equals(Buffer.concat([...contentOf(b)]));
}

export function writeArchive(file: string, entries: Iterable<FoundEntry>, content = contentOf): void {
  writeFileSync(file, "", { mode: 0o600 });
  const database = new Database(file);
  try {
    database.exec(`${SCHEMA}; BEGIN`);
    const addEntry = database.prepare("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)");
    const addChunk = database.prepare("INSERT INTO chunks VALUES (?, ?)");
    let id = 0;
    for (const entry of entries) {
      addEntry.run([++id, entry.name, entry.kind, entry.mode, entry.mtimeMs, entry.stamp ?? null]);
      for (const chunk of content(entry)) addChunk.run([id, chunk]);
    }
    database.exec("COMMIT");
  } finally {
    database.close();
  }
}

/** Leaves out the files' times, so that equal content is stored once. */
export function archiveByContent(file: string, entries: Iterable<FoundEntry>, content = contentOf): void {
  writeArchive(
    file,
    Array.from(entries, (entry) => ({ ...entry, mtimeMs: 0 })),
    content,
  );
}

export function* readArchive(file: string): Generator<ArchiveEntry> {
  const database = new Database(":memory:");
  try {
    database.attachReadOnly(file, "archive", { immutable: true });
    const content = database.prepare("SELECT data FROM archive.chunks WHERE entry = ? ORDER BY rowid");
    const entries = database.prepare("SELECT * FROM archive.entries");
    for (const [id = null, bytes, kind, mode, mtime, stamp] of entries.iterate()) {
      const name = Buffer.from(bytes as Uint8Array);
      yield {
        name,
        path: name.toString(),
        kind: kind as TreeEntry["kind"],
        mode: Number(mode),
        mtimeMs: Number(mtime),
        stamp: typeof stamp === "string" ? stamp : undefined,
        *chunks() {
          for (const [data] of content.iterate([id])) yield Buffer.from(data as Uint8Array);
        },
      };
    }
  } finally {
    database.close();
  }
}

export function extractArchive(
  file: string,
  writer: TreeWriter,
  takes: (path: string, name: Buffer) => boolean = () => true,
): void {
  for (const entry of readArchive(file)) {
    if (!takes(entry.path, entry.name)) continue;
    writer.put(entry, (location) => {
      if (entry.kind === "link") return symlinkSync(Buffer.concat([...entry.chunks()]), location);
      writeFileSync(location, "");
      for (const chunk of entry.chunks()) appendFileSync(location, chunk);
    });
  }
}
