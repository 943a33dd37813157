import { join } from "node:path";
import { runsCommands, urlChecks } from "../../core/contract/index.ts";
import { DonewhenError, messageOf } from "../../core/errors.ts";
import type { Note, Observation, TableEvidence } from "../../core/judge/index.ts";
import { type Fields, parseJson } from "../../core/values/index.ts";
import {
  askUrls,
  type CapturedStates,
  captureRun,
  captureSource,
  type Gathering,
  gatherEvidence,
  type RunContext,
  type SourceStates,
  withJournals,
} from "../../observe/index.ts";
import type { Home } from "../../store/index.ts";
import { withoutCredentials } from "../credentials.ts";
import type { RunHistory } from "../history.ts";
import { readySource } from "../owner-commands.ts";
import { redactionSalt, restoreContract } from "../seal/stored-contract.ts";
import type { SealPlan } from "./delivery.ts";
import { hadEnded } from "./ended-runs.ts";
import { emptiedExports, staleExports, withoutStaleLists } from "./export-doubts.ts";
import { ownEditsSince, watchesFiles, withoutOwnEdits } from "./own-edits.ts";
import { type SealedFiles, sealedFilesOf } from "./sealed-files.ts";
import { asSeenIn, contextForSource } from "./worktree.ts";

export interface ObservedRun {
  readonly observed: Observation;
  readonly unwatched: readonly Note[];
  /** The snapshots that the evidence was drawn from. */
  readonly states: readonly CapturedStates[];
}

/** A run, and its sources' states before and after. The files last as long as `scratch`. */
export interface RunStates {
  readonly home: Home;
  readonly context: RunContext;
  readonly history: RunHistory;
  readonly states: readonly SourceStates[];
  readonly scratch: string;
}

/** A sealed run's contract and values, ready to read its sources again. */
export function contextOf(
  home: Home,
  { id, seal, entries, pruned }: RunHistory,
  onProgress?: RunContext["onProgress"],
): RunContext {
  if (pruned) {
    const message = `The state before ${id} was pruned, so it cannot be judged again. \`donewhen show ${id}\` has its history.`;
    throw new DonewhenError("snapshot_pruned", message);
  }
  const contract = restoreContract(home, seal.body.contract);
  const params = parseJson(seal.body.params) as Fields;
  const salt = (): Buffer => redactionSalt(home);
  return {
    contract,
    run: id,
    params,
    workspace: seal.body.workspace,
    mountedAt: seal.body.premises?.mountedAt,
    home: home.path,
    tokenStore: home.tokenStore,
    sealedAt: seal.at,
    marks: seal.body.marks,
    hadEnded: (other, time) => hadEnded(home, other, time),
    now: entries.findLast(({ kind }) => kind === "claim" || kind === "turn")?.at,
    salt,
    onProgress,
  };
}

/**
 * Observes a run, and leaves the snapshots of the state now in `scratch`.
 * What cannot be read becomes evidence of that, never an error: the other sources may still show a failure.
 */
export async function observeRun(
  home: Home,
  context: RunContext,
  history: RunHistory,
  scratch: string,
): Promise<ObservedRun> {
  const states: CapturedStates[] = [];
  try {
    const observed = await observeInto(states, home, context, history, scratch);
    return { ...observed, states: states.map((state) => ({ ...state, reader: undefined })) };
  } finally {
    // Each scan has made sure of its own rows, so a failure to close takes nothing from them.
    await Promise.allSettled(states.map(({ reader }) => reader?.close()));
  }
}

async function observeInto(
  states: CapturedStates[],
  home: Home,
  context: RunContext,
  history: RunHistory,
  scratch: string,
): Promise<Omit<ObservedRun, "states">> {
  const { seal } = history;
  const unreadable: Note[] = [];
  const unwatched: Note[] = [];
  const writes: TableEvidence[] = [];
  if (context.worktree) unwatched.push({ record: "workspace", reason: `${context.worktree.path} was judged instead` });
  // A transaction must not stay open while commands run, which may take minutes.
  const keepsOpen = !runsCommands(context.contract);
  for (const [index, source] of context.contract.sources.entries()) {
    try {
      const beforeFile = await home.snapshots.verified(seal.body.snapshots[source.name] ?? "", scratch);
      const reading = contextForSource(context, source);
      await readySource(reading, source);
      const capture = source.journal ? captureRun : captureWhole;
      const state = await capture(reading, source, join(scratch, `${index}.sqlite`), beforeFile, { keepsOpen });
      const { snapshot, journal } = state;
      writes.push(...(journal?.writes ?? []));
      if (journal?.gap !== undefined) throw new DonewhenError("source_unreadable", journal.gap);
      states.push(state);
      unwatched.push(...snapshot.unwatched);
      for (const { table, problem } of snapshot.missing) {
        unreadable.push({ record: `${source.name}.${table}`, reason: problem.message });
      }
      unreadable.push(...emptiedExports(history, state));
    } catch (error) {
      unreadable.push({ record: source.name, reason: messageOf(error) });
    }
  }
  const gathering = { states, unreadable, scratch, onUnwatched: (note: Note) => unwatched.push(note) };
  const ownEdits = watchesFiles(context.contract) ? asSeenIn(context, await ownEditsSince(home.ledger, seal.at)) : [];
  const failedTests = history.verdicts.flatMap(({ body }) =>
    body.checks.flatMap(({ tests }) => tests?.noted.filter(({ state }) => state === "failed") ?? []),
  );
  const work = await observeWork(
    context,
    { ...sealedFilesOf(home, seal.body, scratch), ownEdits, failedTests, stopped: history.claims.at(-1)?.body.stopped },
    gathering,
  );
  const observed = { ...(await withJournals(context, gathering, work)), ...(writes.length > 0 && { writes }) };
  const stale = staleExports(history, states, observed.tables);
  for (const [record, file] of stale) unwatched.push({ record, reason: `${file} was not written since the seal` });
  const tables = observed.tables.map((table) => ({
    ...withoutOwnEdits(table, context, ownEdits),
    stale: stale.get(`${table.source}.${table.table}`),
  }));
  const lists = withoutStaleLists(context.contract, observed.lists, stale);
  return { observed: { ...observed, tables, lists, yardstick: seal.body.yardstick }, unwatched };
}

const captureWhole: typeof captureRun = async (context, source, file, beforeFile, how) => {
  const snapshot = await captureSource(context, source, file, beforeFile, how);
  return { source, beforeFile, afterFile: snapshot.file, snapshot, reader: snapshot.reader };
};

/** Adds what the workspace and the URLs show to what the sources do. */
export async function observeWork(
  context: RunContext,
  files: SealedFiles,
  gathering: Gathering,
  atSeal?: SealPlan,
): Promise<Observation> {
  const observed = await observeFiles(context, files, gathering, atSeal);
  if (urlChecks(context.contract).length === 0) return observed;
  return { ...observed, urls: withoutCredentials(context.contract, await askUrls(context, files.stopped)) };
}

async function observeFiles(
  context: RunContext,
  files: SealedFiles,
  gathering: Gathering,
  atSeal?: SealPlan,
): Promise<Observation> {
  if (!runsCommands(context.contract) && context.contract.protect.length === 0)
    return gatherEvidence(context, gathering);
  const { observeDelivery } = await import("./delivery.ts");
  const { delivery, states, unreadable } = await observeDelivery(context, files, gathering.scratch, atSeal);
  const withOutputs = {
    states: [...gathering.states, ...states],
    unreadable: [...gathering.unreadable, ...unreadable],
  };
  return { ...(await gatherEvidence(context, { ...gathering, ...withOutputs })), ...delivery };
}
