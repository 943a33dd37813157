import { spawn } from "node:child_process";
import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { letGo, removeTree } from "../../sandbox/index.ts";

export interface PrivateFolder {
  readonly path: string;
  remove(): void;
}

// Its input ends however donewhen does. A machine may go on writing for a moment after that.
const WATCHDOG =
  'read -r _; for pause in 0 5; do [ -e "$1" ] || exit; sleep $pause; chmod -R u+rwX "$1"; rm -rf "$1"; done';

/** A temporary folder that also goes after Ctrl-C or a crash, since it may hold a copy of the whole workspace. */
export function privateFolder(): PrivateFolder {
  const path = mkdtempSync(join(realpathSync(tmpdir()), "donewhen-machine-"));
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "donewhen-watchdog", path], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    cwd: "/",
  });
  letGo(watchdog);
  return {
    path,
    remove() {
      removeTree(path);
      watchdog.stdin.destroy();
    },
  };
}
