import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type OwnEdit, record } from "../../run/index.ts";
import type { Home, LedgerReader, LedgerWriter } from "../../store/index.ts";
import { type Host, type JsonObject, type Moment, settingsFilesOf } from "./hosts.ts";
import { digestOf, readSettings, removeEmptyFolders, type SettingsFile, writeSettings } from "./settings-file.ts";
import { installedHooks, parseSettings, withHook, withoutHooks, withoutInsertions } from "./settings-text.ts";

export interface HookEntries {
  /** The run's id, or the hook's own where it has no contract. The ledger records the edit under it. */
  readonly id: string;
  readonly workspace: string;
  /** Relative to the workspace. */
  readonly file: string;
  readonly entries: Partial<Record<Moment, JsonObject>>;
}

/** A hook that was taken out. */
export interface RemovedHook {
  readonly id: string;
  readonly file: string;
}

interface Restored {
  readonly bare: SettingsFile;
  readonly ids: readonly string[];
  /** The entry that installed the hook, if this home has it. */
  readonly installEdit?: OwnEdit;
}

/**
 * Writes the hook into the settings, in place of the host's earlier ones. It holds the ledger's lock, so that
 * concurrent installs cannot overwrite each other.
 */
export function register(home: Home, host: Host, hook: HookEntries): Promise<RemovedHook[]> {
  const { id, workspace, entries } = hook;
  return home.ledger.transaction(async (ledger) => {
    const current = readSettings(resolve(workspace, hook.file));
    const { bare, ids, installEdit } = await withoutOwnHooks(ledger, host, current);
    const { text, inserted } = withHook(bare.text ?? "", host, entries);
    const { file } = current;
    const next = { ...current, text };
    const others = settingsFilesOf(host).filter((name) => name !== hook.file);
    const removed = await removeFrom(ledger, host, workspace, others);
    const created = bare.text !== null ? undefined : (installEdit?.created ?? firstMissing(file));
    await record(ledger, id, "edit", { file, from: digestOf(current), to: digestOf(next), inserted, created });
    writeSettings(next);
    return [...ids.map((earlier) => ({ id: earlier, file })), ...removed];
  });
}

export function unregister(home: Home, host: Host, workspace: string): Promise<RemovedHook[]> {
  return home.ledger.transaction(async (ledger) => {
    const removed = await removeFrom(ledger, host, workspace, settingsFilesOf(host));
    // A file that is too broken to show its hook must not pass for one without.
    for (const name of removed.length > 0 ? [] : settingsFilesOf(host)) {
      const { text, file } = readSettings(resolve(workspace, name));
      parseSettings(text ?? "", host, file);
    }
    return removed;
  });
}

/** The ids of donewhen's hooks in these of the workspace's settings files. */
export function registeredIn(host: Host, workspace: string, names = settingsFilesOf(host)): string[] {
  return names.flatMap((name) =>
    installedHooks(readSettings(resolve(workspace, name)).text ?? "", host).map(({ id }) => id),
  );
}

async function removeFrom(
  ledger: LedgerWriter,
  host: Host,
  workspace: string,
  names: readonly string[],
): Promise<RemovedHook[]> {
  const removed: RemovedHook[] = [];
  for (const name of names) {
    const [first] = registeredIn(host, workspace, [name]);
    if (first === undefined) continue;
    const current = readSettings(resolve(workspace, name));
    const { file } = current;
    const { bare, ids, installEdit } = await withoutOwnHooks(ledger, host, current);
    if (installEdit) await record(ledger, first, "edit", { file, from: digestOf(current), to: digestOf(bare) });
    writeSettings(bare);
    if (installEdit?.created === "folder") removeEmptyFolders(file, workspace);
    removed.push(...ids.map((id) => ({ id, file })));
  }
  return removed;
}

function firstMissing(file: string): "file" | "folder" {
  return existsSync(dirname(file)) ? "file" : "folder";
}

/** The settings as they were before the hook, to the byte if no one has edited them since. */
async function withoutOwnHooks(ledger: LedgerReader, host: Host, current: SettingsFile): Promise<Restored> {
  const text = current.text ?? "";
  parseSettings(text, host, current.file);
  const ids = [...new Set(installedHooks(text, host).map(({ id }) => id))];
  if (ids[0] === undefined) return { bare: current, ids };
  const installEdit = (await ledger.history(ids[0]))
    .flatMap(({ kind, body }): OwnEdit[] => (kind === "edit" ? [JSON.parse(body)] : []))
    .findLast(({ inserted }) => inserted !== undefined);
  if (installEdit?.inserted === undefined || installEdit.to !== digestOf(current)) {
    return { bare: { ...current, text: withoutHooks(text, host) }, ids, installEdit };
  }
  const original = installEdit.created ? null : withoutInsertions(text, installEdit.inserted);
  return { bare: { ...current, text: original }, ids, installEdit };
}
