import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { chmodSync, copyFileSync, lstatSync, mkdtempSync, statSync } from "node:fs";
import { join } from "node:path";
import { csvFlag, mountFlags } from "../container.ts";
import { makeMasks, orderMounts } from "../mounts.ts";
import type { Mount } from "../sandbox.ts";
import { copyTree, removeTree, walkTree } from "../workspace/tree.ts";
import { askEngine, callEngine, engineError, type MachineEngine, spawnEngine } from "./engine.ts";
import type { MachineImage } from "./image.ts";
import { type Leftovers, removalFlags } from "./leftovers.ts";
import type { MachineOptions } from "./machine.ts";
import type { Nest } from "./nest.ts";

/** A container's mounts, ready for the engine. */
export interface PlacedMounts {
  readonly flags: readonly string[];
  /** Call it once the container has gone. */
  release(): Promise<void>;
}

const HOSTNAME = "machine";
// Podman's default, which it applies wherever it can.
const MOST_PROCESSES = 2048;

/** What a machine shares with its copies and helpers: the engine, the sealed image, the limits and the network. */
export class Site {
  readonly engine: MachineEngine;
  readonly image: MachineImage;
  readonly options: MachineOptions;
  readonly leftovers: Leftovers;
  readonly nest: Nest | undefined;
  /** True from the start of a copy until the nest is aligned again. */
  hasDrifted = false;
  /** The machine's first process, once it is known and where the host can see it. */
  hostPid: number | undefined;
  /** True as long as nothing has been started on the machine itself. */
  isIdle: boolean;
  private isConnected: boolean;
  private switching: Promise<unknown> = Promise.resolve();

  constructor(engine: MachineEngine, image: MachineImage, options: MachineOptions, leftovers: Leftovers, nest?: Nest) {
    this.engine = engine;
    this.image = image;
    this.options = options;
    this.leftovers = leftovers;
    this.nest = nest;
    this.isConnected = options.network !== "never";
    this.isIdle = image.entrypoint.length === 0 && options.command === undefined;
  }

  /** True where a copy can be an overlay on the files of the running machine. */
  get stacksRoots(): boolean {
    return this.engine.isLocal && this.image.driver === "overlay";
  }

  get workdir(): string {
    return this.options.workdir ?? this.image.workdir;
  }

  /** A copy that is laid on a folder has no image to take its variables from. */
  get env(): Record<string, string> {
    return { ...this.image.env, ...this.options.env };
  }

  /** When memory runs out, Podman leaves a file named oom in the folder that it was called from. */
  spawn(args: readonly string[], env?: Readonly<Record<string, string>>): ChildProcessWithoutNullStreams {
    return spawnEngine(this.engine, args, { env, cwd: this.leftovers.scratch });
  }

  /** The start of the call that runs a shell in a new container. */
  run(name: string): string[] {
    return [
      ...["run", ...this.engine.runFlags, "--rm", "--interactive", "--pull", "never", "--log-driver", "none"],
      ...["--name", name, "--label", this.leftovers.label, "--entrypoint", "/bin/sh", "--no-healthcheck"],
      // SELinux would keep a container from its mounts. MKNOD would let it leave devices in them, and SYS_PTRACE open
      // the host's processes that hold the nest.
      ...["--security-opt", "label=disable", "--cap-drop", "MKNOD", "--cap-drop", "SYS_PTRACE"],
      ...(this.engine.name === "podman" ? ["--image-volume", "ignore", "--systemd", "false"] : []),
    ];
  }

  /** Runs a script in the sealed image, where the agent has changed nothing. */
  runSealed(name: string, flags: readonly string[], script: string, args: readonly string[]): string[] {
    return [...this.run(name), "--user", "0", ...flags, "--", this.image.id, "-c", script, "sh", ...args];
  }

  limitFlags(): string[] {
    const { cpus, memory, gpus } = this.options;
    const isPodman = this.engine.name === "podman";
    const devices = gpus === "all" ? [gpus] : Array.from({ length: gpus ?? 0 }, (_, index) => index);
    return [
      // Docker refuses more processors than there are.
      ...(cpus === undefined ? [] : ["--cpus", `${Math.min(cpus, this.engine.cpus)}`]),
      ...(memory === undefined ? [] : ["--memory", `${memory}`, "--memory-swap", `${memory}`]),
      ...(isPodman ? devices.flatMap((device) => ["--device", `nvidia.com/gpu=${device}`]) : []),
      ...(isPodman ? [] : ["--pids-limit", `${MOST_PROCESSES}`, ...(gpus ? ["--gpus", `${gpus}`] : [])]),
    ];
  }

  /** The name is on loopback, so that it still resolves once the network is off. */
  ownNetworkFlags(isOn = this.isConnected): string[] {
    const network = isOn ? "bridge" : "none";
    return ["--network", network, "--hostname", HOSTNAME, "--add-host", `${HOSTNAME}:127.0.1.1`];
  }

  /** Docker shares the name along with the network. */
  sharedNetworkFlags(): string[] {
    const name = this.engine.name === "podman" ? ["--hostname", HOSTNAME] : [];
    return ["--network", `container:${this.leftovers.name}`, ...name];
  }

  /** Costs nothing where nothing changes. */
  switchNetwork(isOn: boolean): Promise<void> {
    const switched = this.switching.then(async () => {
      if (isOn === this.isConnected) return;
      const doing = `switch the machine's network ${isOn ? "on" : "off"}`;
      if (this.options.network === "never") throw engineError(this.engine, `${doing}: it was started without one`, "");
      const network = this.engine.name === "podman" ? "podman" : "bridge";
      await callEngine(this.engine, doing, ["network", isOn ? "connect" : "disconnect", network, this.leftovers.name]);
      this.isConnected = isOn;
    });
    this.switching = switched.catch(() => {});
    return switched;
  }

  async removeContainer(name: string): Promise<boolean> {
    return (await askEngine(this.engine, ["rm", "--force", "--volumes", ...removalFlags(this.engine), name])).isOk;
  }

  /** An overlay is given as a copy, which any user of the machine can write to. */
  placeMounts(mounts: readonly Mount[]): PlacedMounts {
    const scratch = mkdtempSync(`${this.leftovers.scratch}/`);
    const masks = makeMasks(scratch);
    const placed = orderMounts(mounts).map((mount, index): Mount => {
      if (mount.access !== "overlay") return mount;
      const from = join(scratch, `${index}`);
      copyForAll(mount.from ?? mount.path, from);
      return { path: mount.path, access: "write", from };
    });
    const written = placed.filter(({ access }) => access === "write").map(({ path, from = path }) => from);
    return {
      flags: placed.flatMap((mount) => mountFlags(mount, masks)),
      release: async () => {
        await this.takeBack(written.filter(holdsStrangersFiles));
        removeTree(scratch);
      },
    };
  }

  /** This user must read and remove what the container's users wrote, and only a container may change its owner. */
  private async takeBack(paths: readonly string[]): Promise<void> {
    if (paths.length === 0) return;
    const owner = this.engine.isRootless ? "0:0" : `${process.getuid?.()}:${process.getgid?.()}`;
    const mounts = paths.flatMap((path, index) => csvFlag(["type=bind", `source=${path}`, `target=/.mine/${index}`]));
    const script = 'chown -hR "$1" /.mine && chmod -R u+rwX,ug-s /.mine';
    const args = this.runSealed(this.leftovers.newName(), ["--network", "none", ...mounts], script, [owner]);
    await callEngine(this.engine, "hand back the files that the machine wrote", args);
  }
}

function copyForAll(from: string, to: string): void {
  if (statSync(from).isFile()) {
    copyFileSync(from, to);
    chmodSync(to, 0o666);
    return;
  }
  copyTree(from, to);
  chmodSync(to, 0o777);
  for (const { kind, location, mode } of walkTree(to)) {
    if (kind !== "link") chmodSync(location, mode & 0o100 ? 0o777 : 0o666);
  }
}

function holdsStrangersFiles(path: string): boolean {
  const user = process.getuid?.();
  if (user === 0) return false;
  try {
    const own = lstatSync(path);
    const entries = own.isDirectory() ? [...walkTree(path)] : [];
    return own.uid !== user || entries.some(({ location }) => lstatSync(location).uid !== user);
  } catch {
    return true;
  }
}
