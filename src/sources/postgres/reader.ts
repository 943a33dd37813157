import { DonewhenError, systemCodeOf } from "../../core/errors.ts";
import { textOf } from "../../core/values/index.ts";
import { quoteName, type SqlValue } from "../../io/index.ts";
import type { SourceReader } from "../source.ts";
import { type Relation, type Server, type ServerColumn, serverReader } from "../sql/server-reader.ts";
import { asSubquery, queryText, refuseRepeatedFields } from "../sql/statements.ts";
import { unreadable } from "../unreadable.ts";
import { type PostgresTable, postgresStructure, readCatalog, sortedIndexes } from "./catalog.ts";
import { typeReader } from "./column-types.ts";
import { type CompleteRead, completeReads, refuseRewritten } from "./complete-reads.ts";
import { explainPostgres } from "./connection.ts";
import { rawBlock } from "./copy-blocks.ts";
import { PostgresSession } from "./session.ts";

// Feature not supported, and syntax error.
const NO_COPY = ["0A000", "42601"];

export interface PostgresView {
  readonly reader: SourceReader;
  readonly tables: readonly PostgresTable[];
  readonly typeOf: ReturnType<typeof typeReader>;
}

export async function openPostgres(url: string): Promise<SourceReader> {
  let session: PostgresSession | undefined;
  try {
    session = await PostgresSession.begin(url);
    return (await viewOf(session)).reader;
  } catch (error) {
    await session?.close();
    throw error instanceof DonewhenError ? error : unreadable(explainPostgres(error));
  }
}

export async function viewOf(session: PostgresSession): Promise<PostgresView> {
  const completeRead = await completeReads(session);
  const tables = await readCatalog(session);
  const typeOf = typeReader(session);
  return { tables, typeOf, reader: serverReader(postgresServer(session, { tables, typeOf }, completeRead)) };
}

function postgresServer(
  session: PostgresSession,
  { tables, typeOf }: Omit<PostgresView, "reader">,
  completeRead: CompleteRead,
): Server<PostgresTable> {
  const placeholder = (position: number) => `$${position}`;

  async function describe(from: string, params: readonly SqlValue[]): Promise<Relation> {
    const { fields } = await session.query(`SELECT * FROM ${from} LIMIT 0`, params);
    refuseRepeatedFields(fields.map((field) => field.name));
    const columns: ServerColumn[] = [];
    for (const { name, dataTypeID } of fields) {
      const { decode, comparison, cast, isJson } = await typeOf(dataTypeID);
      columns.push({
        field: name,
        sql: cast ? `${quoteName(name)}::${cast}` : quoteName(name),
        decode,
        comparison,
        isJson,
      });
    }
    return { from, params, columns, layout: fields.map(({ dataTypeID }) => dataTypeID).join() };
  }

  return {
    tables,
    placeholder,
    describeTable: async (table) => ({
      ...(await describe(table.from, [])),
      tableId: table.view ? undefined : table.oid,
    }),
    describeQuery: (query) =>
      describe(
        asSubquery(queryText(query, placeholder)),
        query.values.map((value) => (value === null ? null : textOf(value))),
      ),
    sortedIndexes: (table) => sortedIndexes(session, table),
    dryRun: ({ sql, params }) => session.query(`${sql} LIMIT 0`, params),
    async *read(statement, { tableId }) {
      yield* completeRead(() => session.stream(statement), tableId);
      await refuseRewritten(session);
    },
    async *readBlocks(select, { layout = "", tableId }) {
      let hasBegun = false;
      try {
        for await (const bytes of completeRead(() => session.copy(select), tableId)) {
          hasBegun = true;
          yield rawBlock(layout, bytes);
        }
      } catch (error) {
        // Servers that only speak PostgreSQL's protocol may know no COPY.
        if (hasBegun || !NO_COPY.includes(systemCodeOf(error) ?? "")) throw error;
        for await (const rows of completeRead(() => session.stream({ sql: select, params: [] }), tableId))
          yield { rows: () => rows };
      }
      await refuseRewritten(session);
    },
    structure: (only) => postgresStructure(session, tables, only),
    explain: explainPostgres,
    close: () => session.close(),
  };
}
