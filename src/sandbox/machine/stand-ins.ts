import { shellQuoted } from "../../core/values/index.ts";
import { callEngine } from "./engine.ts";
import type { Site } from "./site.ts";

// One line for each process but the first and the helper's own: its id, its name and its words, with tabs between.
const LIST = `cd /proc; for pid in [0-9]*; do
  [ $pid = 1 ] || [ $pid = $$ ] || { cat $pid/comm $pid/cmdline 2>/dev/null | tr '\\n\\0' '\\t\\t' | { read -r line; printf '%s\\t%s\\n' $pid "$line"; }; }
done`;

// Ids are handed out in order, so those below the wanted one are used up. The caller waits until all have closed their output.
const STAND_IN = `standIn() {
  while [ $(($! + 1)) -lt $1 ]; do : & wait $!; done; shift
  if command -v bash >/dev/null; then bash -c 'exec -a "$2" bash -c "$0" "$@"' 'eval "$S"' "$@" &
  else /bin/sh -c 'eval "$S"' "$@" & fi
}
export S='printf %s "$0" >/proc/self/comm; exec >&-; read -r _ <>/dev/.stand-ins'; mkfifo /dev/.stand-ins &
wait $!`;

// Reaching this id takes some seconds.
const HIGHEST_ID = 2 ** 16;
const LONGEST_LINE = 500;
const LONGEST_SCRIPT = 30_000;

/**
 * Without a nest, a copy that shared the machine's processes would show them its own. So this script gives it an idle
 * process for each, with the same id, name and words. That serves `pgrep`, `ps` and pid files; a signal reaches nothing.
 */
export async function standIns(site: Site): Promise<string> {
  if (site.nest !== undefined || site.isIdle) return ":";
  const flags = ["--network", "none", "--pid", `container:${site.leftovers.name}`, "--cap-add", "LEASE"];
  const args = site.runSealed(site.leftovers.newName(), flags, LIST, []);
  const listed = await callEngine(site.engine, "list the machine's processes", args);
  const processes = listed
    .split("\n")
    .map((line) => line.replaceAll("\0", "").slice(0, LONGEST_LINE).split("\t"))
    // A zombie has no words.
    .filter(([pid = "", , word]) => /^\d+$/.test(pid) && word)
    .sort(([a], [b]) => Number(a) - Number(b));
  let script = STAND_IN;
  for (const [pid, ...words] of processes) {
    if (script.length > LONGEST_SCRIPT) break;
    script += `\nstandIn ${Number(pid) < HIGHEST_ID ? pid : 0} ${words.map(shellQuoted).join(" ")}`;
  }
  return `_v=$({ ${script}\n} 2>/dev/null 3<&-)`;
}
