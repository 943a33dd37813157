import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import {
  briefOf,
  type Contract,
  ContractProblem,
  commandChecks,
  type Feedback,
  fillText,
  resolveParams,
  runLookup,
  scoreOf,
} from "../../core/contract/index.ts";
import { DonewhenError, messageOf } from "../../core/errors.ts";
import { stringifyJson } from "../../core/values/index.ts";
import { waitUntil } from "../../io/index.ts";
import { type LoadedContract, located } from "../../io/load-contract.ts";
import type { Progress, RunContext, SourceGuard, SourceStates } from "../../observe/index.ts";
import { realPath, TreeWriter } from "../../sandbox/index.ts";
import type { Home, LedgerWriter } from "../../store/index.ts";
import { record, type SealedMachine } from "../history.ts";
import type { MachineContext, MachineReader } from "../machine/live.ts";
import { placesOf } from "../observe/neighbours.ts";
import type { SealedFiles } from "../observe/sealed-files.ts";
import { contextForSource } from "../observe/worktree.ts";
import { readSource } from "../owner-commands.ts";
import { recordSeal } from "../receipts.ts";
import { type Base, type BaseChoice, openBase, walkBase } from "./base.ts";
import { sealBaseline } from "./baseline.ts";
import { dryRun } from "./dry-run.ts";
import { prepareSnapshots } from "./keep-snapshots.ts";
import { redactionSalt, storeContract } from "./stored-contract.ts";
import type { Warning } from "./validate.ts";
import { sealWorkspace } from "./workspace.ts";

export interface SealOptions {
  /** A number parameter also takes text or a bigint, for values that a float would round. */
  readonly params?: Readonly<Record<string, string | number | bigint | boolean | undefined>>;
  readonly workspace?: string;
  readonly variant?: string;
  readonly level?: string;
  /** Seal a contract that an agent would meet by doing nothing. */
  readonly allowAlreadyDone?: boolean;
  readonly onProgress?: (progress: Progress) => void;
}

/** What `verify` and a hook without a contract add: the work has been done already. */
export interface LateSealOptions extends SealOptions {
  readonly base?: BaseChoice;
  /** For a copy of the workspace: the original's real path. */
  readonly mountedAt?: string;
  /** The run's machine, which must be running. */
  readonly machine?: { readonly sealed: SealedMachine; readonly reader: MachineReader };
}

export interface Run {
  readonly id: string;
  /** All that the agent should be shown. */
  readonly task: string;
  readonly workspace: string;
  /** How long the agent may work on one attempt, in milliseconds. */
  readonly timeout?: number;
  readonly attempts: number;
  readonly feedbackLevel: Feedback;
  /** The contract asks that the agent be kept from it, which only `donewhen run` and `eval` see to. */
  readonly requiresIsolation: boolean;
  /** For the owner: what looks wrong with the contract, and is not sure to be. */
  readonly warnings: readonly string[];
}

/** What the service adds to a seal. */
interface ServiceTerms {
  readonly guard: SourceGuard;
  /** What it appends is kept with the seal, or neither is. */
  alongside(ledger: LedgerWriter, context: RunContext, warnings: readonly string[]): Promise<void>;
}

/** Freezes a contract, its parameters and the state before, and so opens a run. */
export async function sealLoaded(
  home: Home,
  loaded: LoadedContract,
  options: LateSealOptions,
  { guard, alongside }: Partial<ServiceTerms> = {},
): Promise<Run> {
  const { contract, document, file, locate } = loaded;
  const { variant, mountedAt, onProgress, machine } = options;
  if (contract.machine !== undefined && machine === undefined) throw located(needsLaunch(), locate);
  const params = resolveParams(contract, options.params ?? {}, variant);
  const { level, text } = briefOf(contract, options.level);
  const run = `run-${randomBytes(6).toString("hex")}`;
  const workspace = workspaceOf(loaded, options.workspace);
  const salt = (): Buffer => redactionSalt(home);
  const context: RunContext = {
    contract,
    run,
    params,
    workspace,
    mountedAt,
    home: home.path,
    tokenStore: home.tokenStore,
    salt,
    onProgress,
    guard,
  };
  const task = fillText(text, runLookup(context));
  const facts = scoreOf(contract)?.briefFacts.get(level ?? "") ?? [];

  // Someone's write from just before would otherwise show only during the run, and count as the agent's.
  if (contract.sources.length > 0) await waitUntil(Date.now() + contract.settle);
  const sealIn = async (seen: MachineContext, scratch: string): Promise<Run> => {
    try {
      seen.machine?.open();
      const base = options.base && openBase(realPath(workspace), options.base, scratch);
      const { states, stamps, marks, kept } = await readBefore(inBase(seen, base, scratch), scratch);
      const { archives, warnings, place, ...ofWorkspace } = await sealWorkspace(seen, file, scratch, base);
      const environment = { ...ofWorkspace.environment, places: placesOf(seen), stamps, mountedAt };
      const files: SealedFiles = { environment, archive: async (name) => archives[name] };
      const { doubts, bounds, commands } = await dryRun(
        seen,
        files,
        { states, unreadable: [], scratch },
        { allowAlreadyDone: options.allowAlreadyDone || base !== undefined, base },
      );
      await seen.machine?.open().copied;
      const baseline = commandChecks(contract).length > 0 ? sealBaseline(place, commands, scratch) : {};
      const keep = await prepareSnapshots(
        home,
        context,
        { states: kept, packs: { ...archives, ...baseline }, file },
        scratch,
      );
      const stored = { name: contract.name, contract: storeContract(home, contract, document), file };
      const seal = {
        ...stored,
        params: stringifyJson(params),
        variant,
        level,
        task,
        workspace,
        base: base?.name,
        marks: Object.keys(marks).length > 0 ? marks : undefined,
        yardstick: bounds,
        premises: environment,
        machine: machine?.sealed,
      };
      const said = [...warnings, ...doubts, ...(alongside ? [] : needsService(contract))].map(({ at, message }) =>
        at.length > 0 ? `${locate(at)}: ${message}` : message,
      );
      said.unshift(...(loaded.warnings ?? []));
      await home.ledger.transaction(async (ledger) => {
        await recordSeal(home, ledger, run, { ...seal, snapshots: await keep(ledger) });
        if (facts.length > 0) await record(ledger, run, "contact", { kind: "brief", cost: "0", facts, clock: 0 });
        await alongside?.(ledger, context, said);
      }, run);
      const { timeout, attempts = 1, feedback: feedbackLevel, requiresIsolation } = contract;
      return { id: run, task, workspace, timeout, attempts, feedbackLevel, requiresIsolation, warnings: said };
    } catch (error) {
      throw located(error, locate);
    }
  };
  return home.withScratch((scratch) =>
    machine ? machine.reader.read(context, scratch, (seen) => sealIn(seen, scratch)) : sealIn(context, scratch),
  );
}

/** Whatever else seals leaves the agent to work elsewhere, and would then check the host. */
export function needsLaunch(): ContractProblem {
  const only = "only donewhen run, eval and prove can use a machine, because they start the agent's command on it.";
  const others = "seal, guard, hooks, mcp, verify, draft and the service cannot.";
  return new ContractProblem(["machine"], `${only} ${others}`, "machine_unavailable");
}

export function workspaceOf({ contract, file }: LoadedContract, given: string | undefined): string {
  const written = contract.workspace === undefined ? "." : resolve(dirname(file ?? "contract"), contract.workspace);
  const workspace = resolve(given ?? written);
  try {
    if (statSync(workspace).isDirectory()) return workspace;
  } catch {
    // Whatever the cause, the error below says that this is not a usable folder.
  }
  throw new DonewhenError("usage", `The workspace ${workspace} is not a folder.`);
}

/** Sources that lie in the workspace are read from a copy of its base. */
function inBase(context: RunContext, base: Base | undefined, scratch: string): RunContext {
  if (base === undefined || context.contract.sources.length === 0) return context;
  const original = realPath(context.workspace);
  const workspace = join(scratch, "workspace");
  const writer = new TreeWriter(workspace);
  const options = { except: [realPath(context.home)], skips: (path: string) => path === ".git" };
  for (const entry of walkBase(original, base)(original, options)) writer.copy(entry);
  return { ...context, workspace };
}

async function readBefore(context: RunContext, scratch: string) {
  const kept: SourceStates[] = [];
  const marks: Record<string, string> = {};
  const states: SourceStates[] = [];
  const stamps: Record<string, string> = {};
  for (const source of context.contract.sources) {
    const { file, written, sealed, rowsAt } = await readSource(
      contextForSource(context, source),
      source,
      join(scratch, `${states.length}.sqlite`),
    ).catch((error: unknown) => {
      if (error instanceof ContractProblem) throw error;
      throw new ContractProblem(source.at, `cannot read ${source.name}: ${messageOf(error)}`, "source_unreadable");
    });
    states.push({ source, beforeFile: file, afterFile: file, rowsAt });
    kept.push({ source, beforeFile: sealed?.file ?? file, afterFile: sealed?.file ?? file });
    if (sealed !== undefined) marks[source.name] = sealed.mark;
    for (const { table, stamp } of written) stamps[`${source.name}.${table}`] = stamp;
  }
  return { states, stamps, marks, kept };
}

/** Warns of the contract keys that only the service honours, since they need a process that stays running. */
function needsService({ holdsFor, notify }: Contract): Warning[] {
  const unmet = (key: string, loss: string): Warning => ({
    at: [key],
    message: `${key} needs the service (donewhen serve). Here ${loss}.`,
  });
  return [
    ...(holdsFor > 0 ? [unmet("holds_for", "the verdict is not checked again")] : []),
    ...(notify.length > 0 ? [unmet("notify", "no webhook is sent")] : []),
  ];
}
