import { lstatSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { LogClaim } from "../../claims/logs/claim-from-log.ts";
import { DonewhenError } from "../../core/errors.ts";
import { walkTree } from "../../sandbox/index.ts";
import type { Home } from "../../store/index.ts";
import type { RunMachine } from "./run-machine.ts";

/** What an attempt has left on the machine. */
export interface Traces {
  readonly log?: LogClaim;
  /** False only where it is certain that no file was written. */
  readonly isTouched: boolean;
}

const SURVEY_TIMEOUT = 60_000;
const MOST_FOLDERS = 20;
const CHANGED = /^changed (\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d\.\d{3})(\d*)/m;

// $1 is the contract's folder for logs, and $2 how many minutes to look back.
const SURVEY = `note() { [ ! -d "$1" ] || [ -z "$(ls -A "$1")" ] || echo "logs $1"; }
note "$1"
note "\${CLAUDE_CONFIG_DIR:+$CLAUDE_CONFIG_DIR/projects}"
note "\${CODEX_HOME:+$CODEX_HOME/sessions}"
for home in /root /home/*; do
  for folder in .claude/projects .codex/sessions .gemini/tmp .openhands/conversations; do note "$home/$folder"; done
done
echo "changed $({ TZ=UTC0 find / -xdev -cmin "-$2" -exec stat -c %z {} + || echo unknown; } 2>/dev/null | LC_ALL=C sort | tail -n 1)"`;

/** Looks for the agent's log, and for any file that was written `since` the attempt began. `env` is the agent's. */
export async function findTraces(
  home: Home,
  machine: RunMachine,
  env: Readonly<Record<string, string>>,
  since: number,
): Promise<Traces> {
  if (!machine.container.isRunning()) return { isTouched: true };
  const minutes = Math.ceil((Date.now() - since + SURVEY_TIMEOUT) / 60_000) + 1;
  const command = ["sh", "-c", SURVEY, "sh", machine.plan.settings.logs[0] ?? "", `${minutes}`];
  const { printed } = await machine.run(command, { env, timeout: SURVEY_TIMEOUT });
  const folders = [...printed.matchAll(/^logs (\/.*)$/gm)].map(([, folder = ""]) => folder);
  const [, day, time, rest = ""] = CHANGED.exec(printed) ?? [];
  // An old stat gives whole seconds.
  const changed = Date.parse(`${day}T${time}Z`) + (/^0*$/.test(rest) ? 1000 : 0);
  const isUntouched = /^changed $/m.test(printed) || changed < since;
  const log =
    folders.length > 0 ? await home.withScratch((scratch) => logIn(machine, folders, since, scratch)) : undefined;
  return { log, isTouched: !isUntouched };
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
