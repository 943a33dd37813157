import { statSync } from "node:fs";
import { basename, posix, relative, resolve } from "node:path";
import {
  grantedMounts,
  grantedVariables,
  isWithin,
  type Mount,
  realPath,
  SYSTEM_FOLDERS,
} from "../../sandbox/index.ts";
import { requireInterpreter } from "../agent/interpreter.ts";
import type { MachinePlan, RunMachine } from "./run-machine.ts";

/** A command as the machine is to run it, and the file of the host that it needs there. */
export interface CarriedCommand {
  readonly mounts: readonly Mount[];
  /** The host's file, where that is the command's own program. */
  readonly program?: string;
  words(workdir: string): readonly string[];
}

const INTERPRETER = /^(?:(?:ba|da|a|z)?sh|node|bun|tsx|python[\d.]*|ruby|perl|php)$/;
const HOST = "/donewhen/host";
/** Starts a command with the folders of $0 before the image's PATH. The installers of agents put them in ~/.local/bin. */
export const WITH_TOOLS = 'PATH=$0:$PATH:$HOME/.local/bin; exec "$@"';

/** Where a command starts a script that is a file of the host, gives that a place on the machine. */
export function carryScript(command: readonly string[], plan: Omit<MachinePlan, "image">): CarriedCommand {
  const { contract, settings, workspace, secrets } = plan;
  const unchanged = { mounts: [], words: () => command };
  const index = scriptIndex(command);
  const word = command[index];
  const file = word === undefined ? undefined : [workspace, "."].map((from) => resolve(from, word)).find(isFile);
  if (file === undefined) return unchanged;
  const path = realPath(file);
  if (secrets.some((secret) => isWithin(path, secret))) return unchanged;
  const program = index === 0 ? path : undefined;
  if (settings.copiesWorkspace && isWithin(path, workspace)) {
    const inWorkspace = relative(workspace, path);
    return { mounts: [], program, words: (workdir) => command.with(index, posix.join(workdir, inWorkspace)) };
  }
  // /usr/bin/make means the machine's own.
  if (word === file && SYSTEM_FOLDERS.some((folder) => folder !== "/opt" && isWithin(file, folder))) return unchanged;
  const isGranted = grantedMounts(contract.sandbox.agent, workspace).some((mount) => isWithin(path, mount.path));
  const place = isGranted ? path : posix.join(HOST, path);
  const mounts: Mount[] = isGranted ? [] : [{ path: place, access: "read", from: path }];
  return { mounts, program, words: () => command.with(index, place) };
}

export function requireInterpreterOn(machine: RunMachine, script: string): Promise<void> {
  const { PATH = "" } = grantedVariables(machine.plan.contract.sandbox.agent);
  const user = machine.userFor("agent");
  return requireInterpreter(script, {
    run: async (command) => (await machine.run(["/bin/sh", "-c", WITH_TOOLS, PATH, ...command], { user })).ended,
    lack: "which the machine lacks. Install it with --agent-setup COMMAND, or in the image",
  });
}

/** Which word names the file to run, or -1. After -c or -m comes code or a module. */
function scriptIndex([program = "", ...args]: readonly string[]): number {
  if (!INTERPRETER.test(basename(program))) return program.includes("/") ? 0 : -1;
  const index = args.findIndex((word) => !word.startsWith("-") || /^-[a-z]*[cm]$/.test(word));
  return index < 0 || args[index]?.startsWith("-") ? -1 : index + 1;
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    // Most words of a command are no file.
    return false;
  }
}
