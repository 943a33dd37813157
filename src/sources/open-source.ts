import type { Endpoint, ExportSettings, RunValues, Source } from "../core/contract/index.ts";
import type { Database } from "../io/index.ts";
import type { HttpRun } from "./http/reader.ts";
import type { Journal } from "./journal.ts";
import type { SourceReader } from "./source.ts";

export interface SourceOptions {
  /** An absolute path, or a URL. */
  readonly target: string;
  /** The connection of the snapshot being written. A SQLite source is attached to it, so that SQL can copy its rows. */
  readonly database: Database;
  /** donewhen's own state, which a `files` source leaves out. */
  readonly skipPaths: readonly string[];
  settingsFor(table: string): ExportSettings;
  /** An `http` source is read only for a run. */
  readonly run?: HttpRun;
}

/** The values by which a request to an API picks some of a table's rows. */
export async function picksOf(endpoint: Endpoint, values: RunValues): Promise<string[]> {
  return (await import("./http/table-request.ts")).picksOf(endpoint, values);
}

/** Each driver is loaded only when a contract uses it. */
export async function openSource(source: Source, opening: SourceOptions): Promise<SourceReader> {
  const { target, database, skipPaths, settingsFor } = opening;
  switch (source.kind) {
    case "sqlite":
      return (await import("./sqlite/reader.ts")).openSqlite(target, database);
    case "postgres":
      return (await import("./postgres/reader.ts")).openPostgres(target);
    case "mysql":
      return (await import("./mysql/reader.ts")).openMysql(target);
    case "export":
      return (await import("./export/open-export.ts")).openExport(target, settingsFor);
    case "files":
      return (await import("./files/reader.ts")).openFiles(target, {
        exclude: source.exclude,
        skipPaths,
        encoding: settingsFor("files").encoding,
      });
    case "http":
      if (opening.run === undefined) throw new RangeError("An http source needs the values of a run");
      return (await import("./http/reader.ts")).openHttp(source, target, opening.run);
  }
}

/** `run` is the one whose writes will be asked for. */
export async function openJournal({ journal, tables }: Source, target: string, run?: string): Promise<Journal> {
  if (journal === undefined || !("role" in journal)) throw new RangeError("The source has no journal of ours");
  const { openPostgresJournal } = await import("./postgres/journal/reader.ts");
  return openPostgresJournal(target, { role: journal.role, tables: tables?.map(({ name }) => name), run });
}

export function journalSql() {
  return import("./postgres/journal/install.ts");
}
