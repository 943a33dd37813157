import { type ChildProcessWithoutNullStreams, spawn, spawnSync } from "node:child_process";
import { lstatSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { delimiter } from "node:path";
import type { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { SYSTEM_FOLDERS, toolFolders } from "./host-tools.ts";
import { jobVariables, makeMasks, orderMounts, pinAncestors } from "./mounts.ts";
import { endNamespace } from "./process-tree.ts";
import type { Mount, RunningJob, Sandbox, SandboxJob } from "./sandbox.ts";
import { isWithin, realPaths } from "./workspace/paths.ts";

const OPTIONS_FD = 3;
const INFO_FD = 4;
// Root keeps the capabilities that bypass file permissions, which cannot defeat a read-only mount. Others could undo mounts.
const ROOT_KEEPS = ["CAP_DAC_OVERRIDE", "CAP_FOWNER", "CAP_CHOWN"];
const SCRIPT_TIMEOUT = 60_000;

export function bubblewrap(program: string): Sandbox {
  const canOverlay = new Map<string, boolean>();
  const orReadOnly = (mount: Mount): Mount => {
    if (mount.access !== "overlay" || mount.layers !== undefined) return mount;
    const folder = mount.from ?? mount.path;
    if (!canOverlay.has(folder)) canOverlay.set(folder, runInOverlay(program, mount, ":"));
    return canOverlay.get(folder) ? mount : { ...mount, access: "read" };
  };
  return {
    kind: "bubblewrap",
    start: (job) => start(program, { ...job, mounts: job.mounts.map(orReadOnly) }),
    runInOverlay: (mount, script, args) => runInOverlay(program, mount, script, args),
  };
}

function start(program: string, job: SandboxJob): RunningJob {
  const masks = makeMasks();
  const options = [...namespaces(job), ...fileSystem(job, masks.file), "--chdir", job.cwd, "--info-fd", `${INFO_FD}`];
  const env = { ...jobVariables(job, ({ path }) => path), PATH: job.tools.join(delimiter) };
  // Options go through a pipe, because the job can read the command line of its first process.
  const child = spawn(program, ["--args", `${OPTIONS_FD}`, "--", ...job.command], {
    env,
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe", "pipe"],
  }) as ChildProcessWithoutNullStreams;
  (child.stdio[OPTIONS_FD] as Writable).on("error", () => {}).end(options.map((option) => `${option}\0`).join(""));
  const info = text(child.stdio[INFO_FD] as Readable).catch(() => "");
  return {
    child,
    async end() {
      const [, first, namespace] = /"child-pid": *(\d+)(?:.*"pid-namespace": *(\d+))?/s.exec(await info) ?? [];
      if (first !== undefined) await endNamespace(Number(first), namespace);
      child.kill("SIGKILL");
      masks.remove();
    },
  };
}

/** Overlays need bubblewrap 0.11, not setuid, and file systems that can be layers. Only a try tells all that. */
function runInOverlay(program: string, mount: Mount, script: string, args: readonly string[] = []): boolean {
  if (holdsMounts(mount.from ?? mount.path)) return false;
  const view = fileSystem({ view: "system", network: false, tools: [], mounts: [mount] }, "");
  const options = [...namespaces({ network: true }), ...view, "--chdir", mount.path];
  const { status } = spawnSync(program, [...options, "--", "/bin/sh", "-c", script, "sh", ...args], {
    env: { PATH: "/usr/bin:/bin" },
    stdio: "ignore",
    timeout: SCRIPT_TIMEOUT,
  });
  return status === 0;
}

/** An overlay would show what lies under such a mount, in place of what is in it. */
function holdsMounts(folder: string): boolean {
  return readFileSync("/proc/self/mountinfo", "utf8")
    .split("\n")
    .map((line) => line.split(" ")[4] ?? "")
    .map((place) => place.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))))
    .some((place) => place !== folder && isWithin(place, folder));
}

function namespaces({ network }: Pick<SandboxJob, "network">): string[] {
  return [
    ...["--die-with-parent", "--new-session", "--unshare-pid", "--unshare-ipc", "--unshare-uts"],
    ...(network ? [] : ["--unshare-net"]),
    ...["--cap-drop", "ALL"],
    ...(process.getuid?.() === 0 ? ROOT_KEEPS.flatMap((capability) => ["--cap-add", capability]) : []),
  ];
}

function fileSystem(job: Pick<SandboxJob, "view" | "network" | "tools" | "mounts">, empty: string): string[] {
  const isMachine = job.view === "machine";
  const system = realPaths([...SYSTEM_FOLDERS, ...(job.network ? ["/etc/resolv.conf"] : [])]);
  const readable = [...system, ...(isMachine ? [] : toolFolders(job.tools))];
  const root: Mount[] = isMachine ? [{ path: "/", access: "write" }] : [];
  const mounts = pinAncestors(
    orderMounts([...root, ...readable.map((path): Mount => ({ path, access: "read" })), ...job.mounts]),
  );
  const emptied = mounts.filter(({ path, access, from = path }) => access === "hidden" && statSync(from).isDirectory());
  return [
    ...(isMachine ? ["--bind", "/", "/"] : ["--tmpfs", "/tmp", "--dir", "/var/tmp", ...systemLinks()]),
    ...["--proc", "/proc", "--dev", "/dev"],
    ...mounts.flatMap((mount) => {
      const { path, access, from = path } = mount;
      if (path === "/" || (path === "/dev" && isMachine)) return [];
      if (access === "hidden") return emptied.includes(mount) ? ["--tmpfs", path] : ["--ro-bind", empty, path];
      if (access === "overlay") return overlayOptions(mount);
      if (access === "read") return ["--ro-bind", from, path];
      return [path.startsWith("/dev/") ? "--dev-bind" : "--bind", from, path];
    }),
    ...emptied.flatMap(({ path }) => ["--remount-ro", path]),
  ];
}

function overlayOptions({ path, from = path, layers }: Mount): string[] {
  return [
    ...[from, ...(layers?.lower ?? [])].flatMap((layer) => ["--overlay-src", layer]),
    ...(layers === undefined ? ["--tmp-overlay", path] : ["--overlay", layers.upper, layers.work, path]),
  ];
}

/** On most systems /bin and /lib are links into /usr. */
function systemLinks(): string[] {
  return SYSTEM_FOLDERS.flatMap((path) =>
    lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? ["--symlink", readlinkSync(path), path] : [],
  );
}
