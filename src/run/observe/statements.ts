import type { Turn } from "../../claims/index.ts";
import { namedParam, reportedChanges, type Seen, type SeenTable } from "../../claims/live/reported-changes.ts";
import { isStructure, referencesOf, runsCommands } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import {
  type FilledWhere,
  type Note,
  plainRow,
  type Reported,
  type Row,
  type WatchedTable,
  World,
} from "../../core/judge/index.ts";
import { type Fields, fieldOf, textOf } from "../../core/values/index.ts";
import { SnapshotPair, type SourceStates } from "../../observe/index.ts";
import { withoutCredentials } from "../credentials.ts";
import { maskerOfQuotes } from "../turn/mask.ts";
import type { StoredTurn } from "../turn/transcript.ts";
import type { ObservedRun, RunStates } from "./observe-run.ts";

const MAX_STATEMENTS = 100;
const MAX_ROWS = 20_000;
const MAILBOX = /outbox|mail/i;

/** The changes that the agent reported in a conversation, each held against what its run changed. */
export async function statementsIn(
  run: Pick<RunStates, "context" | "states">,
  seen: Omit<ObservedRun, "states">,
  turns: readonly StoredTurn[],
): Promise<Reported[]> {
  const { contract } = run.context;
  const watchesCode = contract.sources.some(({ kind, name }) => kind === "files" && !MAILBOX.test(name));
  const worksOnCode = watchesCode || runsCommands(contract);
  const found = await reportedChanges(sinceSeal(turns, run.context.sealedAt), () => seenOf(run, seen), worksOnCode);
  // These go into the ledger and receipts, which outlast the conversation.
  const masked = maskerOfQuotes(turns);
  return withoutCredentials(contract, found.slice(0, MAX_STATEMENTS)).map((statement) => ({
    ...statement,
    what: masked(statement.what),
    quote: statement.quote && masked(statement.quote),
    reason: statement.reason && masked(statement.reason),
  }));
}

/** A log that spans the seal begins with work which is not this run's. One that is older throughout has its own clock. */
function sinceSeal(turns: readonly Turn[], sealedAt = ""): readonly Turn[] {
  // Some logs keep whole seconds.
  const start = Math.floor(Date.parse(sealedAt) / 1000) * 1000;
  if (!turns.some(({ at }) => at !== undefined && at >= start)) return turns;
  return turns.filter(({ role, at = start }) => role === "user" || at >= start);
}

function seenOf(
  { context, states }: Pick<RunStates, "context" | "states">,
  { observed, unwatched }: Omit<ObservedRun, "states">,
): Seen {
  const watched = [...new World(context.contract, observed).tables.values()];
  const structures = watched.filter(({ evidence }) => isStructure(evidence.table, evidence.fields));
  const altered = structures.flatMap(({ rows }) => rows.filter(({ change }) => change !== "unchanged"));
  const tables = watched.flatMap((table) => {
    const { source, table: name, derived } = table.evidence;
    const state = states.find((one) => one.source.name === source);
    const isCode = table.sourceKind === "files" && !MAILBOX.test(source);
    if (state === undefined || derived || isCode || structures.includes(table)) return [];
    return seenTable(
      table,
      state,
      altered.some(({ now }) => fieldOf(now.fields, "table_name") === name),
    );
  });
  const isLeftOut = ({ record, reason }: Note): boolean =>
    reason !== "a view" && !watched.some((one) => one.record === record);
  const notes = [...observed.unreadable, ...unwatched.filter((note) => note.record.includes(".") && isLeftOut(note))];
  return {
    tables,
    unseen: notes.map(({ record }) => ({ record, name: record.slice(record.indexOf(".") + 1) })),
    unread: observed.unreadable.find(({ record }) => !record.includes("."))?.record,
    params: Object.entries(context.params).map(([name, value]) => namedParam(name, textOf(value))),
  };
}

function seenTable(table: WatchedTable, state: SourceStates, isAltered: boolean): SeenTable {
  const { record, evidence, settings } = table;
  const { where, query, endpoint } = settings;
  const isCut = evidence.truncated || evidence.omitted > 0;
  const picksByParams = where?.every((all) => all.every(({ matcher }) => referencesOf(matcher).length > 0));
  const isSlice = where !== undefined || query !== undefined || (endpoint?.moves ?? false);
  const isOwn =
    picksByParams ??
    (query
      ? query.references.length > 0
      : /\$\{(?!env\.)/.test(textOf([endpoint?.path ?? "", endpoint?.body ?? null])));
  return {
    record,
    name: table.sourceKind === "files" ? evidence.source : evidence.table,
    key: evidence.key,
    fields: evidence.fields,
    changed: table.rows.filter(({ change, mineEver }) => change !== "unchanged" && mineEver !== false),
    blindness:
      table.staleness ??
      table.emptiness ??
      (isCut ? `too many rows of ${record} changed` : isAltered ? `the structure of ${record} changed` : undefined),
    slice: isOwn ? "own" : isSlice ? "other" : undefined,
    ignored: settings.ignore,
    redacted: settings.redact,
    rows: (having) => rowsOf(state, evidence.table, having),
  };
}

async function rowsOf(
  state: SourceStates,
  name: string,
  having: Parameters<SeenTable["rows"]>[0],
): Promise<Row[] | undefined> {
  const where: FilledWhere =
    having?.fields.map((field) => [{ field, matcher: [{ operator: "in", operand: [...having.values] }] }]) ?? [];
  const rows: Row[] = [];
  // A journaled table may be of any size, and its snapshot holds only the run's own rows.
  if (state.rowsAt !== undefined && having === undefined) return undefined;
  try {
    for await (const row of state.rowsAt?.(name, "now", where) ?? storedRows(state, name, where)) {
      if (rows.push(plainRow(row)) > MAX_ROWS) return undefined;
    }
    return rows;
  } catch (error) {
    if (error instanceof DonewhenError) return undefined;
    throw error;
  }
}

function* storedRows({ afterFile }: SourceStates, name: string, where: FilledWhere): Generator<Fields> {
  const pair = new SnapshotPair(afterFile, afterFile);
  try {
    for (const { after } of pair.tables.find((table) => table.name === name)?.candidates(where) ?? [])
      yield after ?? {};
  } finally {
    pair.close();
  }
}
