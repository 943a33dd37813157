import { dirname, resolve } from "node:path";
import {
  briefOf,
  type Contract,
  ContractProblem,
  commandChecks,
  type MachineSettings,
  resolveParams,
  runsTests,
} from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { sha256 } from "../../core/receipt/index.ts";
import { type Fields, shellWord } from "../../core/values/index.ts";
import { type LoadedContract, located } from "../../io/load-contract.ts";
import { grantedMounts, grantedVariables, inShell, isWithin, realPath, realPaths } from "../../sandbox/index.ts";
import { isServer, locationOf } from "../../sources/index.ts";
import type { Home } from "../../store/index.ts";
import type { Launch } from "../agent/launch.ts";
import { credentialsOf, withoutCredentials } from "../credentials.ts";
import { type Run, type SealOptions, sealLoaded, workspaceOf } from "../seal/seal.ts";
import { secondNames } from "../second-names.ts";
import { outsideSources, secretsOf } from "../workspace-copy.ts";
import { type CarriedCommand, carryScript, requireInterpreterOn } from "./host-script.ts";
import { imageOf } from "./image.ts";
import { readerOf } from "./read.ts";
import { failureOf, hasSucceeded, type MachinePlan, RunMachine } from "./run-machine.ts";

/** A sealed run, and its machine, which the caller must remove. */
export interface MachineRun {
  readonly run: Run;
  readonly machine: RunMachine;
  /** The agent's, with its script where the machine finds it. */
  readonly command: readonly string[];
}

type Plan = Omit<MachinePlan, "image">;

const SETUP_TIMEOUT = 30 * 60_000;

/**
 * Starts a contract's machine, installs the agent on it, and seals the run there. The seal comes last, so that nothing
 * which the installation did can count as the agent's work.
 */
export async function sealOnMachine(
  home: Home,
  loaded: LoadedContract,
  options: SealOptions,
  launch: Pick<Launch, "command" | "setup" | "env" | "hide" | "output" | "warn">,
): Promise<MachineRun> {
  const { contract, locate } = loaded;
  let machine: RunMachine | undefined;
  try {
    // A mistake in these must not wait for a build.
    const params = resolveParams(contract, options.params ?? {}, options.variant);
    briefOf(contract, options.level);
    const plan = planOf(home, loaded, options, launch);
    refuseHostSources(plan, params);
    const agent = carryScript(launch.command, plan);
    const setup = launch.setup === undefined ? undefined : carrySetup(launch.setup, plan);
    const mounts = [...agent.mounts, ...(setup?.mounts ?? [])];
    machine = await RunMachine.start({ ...plan, image: await imageOf(plan, loaded), mounts, hasSetup: !!setup });
    const { workdir } = machine.container;
    refuseRootWorkdir(contract, workdir);
    if (setup !== undefined) await installAgent(machine, setup.words(workdir), launch);
    if (agent.program !== undefined) await requireInterpreterOn(machine, agent.program);
    const sealed = { image: machine.plan.image, workdir, setup: launch.setup && sha256(launch.setup) };
    const run = await sealLoaded(home, loaded, { ...options, machine: { sealed, reader: readerOf(machine) } });
    return { run, machine, command: agent.words(workdir) };
  } catch (error) {
    await machine?.remove();
    throw located(withSetupNamed(error, launch.setup), locate);
  }
}

function withSetupNamed(error: unknown, setup: string | undefined): unknown {
  if (setup === undefined || !(error instanceof DonewhenError) || error.code !== "already_done") return error;
  return new DonewhenError(error.code, `${error.message} That is after --agent-setup, which must not do the task.`);
}

function planOf(
  home: Home,
  loaded: LoadedContract,
  options: SealOptions,
  { hide = [], warn }: Pick<Launch, "hide" | "warn">,
): Plan {
  const { contract, file } = loaded;
  const settings = contract.machine as MachineSettings;
  const workspace = realPath(workspaceOf(loaded, options.workspace));
  if (isWithin(workspace, realPath(home.path)) && settings.copiesWorkspace) {
    const message = "The workspace lies in DONEWHEN_HOME, which the agent must not see. Give each a folder of its own.";
    throw new DonewhenError("isolation_unavailable", message);
  }
  const build = [settings.context, settings.dockerfile && dirname(settings.dockerfile)].flatMap((path) =>
    path ? resolve(dirname(file ?? "contract"), path) : [],
  );
  const { files, envFiles } = credentialsOf(contract.sources, [workspace, dirname(file ?? "contract"), ...build]);
  for (const envFile of envFiles.filter((path) => settings.copiesWorkspace && isWithin(path, workspace))) {
    warn(`${envFile} holds a source's credential, so it is not copied to the machine.`);
  }
  const own = secretsOf(loaded);
  const links = secondNames([...(settings.copiesWorkspace ? [workspace] : []), ...build], own);
  const secrets = realPaths([home.path, ...own, ...links, ...hide, ...files, ...envFiles]);
  return { contract, settings, workspace, secrets };
}

/** A file of the host says nothing of the work, unless the agent is given it or a command fills it from elsewhere. */
function refuseHostSources({ contract, workspace }: Plan, params: Fields): void {
  const outside = outsideSources(contract, params, workspace).map(({ source }) => source);
  const granted = grantedMounts(contract.sandbox.agent, workspace);
  for (const source of contract.sources.filter((source) => !isServer(source))) {
    const target = realPath(locationOf(source, { run: "run", params }, workspace).target);
    const isRefreshed = source.refresh !== undefined;
    if (isRefreshed && !outside.includes(source)) {
      const message =
        "refresh runs on the host, and cannot write to the machine. Keep this export outside the workspace.";
      throw new ContractProblem([...source.at, "refresh"], message);
    }
    if (isRefreshed || !outside.includes(source) || granted.some(({ path }) => isWithin(target, path))) continue;
    const advice =
      "Name it by a relative path inside the workspace, test it with a command, or grant it under sandbox.agent.";
    throw new ContractProblem(source.at, `${source.name} would be read from the host, and not the machine. ${advice}`);
  }
}

/** The files of `workdir` are copied out to be compared, and the whole machine is too much for that. */
function refuseRootWorkdir(contract: Contract, workdir: string): void {
  const { sources, protect, deliver } = contract;
  const hasTests = commandChecks(contract).some((check) => check.deliver || check.junit || runsTests(check.command));
  const hasSource = sources.some((source) => !isServer(source));
  if (workdir !== "/" || !(hasSource || hasTests || protect.length > 0 || deliver !== undefined)) return;
  const message = "sources, protect, deliver and tests need a workdir other than /. Set it to the project's folder.";
  throw new ContractProblem(["machine", "workdir"], message);
}

/** Only a command of plain words is looked into for a script. */
function carrySetup(command: string, plan: Plan): CarriedCommand {
  const words = /^[\w./ =@+-]+$/.test(command) ? command.trim().split(/ +/) : [];
  const carried = carryScript(words, plan);
  return {
    mounts: carried.mounts,
    words: (workdir) => inShell(words.length > 0 ? carried.words(workdir).map(shellWord).join(" ") : command),
  };
}

async function installAgent(
  machine: RunMachine,
  command: readonly string[],
  { env, output }: Pick<Launch, "env" | "output">,
): Promise<void> {
  const { contract, settings } = machine.plan;
  await machine.container.setNetwork(true);
  const variables = { ...grantedVariables(contract.sandbox.agent), ...env };
  const { ended, printed } = await machine.run(command, { env: variables, timeout: SETUP_TIMEOUT, output });
  if (!hasSucceeded(ended)) {
    const failure = withoutCredentials(contract, failureOf(ended, printed));
    throw new DonewhenError("agent_setup_failed", `The agent was not started: --agent-setup ${failure}`);
  }
  await machine.container.setNetwork(settings.network.agent);
}
