import type { Contract } from "../core/contract/index.ts";
import { identityOf, keyOf, plainRow, type TableEvidence } from "../core/judge/index.ts";
import { shownRow } from "../core/receipt/index.ts";
import { type Fields, parseJson, stringifyJson } from "../core/values/index.ts";
import type { Home } from "../store/index.ts";
import type { RunHistory } from "./history.ts";
import { filesHolding, keepForPage, readFile } from "./run-files.ts";

/** A stored format. Each row is its identity, and its fields as JSON text with exact numbers. */
interface StoredRows {
  readonly rows: readonly (readonly [identity: string, fields: string])[];
}

const MAX_CHARACTERS = 8 * 2 ** 20;

/**
 * Keeps what deleted rows held, less their secrets, for whoever must restore them. A receipt has only their keys and
 * named fields, since it is kept for ever and a row is often deleted so that it is forgotten.
 */
export async function keepDeletedRows(
  home: Home,
  history: RunHistory,
  contract: Contract,
  tables: readonly TableEvidence[],
): Promise<void> {
  const rows: [string, string][] = [];
  let room = MAX_CHARACTERS;
  for (const { source, table, key, derived, rows: versions } of tables) {
    // A row without a key is in the receipt whole, and a file's text is shown only where the contract names the file.
    if (derived || key.length === 0 || contract.sources.find(({ name }) => name === source)?.kind === "files") continue;
    for (const { before, after } of versions) {
      if (before === null || after !== null || room <= 0) continue;
      const row = plainRow(shownRow(plainRow(before), table, false));
      const fields = stringifyJson(row.fields);
      room -= fields.length;
      rows.push([identityOf({ record: `${source}.${table}`, key: keyOf(row, key) }), fields]);
    }
  }
  if (rows.length > 0) await keepForPage(home, history, "deleted_rows", { rows } satisfies StoredRows);
}

/** By each row's identity. */
export async function deletedRowsOf(home: Home, history: RunHistory): Promise<Map<string, Fields>> {
  const held = new Map<string, Fields>();
  for (const digest of history.pruned ? [] : filesHolding(history, "deleted_rows")) {
    const { rows } = await readFile<StoredRows>(home, digest);
    for (const [identity, fields] of rows) held.set(identity, parseJson(fields) as Fields);
  }
  return held;
}
