import { mkdtempSync } from "node:fs";
import { join, posix } from "node:path";
import { DonewhenError } from "../../core/errors.ts";
import type { RunMachine } from "../../run/index.ts";
import { type FoundEntry, hasSameContent, isToolCache, type Machine, walkTree } from "../../sandbox/index.ts";
import type { ReferenceMachine } from "../machine-dry-run.ts";
import { type ChangedFile, type FileWatch, withFoldersWhole } from "./changed-files.ts";

/** What a machine holds at one time. By absolute path: each entry's mode in hex, and for a file also its size and time. */
type Survey = ReadonlyMap<string, string>;

// A check on a machine takes seconds, where one on a workspace may take far less.
const MOST_FILES = 30;
const ASIDE = "/.donewhen-aside";
const SURVEY = `find "$@" -xdev -exec stat -c '%f %s %y %n' {} + 2>/dev/null; :`;
const ENTRY = /^([0-9a-f]{4}) (\d+ \S+ \S+) \S+ (\/.*)$/gm;
// The first digit of a mode is its kind: a file or a link.
const FILE_MODE = /^[8a]/;
const SCRATCH = /^\/(?:tmp|run|dev|logs|agent-logs|solution|oracle|donewhen|var\/(?:tmp|log|cache|run))\//;
// Installing a package writes thousands of files here, of which no check could need each.
const SYSTEM = /^\/(?:usr|etc|var|bin|sbin|lib\w*|(?:root|home\/[^/]+)\/\.[^/]+)(?:\/|$)/;

/** In the system's folders, only the files that the reference names count as its work. */
export async function watchMachine({
  machine,
  referenceText,
  scratch,
  hasServices,
}: ReferenceMachine): Promise<FileWatch> {
  const untouched = await survey(machine);
  if (untouched.size === 0) return async () => ({ lack: "the image has no find, or no stat" });
  const { workdir } = machine.container;
  const isInWorkdir = (path: string): boolean => workdir !== "/" && path.startsWith(`${workdir}/`);
  const placeOf = (path: string): string => posix.resolve(workdir, path);
  return async () => {
    const now = await survey(machine);
    const named = new Set(referenceText.match(/\/[\w./+@-]+/g));
    const isWork = (path: string): boolean =>
      !path.split("/").some(isToolCache) &&
      !path.includes("/.git/") &&
      (isInWorkdir(path) || (!SCRATCH.test(path) && (!SYSTEM.test(path) || named.has(path))));
    const isFileIn = (stamps: Survey, path: string): boolean => FILE_MODE.test(stamps.get(path) ?? "");
    const changed = [...new Set([...untouched.keys(), ...now.keys()])]
      .filter((path) => untouched.get(path) !== now.get(path) && isWork(path))
      .filter((path) => isFileIn(now, path) || (isFileIn(untouched, path) && !now.has(path)))
      .sort()
      .map((place): ChangedFile => {
        const path = isInWorkdir(place) ? posix.relative(workdir, place) : place;
        return { path, paths: now.has(place) ? [path] : [] };
      });
    const whole = withFoldersWhole(changed, (folder) => untouched.has(placeOf(folder)));
    const tried = whole.slice(0, MOST_FILES);
    const old = tried.filter(({ path }) => isFileIn(untouched, placeOf(path)));
    return {
      files: [...(await withContents(old, machine, scratch)), ...tried.filter((file) => !old.includes(file))],
      more: whole.length - tried.length,
      hasServices: hasServices(),
      withPutBack: (file, work) => withPutBack(file, placeOf(file.path), machine, work),
    };
  };
}

async function survey(machine: RunMachine): Promise<Survey> {
  const chunks: Buffer[] = [];
  await runScript(machine, SURVEY, [...machine.container.roots], (chunk) => chunks.push(chunk));
  const printed = Buffer.concat(chunks).toString();
  const entries = [...printed.matchAll(ENTRY)].map(([, mode = "", rest, path = ""]): [string, string] => [
    path,
    FILE_MODE.test(mode) ? `${mode} ${rest}` : mode,
  ]);
  return new Map(entries);
}

/** Fetches each file as it is now, and from a second, untouched machine. One that was only written again is left out. */
async function withContents(files: readonly ChangedFile[], machine: RunMachine, scratch: string) {
  if (files.length === 0) return [];
  const fetch = async ({ workdir, copyOut }: Machine, path: string): Promise<FoundEntry | undefined> => {
    const folder = mkdtempSync(join(scratch, "file-"));
    await copyOut(posix.resolve(workdir, path), join(folder, "file"));
    return [...walkTree(folder)].find(({ kind }) => kind === "file");
  };
  const untouched = await machine.another();
  try {
    const found: ChangedFile[] = [];
    for (const file of files) {
      const [before, after] = await Promise.all([untouched, machine].map((one) => fetch(one.container, file.path)));
      const isSame = before && after && before.mode === after.mode && hasSameContent(before, after);
      if (before !== undefined && !isSame) found.push({ ...file, before, after });
    }
    return found;
  } finally {
    await untouched.remove();
  }
}

async function withPutBack<T>(file: ChangedFile, place: string, machine: RunMachine, work: () => Promise<T>) {
  const isThere = file.paths.length > 0;
  if (isThere) await runScript(machine, `mv "$1" ${ASIDE}`, [place]);
  if (file.before !== undefined) {
    await machine.container.copyIn(String(file.before.location), place);
    // As if just written, or a build tool would keep what it made from the reference's version.
    await runScript(machine, `touch "$1" && { [ ! -e ${ASIDE} ] || chown "$(stat -c %u:%g ${ASIDE})" "$1"; }`, [place]);
  }
  const result = await work();
  await runScript(machine, `rm -rf "$1"${isThere ? ` && mv ${ASIDE} "$1"` : ""}`, [place]);
  return result;
}

async function runScript(machine: RunMachine, script: string, args: string[], output?: (chunk: Buffer) => void) {
  const { ended, printed } = await machine.run(["sh", "-c", script, "sh", ...args], { output });
  if (ended.how === "exited" && ended.code === 0) return;
  throw new DonewhenError("machine_unavailable", `The machine's files could not be mutated: ${printed.slice(-300)}`);
}
