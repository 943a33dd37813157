import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { type Grants, ownersVariable } from "../core/contract/index.ts";
import type { Mount, SandboxJob } from "./sandbox.ts";
import { isWithin, realPaths, resolveWritten } from "./workspace/paths.ts";

/** An empty file and an empty folder, to mount over what is hidden. */
export interface Masks {
  /** /dev/null would do, but git refuses to work in a tree that holds a device. */
  readonly file: string;
  readonly folder: string;
  remove(): void;
}

const SERVICES = ["docker.sock", "podman", "containerd", "systemd/private", "dbus", "bus", "screen"];
const START_UP = [
  ...[".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".zshrc", ".zshenv", ".zprofile"],
  ...[".config/fish", ".config/systemd", ".config/autostart", ".config/containers", ".ssh", ".npmrc"],
];

/** Sorts mounts outermost first, keeps one for each path, and drops those that hide what the job cannot see anyway. */
export function orderMounts(mounts: readonly Mount[]): Mount[] {
  const byPath = new Map(mounts.map((mount) => [mount.path, mount]));
  const ordered: Mount[] = [];
  for (const mount of [...byPath.values()].sort((a, b) => a.path.length - b.path.length)) {
    const outer = enclosing(ordered, mount.path);
    const showsHost = outer !== undefined && outer.access !== "hidden" && outer.from === undefined;
    if (mount.access !== "hidden" || showsHost || mount.from !== undefined) ordered.push(mount);
  }
  return ordered;
}

/**
 * A job could rename a writable folder above a read-only or hidden path, and put a forgery in its place. A mount point
 * cannot be renamed, so each such folder is mounted onto itself.
 */
export function pinAncestors(ordered: readonly Mount[]): Mount[] {
  const pins: Mount[] = [];
  for (const { path } of ordered.filter(({ access }) => access !== "write")) {
    for (let folder = dirname(path); folder !== dirname(folder); folder = dirname(folder)) {
      const outer = enclosing(ordered, folder);
      if (outer?.access === "write" && outer.from === undefined) pins.push({ path: folder, access: "write" });
    }
  }
  return orderMounts([...pins, ...ordered]);
}

/** Those of the mounts that lie in `folder`, for a job that finds that folder at `path`. */
export function movedMounts(mounts: readonly Mount[], folder: string, path: string): Mount[] {
  return mounts
    .filter((mount) => isWithin(mount.path, folder))
    .map((mount) => ({ from: mount.path, ...mount, path: join(path, relative(folder, mount.path)) }));
}

/** The job's variables, with those that name its mounts. */
export function jobVariables({ env, mounts }: SandboxJob, placeOf: (mount: Mount) => string): Record<string, string> {
  const named = mounts.flatMap((mount) => (mount.variable === undefined ? [] : [[mount.variable, placeOf(mount)]]));
  return { ...env, ...Object.fromEntries(named) };
}

function enclosing(ordered: readonly Mount[], path: string): Mount | undefined {
  return ordered.findLast((mount) => isWithin(path, mount.path));
}

export function makeMasks(scratch = tmpdir()): Masks {
  const root = mkdtempSync(join(scratch, "donewhen-masks-"));
  const file = join(root, "file");
  const folder = join(root, "folder");
  writeFileSync(file, "");
  mkdirSync(folder);
  return { file, folder, remove: () => rmSync(root, { recursive: true, force: true }) };
}

/** Paths that this machine lacks are passed over, so that one contract serves several. */
export function grantedMounts(grants: Grants, workspace: string): Mount[] {
  return (["read", "write"] as const).flatMap((access) =>
    realPaths(grants[access].map((path) => resolveWritten(workspace, path))).map((path) => ({ path, access })),
  );
}

export function grantedVariables({ env }: Pick<Grants, "env">): Record<string, string> {
  const variables = [...env].map(([name, value]) => {
    const owners = ownersVariable(name, value);
    return [name, owners === undefined ? value : process.env[owners]];
  });
  return Object.fromEntries(variables.filter(([, value]) => value !== undefined));
}

/**
 * Blocks the usual ways to run a program outside the sandbox: services' sockets are hidden, and start-up files
 * read-only.
 */
export function escapeRouteMounts(): Mount[] {
  const user = process.getuid?.();
  const runtime = ["/run", `/run/user/${user}`, ...realPaths([process.env.XDG_RUNTIME_DIR])];
  const sockets = [
    ...runtime.flatMap((folder) => SERVICES.map((name) => join(folder, name))),
    join(process.env.TMUX_TMPDIR ?? "/tmp", `tmux-${user}`),
    ...[".docker/run", ".docker/desktop"].map((name) => join(homedir(), name)),
  ];
  const startUp = ["/boot", "/var/spool", "/var/lib/containers", ...START_UP.map((name) => join(homedir(), name))];
  return [
    ...realPaths(startUp).map((path): Mount => ({ path, access: "read" })),
    ...realPaths(sockets).map((path): Mount => ({ path, access: "hidden" })),
  ];
}
