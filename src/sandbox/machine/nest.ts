import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { findProgram } from "../host-tools.ts";
import { answerOf, askEngine, type MachineEngine } from "./engine.ts";
import { letGo } from "./leftovers.ts";

/**
 * Two process namespaces, one inside the other. The machine lives in the inner and its copies in the outer, so a check
 * sees the agent's services while no process of the agent's can see, signal or open one of the check's.
 */
export interface Nest {
  /** Values for the engine's --pid. */
  readonly inner: string;
  readonly outer: string;
  /** Gives the machine's next processes the same ids in both namespaces, so that a check can use a pid file. */
  align(): Promise<void>;
  /** Kills every process in both. */
  close(): void;
}

// /proc is still the host's here, and lists a process's id in each namespace. A fork elsewhere can spoil a try.
const ALIGN = `ids() { while read -r key ids; do [ "$key" = NSpid: ] && break; done </proc/self/status; set -- $ids; shift $(($# - 2)); outer=$1 inner=$2; }
for try in 1 2 3 4 5; do (ids; [ $outer = $inner ] || { echo $outer >/proc/sys/kernel/ns_last_pid; exit 1; }) && break; done`;

// The first process of each namespace reaps its orphans. When the outer's input ends, the kernel kills all the rest.
const INNER = `eval "$ALIGN"; read -r own _ _ parent _ </proc/self/stat; read -r _ _ _ outer _ </proc/$parent/stat
echo $own $outer; while :; do sleep 86400 & wait; done`;
const OUTER = `exec 3<&0; "$UNSHARE" --pid --fork /bin/sh -c 'eval "$INNER"' &
exec >&-; until (read -r _ <&3; exit 7) & wait $!; [ $? = 7 ]; do :; done`;

/** Undefined where the engine or the host does not allow it. Each container then has a namespace of its own. */
export async function openNest(engine: MachineEngine): Promise<Nest | undefined> {
  const unshare = findProgram("unshare", engine.tools);
  const nsenter = findProgram("nsenter", engine.tools);
  if (!engine.isLocal || unshare === undefined || nsenter === undefined || !(await hasCgroups(engine)))
    return undefined;
  const asRoot = (command: readonly string[]): ChildProcessWithoutNullStreams => {
    const [program = "", ...args] = engine.isRootless ? [engine.program, "unshare", ...command] : command;
    // The scripts stay off the command lines, which `pgrep -f` searches on the machine.
    return spawn(program, args, {
      env: { ...process.env, UNSHARE: unshare, ALIGN, INNER, OUTER },
      detached: true,
      cwd: "/",
    });
  };
  const holder = asRoot([unshare, "--pid", "--fork", "/bin/sh", "-c", 'eval "$OUTER"']);
  const lines = createInterface(holder.stdout);
  const [line = ""] = await Promise.race([once(lines, "line"), once(lines, "close")]);
  const close = (): void => void holder.stdin.destroy();
  letGo(holder);
  const [, inner, outer] = /^(\d+) (\d+)$/.exec(line) ?? [];
  if (inner === undefined) return void close();
  return {
    inner: `ns:/proc/${inner}/ns/pid`,
    outer: `ns:/proc/${outer}/ns/pid`,
    align: async () =>
      void (await answerOf(asRoot([nsenter, "--target", inner, "--pid", "/bin/sh", "-c", 'eval "$ALIGN"']))),
    close,
  };
}

/** In a namespace that is not its own, only its cgroup tells which processes must end with a container. */
async function hasCgroups(engine: MachineEngine): Promise<boolean> {
  if (!engine.isRootless) return true;
  const { stdout } = await askEngine(engine, [
    "info",
    "--format",
    "{{.Host.CgroupManager}} {{.Host.CgroupControllers}}",
  ]);
  return /^systemd \[\w/.test(stdout);
}
