import { isTimezone } from "../../values/time.ts";
import { ContractProblem, type Place } from "../problem.ts";
import type { SourceDocument, TableDocument } from "../schema/sources.ts";
import { dialectOf, type FormatSettings, SOURCE_KINDS, type Source, type SourceKind, type Table } from "../source.ts";
import { compileWhere, listOf, usesWas } from "./conditions.ts";
import { checkParents, compileEndpoint, compileHttp } from "./http.ts";
import { compileJournal } from "./journal.ts";
import { checkReferences, compileSql, type Scope } from "./references.ts";

const HTTP_SOURCE_KEYS = ["headers", "auth", "probe", "refuse_headers", "timeout", "retries", "rate_limit"];
const HTTP_TABLE_KEYS = ["get", "search", "body", "rows", "next", "each", "by_key", "not_found", "moves", "requires"];

const ONLY_FOR: Record<string, readonly SourceKind[]> = {
  ...Object.fromEntries(
    ["delimiter", "decimal", "dates", "header_row", "footer_rows", "empty", "text", "refresh"].map((key) => [
      key,
      ["export"] as const,
    ]),
  ),
  ...Object.fromEntries(
    [...HTTP_SOURCE_KEYS, "max_pages", "max_bytes", ...HTTP_TABLE_KEYS].map((key) => [key, ["http"] as const]),
  ),
  encoding: ["export", "files"],
  exclude: ["files"],
  journal: ["sqlite", "postgres", "mysql", "export", "http"],
  query: ["sqlite", "postgres", "mysql"],
};

export function compileSource(name: string, written: SourceDocument, scope: Scope): Source {
  const at = ["sources", name];
  const [kind, other] = SOURCE_KINDS.filter((key) => written[key] !== undefined);
  if (kind === undefined) throw new ContractProblem(at, `${name} needs one of: ${SOURCE_KINDS.join(", ")}.`);
  if (other !== undefined) {
    throw new ContractProblem([...at, other], `${name} is both ${kind} and ${other}. Make them two sources.`);
  }
  const location = written[kind] ?? "";
  checkReferences(location, [...at, kind], { ...scope, env: true });
  const settings = compileSettings(written, kind, at, {});
  const tables = written.tables && Object.entries(written.tables);
  if (tables?.length === 0) {
    throw new ContractProblem([...at, "tables"], "this watches no table. List some, or leave it out to watch all.");
  }
  const compiled = tables?.map(([table, spec]) =>
    compileTable(table, spec ?? {}, { kind, settings, at: [...at, "tables", table] }, scope),
  );
  checkParents(compiled ?? []);
  return {
    name,
    kind,
    location,
    tables: compiled,
    settings,
    ...(written.refresh === "none" ? { isRecord: true } : { refresh: written.refresh }),
    exclude: listOf(written.exclude ?? ".git"),
    http: kind === "http" ? compileHttp(written, at, scope) : undefined,
    journal: written.journal && compileJournal(written.journal, kind, compiled ?? [], [...at, "journal"]),
    at,
  };
}

function compileTable(
  name: string,
  written: TableDocument,
  { kind, settings, at }: Pick<Source, "kind" | "settings" | "at">,
  scope: Scope,
): Table {
  const ownSettings = compileSettings(written, kind, at, settings);
  const key = written.key === undefined ? undefined : listOf(written.key);
  const redact = listOf(written.redact);
  const redactedKey = key?.find((field) => redact.includes(field));
  if (redactedKey !== undefined) {
    throw new ContractProblem([...at, "redact"], `"${redactedKey}" is the key, which results show. Use another key.`);
  }
  const where = written.where && compileWhere(written.where, [...at, "where"], scope);
  const timeBound = where?.flat().find((condition) => usesWas(condition.matcher));
  if (timeBound !== undefined) throw new ContractProblem(timeBound.at, "a slice is read one state at a time: no was.");
  return {
    name,
    key,
    ignore: listOf(written.ignore),
    unordered: listOf(written.unordered),
    redact,
    text: listOf(written.text),
    where,
    query:
      written.query === undefined ? undefined : compileSql(written.query, dialectOf(kind), [...at, "query"], scope),
    mine: written.mine && compileWhere(written.mine, [...at, "mine"], scope),
    endpoint: kind === "http" ? compileEndpoint(written, at, scope) : undefined,
    settings: ownSettings,
    at,
  };
}

function compileSettings(
  written: SourceDocument | TableDocument,
  kind: SourceKind,
  at: Place,
  inherited: FormatSettings,
): FormatSettings {
  for (const key of Object.keys(written)) {
    const kinds = ONLY_FOR[key];
    if (kinds !== undefined && !kinds.includes(kind)) {
      throw new ContractProblem([...at, key], `${key} is for ${kinds.join(", ")} sources, and this one is ${kind}.`);
    }
  }
  if (written.timezone !== undefined && !isTimezone(written.timezone)) {
    throw new ContractProblem([...at, "timezone"], `"${written.timezone}" is not a time zone such as Europe/Berlin.`);
  }
  return {
    timezone: written.timezone ?? inherited.timezone,
    encoding: written.encoding ?? inherited.encoding,
    delimiter: written.delimiter ?? inherited.delimiter,
    decimal: written.decimal ?? inherited.decimal,
    dates: written.dates ?? inherited.dates,
    header_row: written.header_row === undefined ? inherited.header_row : Number(written.header_row),
    footer_rows: written.footer_rows === undefined ? inherited.footer_rows : Number(written.footer_rows),
    empty: written.empty === undefined ? inherited.empty : listOf(written.empty),
  };
}
