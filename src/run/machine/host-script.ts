import { statSync } from "node:fs";
import { basename, posix, relative, resolve } from "node:path";
import { DonewhenError } from "../../core/errors.ts";
import { firstLineOf } from "../../io/index.ts";
import {
  grantedMounts,
  grantedVariables,
  isWithin,
  type Mount,
  realPath,
  SYSTEM_FOLDERS,
} from "../../sandbox/index.ts";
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
// The program of a #! line, or the one that its env is to look for. To Linux a carriage return is part of the name.
const NAMED_PROGRAM = /^#![ \t]*(?:\S*\/env[ \t]+(?:-S[ \t]+)?(?=\w[\w.-]*(?:\s|$)))?([^ \t]+)/;
const FINDS = 'PATH=$0:$PATH:$HOME/.local/bin; command -v -- "$1" || exit 127';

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

/** A script whose interpreter the machine lacks would end at once, and count as an agent that crashed. */
export async function requireInterpreter(machine: RunMachine, script: string): Promise<void> {
  const interpreter = NAMED_PROGRAM.exec(await firstLineOf(script))?.[1];
  if (interpreter === undefined || interpreter === "/bin/sh") return;
  const { PATH = "" } = grantedVariables(machine.plan.contract.sandbox.agent);
  const { ended } = await machine.run(["/bin/sh", "-c", FINDS, PATH, interpreter], { user: machine.userFor("agent") });
  if (ended.how !== "exited" || ended.code !== 127) return;
  const why = interpreter.endsWith("\r")
    ? "its lines end in CRLF. Save it with LF"
    : `its first line names ${interpreter}, which the machine lacks. Install it with --agent-setup COMMAND, or in the image`;
  throw new DonewhenError("agent_not_found", `Cannot start the agent ${script}: ${why}.`);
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
