import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { DonewhenError } from "../../core/errors.ts";
import { shellQuoted } from "../../core/values/index.ts";
import { csvFlag } from "../container.ts";
import type { Mount, RunningJob, SandboxJob } from "../sandbox.ts";
import { askEngine, callEngine } from "./engine.ts";
import { copyOut } from "./files.ts";
import { packJob, UNPACK } from "./job.ts";
import { startKeeper } from "./keeper.ts";
import type { FreezeOptions, FrozenMachine, Machine } from "./machine.ts";
import { runningMachine } from "./running.ts";
import type { Site } from "./site.ts";
import { standIns } from "./stand-ins.ts";

/** Where a copy gets its files. */
interface Origin {
  /** A committed image. Without one, a copy is an overlay on `live.root`. */
  readonly image?: string;
  readonly live: LiveFiles;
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

interface Volume {
  readonly Type: string;
  readonly Name: string;
  readonly Source: string;
  readonly Destination: string;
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

// Where services keep their sockets and logs.
const LIVE_FOLDERS = ["/run", "/tmp", "/var/log"];
const LIVE = "/dev/machine";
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

/** Where copies come from a commit, these are volumes, so that a copy still sees what services write there. */
export function liveVolumeFlags(site: Site): string[] {
  const { engine, image, options } = site;
  if (site.stacksRoots) return [];
  // Docker makes a volume of each that the image names, and leaves it out of a commit.
  const folders = [...LIVE_FOLDERS, ...(engine.name === "docker" ? image.volumes : [])];
  const own = new Set(folders.map((folder) => posix.resolve("/", folder)));
  return [...own]
    .filter((folder) => !options.mounts.some(({ path }) => path === folder))
    .flatMap((folder) => (engine.name === "docker" ? dockerVolume(site, `target=${folder}`) : ["--volume", folder]));
}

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
    return frozenMachine(site, { image, live });
  };
}

function frozenMachine(site: Site, origin: Origin): FrozenMachine {
  let reader: Promise<Machine> | undefined;
  const start = (mounts: readonly Mount[], network: boolean) => startCopy(site, origin, mounts, network);
  return {
    sandbox: (user = "0") => ({
      kind: "container",
      start: (job) => (user === "0" || user === "root" ? runAsRoot(site, origin, job) : runAs(user, site, origin, job)),
    }),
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
    },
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
    return frozenMachine(site, { image: await commit(site, name), live: origin.live });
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

function planCopy(site: Site, { image, live }: Origin, mounts: readonly Mount[]): CopyPlan {
  const name = site.leftovers.newName();
  const placed = site.placeMounts([...live.nameFiles, ...mounts]);
  const volumes = live.volumes.filter(({ Destination }) => !mounts.some(({ path }) => path === Destination));
  const layers = volumes.map((volume) => layerOver(site, volume));
  site.hasDrifted = true;
  return {
    name,
    flags: [
      ...site.run(name),
      ...site.limitFlags(),
      ...(site.nest === undefined ? [] : ["--pid", site.nest.outer]),
      ...["--user", "0"],
      ...rootView(live),
      ...layers.flatMap(({ flags }) => flags),
      ...placed.flags,
    ],
    root: image === undefined ? ["--rootfs", "--", `${live.root}:O`] : ["--", image],
    prepare: [...layers.map(({ prepare }) => prepare), LINK_SOCKETS].join("\n"),
    release: placed.release,
  };
}

/** Only where a service listens on a socket, because `find /` meets every file a second time there. */
function rootView({ root, pid }: LiveFiles): string[] {
  const isNeeded = root !== undefined && / 00010000 .* \//.test(readFileSync(`/proc/${pid}/net/unix`, "latin1"));
  return isNeeded ? csvFlag(["type=bind", `source=${root}`, `target=${LIVE}`, "readonly"]) : [];
}

/** A writable overlay on one of the machine's volumes, and the read-only view in which its sockets work. */
function layerOver(site: Site, { Name, Source, Destination }: Volume): { flags: string[]; prepare: string } {
  const view = ["--volume", `${Name}:${LIVE}${Destination}:ro`];
  if (site.engine.name === "podman") return { flags: [...view, "--volume", `${Name}:${Destination}:O`], prepare: ":" };
  // Docker has no flag for it, but its volume driver mounts what it is told to. Two more volumes give it the folders.
  const volume = (...fields: string[]) => dockerVolume(site, "volume-nocopy", ...fields);
  const spare = { upperdir: site.leftovers.newName(), workdir: site.leftovers.newName() };
  const folders = Object.entries(spare).map(([option, name]) => `${option}=${Source.replace(Name, name)}`);
  const options = ["type=overlay", "device=overlay", `o=lowerdir=${Source},${folders}`];
  const live = shellQuoted(`${LIVE}${Destination}`);
  const own = shellQuoted(Destination);
  return {
    flags: [
      ...view,
      ...Object.values(spare).flatMap((name) => volume(`source=${name}`, `target=/dev/.layers/${name}`, "readonly")),
      ...volume(`target=${Destination}`, ...options.map((option) => `volume-opt=${option}`)),
    ],
    prepare: `{ chown "$(stat -c %u:%g ${live})" ${own}; chmod "$(stat -c %a ${live})" ${own}; } >/dev/null 2>&1`,
  };
}

/** It has the label, because Docker keeps a volume that another container still uses when its own is removed. */
function dockerVolume({ leftovers }: Site, ...fields: string[]): string[] {
  leftovers.kinds.add("volumes");
  return csvFlag(["type=volume", `volume-label=${leftovers.label}`, ...fields]);
}

async function findLiveFiles(site: Site): Promise<LiveFiles> {
  const args = ["container", "inspect", site.leftovers.name];
  const [{ Mounts, GraphDriver, State, HostsPath, ResolvConfPath }] = JSON.parse(
    await callEngine(site.engine, "find the machine", args),
  );
  const volumes = (Mounts as readonly Volume[]).filter(({ Type }) => Type === "volume");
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
