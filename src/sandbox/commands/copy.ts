import { mkdirSync, mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Grants } from "../../core/contract/index.ts";
import type { Sandbox } from "../sandbox.ts";
import { extractArchive } from "../workspace/archive.ts";
import { isToolCache, mayHold, pathGlobs } from "../workspace/paths.ts";
import { copyTree, removeTree, TreeWriter, walkTree, withOpenedFile } from "../workspace/tree.ts";
import { clearPath } from "./produced-files.ts";

/** What all the commands of one run have in common. */
export interface CommandEnvironment {
  readonly sandbox: Sandbox;
  readonly tools: readonly string[];
  /** The workspace's real path. Inside the sandbox, the copy is mounted there. */
  readonly workspace: string;
  /** Another place to mount the copy. */
  readonly mountedAt?: string;
  /** Paths that no command may see: the contract, its folders and donewhen's home. */
  readonly secrets: readonly string[];
  readonly grants: Grants;
  readonly run: string;
  /** The run's parameters, as text. */
  readonly params: Readonly<Record<string, string>>;
  /** The parameters that are given only to the owner's own code, and to a command that names them. */
  readonly secretParams: readonly string[];
  /** The sealed folders, unpacked. */
  readonly folders: { readonly hidden?: string; readonly answers?: string; readonly shadow?: string };
  /** The archive of the workspace at the seal, where something has `deliver`. */
  readonly sealedArchive?: string;
  /** A private folder that the caller removes. */
  readonly scratch: string;
}

/** Files that a copy has in place of the workspace's own. They get the present time, so that build tools notice them. */
export interface FilePatch {
  /** Files to leave out, as paths from the workspace. */
  readonly remove: readonly string[];
  /** A folder whose files are laid over the copy, after that. */
  readonly folder: string;
}

/** A throw-away workspace and home for commands. It keeps its place on disk, since tools write that into their files. */
export class SandboxCopy {
  readonly workspace: string;
  readonly home: string;
  private readonly live: string;
  private readonly saved: string;

  constructor({ scratch }: Pick<CommandEnvironment, "scratch">) {
    const folder = mkdtempSync(join(scratch, "copy-"));
    this.live = join(folder, "live");
    this.saved = join(folder, "saved");
    this.workspace = join(this.live, "workspace");
    this.home = join(this.live, "home");
    for (const path of [this.workspace, this.home]) mkdirSync(path, { recursive: true });
  }

  /**
   * Copies the workspace. With `deliver`, only matching files are the agent's, and the rest are as they were at the
   * seal.
   */
  populate(environment: CommandEnvironment, deliver?: readonly string[], patch?: FilePatch): void {
    const { workspace, secrets, sealedArchive } = environment;
    const writer = new TreeWriter(this.workspace);
    const counts = deliver === undefined ? () => true : pathGlobs(deliver);
    if (deliver !== undefined && sealedArchive !== undefined)
      extractArchive(sealedArchive, writer, (path) => !counts(path));
    const skips = (path: string): boolean => isToolCache(path) || (deliver !== undefined && !mayHold(deliver, path));
    for (const entry of walkTree(workspace, { except: secrets, skips })) {
      if (counts(entry.path)) withOpenedFile(entry, (opened) => writer.copy(opened));
    }
    if (patch === undefined) return;
    for (const path of patch.remove) clearPath(this.workspace, path);
    const patcher = new TreeWriter(this.workspace);
    for (const entry of walkTree(patch.folder)) patcher.copy({ ...entry, mtimeMs: Date.now() });
  }

  save(): void {
    copyTree(this.live, this.saved);
  }

  /** Goes back to the saved state. The last time, the saved folder is moved instead of copied. */
  restore(isLast: boolean): void {
    removeTree(this.live);
    if (isLast) renameSync(this.saved, this.live);
    else copyTree(this.saved, this.live);
  }

  remove(): void {
    for (const path of [this.live, this.saved]) removeTree(path);
  }
}
