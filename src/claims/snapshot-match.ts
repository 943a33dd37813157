import { isStructure } from "../core/contract/index.ts";
import { maskSecrets, namesSecret, show, TYPED, type Value } from "../core/values/index.ts";
import { Database, decodeCell } from "../io/index.ts";
import { attachSnapshot, cellSql, type StoredTable } from "../observe/index.ts";
import type { Batch, Scan } from "../sources/index.ts";
import { WriteMatcher } from "./compare/matcher.ts";
import type { CheckedChange, WriteOutcome } from "./compare/write-check.ts";
import type { ClaimedChange } from "./extract/claimed-change.ts";
import { Guesses } from "./map/guesses.ts";
import type { NamedId } from "./names/ids.ts";
import { addLookups, emptyLookups, Survey } from "./records/survey.ts";
import { loadTable, type RecordTable } from "./records/table.ts";

export interface ReportedChange {
  readonly status: "holds" | "absent" | "unknown";
  /** The change in a few words: `tickets 20: status is "hold"`. */
  readonly what: string;
  readonly reason?: string;
}

const BATCH_ROWS = 500;

/** Looks for each write in the snapshot files. `changed` has the ids of the rows that changed, by table. */
export async function checkWrites(
  writes: ClaimedChange[],
  files: readonly string[],
  changed: ReadonlyMap<string, readonly NamedId[]>,
): Promise<ReportedChange[]> {
  const survey = new Survey();
  const lookups = emptyLookups();
  for (const write of writes) addLookups(lookups, write, 0);
  survey.add(lookups, 0, () => writes);
  try {
    const tables: RecordTable[] = [];
    for (const file of files) tables.push(...(await tablesIn(file, survey)));
    return new WriteMatcher(survey, tables, new Guesses()).check(writes, "").flatMap((outcome) => {
      const isIdle = outcome.location !== undefined && changed.get(outcome.location.table.name)?.length === 0;
      return outcome.checks.map((check) => describe(outcome, check, isIdle));
    });
  } finally {
    survey.rows.close();
  }
}

/** Describes one check. If nothing in the table changed (`isIdle`), even a claim that names no row is absent. */
function describe({ write, location, plan }: WriteOutcome, check: CheckedChange, isIdle: boolean): ReportedChange {
  const { claim, claimed, observed, status } = check;
  const isHidden = claim !== undefined && mustHide(claim.column.path, observed, location?.table.name);
  const reason =
    isHidden && status !== "holds" ? "the record does not show it, and its value there is hidden" : check.reason;
  const row = `${location?.table.name} ${location?.by?.id}`;
  const change = claim === undefined ? `${row} ${claimed}` : `${row}: ${claim.column.path} is ${show(claimed)}`;
  const what = location?.by === undefined ? (write.quote ?? write.tool) : change;
  if (isIdle && (status === "unknown" || (plan.action === "create" && status === "holds"))) {
    return { status: "absent", what, reason: `nothing in ${location?.table.name} changed` };
  }
  return { status, what, reason: reason ?? (status === "absent" ? `it is ${show(observed)}` : undefined) };
}

/** True for a secret, a value that holds one, or the content of a file. These must not appear in a result. */
function mustHide(path: string, value: Value, table: string | undefined): boolean {
  const isSecret = path.split(".").some(namesSecret) || (table === "files" && /^(?:text|sha256)\b/.test(path));
  return maskSecrets({ value, spelling: TYPED, unordered: [] }, [], isSecret, () => "") !== value;
}

async function tablesIn(file: string, survey: Survey): Promise<RecordTable[]> {
  const database = new Database(":memory:");
  try {
    const tables: RecordTable[] = [];
    for (const stored of attachSnapshot(database, file, "now")) {
      if (isStructure(stored.name, stored.fields)) continue;
      tables.push(await loadTable(scanOf(database, stored), { name: stored.name, survey }));
    }
    return tables;
  } finally {
    database.close();
  }
}

function scanOf(database: Database, stored: StoredTable): Scan {
  const { fields, naming, key, spellings, storage } = stored;
  async function* batches(): AsyncGenerator<Batch> {
    const cells = fields.map((_, index) => cellSql(stored, index)).join(", ") || "NULL";
    const rows: Value[][] = [];
    for (const row of database.prepare(`SELECT ${cells} FROM now.${storage}`).iterate()) {
      if (rows.push(row.map(decodeCell)) === BATCH_ROWS) yield { rows: rows.splice(0) };
    }
    yield { rows };
  }
  return { fields, naming, primaryKey: key, batches: batches(), spelling: (index) => spellings[index]?.[1] ?? TYPED };
}
