import { chmodSync, lstatSync, mkdirSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { shellWord } from "../../core/values/index.ts";
import type { FrozenMachine, Machine } from "../machine/machine.ts";
import type { Mount, Sandbox, SandboxJob } from "../sandbox.ts";
import { type Ended, type Supervision, supervise } from "../supervise.ts";
import { extractArchive, hasSameContent } from "../workspace/archive.ts";
import { mayHold, pathGlobs } from "../workspace/paths.ts";
import { removeTree, TreeWriter, walkTree } from "../workspace/tree.ts";
import { type CheckedMachine, type CommandEnvironment, type FilePatch, type JobFiles, SandboxCopy } from "./copy.ts";
import { CLEAR } from "./overlay.ts";
import { reportPaths } from "./test-reports.ts";

/** A state of the machine, and what is yet to be done to its `workdir`, in order. */
interface State {
  /** As an earlier job left it. Absent for the machine as the agent did. */
  readonly frozen?: FrozenMachine;
  readonly patches: readonly Partial<FilePatch>[];
}

const PATCHES = "/donewhen/patches";
const PATCH_TIMEOUT = 600_000;

/** A copy for commands: of the machine where the run has one, and else of the workspace. */
export function openCopy(environment: CommandEnvironment): SandboxCopy {
  return environment.machine ? new MachineCopy(environment, environment.machine) : new SandboxCopy(environment);
}

/** A throw-away copy of a whole machine. On the host, its `workspace` holds only the files that the last job was to write. */
class MachineCopy extends SandboxCopy {
  private readonly environment: CommandEnvironment;
  private readonly machine: CheckedMachine;
  private state: State = { patches: [] };
  private savedState = this.state;

  constructor(environment: CommandEnvironment, machine: CheckedMachine) {
    super(environment);
    this.environment = environment;
    this.machine = machine;
  }

  override populate(environment: CommandEnvironment, deliver?: readonly string[], patch?: FilePatch): void {
    if (deliver !== undefined) this.patch(undoUndelivered(environment, deliver));
    if (patch !== undefined) this.patch(patch);
  }

  override add(folder: string): void {
    this.patch({ folder });
  }

  override clear(find: (folder: string) => readonly string[]): void {
    const remove = find(this.environment.workspace);
    if (remove.length > 0) this.patch({ remove });
  }

  override save(): void {
    this.savedState = this.state;
  }

  override restore(): void {
    this.state = this.savedState;
  }

  override async run(_sandbox: Sandbox, job: SandboxJob, supervision: Supervision, files: JobFiles): Promise<Ended> {
    const ended = await this.runJob(job, supervision, files);
    await this.machine.copied;
    return ended;
  }

  private async runJob(job: SandboxJob, supervision: Supervision, files: JobFiles): Promise<Ended> {
    const { machine } = this;
    const { user } = machine;
    const { patches, frozen: earlier } = this.state;
    const frozen = earlier ?? (files.isLast ? machine.frozen : await machine.freezeExactly());
    const mounts = this.mountsOf(job);
    const wanted = [...files.produces, ...(files.junit === undefined ? [] : [fixedPart(files.junit)])];
    if (files.isLast && patches.length + wanted.length === 0) {
      const inPlace = files.isCheck && machine.inPlace !== "impossible" ? machine.inPlace : undefined;
      // The work is read before the check can change it.
      if (inPlace !== undefined) await machine.copied;
      return supervise(inPlace ?? frozen.sandbox(user), { ...job, mounts }, supervision);
    }
    const folders = patches.flatMap(({ folder }, index): Mount[] =>
      folder === undefined ? [] : [{ path: `${PATCHES}/${index}`, access: "read", from: folder }],
    );
    const copy = await frozen.start({ mounts: [...mounts, ...folders], network: job.network });
    try {
      await applyPatches(copy, job, patches);
      // The host's view, from which the other reports were cleared, lacks those that `setup` wrote or a link leads to.
      if (files.junit?.includes("*")) {
        await this.fetch(copy, [fixedPart(files.junit)]);
        await applyPatches(copy, job, [{ remove: reportPaths(this.workspace, files.junit) }]);
      }
      const ended = await supervise(copy.sandbox(user), { ...job, mounts }, supervision);
      await this.fetch(copy, wanted);
      if (!files.isLast) this.state = { frozen: await machine.freezeCopy(copy), patches: [] };
      return ended;
    } finally {
      await copy.remove();
    }
  }

  private patch(patch: Partial<FilePatch>): void {
    this.state = { ...this.state, patches: [...this.state.patches, patch] };
  }

  /** The workspace and HOME are the machine's own. */
  private mountsOf({ mounts }: SandboxJob): Mount[] {
    const shared = mounts.filter(({ from }) => from !== this.workspace && from !== this.home);
    const { hiddenAt } = this.machine;
    // The checks' user may be a stranger to these, each of which lies in a private folder.
    for (const { from, access } of shared) if (from !== undefined && access === "write") openToAll(from);
    return shared.map((mount) =>
      mount.variable === "DONEWHEN_HIDDEN" && hiddenAt !== undefined
        ? { ...mount, path: hiddenAt, access: "overlay" }
        : mount,
    );
  }

  private async fetch(copy: Machine, paths: readonly string[]): Promise<void> {
    removeTree(this.workspace);
    mkdirSync(this.workspace);
    // Of nested paths only the outer is fetched, so that nothing is written through a link that came with it.
    const isNested = (path: string): boolean => paths.some((outer) => outer !== path && mayLieIn(path, outer));
    for (const path of new Set(paths.filter((path) => !isNested(path)))) {
      const target = join(this.workspace, path);
      rmSync(target, { recursive: true, force: true });
      mkdirSync(dirname(target), { recursive: true });
      await copy.copyOut(posix.join(this.machine.workdir, path), target);
    }
    mkdirSync(this.workspace, { recursive: true });
  }
}

async function applyPatches(copy: Machine, job: SandboxJob, patches: State["patches"]): Promise<void> {
  if (patches.length === 0) return;
  // Without -p, the folders that are there keep their owners and modes, and build tools notice the files.
  const lines = patches.flatMap(({ remove = [], folder }, index) => {
    const laid = folder === undefined ? [] : [...walkTree(folder)].filter(({ kind }) => kind !== "folder");
    return [
      ...[...remove, ...laid.map(({ path }) => path)].map((path) => `clear ${shellWord(path)}`),
      ...(folder === undefined ? [] : [`cp -RP ${PATCHES}/${index}/. . || exit`]),
    ];
  });
  let said = "";
  const ended = await supervise(
    copy.sandbox(),
    { ...job, command: ["/bin/sh"], env: {}, mounts: [] },
    {
      input: [`clear() { ${CLEAR}; }`, ...lines].join("\n"),
      timeout: PATCH_TIMEOUT,
      stdout() {},
      stderr(chunk) {
        said = `${said}${chunk}`.slice(-300);
      },
    },
  );
  if (ended.how !== "exited" || ended.code !== 0) throw new Error(said.trim() || "its files could not be put in place");
}

/** Puts back as it was sealed whatever `deliver` does not name. */
function undoUndelivered(environment: CommandEnvironment, deliver: readonly string[]): FilePatch {
  const { workspace, sealedArchive, scratch } = environment;
  const counts = pathGlobs(deliver);
  const folder = mkdtempSync(join(scratch, "undelivered-"));
  if (sealedArchive !== undefined) extractArchive(sealedArchive, new TreeWriter(folder), (path) => !counts(path));
  const sealed = new Map([...walkTree(folder)].map((entry) => [entry.path, entry]));
  const remove = new Set<string>();
  for (const entry of walkTree(workspace, { skips: (path) => remove.has(posix.dirname(path)) })) {
    const { path, kind } = entry;
    const old = sealed.get(path);
    if (counts(path) || (kind === "folder" && (old?.kind === kind || mayHold(deliver, path)))) continue;
    // What is left in place keeps its owner.
    if (old !== undefined && old.mode === entry.mode && hasSameContent(old, entry)) rmSync(old.location);
    else remove.add(path);
  }
  return { remove: [...remove], folder };
}

function openToAll(path: string): void {
  const inside = statSync(path).isDirectory() ? [...walkTree(path)].filter(({ kind }) => kind !== "link") : [];
  for (const location of [path, ...inside.map((entry) => entry.location)]) {
    const { mode } = lstatSync(location);
    chmodSync(location, mode & 0o100 ? 0o777 : 0o666);
  }
}

/** The folder in which a glob's files lie, or the path itself if it is no glob. */
function fixedPart(glob: string): string {
  const steps = glob.split("/");
  return glob.includes("*")
    ? steps
        .slice(
          0,
          steps.findIndex((step) => /[*?[{]/.test(step)),
        )
        .join("/")
    : glob;
}

function mayLieIn(path: string, folder: string): boolean {
  return folder === "" || path.startsWith(`${folder}/`);
}
