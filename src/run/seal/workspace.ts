import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import {
  type Contract,
  ContractProblem,
  commandChecks,
  type Place,
  runsCommands,
  scoreOf,
} from "../../core/contract/index.ts";
import { messageOf } from "../../core/errors.ts";
import type { RunContext } from "../../observe/index.ts";
import {
  archiveByContent,
  chooseSandbox,
  findProgram,
  findToolchains,
  forcedKind,
  isToolCache,
  isWithin,
  realPaths,
  type SandboxKind,
  sealProtected,
  trustedTools,
  walkTree,
  workspaceFingerprint,
  writeArchive,
} from "../../sandbox/index.ts";
import { agentSandbox, firstWarningOf } from "../agent/confine.ts";
import type { SealedEnvironment } from "../history.ts";
import type { MachineContext } from "../machine/live.ts";
import { secondNames } from "../second-names.ts";
import { type Base, walkBase } from "./base.ts";
import { type Warning, warnOfGlobs } from "./validate.ts";

export type ArchiveName =
  `:${"hidden" | "answers" | "shadow" | "workspace" | "protected" | "tests" | "baseline" | "dependencies"}`;

/** The workspace by its real path, with the paths in it that are donewhen's own. */
export interface SealedPlace {
  readonly workspace: string;
  readonly except: readonly string[];
  readonly tools: readonly string[];
  readonly base?: Base;
  /** `workspace` is the copy of a machine's `workdir`. */
  readonly isMachine?: boolean;
}

interface SealedWorkspace {
  readonly place: SealedPlace;
  readonly environment: SealedEnvironment;
  /** Files in the scratch folder. */
  readonly archives: Partial<Record<ArchiveName, string>>;
  readonly warnings: readonly Warning[];
}

const GIT_TIMEOUT = 2000;
const SAMPLED_FILES = 200;

/** Freezes the contract's folders, and as much of the workspace as the contract will ask about. */
export async function sealWorkspace(
  context: MachineContext,
  file: string | undefined,
  scratch: string,
  base?: Base,
): Promise<SealedWorkspace> {
  const { contract, machine } = context;
  const [workspace = context.workspace] = realPaths([context.workspace]);
  const original = machine?.original ?? workspace;
  const folders = secretFolders(contract).map((folder) => ({ ...folder, path: findFolder(folder, file, original) }));
  const named = realPaths([file, ...folders.map(({ path }) => path)]);
  const tools = trustedTools(machine?.original ?? context.mountedAt ?? workspace);
  if (contract.requiresIsolation && !machine) await agentSandbox(contract, tools);
  const { sandbox, warnings } =
    runsCommands(contract) && !machine ? await commandSandbox(context, tools) : { sandbox: undefined, warnings: [] };

  const walk = walkBase(workspace, base);
  const archives: SealedWorkspace["archives"] = {};
  const archive = (name: ArchiveName, at: Place, write: (archiveFile: string) => void): void => {
    archives[name] = join(scratch, `${name.slice(1)}.pack`);
    try {
      write(archives[name]);
    } catch (error) {
      throw new ContractProblem(at, `cannot seal these files: ${messageOf(error)}`, "source_unreadable");
    }
  };
  for (const { name, at, path } of folders) {
    // A folder inside another must not be seen along with it.
    const others = folders.flatMap((other) => (other.path === path ? [] : other.path));
    archive(name, at, (archiveFile) =>
      archiveByContent(archiveFile, walk(path, { followsLinks: true, except: others, skips: isToolCache })),
    );
  }
  const links = contract.machine?.copiesWorkspace === false ? [] : secondNames([original], named);
  const secrets = [...named, ...links];
  const except = realPaths([...secrets, context.home]);
  if (contract.deliver !== undefined || commandChecks(contract).some(({ deliver }) => deliver !== undefined)) {
    archive(":workspace", ["deliver"], (archiveFile) =>
      writeArchive(archiveFile, walk(workspace, { except, skips: isToolCache, stamps: true })),
    );
  }
  if (contract.protect.length > 0) {
    archive(":protected", ["protect"], (archiveFile) =>
      sealProtected(archiveFile, { workspace, globs: contract.protect, except, walk }),
    );
  }
  const fingerprint = sandbox && (base?.patch.remove.length ? base.name : workspaceFingerprint(workspace, except));
  const seesGit = base === undefined && contract.machine?.copiesWorkspace !== false;
  const exposed = [
    ...(seesGit ? exposedByGit(original, named, tools, machine !== undefined) : []),
    ...links.map((path) => `${relative(original, path)} is a hard link to a hidden file, so it is hidden too.`),
  ].map((message): Warning => ({ at: [], message }));
  const commands = commandChecks(contract).map(({ command }) => command);
  const toolchains = sandbox && findToolchains(workspace, tools, commands);
  return {
    place: { workspace, except, tools, base, isMachine: machine !== undefined },
    environment: { secrets, tools, toolchains, sandbox, fingerprint },
    archives,
    warnings: [...warnings, ...exposed, ...warnOfGlobs(contract, workspace, except)],
  };
}

interface SecretFolder {
  readonly name: ArchiveName;
  readonly written: string;
  readonly at: Place;
}

function secretFolders(contract: Contract): SecretFolder[] {
  const score = scoreOf(contract);
  const folders = [
    { name: ":hidden", written: contract.hidden, at: ["hidden"] },
    { name: ":answers", written: score?.answers, at: ["answers"] },
    { name: ":shadow", written: score?.customer.pilot?.hidden, at: ["pilot", "hidden"] },
  ] as const;
  return folders.flatMap(({ written, ...folder }) => (written === undefined ? [] : { ...folder, written }));
}

function findFolder({ written, at }: SecretFolder, file: string | undefined, workspace: string): string {
  const path = resolve(dirname(file ?? "contract"), written);
  const [folder] = realPaths([path]);
  if (folder === undefined || !statSync(folder).isDirectory()) {
    throw new ContractProblem(at, `${path} is not a folder. Write its path from the contract's own folder.`);
  }
  if (isWithin(workspace, folder)) {
    throw new ContractProblem(at, `${path} holds the workspace, so it cannot be hidden. Give it a folder of its own.`);
  }
  return folder;
}

/** Commands that were written for an image never run on the host instead. */
async function commandSandbox(
  { contract }: RunContext,
  tools: readonly string[],
): Promise<{ sandbox: SandboxKind; warnings: Warning[] }> {
  const { image } = contract.sandbox;
  const found = await chooseSandbox([image === undefined ? "bubblewrap" : "container"], { tools, image });
  if ("sandbox" in found) return { sandbox: found.sandbox.kind, warnings: [] };
  if (image !== undefined && forcedKind() !== "none") return { sandbox: "container", warnings: [] };
  return { sandbox: "none", warnings: firstWarningOf(found.lack).map((message) => ({ at: [], message })) };
}

/**
 * Warns of hidden files that are in git history, which no sandbox hides. It looks in the workspace's repository and in
 * the file's own. An agent that gets only a copy of the workspace has only the repositories in it.
 */
function exposedByGit(
  workspace: string,
  secrets: readonly string[],
  tools: readonly string[],
  isCopied: boolean,
): string[] {
  const program = findProgram("git", tools);
  if (program === undefined) return [];
  return secrets.flatMap((secret) => {
    const repositories = new Set([workspace, dirname(secret)].flatMap((folder) => repositoryOf(folder) ?? []));
    const seen = [...repositories].filter((repository) => !isCopied || isWithin(repository, workspace));
    const holder = seen.find((repository) => remembers(program, repository, secret));
    if (holder === undefined) return [];
    return `${basename(secret)} is not hidden: the agent can read it from the git history of ${holder}.`;
  });
}

function remembers(program: string, repository: string, secret: string): boolean {
  const git = (args: readonly string[], input?: string): string =>
    spawnSync(program, ["-C", repository, ...args], { input, encoding: "utf8", timeout: GIT_TIMEOUT }).stdout ?? "";
  const isFolder = statSync(secret).isDirectory();
  const inFolder = isFolder ? [...walkTree(secret)].filter(({ kind, size }) => kind === "file" && size > 0) : [];
  const files = isFolder ? inFolder.slice(0, SAMPLED_FILES).map(({ path }) => join(secret, path)) : [secret];
  const blobs = git(["hash-object", "--no-filters", "--", ...files])
    .split("\n")
    .filter(Boolean);
  const known = git(["cat-file", "--batch-check"], blobs.join("\n")).match(/ blob /g)?.length ?? 0;
  // A hidden folder may well share a file or two with the workspace.
  if (known > 0 && known >= blobs.length / 2) return true;

  const paths = [
    ...(isWithin(secret, repository) ? [`:(literal)${relative(repository, secret)}`] : []),
    ...(/\.done\.\w+$/.test(secret) ? [`:(glob)**/${basename(secret).replace(/[*?[\\]/g, "\\$&")}`] : []),
  ];
  return paths.length > 0 && git(["rev-list", "-1", "--all", "--", ...paths]) !== "";
}

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return folder === dirname(folder) ? undefined : repositoryOf(dirname(folder));
}
