import { chmodSync, mkdirSync } from "node:fs";
import { join, posix, relative } from "node:path";
import { type Contract, ContractProblem, type MachineSettings, scoreOf, stepsOf } from "../../core/contract/index.ts";
import { messageOf } from "../../core/errors.ts";
import { waitUntil } from "../../io/index.ts";
import {
  describeImage,
  type Ended,
  findEngine,
  grantedMounts,
  grantedVariables,
  inShell,
  installation,
  isWithin,
  type Machine,
  type MachineEngine,
  type Mount,
  OutputTail,
  passOnInterrupt,
  removeTree,
  startMachine,
  supervise,
  trustedTools,
} from "../../sandbox/index.ts";
import { copyForMachine } from "../workspace-copy.ts";
import { type PrivateFolder, privateFolder } from "./private-folder.ts";

/** What a run's machine is made from. The host's paths are real ones. */
export interface MachinePlan {
  readonly contract: Contract;
  readonly settings: MachineSettings;
  /** The image's id. */
  readonly image: string;
  readonly workspace: string;
  /** Files and folders that must not get onto the machine. */
  readonly secrets: readonly string[];
  readonly mounts?: readonly Mount[];
  /** Something is to be installed with the network, whatever the contract says of that. */
  readonly hasSetup?: boolean;
}

export interface MachineJob {
  /** Default: root. */
  readonly user?: string;
  readonly env?: Readonly<Record<string, string>>;
  readonly timeout?: number;
  output?(chunk: Buffer): void;
}

/** Where the machine finds what it shares with donewhen. */
const EXCHANGE = "/donewhen";
const INSTALLATION = `${EXCHANGE}/installation`;
// For an image without a WORKDIR. Laid over the root, a workspace's bin or lib would replace the system's.
const SPARE_WORKDIR = "/workspace";
const KEPT_OUTPUT = 2 ** 16;
const QUOTED_OUTPUT = 2000;
const JOB_TIMEOUT = 600_000;

/** The container of one run, with the workspace copied in. */
export class RunMachine {
  readonly plan: MachinePlan;
  readonly container: Machine;
  /** A folder of the host that the machine can read, and one that it can write to. */
  readonly inbox: string;
  readonly outbox: string;
  private readonly exchange: PrivateFolder;

  private constructor(plan: MachinePlan, container: Machine, exchange: PrivateFolder) {
    this.plan = plan;
    this.container = container;
    this.exchange = exchange;
    this.inbox = join(exchange.path, "in");
    this.outbox = join(exchange.path, "out");
  }

  /** Returns once the machine is ready for an agent. */
  static async start(plan: MachinePlan): Promise<RunMachine> {
    const exchange = privateFolder();
    let machine: RunMachine | undefined;
    try {
      machine = new RunMachine(plan, await startContainer(plan, exchange.path), exchange);
      await machine.populate();
      await machine.awaitReady();
      return machine;
    } catch (error) {
      await machine?.remove();
      exchange.remove();
      throw error instanceof ContractProblem ? error : machineProblem(messageOf(error));
    }
  }

  /** A second machine, as this one was at its start. */
  another(): Promise<RunMachine> {
    return RunMachine.start(this.plan);
  }

  /** Undefined for root. */
  userFor(role: "agent" | "checks"): string | undefined {
    const user = this.plan.settings.user[role];
    return user === "image" ? this.container.imageUser : user;
  }

  /** Where the machine finds a file of the inbox, the outbox or donewhen's own installation. */
  pathOf(onHost: string): string {
    return isWithin(onHost, this.exchange.path)
      ? posix.join(EXCHANGE, relative(this.exchange.path, onHost))
      : posix.join(INSTALLATION, onHost);
  }

  /** Runs a program on the machine itself, and gives the end of what it printed. What it leaves running lives on. */
  async run(command: readonly string[], job: MachineJob = {}): Promise<{ ended: Ended; printed: string }> {
    const { user, env = {}, timeout = JOB_TIMEOUT, output } = job;
    const printed = new OutputTail(KEPT_OUTPUT);
    const hear = (chunk: Buffer): void => {
      printed.add(chunk);
      output?.(chunk);
    };
    const ended = await supervise(
      this.container.sandbox(user),
      { command, cwd: this.container.workdir, env, tools: [], view: "machine", network: true, mounts: [] },
      { timeout, stdout: hear, stderr: hear },
    );
    if (ended.how === "interrupted") await this.remove();
    passOnInterrupt(ended);
    return { ended, printed: printed.output.text };
  }

  async remove(): Promise<void> {
    await this.container.remove();
    this.exchange.remove();
  }

  private async populate(): Promise<void> {
    const { settings, workspace, secrets } = this.plan;
    const { container } = this;
    if (settings.copiesWorkspace) {
      const copy = join(this.exchange.path, "workspace");
      await copyForMachine(workspace, copy, secrets);
      await container.copyIn(copy, container.workdir, this.userFor("agent"));
      removeTree(copy);
    }
    if (settings.logs.length === 0) return;
    const { ended, printed } = await this.run(["sh", "-c", 'mkdir -p "$@" && chmod 777 "$@"', "sh", ...settings.logs]);
    if (!hasSucceeded(ended))
      throw machineProblem(`making ${settings.logs.join(", ")} ${failureOf(ended, printed)}`, "logs");
  }

  private async awaitReady(): Promise<void> {
    const { ready } = this.plan.settings;
    if (ready === undefined) return;
    const deadline = Date.now() + ready.timeout;
    for (;;) {
      const timeout = Math.max(deadline - Date.now(), ready.interval);
      const { ended, printed } = await this.run(inShell(ready.command), { user: this.userFor("agent"), timeout });
      if (hasSucceeded(ended)) return;
      if (ended.how !== "exited" || Date.now() + ready.interval > deadline) {
        const late = `the machine was not ready within ${ready.timeout / 1000}s.`;
        throw machineProblem(`${late} The command ${failureOf(ended, printed)}`, "ready");
      }
      await waitUntil(Date.now() + ready.interval);
    }
  }
}

export async function requireEngine(workspace: string): Promise<MachineEngine> {
  const found = await findEngine(trustedTools(workspace));
  if ("engine" in found) return found.engine;
  throw machineProblem(`a machine needs Podman or Docker, and ${found.lack}.`);
}

export function machineProblem(message: string, ...key: string[]): ContractProblem {
  return new ContractProblem(["machine", ...key], message, "machine_unavailable");
}

export function hasSucceeded(ended: Ended): boolean {
  return ended.how === "exited" && ended.code === 0;
}

/** Goes on from a subject, as in "The command ended with exit code 1." */
export function failureOf(ended: Ended, printed: string): string {
  if (ended.how === "not_started") return `could not start: ${ended.reason}`;
  const endings = { timed_out: "ran out of time", interrupted: "was interrupted", not_found: "found no shell" };
  const ending = ended.how === "exited" ? `ended with exit code ${ended.code}` : endings[ended.how];
  const log = printed.trim().slice(-QUOTED_OUTPUT);
  return log === "" ? `${ending}.` : `${ending}:\n${log.replace(/^/gm, "  ")}`;
}

async function startContainer(plan: MachinePlan, exchange: string): Promise<Machine> {
  const { contract, settings, image, workspace, secrets, mounts = [] } = plan;
  const engine = await requireEngine(workspace);
  const shared = (name: string, access: Mount["access"], mode: number): Mount => {
    const from = join(exchange, name);
    mkdirSync(from);
    chmodSync(from, mode);
    return { path: `${EXCHANGE}/${name}`, access, from };
  };
  const own = installation().filter((path) => path !== process.execPath);
  const needsWorkdir = settings.copiesWorkspace && (await describeImage(engine, image)).workdir === "/";
  return startMachine(engine, image, {
    workdir: settings.workdir ?? (needsWorkdir ? SPARE_WORKDIR : undefined),
    cpus: settings.cpus,
    memory: settings.memory,
    gpus: settings.gpus,
    command: settings.command,
    env: grantedVariables(settings),
    network: settings.network.agent || (mayNeedNetwork(plan) ? false : "never"),
    mounts: [
      ...grantedMounts(contract.sandbox.agent, workspace),
      // Only those that lie in a granted folder are mounted.
      ...secrets.map((path): Mount => ({ path, access: "hidden" })),
      shared("in", "read", 0o755),
      shared("out", "write", 0o777),
      ...own.map((from): Mount => ({ path: posix.join(INSTALLATION, from), access: "read", from })),
      ...mounts,
    ],
  });
}

function mayNeedNetwork({ contract, settings, hasSetup = false }: MachinePlan): boolean {
  const hasStep = [contract.setup, ...stepsOf(contract)].some((step) => step?.network);
  return hasSetup || hasStep || settings.network.checks || scoreOf(contract) !== undefined;
}
