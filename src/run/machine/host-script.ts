import { statSync } from "node:fs";
import { basename, posix, relative, resolve } from "node:path";
import { grantedMounts, isWithin, type Mount, realPath, SYSTEM_FOLDERS } from "../../sandbox/index.ts";
import type { MachinePlan } from "./run-machine.ts";

/** A command as the machine is to run it, and the file of the host that it needs there. */
export interface CarriedCommand {
  readonly mounts: readonly Mount[];
  words(workdir: string): readonly string[];
}

const INTERPRETER = /^(?:(?:ba|da|a|z)?sh|node|bun|tsx|python[\d.]*|ruby|perl|php)$/;
const HOST = "/donewhen/host";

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
  if (settings.copiesWorkspace && isWithin(path, workspace)) {
    return { mounts: [], words: (workdir) => command.with(index, posix.join(workdir, relative(workspace, path))) };
  }
  // /usr/bin/make means the machine's own.
  if (word === file && SYSTEM_FOLDERS.some((folder) => folder !== "/opt" && isWithin(file, folder))) return unchanged;
  const isGranted = grantedMounts(contract.sandbox.agent, workspace).some((mount) => isWithin(path, mount.path));
  const place = isGranted ? path : posix.join(HOST, path);
  const mounts: Mount[] = isGranted ? [] : [{ path: place, access: "read", from: path }];
  return { mounts, words: () => command.with(index, place) };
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
