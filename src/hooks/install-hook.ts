import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Contract } from "../contract/contract.ts";
import { loadContract } from "../contract/load-contract.ts";
import { DonewhenError } from "../errors/donewhen-error.ts";
import type { Home } from "../runs/home/home.ts";
import { record } from "../runs/run-history.ts";
import { type Run, workspaceOf } from "../runs/seal/seal-run.ts";
import { variablesOf } from "../sources/variables.ts";
import { hookCommand } from "./hook-command.ts";
import { hookTimeoutSeconds } from "./hook-timeout.ts";
import type { Host, JsonObject } from "./host.ts";
import { probeHook } from "./probe-hook.ts";
import { digestOf, readSettings, writeSettings } from "./settings-file.ts";
import { parseSettings, withHook } from "./settings-text.ts";
import { DEFAULT_ATTEMPTS, mostReturns } from "./stop-count.ts";
import { withoutOwnHooks } from "./uninstall-hook.ts";

interface Installing {
  readonly contract: string;
  readonly workspace?: string;
  seal(): Promise<Run>;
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

/** Seals a contract and has the host ask about it at every stop. Whatever fails, the settings stay as they were. */
export async function installHook(home: Home, host: Host, installing: Installing): Promise<Installed> {
  const loaded = await loadContract(installing.contract);
  const { contract } = loaded;
  const workspace = workspaceOf(loaded, installing.workspace);
  if (contract.requiresIsolation) {
    const message = `This contract requires isolation, and a hook cannot confine ${host.title}. Use donewhen run.`;
    throw new DonewhenError("isolation_unavailable", message);
  }
  if (home.databaseUrl !== undefined) {
    const message = `A hook would need DONEWHEN_DATABASE_URL, which ${host.title} could then read. Install it through a service, with DONEWHEN_URL.`;
    throw new DonewhenError("hook_unusable", message);
  }
  const installed = await placeHook(home, host, contract, workspace, installing.seal);
  return { ...installed, needs: [...installed.needs, ...variablesNeeded(contract, host)] };
}

export async function placeHook(
  home: Home,
  host: Host,
  contract: Contract,
  workspace: string,
  seal: () => Promise<Run>,
): Promise<Installed> {
  const path = join(workspace, host.settingsFile);
  // Settings that cannot take a hook are refused before there is a run to leave open.
  const { text, file } = readSettings(path);
  const settings = parseSettings(text ?? "", host, file);

  const { id: run, task } = await seal();
  const [command, attempts] = [hookCommand(host, run, home.path), contract.attempts ?? DEFAULT_ATTEMPTS];
  const registration = { command, timeoutSeconds: hookTimeoutSeconds(contract), mostReturns: mostReturns(attempts) };
  const entry = host.entry(registration);
  probeHook(host, { run, command }, workspace);
  const replaced = await register(home, host, { run, path, entry });

  const needs = host.needs(settings, attempts);
  return { run, task, host: host.name, workspace, settings: file, command, attempts, replaced, needs };
}

interface Registering {
  readonly run: string;
  readonly path: string;
  readonly entry: JsonObject;
}

/** Under the ledger's lock, so that of two installs neither loses the other's edit. */
function register(home: Home, host: Host, { run, path, entry }: Registering): Promise<readonly string[]> {
  return home.ledger.transaction(async (ledger) => {
    const current = readSettings(path);
    const { bare, runs, installing } = await withoutOwnHooks(ledger, host, current);
    const { text, inserted } = withHook(bare.text ?? "", host, entry);
    const { file } = current;
    const next = { ...current, text };
    const created = bare.text !== null ? undefined : (installing?.created ?? firstMissing(file));
    await record(ledger, run, "edit", { file, from: digestOf(current), to: digestOf(next), inserted, created });
    writeSettings(next);
    return runs;
  });
}

function firstMissing(file: string): "file" | "folder" {
  return existsSync(dirname(file)) ? "file" : "folder";
}

function variablesNeeded({ sources }: Contract, { title }: Host): string[] {
  const names = [...new Set(sources.flatMap(variablesOf))].join(", ");
  return names === "" ? [] : [`Set ${names} where ${title} passes it on to hooks. The agent can then read it too.`];
}
