import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { LogClaim } from "../../claims/logs/claim-from-log.ts";
import type { Contract } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import type { RunContext } from "../../observe/index.ts";
import {
  chooseSandbox,
  type Ended,
  escapeRouteMounts,
  forcedKind,
  grantedMounts,
  grantedVariables,
  guardedToolchains,
  installation,
  isWithin,
  type Mount,
  movedMounts,
  realPaths,
  remedyFor,
  type Sandbox,
  SYSTEM_FOLDERS,
  toolFolders,
  trustedTools,
  UNSANDBOXED,
} from "../../sandbox/index.ts";
import { isServer, locationOf } from "../../sources/index.ts";
import { credentialsOf } from "../credentials.ts";
import type { Seal } from "../history.ts";
import { type Services, servicesOf } from "./services.ts";
import { hasJournal } from "./tagging.ts";

/** Where an agent runs, and what it finds there. */
export interface Confinement {
  readonly sandbox: Sandbox;
  readonly workspace: string;
  readonly mounts: readonly Mount[];
  readonly env: Readonly<Record<string, string>>;
  /** The names of the variables that the owner has set, and the agent does not get. */
  readonly withheld?: readonly string[];
  /** A source has a journal, so the agent's connections must name its run. */
  readonly isJournaled: boolean;
  readonly services?: Services;
  readonly machine?: AgentsMachine;
}

/** What launching an agent on a machine adds. Paths are the host's, unless `pathOf` has given them. */
export interface AgentsMachine {
  /** With its script where the machine finds that. */
  readonly command: readonly string[];
  /** A folder that the agent can read, and cannot write to. */
  readonly inbox: string;
  claimFile(attempt: number): string;
  pathOf(path: string): string;
  /** Lets the agent work, and then looks for its log. */
  during(work: () => Promise<Ended>): Promise<{ ended: Ended; log?: LogClaim; hasDied?: boolean }>;
}

let hasWarned = false;

/**
 * The agent's sandbox shows the whole machine, except the paths and variables with which it could read or alter the
 * verifier.
 */
export async function confineAgent(
  context: RunContext,
  seal: Pick<Seal, "file" | "premises">,
  { warn, hide = [], risk }: { warn(message: string): void; readonly hide?: readonly string[]; readonly risk?: string },
): Promise<Confinement> {
  const { contract } = context;
  const [workspace = context.workspace] = realPaths([context.workspace]);
  const tools = seal.premises?.tools ?? trustedTools(workspace);
  const found = await agentSandbox(contract, tools);
  if ("lack" in found) for (const message of firstWarningOf(found.lack, risk)) warn(message);
  const sandbox = "sandbox" in found ? found.sandbox : UNSANDBOXED;

  const folders = [workspace, process.cwd(), ...(seal.file === undefined ? [] : [dirname(seal.file)])];
  const credentials = credentialsOf(contract.sources, folders);
  const inherited = Object.entries(process.env).filter(([name]) => !credentials.variables.includes(name));
  const toolchains = sandbox.kind === "bubblewrap" ? seal.premises?.toolchains : undefined;
  const guarded = toolchains ? guardedToolchains(toolchains) : { paths: [], env: {} };
  const env = {
    ...(Object.fromEntries(inherited) as Record<string, string>),
    ...guarded.env,
    ...grantedVariables(contract.sandbox.agent),
  };
  const withheld = [...new Set(credentials.variables)].filter((name) => process.env[name] && !(name in env));
  const place = { sandbox, workspace, env, withheld, isJournaled: hasJournal(contract), services: servicesOf(context) };
  if (sandbox.kind === "none") return { ...place, env: activatedInCopy(env, context), mounts: [] };

  const secrets = realPaths([context.home, ...(seal.premises?.secrets ?? []), ...hide]);
  if (secrets.includes(workspace)) {
    throw new DonewhenError(
      "isolation_unavailable",
      "DONEWHEN_HOME is the workspace, so it cannot be hidden. Give it a folder of its own.",
    );
  }
  const granted = grantedMounts(contract.sandbox.agent, workspace);
  const envFiles = credentials.envFiles.filter((file) => !granted.some(({ path }) => path === file));
  for (const file of envFiles) warn(`${file} holds a source's credential, so the agent finds it empty.`);
  const as = (access: Mount["access"], paths: readonly string[]): Mount[] => paths.map((path) => ({ path, access }));
  const ofChecks = grantedMounts(contract.sandbox.checks, workspace).flatMap(({ path }) =>
    isWithin(path, "/dev") ? [] : path,
  );
  const onHost =
    sandbox.kind === "bubblewrap"
      ? [...escapeRouteMounts(), ...as("read", [...toolFolders(tools), ...guarded.paths, ...ofChecks])]
      : [];
  const mounts = [
    ...onHost,
    ...as("hidden", credentials.files),
    ...as("write", [...watchedPlaces(context, sandbox), workspace]),
    ...granted,
    ...as(
      "read",
      installation().filter((path) => sandbox.kind === "bubblewrap" || path !== process.execPath),
    ),
    ...as("hidden", [...secrets, ...envFiles]),
  ];
  const { mountedAt } = context;
  if (mountedAt === undefined) return { ...place, mounts };
  return { ...place, workspace: mountedAt, mounts: withCopyAt(mountedAt, workspace, mounts) };
}

/** Shows a copy in the original's place too. What is hidden in either is hidden at both paths. */
function withCopyAt(original: string, copy: string, mounts: readonly Mount[]): Mount[] {
  const hidden = mounts.filter(({ access }) => access === "hidden");
  const copied = realPaths(movedMounts(hidden, original, copy).map(({ path }) => path));
  const inCopy = [...mounts, ...copied.map((path): Mount => ({ path, access: "hidden" }))];
  return [...inCopy, ...movedMounts(inCopy, copy, original)];
}

/** The variables of an agent with no sandbox, where a virtual environment in the original is activated. */
export function activatedInCopy(
  env: Readonly<Record<string, string>>,
  { workspace: copy, mountedAt: original }: RunContext,
): Record<string, string> {
  const { VIRTUAL_ENV } = env;
  if (original === undefined || VIRTUAL_ENV === undefined || !isWithin(VIRTUAL_ENV, original)) return env;
  const moved = join(copy, VIRTUAL_ENV.slice(original.length));
  return { ...env, VIRTUAL_ENV: moved, ...(env.PATH && { PATH: env.PATH.replaceAll(VIRTUAL_ENV, () => moved) }) };
}

/** Bubblewrap comes first, because there the agent has its login and the host's tools. */
export async function agentSandbox(
  { sandbox, requiresIsolation }: Contract,
  tools: readonly string[],
): ReturnType<typeof chooseSandbox> {
  const { image } = sandbox;
  const found = await chooseSandbox(image === undefined ? ["bubblewrap"] : ["bubblewrap", "container"], {
    tools,
    image,
  });
  if ("sandbox" in found || !requiresIsolation) return found;
  const message = `This contract requires isolation, and ${found.lack}. ${remedyFor(found.lack)}`;
  throw new DonewhenError("isolation_unavailable", message);
}

/** Warns that the agent runs without a sandbox: once for each process, and not if the owner asked for none. */
export function firstWarningOf(lack: string, risk = "find the contract: isolation is none"): string[] {
  if (hasWarned || forcedKind() === "none") return [];
  hasWarned = true;
  return [`There is no sandbox (${lack}), so an agent that goes looking can ${risk}. ${remedyFor(lack)}`];
}

/** A watched file is there to be changed, also where the sandbox would not otherwise let the agent write. */
function watchedPlaces(context: RunContext, { kind }: Sandbox): string[] {
  const local = context.contract.sources.filter((source) => !isServer(source));
  const targets = realPaths(local.map((source) => locationOf(source, context, context.workspace).target));
  const folders = targets.map((target) => (statSync(target).isDirectory() ? target : dirname(target)));
  return folders.filter((folder) => kind === "container" || SYSTEM_FOLDERS.some((outer) => isWithin(folder, outer)));
}
