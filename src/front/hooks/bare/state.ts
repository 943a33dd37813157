import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Verdict } from "../../../core/judge/index.ts";
import { sha256 } from "../../../core/receipt/index.ts";
import type { HookEvent } from "../event.ts";

/** A hook without a contract. All that it remembers is in one folder of the home, so a stop need not open the ledger. */
export interface BareHook {
  readonly home: string;
  readonly id: string;
}

/** What `hook install` was told. */
export interface BareOptions {
  /** What is judged: the whole repository, since one package of it may need the rest. */
  readonly workspace: string;
  /** Where the hook was installed, and where the test command is looked for. */
  readonly folder: string;
  /** Default: the command that is found when a conversation starts. */
  readonly command?: string;
  readonly network?: boolean;
}

/** One call of a hook without a contract. */
export interface BareCall {
  readonly hook: BareHook;
  readonly options: BareOptions;
  readonly event: HookEvent;
  /** Where the conversation's state is kept. */
  readonly kept: string;
  /** The workspace, or the git worktree that the conversation is in. */
  readonly folder: string;
  readonly now: Look;
}

export interface WatchedConversation {
  /** Absent where its start was not seen. */
  readonly startedAt?: string;
  /** The contract that the project implied then. */
  readonly contract: object;
  /** By folder: the workspace, and each git worktree that the conversation has been in. */
  readonly folders: Readonly<Record<string, WatchedFolder>>;
}

export interface Look {
  readonly fingerprint: string;
  /** In milliseconds. */
  readonly at: number;
}

export interface WatchedFolder {
  /** The files when the conversation started, or when its agent was last let go. */
  readonly settled?: Look;
  /** Sealed at the first stop with a change. */
  readonly run?: string;
  readonly verdict?: Verdict;
  /** How often in a row the agent has been sent back. */
  readonly sentBack?: number;
}

export function folderOfHook({ home, id }: BareHook): string {
  return join(home, "hooks", id);
}

export function readOptions(hook: BareHook): BareOptions | undefined {
  return readJson(join(folderOfHook(hook), "options.json"));
}

export function writeOptions(hook: BareHook, options: BareOptions): void {
  writeJson(join(folderOfHook(hook), "options.json"), options);
}

/** The folder that holds one conversation's state and baselines. Its id is the host's text, so it names no file. */
export function folderOfConversation(hook: BareHook, conversation = ""): string {
  return join(folderOfHook(hook), sha256(conversation).slice(0, 32));
}

export function readConversation(kept: string): WatchedConversation | undefined {
  return readJson(join(kept, "conversation.json"));
}

export function writeConversation(kept: string, conversation: WatchedConversation): void {
  writeJson(join(kept, "conversation.json"), conversation);
}

/** The file that holds `folder` as it was before the conversation's work. */
export function markOf(kept: string, folder: string): string {
  return join(kept, `${sha256(folder).slice(0, 32)}.pack`);
}

function readJson<Value>(file: string): Value | undefined {
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

function writeJson(file: string, value: object): void {
  const draft = `${file}.${process.pid}`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(draft, JSON.stringify(value), { mode: 0o600 });
  renameSync(draft, file);
}
