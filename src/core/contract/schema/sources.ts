import { z } from "zod";
import { RATE, SIZE } from "../source.ts";
import { journal } from "./journal.ts";
import { conditions, duration, fieldList, optional, scalar, section, text, where } from "./parts.ts";

/** The usual message quotes the value that is out of place, and here that would be a credential. */
function unquoted<Schema extends z.ZodType>(schema: Schema, example: string) {
  const isKeys = (value: unknown): boolean => typeof value === "object" && value !== null && !Array.isArray(value);
  return z.preprocess((value, context) => {
    if (!isKeys(value)) context.addIssue({ code: "custom", message: `expected keys with values, as in ${example}.` });
    return value;
  }, schema);
}

const credential = z.union([z.string(), z.number()]);

const basic = section({ user: credential, password: optional(credential, "Default: empty.") });

const oauth2 = section({
  token_url: text.describe("Where tokens are issued: a URL, or a path under the source's."),
  client_id: credential,
  client_secret: optional(credential, "Best given as ${env.NAME}."),
  refresh_token: optional(credential, "With it, the refresh token grant. Without, client credentials."),
  scope: optional(text, "The scopes to ask for, separated by spaces."),
  client_auth: optional(z.enum(["body", "basic"]), "Where the client's id and secret go. Default: body."),
});

const auth = section({
  bearer: optional(credential, "A token, best given as ${env.NAME}."),
  basic: optional(unquoted(basic, "{ user: NAME, password: SECRET }"), "A user and a password."),
  oauth2: optional(unquoted(oauth2, "{ token_url: URL, client_id: ID }"), "Tokens that are fetched when needed."),
});

const request = {
  get: optional(text, "HTTP: the path and query to GET, under the source's URL."),
  search: optional(text, "HTTP: a path to POST to instead, which this declares to change nothing."),
  body: optional(z.record(z.string(), z.unknown()), "HTTP: the JSON body of a search."),
  rows: optional(z.string(), "HTTP: the dotted path to a list of rows, or to one. Default: the whole answer."),
};

const paging = section({
  url: optional(text, "The path to the next page's URL."),
  cursor: optional(text, "The path to a cursor, which is sent back as param."),
  last: optional(text, "The field of the last row that is sent back as param."),
  param: optional(text, "The parameter that takes a cursor or a last id."),
  offset: optional(text, "The parameter that takes the number of rows to skip."),
  page: optional(text, "The parameter that takes the page number."),
  start: optional(z.int().min(0), "The first offset or page number. Default: 0 or 1."),
  step: optional(z.int().min(1), "How far the offset moves, where pages may come back short. Needs total."),
  more: optional(text, "The path to a flag that is true while more pages follow."),
  done: optional(text, "The path to a flag that is true on the last page."),
  total: optional(text, "The path to the number of rows in all, or header:NAME."),
});

const probe = section({ ...request, expect: optional(conditions, "What the first row must meet.") });

const httpSourceKeys = {
  headers: optional(unquoted(z.record(text, scalar), "{ Name: value }"), "HTTP: headers sent with every request."),
  auth: optional(unquoted(auth, "{ bearer: TOKEN }"), "HTTP: one of bearer, basic and oauth2."),
  probe: optional(z.union([text, probe]), "HTTP: a request that gives data for as long as the credentials work."),
  refuse_headers: optional(z.record(text, text), "HTTP: headers, and text in them, that mark an answer as failed."),
  timeout: optional(duration, "HTTP: how long one answer may take. Default: 15s."),
  retries: optional(z.int().min(0).max(20), "HTTP: how often a failed request is repeated. Default: 4."),
  rate_limit: optional(
    z.string().regex(RATE, "write requests per time, such as 10/s, 100/10s or 700/m"),
    "HTTP: the most requests that all runs together send.",
  ),
  max_pages: optional(z.int().min(1), "HTTP: the most pages of one table. Default: 1000."),
  max_bytes: optional(
    z.union([z.int().min(1), z.string().regex(SIZE, "write a size such as 500KB or 100MB")]),
    "HTTP: the most bytes of one read. Default: 100MB.",
  ),
};

const httpTableKeys = {
  ...request,
  next: optional(
    z.union([z.enum(["link", "none"]), paging]),
    "HTTP: how to reach the next page, or none for a list that has no pages. Default: by any Link header.",
  ),
  each: optional(text, "HTTP: fetch once for each row of this table, which is ${parent.FIELD}."),
  by_key: optional(z.union([text, section(request)]), "HTTP: reads one row again, which is ${row.FIELD}."),
  not_found: optional(
    z.enum(["absent", "unknown"]),
    "HTTP: what a 404, or null for rows, means. Default: absent for by_key only.",
  ),
  moves: optional(z.boolean(), "HTTP: false if rows enter this list only when created, and leave only when deleted."),
  requires: optional(z.union([text, z.array(text)]), "HTTP: fields that every row must have, or the read fails."),
};

export type AuthDocument = z.infer<typeof auth>;
export type PagingDocument = z.infer<typeof paging>;
export type RequestDocument = z.infer<z.ZodObject<typeof request>>;

const formatSettings = {
  timezone: optional(
    text,
    "The IANA zone of times that name none. Without it they are in UTC, and in a sheet their zone is unknown.",
  ),
  encoding: optional(
    text,
    "Exports and files: the encoding of text without a byte order mark, such as windows-1252. UTF-8 by default.",
  ),
  delimiter: optional(text, "Exports: what separates cells."),
  decimal: optional(z.enum([".", ","]), "Exports: the decimal mark."),
  dates: optional(z.enum(["day-first", "month-first", "serial"]), "Exports: how dates are written."),
  header_row: optional(z.int().min(1), "Exports: the line that holds the column names, from 1."),
  footer_rows: optional(z.int().min(0), "Exports: how many rows at the end are not data."),
  empty: optional(fieldList, 'Exports: cell texts that mean "no value".'),
};

const table = section({
  key: optional(fieldList, "The field or fields that identify a row. [] compares rows as a multiset."),
  ignore: optional(fieldList, "Fields whose changes do not count."),
  unordered: optional(fieldList, "List fields whose order does not count."),
  redact: optional(fieldList, "Fields stored only as salted hashes. No check may name them."),
  text: optional(fieldList, "Exports: columns that are text, however much they look like numbers or dates."),
  where: optional(where, "The slice that this run owns. A list means any of them."),
  query: optional(text, "The slice as a query in the source's own dialect, with :parameters."),
  mine: optional(where, "Tells the agent's changes from those of other writers."),
  ...httpTableKeys,
  ...formatSettings,
});

export const source = section({
  sqlite: optional(text, "A SQLite file."),
  postgres: optional(text, "A PostgreSQL URL, best given as ${env.NAME}."),
  mysql: optional(text, "A MySQL or MariaDB URL, best given as ${env.NAME}."),
  export: optional(text, "A CSV, TSV, XLSX, JSON or JSON Lines file, or a folder of them."),
  files: optional(text, "A folder, read as the one table `files`."),
  http: optional(text, "The base URL of a JSON API."),
  tables: optional(z.record(text, table.nullable()), "The tables to watch. Default: all."),
  journal: optional(journal, "Take the run's changes from a journal of writes: donewhen's own, or an audit table."),
  refresh: optional(
    text,
    "Exports: a command that exports again before each read, or none if the file itself is the record.",
  ),
  exclude: optional(fieldList, "Files: globs to leave out. Default: [.git]."),
  ...httpSourceKeys,
  ...formatSettings,
});

export type SourceDocument = z.infer<typeof source>;
export type TableDocument = z.infer<typeof table>;
