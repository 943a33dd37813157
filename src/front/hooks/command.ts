import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import type { Contract } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { PROBE } from "./event.ts";
import type { Host } from "./hosts.ts";

const OWN_COMMAND = /\bhook stop (\S+) --(?:run|tests) ((?:run|hook)-[0-9a-f]+)\b/;

const READING_MILLIS = 60_000;
// Hosts set a timer for it, and a timer of more than about 24 days fires at once.
const LONGEST_MILLIS = 7 * 24 * 3_600_000;

const TIMEOUT_MILLIS = 90_000;

/** Every path is absolute, since a host runs hooks with a PATH, a folder and variables of its own choosing. */
export function hookCommand(host: Host, id: string, home: string): string {
  const cli = createRequire(import.meta.url).resolve("#cli");
  const words = [
    process.execPath,
    cli,
    "hook",
    "stop",
    host.name,
    isBare(id) ? "--tests" : "--run",
    id,
    "--home",
    home,
  ];
  // PowerShell takes a command that starts with a quoted path for a string, unless `&` comes first.
  if (isInPowerShell(host)) return `& ${words.map(quoteForPowerShell).join(" ")}`;
  const command = words.map(quote).join(" ");
  // Some hosts read a failure to start as "keep working", which would trap the agent once Node or donewhen has moved.
  return process.platform === "win32" ? command : `${command} || echo '{}'`;
}

/** A hook with a contract has its run's id. */
export function isBare(id: string): boolean {
  return id.startsWith("hook-");
}

/** The id in a command, if it is donewhen's hook for this host. */
export function idIn(command: unknown, host: Host): string | undefined {
  const [, name, id] = OWN_COMMAND.exec(typeof command === "string" ? command : "") ?? [];
  return name === host.name ? id : undefined;
}

export function quote(word: string): string {
  // On Windows, Claude Code runs hooks in Git Bash, which drops a backslash outside quotes.
  if (process.platform === "win32") return /^[\w.:/-]+$/.test(word) ? word : `"${word}"`;
  // Gemini CLI expands $NAME itself, even inside quotes. Writing each dollar sign as $'' prevents that.
  return /^[\w./@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`).replaceAll("$", () => "$''")}'`;
}

function quoteForPowerShell(word: string): string {
  return /^[\w-]+$/.test(word) ? word : `'${word.replace(/['‘’]/g, "$&$&")}'`;
}

function isInPowerShell({ usesPowerShell = false }: Host): boolean {
  return usesPowerShell && process.platform === "win32";
}

/** A host lets the agent stop when its hook times out, so the hook gets all the time that the contract may take. */
export function hookTimeoutSeconds({ settle, retryFor, setup, done, never }: Contract): number {
  const limits = [...done, ...never].map((check) => ("timeout" in check ? check.timeout : 0));
  const oneRead = limits.reduce((sum, limit) => sum + limit, READING_MILLIS + (setup?.timeout ?? 0));
  // `oneRead` counts twice, to allow for servers to start and for the agent's own checks to be run again.
  const rereading = retryFor > 0 && settle > 0 ? settle + oneRead : 0;
  const longest = settle + retryFor + rereading + 2 * oneRead;
  return Math.ceil(Math.min(longest, LONGEST_MILLIS) / 1000);
}

/** Runs the hook as its host would. It must find its run or its options, and give the host's own "keep working". */
export function probeHook(host: Host, { id, command }: { id: string; command: string }, workspace: string): void {
  const { DONEWHEN_HOME: _notPassedOn, DONEWHEN_TOKEN: _theOwners, ...env } = process.env;
  const input = JSON.stringify({ session_id: PROBE });
  const shell = isInPowerShell(host) ? "powershell.exe" : true;
  const options = { shell, cwd: workspace, env, input, timeout: TIMEOUT_MILLIS, encoding: "utf8" } as const;
  const { status, stdout, stderr, error } = spawnSync(command, options);
  if (status === 0 && stdout.trim() === JSON.stringify(host.keepWorking(id))) return;
  const said = error?.message ?? `${stdout}\n${stderr}`.replace(/\s+/g, " ").trim().slice(0, 500);
  const message = `The hook did not answer as ${host.title} needs, so the settings are as they were. It said: ${said}`;
  throw new DonewhenError("hook_unusable", message);
}
