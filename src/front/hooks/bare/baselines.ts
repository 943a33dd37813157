import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { impliedContract } from "../../../authoring/index.ts";
import { markBase, markCommit, openHome, prune } from "../../../run/index.ts";
import { git, tryGit } from "../../../sandbox/index.ts";
import {
  type BareCall,
  type BareHook,
  folderOfHook,
  markOf,
  readConversation,
  type WatchedConversation,
  writeConversation,
} from "./state.ts";

const KEPT_FOR_MILLIS = 14 * 24 * 3_600_000;
const MOST_KEPT = 50;

/** Saves what the folder's work will be held against, and gives the conversation with that folder in it. */
export async function takeBaseline(
  call: BareCall,
  known: WatchedConversation | undefined,
): Promise<WatchedConversation> {
  const { hook, options, event, kept, folder } = call;
  const isNew = event.start === "new";
  const mark = markOf(kept, folder);
  mkdirSync(kept, { recursive: true, mode: 0o700 });
  rmSync(mark, { force: true });
  // At any other moment the folder may hold the agent's work already.
  const earlier = isNew ? undefined : commitBefore(folder, known?.startedAt);
  await (earlier === undefined ? markBase(folder, mark) : markCommit(earlier.commit, earlier.at, mark));

  const contract = known?.contract ?? (await impliedContract(options.workspace, { ...options, base: { mark } }));
  const settled = earlier === undefined || isAt(folder, earlier.commit) ? call.now : undefined;
  const startedAt = isNew ? new Date().toISOString() : known?.startedAt;
  const conversation = { startedAt, contract, folders: { ...known?.folders, [folder]: { settled } } };
  writeConversation(kept, conversation);
  await forget(hook, expired(hook));
  return conversation;
}

/** HEAD as it was when the conversation started. For a worktree that was made since, git gives its first commit. */
function commitBefore(folder: string, startedAt: string | undefined): { commit: string; at: number } | undefined {
  const show = (revision: string): string[] | undefined =>
    tryGit(folder, ["show", "--no-patch", "--no-show-signature", "--format=%H %cI", revision, "--"])?.split(" ");
  // Git's log of HEAD has whole seconds, so the second of the start itself is left out.
  const before = startedAt && `HEAD@{${Math.floor(Date.parse(startedAt) / 1000) - 1}}`;
  const [commit, committedAt = ""] = (before && show(before)) || (show("HEAD") ?? []);
  return commit === undefined ? undefined : { commit, at: Date.parse(startedAt ?? committedAt) };
}

function isAt(folder: string, commit: string): boolean {
  const untracked = git(folder, ["ls-files", "--others", "--exclude-standard"]);
  return untracked === "" && tryGit(folder, ["diff", "--quiet", commit, "--", "."]) !== undefined;
}

/** Deletes all that the hook has kept. Its runs stay in the ledger. */
export async function removeBareHook(hook: BareHook): Promise<void> {
  if (existsSync(folderOfHook(hook))) await forget(hook, conversationsOf(hook));
  rmSync(folderOfHook(hook), { recursive: true, force: true });
}

function expired(hook: BareHook): string[] {
  return conversationsOf(hook)
    .map((kept) => ({ kept, idle: Date.now() - (statSync(kept, { throwIfNoEntry: false })?.mtimeMs ?? 0) }))
    .sort((a, b) => a.idle - b.idle)
    .flatMap(({ kept, idle }, rank) => (idle > KEPT_FOR_MILLIS || rank >= MOST_KEPT ? kept : []));
}

function conversationsOf(hook: BareHook): string[] {
  const entries = readdirSync(folderOfHook(hook), { withFileTypes: true });
  return entries.flatMap((entry) => (entry.isDirectory() ? join(folderOfHook(hook), entry.name) : []));
}

/** Deletes these conversations' baselines, with the snapshots that only their runs need. */
async function forget(hook: BareHook, conversations: readonly string[]): Promise<void> {
  const folders = conversations.flatMap((kept) => Object.values(readConversation(kept)?.folders ?? {}));
  const runs = folders.flatMap(({ run }) => run ?? []);
  if (runs.length > 0) {
    const home = await openHome(hook.home, undefined, null);
    const spares = async (_: unknown, run: string): Promise<boolean> => !runs.includes(run);
    await prune(home, { olderThan: 0, open: true, dryRun: false, spares }).finally(() => home.close());
  }
  for (const kept of conversations) rmSync(kept, { recursive: true, force: true });
}
