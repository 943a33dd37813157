import { join } from "node:path";
import { DonewhenError } from "../../core/errors.ts";
import type { LoadedContract } from "../../io/load-contract.ts";
import { grantedVariables, type Sandbox } from "../../sandbox/index.ts";
import { holdsCredential } from "../../sources/index.ts";
import type { Home } from "../../store/index.ts";
import type { AgentsMachine, Confinement } from "../agent/confine.ts";
import type { Launch } from "../agent/launch.ts";
import { hasJournal } from "../agent/tagging.ts";
import { credentialsOf } from "../credentials.ts";
import type { LaunchableRun } from "../runs.ts";
import type { SealOptions } from "../seal/seal.ts";
import { WITH_TOOLS } from "./host-script.ts";
import { keptWork, liveMachines } from "./live.ts";
import { readerOf } from "./read.ts";
import type { RunMachine } from "./run-machine.ts";
import { sealOnMachine } from "./seal.ts";
import { type Traces, watchAttempt } from "./traces.ts";

export interface MachineLaunchable extends LaunchableRun {
  readonly machine: RunMachine;
  /** Whether the agent has left a process running. */
  hasServices(): boolean;
  /** Whether the checks are now to get the machine's own files, which they may change. */
  isCheckedInPlace(): boolean;
  end(): Promise<void>;
}

const KILLED = { how: "exited", code: 137 } as const;
const NAMES_A_SERVICE = /_(?:URL|HOST|MODEL)$/;

/** Seals a run on its machine, for an agent that is about to be started there. `keepsWork` saves its `workdir`. */
export async function launchableOnMachine(
  home: Home,
  loaded: LoadedContract,
  options: SealOptions,
  launch: Launch,
  keepsWork: boolean,
): Promise<Omit<MachineLaunchable, "customer">> {
  const { run, machine, command } = await sealOnMachine(home, loaded, options, launch);
  const { contract } = loaded;
  const attempts: Traces[] = [];
  const isTouched = async (): Promise<boolean> =>
    (await Promise.all(attempts.map((traces) => traces.isTouched()))).includes(true);
  const hasServices = (): boolean => attempts.some((traces) => traces.hasServices());
  const isCheckedInPlace = (): boolean =>
    machine.plan.settings.checksInPlace && !agent.isAtWork && attempts.some((traces) => traces.isServing());
  const agent = { isAtWork: false, isTouched, isCheckedInPlace };
  const keepAt = keepsWork ? keptWork(home, run.id) : undefined;
  liveMachines.set(run.id, readerOf(machine, agent, keepAt));
  const env = grantedVariables(contract.sandbox.agent);
  const agentsMachine: AgentsMachine = {
    command,
    inbox: machine.inbox,
    claimFile: (attempt) => join(machine.outbox, `claim-${attempt}.json`),
    pathOf: (path) => machine.pathOf(path),
    async during(work) {
      if (!machine.container.isRunning()) throw new DonewhenError("machine_unavailable", "The machine has stopped.");
      const { files } = launch;
      if (files) await machine.container.copyIn(files.from, files.to, machine.userFor("agent"));
      const traces = watchAttempt(machine, attempts.length + 1);
      attempts.push(traces);
      agent.isAtWork = true;
      const ended = await work().finally(() => {
        agent.isAtWork = false;
      });
      const log = await traces.log(home, env);
      const hasDied = !machine.container.isRunning();
      // The sign that the agent had started can go down with the machine.
      return { ended: hasDied && ended.how === "not_started" ? KILLED : ended, log, hasDied };
    },
  };
  const confinement: Confinement = {
    sandbox: agentsSandbox(machine, () => attempts.at(-1)?.wrapper ?? []),
    workspace: machine.plan.workspace,
    mounts: [],
    env,
    withheld: withheldFrom(machine, env),
    isJournaled: hasJournal(contract),
    machine: agentsMachine,
  };
  const end = async (): Promise<void> => {
    liveMachines.delete(run.id);
    await machine.remove();
  };
  return { run, confinement, isolation: "sandbox", machine, hasServices, isCheckedInPlace, end };
}

/** The job's `tools` go before the image's own PATH. */
function agentsSandbox(machine: RunMachine, wrapper: () => readonly string[]): Sandbox {
  const { container } = machine;
  const sandbox = container.sandbox(machine.userFor("agent"));
  return {
    ...sandbox,
    start(job) {
      const command = ["/bin/sh", "-c", WITH_TOOLS, job.tools.join(":"), ...wrapper(), ...job.command];
      return sandbox.start({ ...job, command, cwd: container.workdir, mounts: [] });
    },
  };
}

/** The host's variables that the agent does not get, and may well need. */
function withheldFrom({ plan: { contract, settings } }: RunMachine, granted: Confinement["env"]): string[] {
  const { variables } = credentialsOf(contract.sources, []);
  const mayBeNeeded = (name: string): boolean =>
    variables.includes(name) || holdsCredential(name) || NAMES_A_SERVICE.test(name);
  return Object.keys(process.env).filter(
    (name) => process.env[name] && mayBeNeeded(name) && !(name in granted) && !settings.env.has(name),
  );
}
