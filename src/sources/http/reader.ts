import {
  type Endpoint,
  type HttpSettings,
  type Probe,
  type RunValues,
  type Source,
  type Table,
  tableOf,
} from "../../core/contract/index.ts";
import { messageOf } from "../../core/errors.ts";
import { fill, holds, plainRow } from "../../core/judge/index.ts";
import { type Fields, fieldOf, isFields, stepsOf, TYPED, type Value } from "../../core/values/index.ts";
import type { Batch, Scan, Slice, SourceReader } from "../source.ts";
import { noSuchTable, unreadable, withSubject } from "../unreadable.ts";
import { ApiClient } from "./client.ts";
import { Credentials } from "./credentials.ts";
import type { LoginContext } from "./login.ts";
import { lookUp } from "./lookups.ts";
import { movedIn, refuseOldRows, showsCreation } from "./old-rows.ts";
import { refuseErrors, rowsIn, saysSomething } from "./reply.ts";
import { SharedState } from "./shared-state.ts";
import { type FetchedTable, readTable } from "./table.ts";
import { localTokenStore, type TokenStore } from "./token-store.ts";
import { parseUrl } from "./urls.ts";

/** What reading an API needs to know of the run. */
export interface HttpRun extends RunValues {
  /** The folder in which processes share a rate limit and tokens. */
  readonly home: string;
  /** Where tokens are kept instead, when machines share them. */
  readonly tokenStore?: TokenStore;
  /** All text that the contract's checks compare rows with. */
  readonly compared: string;
  /** Absent while sealing. */
  readonly sealedAt?: string;
  /** Every table was empty at the seal, and no probe showed that the credentials could see data. */
  readonly wasEmpty?: boolean;
  sealedRows(table: string): Fields[];
  soughtPaths(table: string): readonly string[];
  asksHowRowsLeft?(table: string): boolean;
}

const ROWS_PER_BATCH = 1000;

const IDENTITY = /^(?:id|sys_id|account_?id|user_?id|login|username|email|name)$/i;

/**
 * Reads every table up front, within `max_bytes`, because an empty table can be trusted only once the others and the
 * probe are known.
 */
export async function openHttp(source: Source, target: string, run: HttpRun): Promise<SourceReader> {
  const base = parseUrl(target.trim());
  const settings = source.http;
  if (base === undefined || settings === undefined) {
    throw unreadable("its URL is not of the form https://HOST/PATH. Check http, and any variable in it.");
  }
  const credentials = new Credentials(run, run.compared);
  const state = new SharedState(run.home);
  credentials.learnVariables(source.location);
  try {
    const tokenStore = run.tokenStore ?? localTokenStore(run.home);
    const login = { base, settings, credentials, state, tokenStore };
    const tables = await readTables(new ApiClient(login), source, run);
    return {
      catalog: (source.tables ?? []).map(({ name }) => ({ name, view: false })),
      slices: false,
      skipped: unseenRows([...tables.values()], run),
      async scan(name, slice) {
        const lookedUp = tableOf(source, name);
        if (lookedUp.endpoint?.takes) return scanLookup(login, lookedUp, lookedUp.endpoint, slice?.filter ?? [], run);
        const table = tables.get(name);
        if (table === undefined) throw noSuchTable(name);
        const { read, rows, isPartial } = table;
        return scanOf(rows, settings, isPartial && run.sealedAt ? movedIn(read, rows, run.sealedAt) : undefined);
      },
      close: async () => {},
    };
  } catch (error) {
    throw unreadable(credentials.message(messageOf(error)));
  } finally {
    state.close();
  }
}

async function scanLookup(
  login: LoginContext,
  table: Table,
  endpoint: Endpoint,
  filter: NonNullable<Slice["filter"]>,
  run: HttpRun,
): Promise<Scan> {
  const { credentials, settings } = login;
  const state = new SharedState(run.home);
  try {
    const client = new ApiClient({ ...login, state });
    const { name, key = ["id"] } = table;
    const read = { client, table, endpoint, key, sealed: [], sought: run.soughtPaths(name), asksHowRowsLeft: false };
    const { rows, hasEmptyAnswer } = await lookUp(read, filter);
    const { probe } = settings;
    if (hasEmptyAnswer && probe !== undefined) {
      await withSubject("the probe failed", () => runProbe(client, probe, endpoint.rows ? [endpoint.rows] : []));
    }
    return { ...scanOf(rows, settings), unproven: hasEmptyAnswer && rows.length === 0 && probe === undefined };
  } catch (error) {
    throw unreadable(credentials.message(messageOf(error)));
  } finally {
    state.close();
  }
}

async function readTables(client: ApiClient, source: Source, run: HttpRun): Promise<Map<string, FetchedTable>> {
  const { probe } = client.settings;
  const endpoints = (source.tables ?? []).flatMap(({ endpoint }) => endpoint ?? []);
  // Learn every credential first, because the rows of an early table may echo one that only a later request sends.
  for (const request of [probe, ...endpoints, ...endpoints.map(({ byKey }) => byKey)]) {
    if (request !== undefined) client.credentials.hideInRequest(request.path, request.body);
  }
  const tables = new Map<string, FetchedTable>();
  for (const table of source.tables ?? []) {
    const { name, endpoint, key = ["id"] } = table;
    if (endpoint === undefined || endpoint.takes) continue;
    const asksHowRowsLeft = run.asksHowRowsLeft?.(name) ?? true;
    const read = {
      client,
      table,
      endpoint,
      key,
      sealed: run.sealedRows(name),
      sought: run.soughtPaths(name),
      asksHowRowsLeft,
    };
    const parent = endpoint.parent === undefined ? undefined : tables.get(endpoint.parent);
    tables.set(name, await withSubject(name, () => readTable(read, parent)));
  }

  // Last, so that credentials which ran out in the middle of the read are caught too.
  const all = [...tables.values()];
  const rowPaths = all.flatMap(({ read }) => read.endpoint.rows ?? []);
  if (probe !== undefined) await withSubject("the probe failed", () => runProbe(client, probe, rowPaths));
  else if (all.every(({ rows }) => rows.length === 0) && all.some(({ read }) => read.sealed.length > 0)) {
    throw unreadable(
      "it had rows at the seal and is empty now, as it may be when credentials expire. Give it a probe.",
    );
  }
  const rows = all.flatMap((table) => table.rows);
  if (run.wasEmpty && run.sealedAt !== undefined) refuseOldRows(rows, run.sealedAt);
  return tables;
}

/** Notes on the rows that the seal could not see, which would count as created if they showed up later. */
function unseenRows(tables: readonly FetchedTable[], { wasEmpty }: HttpRun): string[] {
  const notes = tables
    .filter(({ isPartial }) => isPartial)
    .map(
      ({ read }) =>
        `rows that the request for ${read.table.name} leaves out. One that moves in counts as created, unless its creation time or key shows its age`,
    );
  if (!wasEmpty || tables.every(({ rows }) => rows.every(showsCreation))) return notes;
  return [...notes, "rows that the credentials could not see at the seal, when it was empty and had no probe"];
}

function scanOf(rows: readonly Fields[], { probe }: HttpSettings, seemsOlder?: readonly boolean[]): Scan {
  const names = new Set<string>();
  for (const row of rows) for (const name of Object.keys(row)) names.add(name);
  const fields = [...names];
  async function* batches(): AsyncGenerator<Batch> {
    for (let start = 0; start < rows.length; start += ROWS_PER_BATCH) {
      const batch = rows.slice(start, start + ROWS_PER_BATCH);
      yield {
        rows: batch.map((row) => fields.map((field) => fieldOf(row, field))),
        seemsOlder: seemsOlder?.slice(start, start + ROWS_PER_BATCH),
      };
    }
  }
  const unproven = rows.length === 0 && probe === undefined;
  return { fields, naming: "none", primaryKey: [], batches: batches(), spelling: () => TYPED, unproven };
}

/** Throws unless the credentials still see data. `rowPaths` are where this API's tables have their rows. */
async function runProbe(client: ApiClient, probe: Probe, rowPaths: readonly string[]): Promise<void> {
  const { credentials } = client;
  const json = (await client.ask(client.callFor(probe)))?.json ?? null;
  refuseErrors(json, credentials);
  const noData = unreadable("it shows no data. Check the credentials, or probe something that is never empty.");
  if (probe.rows === undefined && probe.expect.length === 0) {
    const list = rowPaths.map((path) => stepsOf(json, path)?.value).find(Array.isArray);
    if (!showsData(list ?? json)) throw noData;
    return;
  }
  const [first] = rowsIn(json, probe.rows, credentials);
  if (first === undefined || first.id === null) throw noData;
  const row = plainRow(first);
  const unmet = probe.expect.find((condition) => holds(fill(condition, credentials.lookup), row, row) !== true);
  if (unmet !== undefined) throw unreadable(`its "${unmet.field}" is not as expected. Check the credentials.`);
}

/** A record or a list with something in it. An empty list inside an envelope of counts and links is not data. */
function showsData(json: Value): boolean {
  if (Array.isArray(json)) return json.length > 0;
  const members = membersOf(json);
  const ids = members.filter(([name]) => name === "id");
  if (ids.length > 0) return ids.some(([, value]) => value !== null);
  const indicators = members.filter(([name, value]) => Array.isArray(value) || IDENTITY.test(name));
  if (indicators.length > 0) return indicators.some(([, value]) => saysSomething(value));
  return (
    members.length > 0 &&
    members.every(([, value]) => value !== false) &&
    members.some(([, value]) => saysSomething(value))
  );
}

/** At any depth of objects. */
function membersOf(value: Value): [string, Value][] {
  if (!isFields(value)) return [];
  return Object.entries(value).flatMap(([name, member]): [string, Value][] =>
    isFields(member) ? membersOf(member) : [[name, member]],
  );
}
