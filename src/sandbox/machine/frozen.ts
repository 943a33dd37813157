import { readFileSync } from "node:fs";
import { DonewhenError } from "../../core/errors.ts";
import { csvFlag } from "../container.ts";
import type { Mount, RunningJob, Sandbox, SandboxJob } from "../sandbox.ts";
import { isWithin } from "../workspace/paths.ts";
import { askEngine, callEngine } from "./engine.ts";
import { copyOut } from "./files.ts";
import { packJob, UNPACK } from "./job.ts";
import { startKeeper } from "./keeper.ts";
import type { FreezeOptions, FrozenMachine, Machine } from "./machine.ts";
import { runningMachine } from "./running.ts";
import type { Site } from "./site.ts";
import { standIns } from "./stand-ins.ts";
import { type FixedVolume, LIVE, layerOver, snapshot, type Volume } from "./volumes.ts";

/** Where a copy gets its files. */
interface Origin {
  /** A committed image. Without one, a copy is an overlay on `live.root`. */
  readonly image?: string;
  readonly live: LiveFiles;
  /** With no overlay between: what a job writes stays on the machine. */
  readonly isInPlace?: boolean;
}

/** Where the engine keeps the files of the running machine. */
interface LiveFiles {
  readonly root?: string;
  /** Of its first process, on the host. */
  readonly pid: number;
  readonly volumes: readonly Volume[];
  /** Its /etc/hosts and /etc/resolv.conf, which the engine keeps apart from the rest. */
  readonly nameFiles: readonly Mount[];
}

/** One copy, as the engine is told of it. */
interface CopyPlan {
  readonly name: string;
  readonly flags: readonly string[];
  readonly root: readonly string[];
  /** A script that root runs first. */
  readonly prepare: string;
  /** Call it once the container has gone. */
  release(): Promise<void>;
}

const COMMIT_TIMEOUT = 60 * 60_000;

// Nothing can connect to a socket through an overlay or a commit, so each becomes a link into a read-only view of the
// machine. This is done inside the copy, where no link of the agent's can lead to the host. A folder is searched whole,
// because some servers rename their sockets.
const LINK_SOCKETS = `(while read -r _ _ _ flags _ _ _ path; do
  case $flags$path in 00010000/*) cd -P "\${path%/*}/" || continue;; *) continue;; esac
  for live in "${LIVE}$PWD"/* "${LIVE}$PWD"/.*; do
    [ ! -S "$live" ] || [ -L "$live" ] || [ -L "\${live##*/}" ] || ln -sf "$live" "./\${live##*/}"
  done
done </proc/net/unix) >/dev/null 2>&1`;

/** Gives the `freeze` of a machine that has just started. */
export function freezer(site: Site): (options?: FreezeOptions) => Promise<FrozenMachine> {
  const found = findLiveFiles(site).then((live) => {
    if (live.root !== undefined) site.hostPid = live.pid;
    return live;
  });
  // Here and below, whoever needs the result meets the error.
  found.catch(() => {});
  return async ({ isExact, goesOffline } = {}) => {
    if (goesOffline && !site.isIdle) site.switchNetwork(false).catch(() => {});
    const committed = isExact || !site.stacksRoots ? commit(site, site.leftovers.name) : undefined;
    const [live, image] = await Promise.all([found, committed]);
    const holdsWork = ({ path }: Volume): boolean => isWithin(site.workdir, path) || isWithin(path, site.workdir);
    const fixed = isExact ? live.volumes.filter(holdsWork) : [];
    return withSnapshots(site, site.leftovers.name, { image, live }, fixed);
  };
}

/** A commit leaves volumes out, so those that must stay as they now are in `container` are copied. */
async function withSnapshots(site: Site, container: string, origin: Origin, fixed: readonly Volume[]) {
  const snapshots = await snapshot(site, container, fixed);
  const volumes = [...origin.live.volumes.filter((volume) => !fixed.includes(volume)), ...snapshots];
  return frozenMachine(site, { ...origin, live: { ...origin.live, volumes } }, snapshots);
}

function frozenMachine(site: Site, origin: Origin, snapshots: readonly FixedVolume[]): FrozenMachine {
  let reader: Promise<Machine> | undefined;
  const start = (mounts: readonly Mount[], network: boolean) => startCopy(site, origin, mounts, network);
  return {
    sandbox: (user) => sandboxOn(site, origin, user),
    inPlace: (user) => (origin.image === undefined ? sandboxOn(site, { ...origin, isInPlace: true }, user) : undefined),
    start: ({ mounts, network }) => start(mounts, network),
    async copyOut(...what) {
      if (origin.image === undefined) return copyOut(site, site.leftovers.name, ...what);
      reader ??= start([], false);
      return (await reader).copyOut(...what);
    },
    async remove() {
      await (await reader?.catch(() => undefined))?.remove();
      // It fails while another image rests on this one. Both then go with the machine.
      if (origin.image !== undefined) await askEngine(site.engine, ["rmi", "--no-prune", origin.image]);
      if (snapshots.length > 0) await askEngine(site.engine, ["volume", "rm", ...snapshots.map(({ base }) => base)]);
    },
  };
}

function sandboxOn(site: Site, origin: Origin, user = "0"): Sandbox {
  return {
    kind: "container",
    start: (job) => (user === "0" || user === "root" ? runAsRoot(site, origin, job) : runAs(user, site, origin, job)),
  };
}

/** One call to the engine does it all. */
async function runAsRoot(site: Site, origin: Origin, job: SandboxJob): Promise<RunningJob> {
  // An idle machine has no service to reach, so its network can stay as it is.
  const isApart = site.isIdle && !job.network;
  const network = isApart ? site.ownNetworkFlags(false) : site.sharedNetworkFlags();
  const [processes] = await Promise.all([standIns(site), isApart || site.switchNetwork(job.network)]);
  const copy = planCopy(site, origin, job.mounts);
  const { flags, env } = packJob(site, job);
  const script = `${processes}\n${copy.prepare}\n${UNPACK}\nexec "$@"`;
  const child = site.spawn([...copy.flags, ...network, ...flags, ...copy.root, "-c", script], env);
  return {
    child,
    async end() {
      // A client that has ended by itself has removed its container.
      if (child.exitCode === null) await site.removeContainer(copy.name);
      child.kill("SIGKILL");
      await copy.release();
    },
  };
}

/** Only root can prepare the copy, so the job comes second. */
async function runAs(user: string, site: Site, origin: Origin, job: SandboxJob): Promise<RunningJob> {
  const copy = await startCopy(site, origin, job.mounts, job.network);
  try {
    const { child } = await copy.sandbox(user).start(job);
    return { child, end: () => copy.remove().finally(() => child.kill("SIGKILL")) };
  } catch (error) {
    await copy.remove();
    throw error;
  }
}

async function startCopy(site: Site, origin: Origin, mounts: readonly Mount[], network: boolean): Promise<Machine> {
  const { name, flags, root, prepare, release } = planCopy(site, origin, mounts);
  const remove = (): Promise<void> => site.removeContainer(name).then(release);
  const freeze = async (): Promise<FrozenMachine> => {
    if (origin.image === undefined)
      throw new DonewhenError("internal", "Only a copy of an exact freeze can be frozen.");
    const { live } = origin;
    return withSnapshots(site, name, { image: await commit(site, name), live }, live.volumes);
  };
  try {
    const args = [...flags, ...site.sharedNetworkFlags(), "--workdir", "/", ...root];
    const keeper = await startKeeper(site, args, `${await standIns(site)}\n${prepare}`);
    return runningMachine(site, { name, keeper, mounts, freeze, remove }, network);
  } catch (error) {
    await remove();
    throw error;
  }
}

function planCopy(site: Site, { image, live, isInPlace }: Origin, mounts: readonly Mount[]): CopyPlan {
  const name = site.leftovers.newName();
  const nameFiles = live.nameFiles.map((mount): Mount => (isInPlace ? { ...mount, access: "write" } : mount));
  const placed = site.placeMounts([...nameFiles, ...mounts]);
  const volumes = live.volumes.filter((volume) => !mounts.some(({ path }) => path === volume.path));
  const layers = volumes.map((volume) => layerOver(site, volume));
  site.hasDrifted = true;
  return {
    name,
    flags: [
      ...site.run(name),
      ...site.limitFlags(),
      ...(site.nest === undefined ? [] : ["--pid", site.nest.outer]),
      ...["--user", "0"],
      ...(isInPlace ? [] : rootView(live)),
      ...layers.flatMap(({ flags }) => flags),
      ...placed.flags,
    ],
    root: image === undefined ? ["--rootfs", "--", `${live.root}${isInPlace ? "" : ":O"}`] : ["--", image],
    prepare: isInPlace ? ":" : [...layers.map(({ prepare }) => prepare), LINK_SOCKETS].join("\n"),
    release: placed.release,
  };
}

/** Only where a service listens on a socket, because `find /` meets every file a second time there. */
function rootView({ root, pid }: LiveFiles): string[] {
  const isNeeded = root !== undefined && / 00010000 .* \//.test(readFileSync(`/proc/${pid}/net/unix`, "latin1"));
  return isNeeded ? csvFlag(["type=bind", `source=${root}`, `target=${LIVE}`, "readonly"]) : [];
}

async function findLiveFiles(site: Site): Promise<LiveFiles> {
  const args = ["container", "inspect", site.leftovers.name];
  const [{ Mounts, GraphDriver, State, HostsPath, ResolvConfPath }] = JSON.parse(
    await callEngine(site.engine, "find the machine", args),
  );
  const volumes = (Mounts as readonly Record<"Type" | "Name" | "Source" | "Destination", string>[])
    .filter(({ Type }) => Type === "volume")
    .map(({ Name, Source, Destination }): Volume => ({ path: Destination, name: Name, source: Source }));
  const nameFiles = Object.entries({ "/etc/hosts": HostsPath, "/etc/resolv.conf": ResolvConfPath })
    .filter(([, from]) => site.engine.isLocal && from)
    .map(([path, from]): Mount => ({ path, access: "overlay", from }));
  return { nameFiles, root: site.stacksRoots ? GraphDriver.Data.MergedDir : undefined, pid: State.Pid, volumes };
}

async function commit({ engine, leftovers, nest }: Site, container: string): Promise<string> {
  leftovers.kinds.add("images");
  const image = `localhost/${leftovers.newName()}`;
  // Podman can pause a container only where it has cgroups.
  const flags = engine.name === "podman" ? ["--quiet", `--pause=${nest !== undefined}`] : [];
  await callEngine(engine, "keep the machine as it was left", ["commit", ...flags, container, image], COMMIT_TIMEOUT);
  return image;
}
