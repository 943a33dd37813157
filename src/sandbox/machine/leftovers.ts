import { type ChildProcess, spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readlinkSync } from "node:fs";
import type { Socket } from "node:net";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";
import { systemCodeOf } from "../../core/errors.ts";
import { askEngine, type MachineEngine } from "./engine.ts";

export const LABEL = "donewhen.machine";

// Waits until its input ends, as it does however donewhen ends. A line before that says what there is to remove.
// Without one, a call may still be making something, so it looks twice.
const WATCHDOG = `engine=$1 mine=label=$2 scratch=$3
shift 3
each() {
  list=$1; shift
  for try in 1 2 3 4 5; do
    ids=$("$engine" $list --quiet --filter "$mine")
    [ -z "$ids" ] || "$engine" "$@" $ids && break
    sleep 1
  done
}
clean() {
  case $kinds in *containers*) each "ps --all" rm --force --volumes "$@";; esac
  case $kinds in *volumes*) each "volume ls" volume rm --force;; esac
  case $kinds in *images*) each "images --all" rmi --force;; esac
  [ ! -e "$scratch" ] || { chmod -R u+rwX "$scratch"; rm -rf "$scratch"; }
}
read -r kinds || { kinds="containers volumes images"; clean "$@"; sleep 2; }
clean "$@"`;

const swept = new Set<MachineEngine>();

/** Everything that is made for one machine carries its name. A watchdog, which outlives donewhen, removes it all. */
export class Leftovers {
  readonly name = `${ownPrefix()}${process.pid}-${randomBytes(6).toString("hex")}`;
  readonly label = `${LABEL}=${this.name}`;
  readonly scratch = scratchOf(this.name);
  /** What there may be to remove. */
  readonly kinds = new Set<"containers" | "volumes" | "images">(["containers"]);
  private readonly watchdog: ChildProcess;
  private readonly closed: Promise<unknown>;
  private readonly sweeping: Promise<unknown> | undefined;
  private count = 0;

  constructor(engine: MachineEngine) {
    this.watchdog = startWatchdog(engine, this.name);
    this.closed = once(this.watchdog, "close");
    letGo(this.watchdog);
    mkdirSync(this.scratch, { mode: 0o700 });
    if (!swept.has(engine)) this.sweeping = sweep(engine);
    swept.add(engine);
  }

  /** For a further container, volume or image. */
  newName(): string {
    return `${this.name}-${++this.count}`;
  }

  async remove(): Promise<void> {
    this.watchdog.ref();
    if (this.watchdog.stdin?.writable) this.watchdog.stdin.end(`${[...this.kinds].join(" ")}\n`);
    await Promise.all([this.closed, this.sweeping]);
  }
}

/** A child that lives until its input ends must not keep donewhen from ending. */
export function letGo(child: ChildProcess): void {
  child.unref();
  for (const stream of child.stdio) (stream as Socket | null)?.unref();
}

/** Removes what was left by processes that died with their watchdogs, as in a power cut. */
export async function sweep(engine: MachineEngine): Promise<void> {
  const { stdout } = await askEngine(engine, ["ps", "--all", "--filter", `label=${LABEL}`, "--format", "{{.Names}}"]);
  const names = `${stdout} ${readdirSync(tmpdir()).join(" ")}`.matchAll(RegExp(`${ownPrefix()}(\\d+)-\\w{12}`, "g"));
  const dead = new Set([...names].filter(([, pid]) => !isAlive(Number(pid))).map(([name]) => name));
  for (const name of dead) {
    const watchdog = startWatchdog(engine, name);
    watchdog.stdin?.end("containers volumes images\n");
    await once(watchdog, "close");
  }
}

/** What makes `rm --force` end a container at once, with those that share its network. */
export function removalFlags({ name }: MachineEngine): string[] {
  return name === "podman" ? ["--time", "0", "--depend", "--ignore"] : [];
}

function startWatchdog(engine: MachineEngine, name: string): ChildProcess {
  const args = [engine.program, `${LABEL}=${name}`, scratchOf(name), ...removalFlags(engine)];
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "donewhen-watchdog", ...args], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    cwd: "/",
  });
  watchdog.stdin.on("error", () => {});
  return watchdog;
}

function scratchOf(name: string): string {
  return join(tmpdir(), name);
}

/** An engine may serve several hosts and containers, and a process id means something in only one of them. */
function ownPrefix(): string {
  const namespace = process.platform === "linux" ? readlinkSync("/proc/self/ns/pid") : "";
  const place = createHash("sha256").update(JSON.stringify([hostname(), process.getuid?.(), namespace]));
  return `donewhen-${place.digest("hex").slice(0, 8)}-`;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCodeOf(error) !== "ESRCH";
  }
}
