import { existsSync } from "node:fs";
import { DonewhenError } from "../../core/errors.ts";
import type { Mount, RunningJob, SandboxJob } from "../sandbox.ts";
import { copyIn, copyOut } from "./files.ts";
import { Jobs } from "./job.ts";
import type { Keeper } from "./keeper.ts";
import type { FreezeOptions, FrozenMachine, Machine } from "./machine.ts";
import { connectInside } from "./relay.ts";
import type { Site } from "./site.ts";
import { volumePaths } from "./volumes.ts";

/** The machine itself, or a copy that outlives one job. */
export interface KeptContainer {
  readonly name: string;
  readonly keeper: Keeper;
  readonly mounts: readonly Mount[];
  freeze(options?: FreezeOptions): Promise<FrozenMachine>;
  remove(): Promise<void>;
}

export function runningMachine(site: Site, container: KeptContainer, hasNetwork: boolean): Machine {
  const { name, keeper } = container;
  const isCopy = name !== site.leftovers.name;
  const jobs = new Jobs(site, name, keeper.pid);
  let isAllowed = hasNetwork;
  let removed: Promise<void> | undefined;
  const remove = (): Promise<void> => (removed ??= container.remove().finally(keeper.endClient));

  async function start(job: SandboxJob, user: string): Promise<RunningJob> {
    const added = job.mounts.find((mount) => !container.mounts.some(({ path }) => path === mount.path));
    if (added !== undefined)
      throw new DonewhenError("internal", `${added.path} cannot be mounted on a running machine.`);
    await site.switchNetwork(isAllowed && job.network);
    site.isIdle &&= isCopy;
    if (!isCopy && site.hasDrifted) {
      site.hasDrifted = false;
      await site.nest?.align();
    }
    return jobs.start(job, user, () => site.removeContainer(name));
  }

  return {
    workdir: site.workdir,
    roots: ["/", ...volumePaths(site)],
    imageUser: site.image.user,
    sandbox: (user = "0") => ({ kind: "container", start: (job) => start(job, user) }),
    copyIn: (hostPath, path, owner) => copyIn(site, name, hostPath, path, owner),
    copyOut: (...what) => copyOut(site, name, ...what),
    setNetwork(isOn) {
      isAllowed = isOn;
      return site.switchNetwork(isOn);
    },
    freeze: container.freeze,
    async connect(host, port) {
      await site.switchNetwork(isAllowed);
      return connectInside(site, host, port);
    },
    // The engine's client ends a while after the machine does.
    isRunning: () =>
      removed === undefined &&
      keeper.isRunning() &&
      (site.hostPid === undefined || existsSync(`/proc/${site.hostPid}`)),
    remove,
  };
}
