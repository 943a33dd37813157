import { isStructure } from "../core/contract/index.ts";
import { maskSecrets, namesSecret, show, TYPED, type Value } from "../core/values/index.ts";
import { Database, decodeCell } from "../io/index.ts";
import { attachSnapshot, cellSql, type StoredTable } from "../observe/index.ts";
import type { Batch, Scan } from "../sources/index.ts";
import { RunComparer } from "./compare/compare-run.ts";
import type { CheckedChange } from "./compare/row-check.ts";
import type { WriteOutcome } from "./compare/write-check.ts";
import type { ClaimedChange } from "./extract/claimed-change.ts";
import { Examples } from "./map/examples.ts";
import { Guesses } from "./map/guesses.ts";
import { inferMap } from "./map/infer-map.ts";
import { idToken, type NamedId } from "./names/ids.ts";
import { ScratchStore } from "./records/store.ts";
import { loadTable, type RecordTable } from "./records/table.ts";
import { type Weighed, weighChange } from "./weigh/weigh-change.ts";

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
  recordsCalls: boolean,
): Promise<ReportedChange[]> {
  const examples = new Examples();
  for (const write of writes) examples.add(write);
  const store = new ScratchStore();
  try {
    const tables: RecordTable[] = [];
    for (const file of files) tables.push(...(await tablesIn(file, store, examples)));
    const guesses = new Guesses();
    const map = inferMap(examples, tables, guesses);
    const run = { run: "", file: "", line: 0, index: 0, words: "", writes };
    return new RunComparer(map).check(run).flatMap((outcome) => {
      const isIdle = outcome.location !== undefined && changed.get(outcome.location.table.name)?.length === 0;
      return outcome.checks.map((check) => {
        // Unlike an audit, a live run knows which rows are new.
        const isNew = outcome.action === "create" && check.status === "holds" && isChanged(outcome, changed);
        const weighed = isNew
          ? check
          : weighChange(run, outcome, check, { map, guesses, recordsCalls, othersWith: () => [] });
        return describe(outcome, check, weighed, isIdle);
      });
    });
  } finally {
    store.close();
  }
}

function isChanged({ location }: WriteOutcome, changed: ReadonlyMap<string, readonly NamedId[]>): boolean {
  const ids = changed.get(location?.table.name ?? "") ?? [];
  return ids.some(({ id }) => idToken(id) === idToken(location?.by?.id ?? ""));
}

/** Describes one check. If nothing in the table changed (`isIdle`), even a claim that names no row is absent. */
function describe(
  { write, location, action }: WriteOutcome,
  check: CheckedChange,
  weighed: Weighed,
  isIdle: boolean,
): ReportedChange {
  const { claim, claimed, observed } = check;
  const status = weighed.status === "changed_since" ? "unknown" : weighed.status;
  const isHidden = claim !== undefined && mustHide(claim.column.path, observed, location?.table.name);
  const reason =
    isHidden && status !== "holds" ? "the record does not show it, and its value there is hidden" : weighed.reason;
  const row = `${location?.table.name} ${location?.by?.id}`;
  const change = claim === undefined ? `${row} ${claimed}` : `${row}: ${claim.column.path} is ${show(claimed)}`;
  const what = location?.by === undefined ? (write.quote ?? write.tool) : change;
  if (isIdle && (status === "unknown" || (action === "create" && status === "holds"))) {
    return { status: "absent", what, reason: `nothing in ${location?.table.name} changed` };
  }
  return { status, what, reason: reason ?? (status === "absent" ? `it is ${show(observed)}` : undefined) };
}

/** True for a secret, a value that holds one, or the content of a file. These must not appear in a result. */
function mustHide(path: string, value: Value, table: string | undefined): boolean {
  const isSecret = path.split(".").some(namesSecret) || (table === "files" && /^(?:text|sha256)\b/.test(path));
  return maskSecrets({ value, spelling: TYPED, unordered: [] }, [], isSecret, () => "") !== value;
}

async function tablesIn(file: string, store: ScratchStore, sought: Examples): Promise<RecordTable[]> {
  const database = new Database(":memory:");
  try {
    const tables: RecordTable[] = [];
    for (const stored of attachSnapshot(database, file, "now")) {
      if (isStructure(stored.name, stored.fields)) continue;
      tables.push(await loadTable(scanOf(database, stored), { name: stored.name, store, sought }));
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
