import { mkdirSync, mkdtempSync, realpathSync, renameSync } from "node:fs";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import type { Grants, Step } from "../../core/contract/index.ts";
import type { FrozenMachine, Machine } from "../machine/machine.ts";
import type { Mount, Sandbox, SandboxJob } from "../sandbox.ts";
import { type Ended, type Supervision, supervise } from "../supervise.ts";
import type { Toolchains } from "../toolchains/toolchains.ts";
import { extractArchive } from "../workspace/archive.ts";
import { isToolCache, mayHold, pathGlobs } from "../workspace/paths.ts";
import { copyTree, removeTree, TreeWriter, walkTree, withOpenedFile } from "../workspace/tree.ts";
import { Overlay } from "./overlay.ts";
import { clearPath } from "./produced-files.ts";

/** What all the commands of one run have in common. */
export interface CommandEnvironment {
  readonly sandbox: Sandbox;
  /** Set where commands run on a run's machine. `workspace` is then the host's copy of its `workdir`. */
  readonly machine?: CheckedMachine;
  /** For a grader, which must not run on anything that the agent could change: the machine's untouched image. */
  readonly untouched?: () => Promise<CommandEnvironment>;
  readonly tools: readonly string[];
  /** As they were at the seal. Without them, the present ones are used. */
  readonly toolchains?: Toolchains;
  /** The workspace's real path. Inside the sandbox, the copy is mounted there. */
  readonly workspace: string;
  /** Another place to mount the copy. */
  readonly mountedAt?: string;
  /** A git worktree is judged in place of the folder at `mountedAt`. */
  readonly isWorktree?: boolean;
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

/** The machine on which a run's commands are run. Its maker removes whatever is frozen. */
export interface CheckedMachine {
  readonly frozen: FrozenMachine;
  readonly workdir: string;
  readonly user?: string;
  readonly hiddenAt?: string;
  /** Where the checks are to get the machine's own files. */
  readonly inPlace?: Sandbox | "impossible";
  /** Resolves once the host's copy of `workdir` is whole. */
  readonly copied: Promise<void>;
  /** Slower than `frozen`, but a copy of it can be frozen in its turn, for the job that follows. */
  freezeExactly(): Promise<FrozenMachine>;
  freezeCopy(copy: Machine): Promise<FrozenMachine>;
  connect(host: string, port: number): Promise<Duplex>;
}

/** What is wanted of a copy once a job has run on it. */
export interface JobFiles extends Pick<Step, "produces" | "junit"> {
  /** No later job needs what this one leaves. */
  readonly isLast?: boolean;
  readonly isCheck?: boolean;
}

/** Files that a copy has in place of the workspace's own. They get the present time, so that build tools notice them. */
export interface FilePatch {
  /** Files to leave out, as paths from the workspace. */
  readonly remove: readonly string[];
  /** A folder whose files are laid over the copy, after that. */
  readonly folder: string;
}

/**
 * A throw-away workspace and home for commands. It keeps its place on disk, since tools write that into their files.
 * Within `withOverlays` it may be an overlay.
 */
export class SandboxCopy {
  /** On the host. Of an overlay it holds only what commands wrote, since the last `save`, `restore` or `add`. */
  readonly workspace: string;
  readonly home: string;
  overlay: Overlay | undefined;
  private readonly live: string;
  private readonly saved: string;
  private readonly layers: string;

  constructor({ scratch }: Pick<CommandEnvironment, "scratch">) {
    const folder = mkdtempSync(join(realpathSync(scratch), "copy-"));
    this.live = join(folder, "live");
    this.saved = join(folder, "saved");
    this.layers = join(folder, "layers");
    this.workspace = join(this.live, "workspace");
    this.home = join(this.live, "home");
    for (const path of [this.workspace, this.home]) mkdirSync(path, { recursive: true });
  }

  /**
   * Copies the workspace. With `deliver`, only matching files are the agent's, and the rest are as they were at the
   * seal.
   */
  populate(environment: CommandEnvironment, deliver?: readonly string[], patch?: FilePatch): void {
    const remove = patch?.remove ?? [];
    this.overlay = Overlay.open(environment, { folder: this.layers, upper: this.workspace }, { deliver, remove });
    if (this.overlay === undefined) {
      copyDelivered(environment, this.workspace, deliver);
      for (const path of remove) clearPath(this.workspace, path);
    }
    if (patch === undefined) return;
    const patcher = new TreeWriter(this.overlay?.addLayer() ?? this.workspace);
    for (const entry of walkTree(patch.folder)) patcher.copy({ ...entry, mtimeMs: Date.now() });
  }

  /** Runs a job that has the copy among its mounts. */
  run(sandbox: Sandbox, job: SandboxJob, supervision: Supervision, _files: JobFiles): Promise<Ended> {
    return supervise(sandbox, job, supervision);
  }

  /** Shows the copy to a job at `path`. */
  mountAt(path: string): Mount {
    return { access: "write", from: this.workspace, ...this.overlay?.mount, path };
  }

  /** Lays a folder's files over the copy. */
  add(folder: string): void {
    copyTree(folder, this.overlay?.addLayer() ?? this.workspace);
  }

  /** Removes the paths that `find` gives for a folder of the copy's files. */
  clear(find: (folder: string) => readonly string[]): void {
    if (this.overlay === undefined) for (const path of find(this.workspace)) clearPath(this.workspace, path);
    else this.overlay.clear([...new Set(this.overlay.folders.flatMap(find))]);
  }

  save(): void {
    this.overlay?.save();
    copyTree(this.live, this.saved);
  }

  /** Goes back to the saved state. The last time, the saved folder is moved instead of copied. */
  restore(isLast: boolean): void {
    this.overlay?.restore();
    removeTree(this.live);
    if (isLast) renameSync(this.saved, this.live);
    else copyTree(this.saved, this.live);
  }

  remove(): void {
    for (const path of [this.live, this.saved, this.layers]) removeTree(path);
  }
}

function copyDelivered(environment: CommandEnvironment, to: string, deliver: readonly string[] | undefined): void {
  const { workspace, secrets, sealedArchive } = environment;
  const writer = new TreeWriter(to);
  const counts = deliver === undefined ? () => true : pathGlobs(deliver);
  if (deliver !== undefined && sealedArchive !== undefined)
    extractArchive(sealedArchive, writer, (path) => !counts(path));
  const skips = (path: string): boolean => isToolCache(path) || (deliver !== undefined && !mayHold(deliver, path));
  for (const entry of walkTree(workspace, { except: secrets, skips })) {
    if (counts(entry.path)) withOpenedFile(entry, (opened) => writer.copy(opened));
  }
}
