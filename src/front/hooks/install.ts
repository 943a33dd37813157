import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { DonewhenError } from "../../core/errors.ts";
import type { LoadedContract } from "../../io/load-contract.ts";
import {
  ATTEMPTS_UNDER_A_HOOK,
  type OwnEdit,
  type Runs,
  record,
  type SealableContract,
  type SealedRun,
  type SealRequest,
  termsOf,
  workspaceOf,
} from "../../run/index.ts";
import { variablesOf } from "../../sources/index.ts";
import type { Home, LedgerReader } from "../../store/index.ts";
import { hookCommand, hookTimeoutSeconds, probeHook } from "./command.ts";
import type { Host, JsonObject } from "./hosts.ts";
import { digestOf, readSettings, removeEmptyFolders, type SettingsFile, writeSettings } from "./settings-file.ts";
import { installedHooks, parseSettings, withHook, withoutHooks, withoutInsertions } from "./settings-text.ts";
import { type HookedRun, maxBlockedStops } from "./stop.ts";
import { homeOfRemoteHooks, readStoredToken, removeStoredToken, storeToken } from "./stored-token.ts";

interface InstallRequest {
  readonly contract: string;
  readonly workspace?: string;
  seal(contract: SealableContract, more: SealRequest): Promise<SealedRun>;
}

export interface Installed {
  readonly run: string;
  readonly task: string;
  readonly host: string;
  readonly workspace: string;
  readonly settings: string;
  readonly command: string;
  readonly attempts: number;
  /** The runs whose hooks this one took the place of. */
  readonly replaced: readonly string[];
  /** What the user must do or know for the hook to work. */
  readonly needs: readonly string[];
}

interface Uninstalled {
  readonly host: string;
  readonly settings: string;
  /** The runs whose hooks were taken out. */
  readonly removed: readonly string[];
}

interface Restored {
  readonly bare: SettingsFile;
  readonly runs: readonly string[];
  /** The entry that installed the hook, if this home has it. */
  readonly installEdit?: OwnEdit;
}

/** Seals a contract and has the host ask about it at every stop. Whatever fails, the settings stay as they were. */
export async function installHook(
  { runs, home, host }: Omit<HookedRun, "run">,
  request: InstallRequest,
): Promise<Installed> {
  const loaded = await runs.load(request.contract);
  const { contract } = loaded;
  const workspace = workspaceOf(loaded, request.workspace);
  refuseExposure(loaded, runs, home, host);
  const path = join(workspace, host.settingsFile);
  // The settings are validated before sealing, so that a bad file leaves no open run behind.
  const { text, file } = readSettings(path);
  const settings = parseSettings(text ?? "", host, file);

  const { id: run, task, token } = await request.seal(loaded, { defaultAttempts: ATTEMPTS_UNDER_A_HOOK });
  const timeoutSeconds = hookTimeoutSeconds(contract);
  // The hook gets the run's token. The owner's is used for the seal, and is written nowhere.
  if (runs.service && token) storeToken(home.path, run, { url: runs.service.url, token, seconds: timeoutSeconds });
  const command = hookCommand(host, run, home.path);
  const { attempts } = termsOf(contract, "hook");
  const entry = host.entry({ command, timeoutSeconds, maxBlockedStops: maxBlockedStops(attempts) });
  probeHook(host, { run, command }, workspace);
  const replaced = await register(home, host, { run, path, entry });
  for (const earlier of replaced) removeStoredToken(home.path, earlier);

  const needs = [...host.needs(settings, attempts), ...(runs.service ? secrecyNeeded : variablesNeeded)(loaded, host)];
  return { run, task, host: host.name, workspace, settings: file, command, attempts, replaced, needs };
}

/**
 * Refuses an install that would expose a secret: the agent runs as the same user as the hook, and can read whatever the
 * hook can.
 */
function refuseExposure({ contract, file }: LoadedContract, { service }: Runs, home: Home, { title }: Host): void {
  if (contract.requiresIsolation && service === undefined) {
    const message = `This contract requires isolation, and a hook cannot confine ${title}. Use donewhen run.`;
    throw new DonewhenError("isolation_unavailable", message);
  }
  if (contract.requiresIsolation && file !== undefined) {
    const message = `This contract requires isolation, and ${title} could read ${file}. It is stored now: move the file away, and install by its name, ${contract.name}.`;
    throw new DonewhenError("isolation_unavailable", message);
  }
  if (home.databaseUrl !== undefined) {
    const message = `A hook would need DONEWHEN_DATABASE_URL, which ${title} could then read. Install it through a service, with DONEWHEN_URL.`;
    throw new DonewhenError("hook_unusable", message);
  }
}

interface HookEntry {
  readonly run: string;
  readonly path: string;
  readonly entry: JsonObject;
}

/**
 * Writes the hook into the settings. It holds the ledger's lock, so that concurrent installs cannot overwrite each
 * other.
 */
function register(home: Home, host: Host, { run, path, entry }: HookEntry): Promise<readonly string[]> {
  return home.ledger.transaction(async (ledger) => {
    const current = readSettings(path);
    const { bare, runs, installEdit } = await withoutOwnHooks(ledger, host, current);
    const { text, inserted } = withHook(bare.text ?? "", host, entry);
    const { file } = current;
    const next = { ...current, text };
    const created = bare.text !== null ? undefined : (installEdit?.created ?? firstMissing(file));
    await record(ledger, run, "edit", { file, from: digestOf(current), to: digestOf(next), inserted, created });
    writeSettings(next);
    return runs;
  });
}

function firstMissing(file: string): "file" | "folder" {
  return existsSync(dirname(file)) ? "file" : "folder";
}

function variablesNeeded({ contract: { sources } }: LoadedContract, { title }: Host): string[] {
  const names = [...new Set(sources.flatMap(variablesOf))].join(", ");
  return names === "" ? [] : [`Set ${names} where ${title} passes it on to hooks. The agent can then read it too.`];
}

function secrecyNeeded({ file }: LoadedContract, { title }: Host): string[] {
  return [
    `Start ${title} without DONEWHEN_TOKEN, or the agent holds the owner's token. The hook has its own.`,
    ...(file === undefined ? [] : [`Keep ${file} where the agent cannot read it. The service has its own copy.`]),
  ];
}

/**
 * The home that recorded the install of this workspace's hook: `home` itself, or the separate one for a service's runs.
 */
export function homeOfHook(home: string, host: Host, workspace: string): string {
  const [hook] = installedHooks(readSettings(resolve(workspace, host.settingsFile)).text ?? "", host);
  const remote = homeOfRemoteHooks(home);
  return hook !== undefined && readStoredToken(remote, hook.run) !== undefined ? remote : home;
}

export function uninstallHook(home: Home, host: Host, workspace: string): Promise<Uninstalled> {
  return home.ledger.transaction(async (ledger) => {
    const current = readSettings(resolve(workspace, host.settingsFile));
    const { bare, runs, installEdit } = await withoutOwnHooks(ledger, host, current);
    const [run] = runs;
    if (run !== undefined && installEdit !== undefined) {
      await record(ledger, run, "edit", { file: current.file, from: digestOf(current), to: digestOf(bare) });
    }
    if (run !== undefined) writeSettings(bare);
    for (const removed of runs) removeStoredToken(home.path, removed);
    if (installEdit?.created === "folder") removeEmptyFolders(current.file, workspace);
    return { host: host.name, settings: current.file, removed: runs };
  });
}

/** The settings as they were before the hook, to the byte if no one has edited them since. */
async function withoutOwnHooks(ledger: LedgerReader, host: Host, current: SettingsFile): Promise<Restored> {
  const text = current.text ?? "";
  parseSettings(text, host, current.file);
  const runs = installedHooks(text, host).map(({ run }) => run);
  if (runs[0] === undefined) return { bare: current, runs };
  const entry = (await ledger.history(runs[0])).find(({ kind }) => kind === "edit");
  const installEdit: OwnEdit | undefined = entry && JSON.parse(entry.body);
  if (installEdit?.inserted === undefined || installEdit.to !== digestOf(current)) {
    return { bare: { ...current, text: withoutHooks(text, host) }, runs, installEdit };
  }
  const original = installEdit.created ? null : withoutInsertions(text, installEdit.inserted);
  return { bare: { ...current, text: original }, runs, installEdit };
}
