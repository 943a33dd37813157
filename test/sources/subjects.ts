import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Decimal } from "../../src/core/values/decimal.ts";
import { stringifyJson, textOf } from "../../src/core/values/json.ts";
import { openExport } from "../../src/sources/export/open-export.ts";
import type { SourceReader } from "../../src/sources/source.ts";
import { openApi } from "../http/reading.ts";
import { fromJournal } from "../journal/shop.ts";
import { Reply, serveApi } from "../support/api.ts";
import { postgres, type System, systems, temporaryFolder } from "../support/systems.ts";
import { writeXlsx } from "../support/xlsx.ts";
import { closedAfterTest, open } from "./reading.ts";

type Cell = null | boolean | string | Decimal;

/** The first column is the key. */
export interface Table {
  readonly name: string;
  readonly columns: Record<string, keyof typeof SQL_TYPES>;
  readonly rows: readonly Cell[][];
}

export interface Stored {
  open(): Promise<SourceReader>;
  remove(): Promise<void>;
}

/** A kind of source, and how to put a table into one. */
export interface Subject {
  readonly name: string;
  readonly skip: boolean;
  readonly naming: "schema" | "header" | "none";
  store(table: Table): Promise<Stored>;
}

const SQL_TYPES = {
  integer: { sqlite: "integer", postgres: "bigint", mysql: "bigint" },
  decimal: { sqlite: "numeric", postgres: "numeric(20, 6)", mysql: "decimal(20, 6)" },
  text: { sqlite: "text", postgres: "text", mysql: "text" },
  boolean: { sqlite: "boolean", postgres: "boolean", mysql: "boolean" },
  time: { sqlite: "datetime", postgres: "timestamp(6)", mysql: "datetime(6)" },
};

function databaseSubject(system: System): Subject {
  return { name: system.name, skip: system.skip, naming: "schema", store: (table) => storeIn(system, table) };
}

async function storeIn(system: System, { name, columns, rows }: Table) {
  const mark = system.name === "mysql" ? "`" : '"';
  const quote = (name: string) => `${mark}${name.replaceAll(mark, mark + mark)}${mark}`;
  const literal = (cell: Cell) => {
    if (typeof cell !== "string") return String(cell);
    return `'${cell.replace(system.name === "mysql" ? /['\\]/g : /'/g, "$&$&")}'`;
  };
  const database = await system.create();
  const declared = Object.entries(columns).map(
    ([column, type], index) => `${quote(column)} ${SQL_TYPES[type][system.name]}${index ? "" : " PRIMARY KEY"}`,
  );
  await database.exec(`CREATE TABLE ${quote(name)} (${declared.join(", ")})`);
  const values = rows.map((row) => `(${row.map(literal).join(", ")})`);
  if (rows.length > 0) await database.exec(`INSERT INTO ${quote(name)} VALUES ${values.join(", ")}`);
  const remove = async () =>
    system.name === "sqlite" ? rmSync(database.place) : database.exec(`DROP TABLE ${quote(name)}`);
  return { database, open: () => open(database.source), remove };
}

function exportSubject(name: string, naming: Subject["naming"], write: (file: string, table: Table) => void): Subject {
  return {
    name,
    skip: false,
    naming,
    async store(table) {
      const file = join(temporaryFolder(), `${table.name}.${name}`);
      write(file, table);
      return {
        open: async () => closedAfterTest(await openExport(file, () => ({}))),
        remove: async () => rmSync(file),
      };
    },
  };
}

const withHeader = ({ columns, rows }: Table): Cell[][] => [Object.keys(columns), ...rows];
const csvCell = (cell: Cell) => (cell === null ? "" : `"${textOf(cell).replaceAll('"', '""')}"`);
const sheetCell = (cell: Cell) => (cell instanceof Decimal ? (cell.isInteger ? BigInt : Number)(cell.text) : cell);
const objects = ({ columns, rows }: Table) =>
  rows.map((row) => stringifyJson(Object.fromEntries(Object.keys(columns).map((name, i) => [name, row[i] ?? null]))));

const ROWS_PER_PAGE = 4000;

const httpSubject: Subject = {
  name: "http",
  skip: false,
  naming: "none",
  async store(table) {
    const rows = objects(table);
    const api = await serveApi(({ query: { skip = 0 } }) => {
      const page = rows.slice(Number(skip), Number(skip) + ROWS_PER_PAGE);
      return new Reply(200, `{"data": [${page.join()}]}`);
    });
    const tables = { [table.name]: { get: "/rows", rows: "data", next: { offset: "skip" } } };
    return {
      open: async () => closedAfterTest(await openApi(api.url, { tables })),
      async remove() {
        api.handle = () => undefined;
      },
    };
  },
};

/** Every row is deleted after the mark, so all that is read comes out of the journal. */
const journalSubject: Subject = {
  ...databaseSubject(postgres),
  name: "journal",
  async store(table) {
    const { database, remove } = await storeIn(postgres, table);
    return { remove, open: () => fromJournal(database, table.name) };
  },
};

export const subjects: readonly Subject[] = [
  ...systems.map(databaseSubject),
  journalSubject,
  httpSubject,
  exportSubject("csv", "header", (file, table) => {
    const lines = withHeader(table).map((row) => `${row.map(csvCell).join(",")}\r\n`);
    writeFileSync(file, lines.join(""));
  }),
  exportSubject("json", "none", (file, table) => writeFileSync(file, `[${objects(table).join(",\n")}]`)),
  exportSubject("jsonl", "none", (file, table) => writeFileSync(file, `${objects(table).join("\n")}\n`)),
  exportSubject("xlsx", "header", (file, table) =>
    writeXlsx(file, { [table.name]: withHeader(table).map((row) => row.map(sheetCell)) }),
  ),
];
