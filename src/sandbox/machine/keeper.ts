import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { shellQuoted } from "../../core/values/index.ts";
import { within } from "../../io/index.ts";
import { OutputTail } from "../commands/output.ts";
import { engineError, KEPT_LOG } from "./engine.ts";
import { isShellName } from "./job.ts";
import { letGo } from "./leftovers.ts";
import type { Site } from "./site.ts";

/** A container's first process: a shell that reaps orphans, and ends when donewhen does. */
export interface Keeper {
  /** Inside the container. */
  readonly pid: number;
  /** Starts the image's ENTRYPOINT, and waits a little for it to hand over or fail. */
  runEntrypoint(): Promise<void>;
  isRunning(): boolean;
  /** Call it once the container has gone. Podman's client can hang then, holding a lock that every container needs. */
  endClient(): void;
}

const START_TIMEOUT = 300_000;
// One that runs a server of its own never hands over.
const ENTRYPOINT_PATIENCE = 5000;

// An engine that cannot set a limit may only warn, so the limits are read back. Each has a file for cgroups v2 and v1.
const READ_LIMITS = `first() { for file; do [ -r $file ] && read -r value _ <$file && printf ' %s' $value && return; done; printf ' max'; }
limits() { cd /sys/fs/cgroup; first cpu.max cpu/cpu.cfs_quota_us; first memory.max memory/memory.limit_in_bytes; }`;

/** `args` are those of the engine's `run`, up to the image. `prepare` is a script to run first. */
export async function startKeeper(site: Site, args: readonly string[], prepare = ":"): Promise<Keeper> {
  const { engine, options } = site;
  const mark = randomUUID();
  const child = site.spawn(args);
  const log = new OutputTail(KEPT_LOG);
  child.stderr.on("data", log.add);
  child.stdout.on("data", log.add);
  let isRunning = true;
  const closed = once(child, "close")
    .catch(() => {})
    .then(() => {
      isRunning = false;
    });
  const hear = async (word: string, timeout: number): Promise<string[] | undefined> => {
    let listen = (_chunk: Buffer): void => {};
    const heard = new Promise<string[]>((resolve) => {
      let recent = "";
      listen = (chunk) => {
        recent = recent.slice(-KEPT_LOG) + chunk;
        const said = RegExp(`${mark} ${word} (.*)\n`).exec(recent)?.[1];
        if (said !== undefined) resolve(said.split(" "));
      };
    });
    child.stdout.on("data", listen);
    const said = await within(timeout, Promise.race([heard, closed.then(() => undefined)]), undefined);
    child.stdout.off("data", listen);
    return said;
  };
  const failure = (doing: string) => engineError(engine, doing, log.output.text.replace(RegExp(`${mark}.*`, "g"), ""));

  child.stdin.write(keeperScript(site, mark, prepare));
  const [pid, cpus, memory] = (await hear("up", START_TIMEOUT)) ?? [];
  if (pid === undefined) {
    child.kill("SIGKILL");
    throw failure(`start the machine${adviceFor(site, log.output.text)}`);
  }
  const dropped = [
    ...(options.cpus !== undefined && !(Number(cpus) > 0) ? ["cpus"] : []),
    ...(options.memory !== undefined && !(Number(memory) <= options.memory) ? ["memory"] : []),
  ];
  if (dropped.length > 0) {
    const advice = "Without root, that needs cgroups v2 with the controllers delegated to you. Or leave the limit out";
    throw failure(`enforce machine.${dropped.join(" and machine.")} here. ${advice}`);
  }
  letGo(child);
  return {
    pid: Number(pid),
    isRunning: () => isRunning,
    endClient: () => void child.kill("SIGKILL"),
    async runEntrypoint() {
      if (site.isIdle) return;
      child.stdin.write("\n");
      const [code = "0"] = (await hear("entered", ENTRYPOINT_PATIENCE)) ?? [];
      if (code === "0" && isRunning) return;
      // Its last words come through another pipe.
      await within(200, closed, undefined);
      throw failure(`start the machine. Its ENTRYPOINT ended with ${code}`);
    },
  };
}

/** It comes through the input, which keeps the variables off the command line. Then a line starts the ENTRYPOINT. */
function keeperScript({ image, options, env, workdir }: Site, mark: string, prepare: string): string {
  const waiting = ["sh", "-c", `echo ${mark} entered 0; sleep infinity`];
  const entrypoint = [...image.entrypoint, ...(options.command ?? waiting)];
  const variables = Object.entries(env).filter(([name]) => isShellName(name));
  return `{ exec 3<&0
${variables.map(([name, value]) => `export ${name}=${shellQuoted(value)}`).join("\n")}
for folder in ${[workdir, ...image.volumes].map(shellQuoted).join(" ")}; do [ -d "$folder" ] || mkdir -p "$folder"; done 2>/dev/null
${prepare}
${READ_LIMITS}
echo "${mark} up $$$(limits 2>/dev/null)"
trap : HUP INT QUIT TERM USR1 USR2
while :; do
  (read -r _ <&3 && exit 6; exit 7) & wait $!
  case $? in
    6) (${entrypoint.map(shellQuoted).join(" ")}; echo ${mark} entered $?) </dev/null 3<&- & ;;
    7) exit;;
  esac
done; }\n`;
}

function adviceFor({ options }: Site, log: string): string {
  if (options.gpus && /gpu|nvidia|CDI/i.test(log))
    return " with a GPU. It needs one, and the NVIDIA Container Toolkit (for Podman, with a CDI file)";
  return /"\/bin\/sh"|`\/bin\/sh`|exec \/bin\/sh/.test(log) ? ". Its image needs a /bin/sh that runs here" : "";
}
