import { spelledAs } from "../values/path.ts";
import type { DateOrder, DecimalMark } from "../values/spelling.ts";
import type { Fields } from "../values/value.ts";
import type { AuditTable } from "./audit-table.ts";
import type { Place } from "./problem.ts";
import type { Condition, Where } from "./selector.ts";
import type { Dialect } from "./sql-lexer.ts";
import type { SqlText } from "./sql-text.ts";

export const SOURCE_KINDS = ["sqlite", "postgres", "mysql", "export", "files", "http"] as const;

export type SourceKind = (typeof SOURCE_KINDS)[number];

export interface Source {
  readonly name: string;
  readonly kind: SourceKind;
  /** A path or a URL. */
  readonly location: string;
  /** Absent where every table is watched. */
  readonly tables?: readonly Table[];
  readonly settings: FormatSettings;
  /** The command that exports again. */
  readonly refresh?: string;
  /** `refresh: none`: the export is no copy of a system, and what its files hold is the record. */
  readonly isRecord?: boolean;
  readonly exclude: readonly string[];
  readonly http?: HttpSettings;
  readonly journal?: JournalSettings;
  readonly at: Place;
}

/** With `role`, the journal is donewhen's own, and that is the database role that the agent's tools connect as. */
export type JournalSettings = { readonly role: string } | AuditTable;

export interface FormatSettings extends ExportSettings {
  readonly timezone?: string;
}

export interface Table {
  readonly name: string;
  readonly key?: readonly string[];
  readonly ignore: readonly string[];
  readonly unordered: readonly string[];
  readonly redact: readonly string[];
  readonly text: readonly string[];
  readonly where?: Where;
  readonly query?: SqlText;
  readonly mine?: Where;
  readonly endpoint?: Endpoint;
  readonly settings: FormatSettings;
  readonly at: Place;
}

/** What an owner may state about an export, on the source or on one table, where the file leaves it open. */
export interface ExportSettings {
  readonly encoding?: string;
  /** Reads a file that says that it holds only some of the rows. An audit can still use those, and a check cannot. */
  readonly takesPart?: boolean;
  readonly delimiter?: string;
  readonly decimal?: DecimalMark;
  readonly dates?: DateOrder;
  /** The line, or the sheet's row, that holds the column names, from 1. */
  readonly header_row?: number;
  /** How many rows at the end, empty ones aside, are not data. */
  readonly footer_rows?: number;
  /** Cell texts that mean "no value", such as "-". */
  readonly empty?: readonly string[];
}

/** How an `http` source is reached. Its strings may still hold `${references}`. Durations are in ms. */
export interface HttpSettings {
  readonly headers: Readonly<Record<string, string>>;
  readonly auth?: Auth;
  readonly probe?: Probe;
  /** An answer whose header holds this text is a failure, whatever its status. */
  readonly refuseHeaders: Readonly<Record<string, string>>;
  readonly timeout: number;
  readonly retries: number;
  readonly rateLimit?: RateLimit;
  readonly maxPages: number;
  readonly maxBytes: number;
}

export type Auth =
  | { readonly kind: "bearer"; readonly token: string }
  | { readonly kind: "basic"; readonly user: string; readonly password: string }
  | ({ readonly kind: "oauth2" } & OAuth);

export interface OAuth {
  readonly tokenUrl: string;
  readonly clientId: string;
  readonly clientSecret?: string;
  /** Absent for the client credentials grant. */
  readonly refreshToken?: string;
  readonly scope?: string;
  readonly clientAuth: "body" | "basic";
}

export interface RateLimit {
  readonly requests: number;
  readonly window: number;
}

export interface HttpRequest {
  readonly path: string;
  /** Present for a search, which is sent as a POST. */
  readonly body?: Fields;
  /** Where the rows are in the answer. Absent means all of it. */
  readonly rows?: string;
}

export interface Probe extends HttpRequest {
  readonly expect: readonly Condition[];
}

/** How one table is read. */
export interface Endpoint extends HttpRequest {
  readonly next: Paging;
  /** The table for each of whose rows this one is fetched. */
  readonly parent?: string;
  /** The fields that its request takes as `${where.FIELD}`. Such a table is only looked up, and not watched. */
  readonly takes?: readonly string[];
  readonly byKey?: HttpRequest;
  readonly notFound?: "absent" | "unknown";
  /** False where no row enters the request's list unless it is created, nor leaves unless it is deleted. */
  readonly moves: boolean;
  /** Paths that every row must have. */
  readonly requires: readonly string[];
}

export type Paging = PagingWay & {
  /** Paths to a flag that is true while pages follow, or once none does. */
  readonly more?: string;
  readonly done?: string;
  readonly total?: string;
};

type PagingWay =
  /** `unstated` follows a Link header as `link` does, but takes the lack of one for no promise. */
  | { readonly by: "unstated" | "link" | "none" }
  | { readonly by: "url"; readonly path: string }
  | { readonly by: "cursor" | "last"; readonly path: string; readonly param: string }
  | { readonly by: "offset" | "page"; readonly param: string; readonly start: number; readonly step?: number };

export const RATE = /^([1-9]\d*) ?\/ ?([1-9]\d*)?(s|m|h)$/;
export const SIZE = /^([1-9]\d*) ?(KB|MB)$/;

/** A table's settings, which are the defaults where the contract does not list it. */
export function tableOf(source: Source, name: string): Table {
  const listed = source.tables?.find((table) => table.name === name);
  return listed ?? { name, ignore: [], unordered: [], redact: [], text: [], settings: source.settings, at: source.at };
}

export function dialectOf(kind: SourceKind): Dialect {
  return kind === "postgres" || kind === "mysql" ? kind : "sqlite";
}

/** A table's settings with each field spelt as its header is stored, since a contract may spell one in several ways. */
export function respellTable(table: Table, header: readonly string[]): Table {
  const respell = (paths: readonly string[]): string[] => paths.map((path) => spelledAs(path, header));
  return {
    ...table,
    key: table.key && respell(table.key),
    ignore: respell(table.ignore),
    unordered: respell(table.unordered),
    redact: respell(table.redact),
    text: respell(table.text),
    where: table.where?.map((all) => all.map((one) => ({ ...one, field: spelledAs(one.field, header) }))),
  };
}
