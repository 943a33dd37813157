import { lstatSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { LogClaim } from "../../claims/logs/claim-from-log.ts";
import { DonewhenError } from "../../core/errors.ts";
import { shellQuoted } from "../../core/values/index.ts";
import { retry } from "../../io/index.ts";
import { walkTree } from "../../sandbox/index.ts";
import type { Home } from "../../store/index.ts";
import { readSmallFile } from "../agent/account.ts";
import type { RunMachine } from "./run-machine.ts";

/** Learns what one attempt leaves on the machine. */
export interface Traces {
  /** The words to put before the agent's command. */
  readonly wrapper: readonly string[];
  /** Call it once the agent has ended. `env` is the agent's. */
  log(home: Home, env: Readonly<Record<string, string>>): Promise<LogClaim | undefined>;
  /** False only where it is certain that it left no process running. */
  hasServices(): boolean;
  /** Whether it was seen to leave a process, or anything listened on a socket when it ended. */
  isServing(): boolean;
  /** False only where it is certain that it wrote no file and left no process. */
  isTouched(): Promise<boolean>;
}

const SCAN_PATIENCE = { timeLimit: 30_000, firstPause: 10, longestPause: 250 };
const MOST_FOLDERS = 20;
const NEWEST = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d\.\d{3})(\d*).*\n$/;

// Runs the agent, lists the folders that may hold its log, and finds when any file last changed. That scan goes on in the
// background, outside the agent's time. The engine rewrites two files between the phases, so those are compared apart.
// A process is the agent's if it is new, and in no session that was there before, as those of the engine's helpers were.
const wrapperOver = (roots: readonly string[]): string => `report=$1 logs=$2 start=$(date +%s 2>/dev/null); shift 2
session() { IFS= read -r line 2>/dev/null <$1/stat && set -- \${line##*) } && [ "$1" != Z ] && session=$4; }
session /proc/$$; own=$session old=" "
for process in /proc/[0-9]*; do
  session $process && if [ "$session" = "$own" ]; then old="$old$process "; else old="$old$session "; fi
done
stamps() { stat -c %z /etc/hosts /etc/resolv.conf 2>/dev/null; }
before=$(stamps)
"$@"; code=$?
exec </dev/null >/dev/null 2>&1
left=none
for process in /proc/[0-9]*; do
  session $process && case $old in *" $process "* | *" $session "*) ;; *) left=some;; esac
done
echo $left >"$report.left"
! grep -qE ' 0A 0| 00010000 000[15] ' /proc/net/tcp /proc/net/tcp6 /proc/net/unix || : >"$report.listens"
note() { [ ! -d "$1" ] || [ -z "$(ls -A "$1")" ] || echo "$1"; }
{
  note "$logs"
  note "\${CLAUDE_CONFIG_DIR:+$CLAUDE_CONFIG_DIR/projects}"
  note "\${CODEX_HOME:+$CODEX_HOME/sessions}"
  for home in /root /home/*; do
    for folder in .claude/projects .codex/sessions .gemini/tmp .openhands/conversations; do note "$home/$folder"; done
  done
} >"$report.logs"
[ "$(stamps)" = "$before" ] || { echo changed >"$report.newest"; exit $code; }
export TZ=UTC0 LC_ALL=C
scan() {
  minutes=$((($(date +%s) - start) / 60 + 3))
  find ${roots.map(shellQuoted).join(" ")} -xdev ! -path "/donewhen/*" ! -path /etc/hosts ! -path /etc/resolv.conf \\
    -cmin -$minutes -exec stat -c %z {} +
}
{ { echo 1970-01-01 00:00:00.000; (scan) || echo unknown; } | sort | tail -n 1 || echo unknown; } >"$report.newest" &
exit $code
`;

/** Call it just before the agent starts. */
export function watchAttempt(machine: RunMachine, attempt: number): Traces {
  const since = Date.now();
  const report = join(machine.outbox, `traces-${attempt}`);
  // In a file, so that an agent's `pkill -f` does not match its text.
  const script = join(machine.inbox, "agent.sh");
  writeFileSync(script, wrapperOver(machine.container.roots), { mode: 0o644 });
  const wrapper = ["/bin/sh", machine.pathOf(script), machine.pathOf(report), machine.plan.settings.logs[0] ?? ""];
  let wasCutOff = false;
  const hasServices = (): boolean => wasCutOff || textOf(`${report}.left`) !== "none\n";
  return {
    wrapper,
    hasServices,
    isServing: () => textOf(`${report}.left`) === "some\n" || textOf(`${report}.listens`) !== undefined,
    async log(home, env) {
      wasCutOff = textOf(`${report}.logs`) === undefined;
      if (wasCutOff && machine.container.isRunning()) await machine.run([...wrapper, "true"], { env });
      const folders = textOf(`${report}.logs`)?.match(/^\/.*/gm) ?? [];
      return folders.length > 0 ? home.withScratch((scratch) => logIn(machine, folders, since, scratch)) : undefined;
    },
    async isTouched() {
      if (hasServices()) return true;
      const again = (text: string | undefined): boolean => !text && machine.container.isRunning();
      const newest = await retry(async () => textOf(`${report}.newest`), { again, ...SCAN_PATIENCE });
      const [, day, time, rest = ""] = NEWEST.exec(newest ?? "") ?? [];
      // An old stat gives whole seconds.
      return !(Date.parse(`${day}T${time}Z`) + (/^0*$/.test(rest) ? 1000 : 0) < since);
    },
  };
}

function textOf(file: string): string | undefined {
  try {
    return readSmallFile(file).toString();
  } catch {
    // The agent can remove a report, or put anything in its place.
    return undefined;
  }
}

/** The last run in the first of these folders to hold a log that was written `since`. */
async function logIn(
  { container }: RunMachine,
  folders: readonly string[],
  since: number,
  scratch: string,
): Promise<LogClaim | undefined> {
  const { claimFromLog } = await import("../../claims/logs/claim-from-log.ts");
  for (const folder of [...new Set(folders)].slice(0, MOST_FOLDERS)) {
    const copy = join(mkdtempSync(join(scratch, "logs-")), "logs");
    try {
      if (!(await container.copyOut(folder, copy)) || !lstatSync(copy).isDirectory()) continue;
      // A link would lead to a file of the host. An archive keeps times in whole seconds.
      for (const { kind, mtimeMs, location } of [...walkTree(copy)]) {
        if (kind === "link" || (kind === "file" && mtimeMs < since - (since % 1000))) rmSync(location);
      }
      return await claimFromLog(copy);
    } catch (error) {
      // A folder without a log that can be read leaves the claim to what the agent printed.
      if (!(error instanceof DonewhenError)) throw error;
    }
  }
  return undefined;
}
