import { mkdtempSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { type Contract, scoreOf } from "../../core/contract/index.ts";
import type { NotedTest } from "../../core/judge/index.ts";
import { type Fields, textOf } from "../../core/values/index.ts";
import type { RunContext } from "../../observe/index.ts";
import {
  type CommandEnvironment,
  chooseSandbox,
  extractArchive,
  nestedWorktrees,
  openSandbox,
  realPaths,
  remedyFor,
  type Sandbox,
  TreeWriter,
  trustedTools,
  UNSANDBOXED,
  workspaceFingerprint,
} from "../../sandbox/index.ts";
import type { Home } from "../../store/index.ts";
import type { OwnEdit, Seal, SealedEnvironment } from "../history.ts";
import type { MachineContext } from "../machine/live.ts";
import type { ArchiveName } from "../seal/workspace.ts";

/** What was sealed of the files. An archive is absent where the contract needs none. */
export interface SealedFiles {
  readonly environment: SealedEnvironment;
  /** What donewhen itself has written since. */
  readonly ownEdits?: readonly OwnEdit[];
  /** The tests that the run's verdicts so far have named as failed. */
  readonly failedTests?: readonly NotedTest[];
  /** The `url` checks whose server donewhen has ended since. */
  readonly stopped?: readonly string[];
  archive(name: ArchiveName): Promise<string | undefined>;
}

// Not `workdir`, where the image may keep what the grader needs.
const GRADERS_FOLDER = "/donewhen/workspace";

export function sealedFilesOf(home: Home, { premises, snapshots }: Seal, scratch: string): SealedFiles {
  const environment = premises ?? { secrets: [], tools: [] };
  return { environment, archive: async (name) => snapshots[name] && home.snapshots.verified(snapshots[name], scratch) };
}

/** Prepares what the contract's commands need. Throws if the sandbox that the run was sealed with is unavailable. */
export async function openCommandEnvironment(
  context: MachineContext,
  files: SealedFiles,
  scratch: string,
): Promise<CommandEnvironment> {
  const sealed = files.environment;
  const { contract, params, run } = context;
  const machine = context.machine?.open();
  if (contract.machine !== undefined && machine === undefined) throw new Error("its machine is not running");
  const workspace = realpathSync(context.workspace);
  const environment: CommandEnvironment = {
    sandbox: machine?.frozen.sandbox(machine.user) ?? (await sealedSandbox(contract, sealed, workspace)),
    machine,
    tools: sealed.tools,
    toolchains: sealed.toolchains,
    workspace,
    mountedAt: context.mountedAt,
    isWorktree: context.worktree !== undefined,
    // A test runner would find the tests of a nested worktree too.
    secrets: [...secretsOf(context, sealed), ...(machine ? [] : nestedWorktrees(workspace))],
    grants: contract.sandbox.checks,
    run,
    params: paramsAsText(params),
    secretParams: scoreOf(contract)?.secretParams ?? [],
    folders: {
      hidden: await unpacked(files, ":hidden", scratch),
      answers: await unpacked(files, ":answers", scratch),
      shadow: await unpacked(files, ":shadow", scratch),
    },
    sealedArchive: await files.archive(":workspace"),
    scratch,
  };
  const { image } = context.machine ?? {};
  return image === undefined ? environment : { ...environment, untouched: () => onImage(environment, contract, image) };
}

/** A container of the machine's image, in which the agent has changed nothing. */
async function onImage(
  environment: CommandEnvironment,
  contract: Contract,
  image: string,
): Promise<CommandEnvironment> {
  const found = await openSandbox("container", { tools: environment.tools, image });
  if ("lack" in found) throw new Error(found.lack);
  const { grants } = environment;
  const env = new Map([...(contract.machine?.env ?? []), ...grants.env]);
  return { ...environment, ...found, machine: undefined, mountedAt: GRADERS_FOLDER, grants: { ...grants, env } };
}

async function sealedSandbox(contract: Contract, sealed: SealedEnvironment, workspace: string): Promise<Sandbox> {
  const means = {
    tools: trustedTools(workspace).filter((folder) => sealed.tools.includes(folder)),
    image: contract.sandbox.image,
  };
  const found = await (sealed.sandbox ? openSandbox(sealed.sandbox, means) : chooseSandbox(["bubblewrap"], means));
  if ("lack" in found && (sealed.sandbox !== undefined || contract.requiresIsolation))
    throw new Error(`${found.lack}. ${remedyFor(found.lack)}`);
  return "sandbox" in found ? found.sandbox : UNSANDBOXED;
}

/** Whether any file was written since the seal. Undefined where the contract runs no commands. */
export async function hasWorkspaceChanged(
  context: MachineContext,
  sealed: SealedEnvironment | undefined,
): Promise<boolean | undefined> {
  if (context.machine !== undefined) return context.machine.isTouched?.();
  try {
    if (sealed?.fingerprint === undefined) return undefined;
    return workspaceFingerprint(realpathSync(context.workspace), secretsOf(context, sealed)) !== sealed.fingerprint;
  } catch {
    return true;
  }
}

export function paramsAsText(params: Fields): Record<string, string> {
  return Object.fromEntries(Object.entries(params).map(([name, value]) => [name, textOf(value)]));
}

export function secretsOf({ home }: RunContext, { secrets }: SealedEnvironment): string[] {
  return realPaths([...secrets, home]);
}

async function unpacked(files: SealedFiles, name: ArchiveName, scratch: string): Promise<string | undefined> {
  const archive = await files.archive(name);
  if (archive === undefined) return undefined;
  const folder = join(mkdtempSync(join(scratch, "sealed-")), name.slice(1));
  extractArchive(archive, new TreeWriter(folder));
  return folder;
}
