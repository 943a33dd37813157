import { join, resolve } from "node:path";
import { DonewhenError } from "../../core/errors.ts";
import type { LoadedContract } from "../../io/load-contract.ts";
import {
  ATTEMPTS_UNDER_A_HOOK,
  type Runs,
  type SealableContract,
  type SealedRun,
  type SealRequest,
  termsOf,
  workspaceOf,
} from "../../run/index.ts";
import { variablesOf } from "../../sources/index.ts";
import type { Home } from "../../store/index.ts";
import { removeBareHook } from "./bare/baselines.ts";
import { hookCommand, hookTimeoutSeconds, isBare, probeHook } from "./command.ts";
import { excludeFromGit, removeExclusion } from "./git-exclude.ts";
import { type Host, settingsFilesOf } from "./hosts.ts";
import { type RemovedHook, register, registeredIn, unregister } from "./registration.ts";
import { readSettings } from "./settings-file.ts";
import { parseSettings } from "./settings-text.ts";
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

/** Seals a contract and has the host ask about it at every stop. Whatever fails, the settings stay as they were. */
export async function installHook(
  { runs, home, host }: Omit<HookedRun, "run">,
  request: InstallRequest,
): Promise<Installed> {
  const loaded = await runs.load(request.contract);
  const { contract } = loaded;
  const workspace = workspaceOf(loaded, request.workspace);
  refuseExposure(loaded, runs, home, host);
  // The settings are validated before sealing, so that a bad file leaves no open run behind.
  const { text, file } = readSettings(join(workspace, host.settingsFile));
  const settings = parseSettings(text ?? "", host, file);

  const { id: run, task, token } = await request.seal(loaded, { defaultAttempts: ATTEMPTS_UNDER_A_HOOK });
  const timeoutSeconds = hookTimeoutSeconds(contract);
  // The hook gets the run's token. The owner's is used for the seal, and is written nowhere.
  if (runs.service && token) storeToken(home.path, run, { url: runs.service.url, token, seconds: timeoutSeconds });
  const command = hookCommand(host, run, home.path);
  const { attempts } = termsOf(contract, "hook");
  const entry = host.entry({ command, timeoutSeconds, maxBlockedStops: maxBlockedStops(attempts) });
  probeHook(host, { id: run, command }, workspace);
  const removed = await register(home, host, { id: run, workspace, file: host.settingsFile, entries: { stop: entry } });
  await cleanUpAfter(home, host, workspace, removed);
  if (host.settingsFile === host.privateSettingsFile) excludeFromGit(workspace, host.settingsFile);
  const replaced = removed.map(({ id }) => id);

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

function variablesNeeded({ contract: { sources } }: LoadedContract, host: Host): string[] {
  const names = [...new Set(sources.flatMap(variablesOf))].join(", ");
  if (names === "") return [];
  const need = `Set ${names} where ${host.title} passes it on to hooks. The agent can then read it too.`;
  return host.variablesCaveat ? [need, host.variablesCaveat] : [need];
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
  const [run] = registeredIn(host, workspace);
  const remote = homeOfRemoteHooks(home);
  return run !== undefined && readStoredToken(remote, run) !== undefined ? remote : home;
}

export async function uninstallHook(home: Home, host: Host, workspace: string): Promise<Uninstalled> {
  const removed = await unregister(home, host, workspace);
  await cleanUpAfter(home, host, workspace, removed);
  const settings = removed[0]?.file ?? readSettings(resolve(workspace, host.settingsFile)).file;
  return { host: host.name, settings, removed: removed.map(({ id }) => id) };
}

/** Deletes what was kept for hooks that are no longer in the settings. */
export async function cleanUpAfter(
  home: Home,
  host: Host,
  workspace: string,
  removed: readonly RemovedHook[],
): Promise<void> {
  if (removed.length === 0) return;
  for (const name of settingsFilesOf(host)) {
    if (registeredIn(host, workspace, [name]).length === 0) removeExclusion(workspace, name);
  }
  for (const { id } of removed)
    await (isBare(id) ? removeBareHook({ home: home.path, id }) : removeStoredToken(home.path, id));
}
