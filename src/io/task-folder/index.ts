import { existsSync, lstatSync, readdirSync, realpathSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import type { Place } from "../../core/contract/index.ts";
import { readHarborTask } from "./harbor.ts";
import { taskFault } from "./settings.ts";
import type { FolderTask, Locate } from "./task.ts";
import { readTerminalBenchTask } from "./terminal-bench.ts";
import { ownersVariables } from "./variables.ts";

export type { TaskSolution } from "./task.ts";

/** Reads a Harbor task, or an older Terminal-Bench one, as a contract whose places lead to the task's own files. */
export async function readTaskFolder(folder: string): Promise<Omit<FolderTask, "origins"> & { locate: Locate }> {
  refuseLinksOut(folder);
  const read = existsSync(join(folder, "task.toml")) ? readHarborTask : readTerminalBenchTask;
  const { origins, ...task } = await read(folder);
  const locate = (at: Place): string =>
    at.length === 0 ? task.file : (origins[at.join(".")] ?? locate(at.slice(0, -1)));
  const { machine, sandbox } = task.document;
  if (isOutside(resolve(folder, machine.context ?? "."), resolve(folder))) {
    throw taskFault(locate(["machine"]), "the build context lies outside the task. Move it into the task's folder.");
  }
  const taken = ownersVariables([machine.env, sandbox.checks.env]);
  const notice = taken.length > 0 ? [`${task.file}: the task is given your ${taken.join(", ")}.`] : [];
  return { ...task, warnings: [...task.warnings, ...notice], locate };
}

/** A task is often a stranger's, and a link in it must not carry the owner's files onto its machine. */
function refuseLinksOut(folder: string): void {
  const root = realpathSync(folder);
  const parts = ["instruction.md", "run-tests.sh", "solution.sh", "tests", "solution"].map((name) =>
    join(folder, name),
  );
  const paths = parts.filter(existsSync).flatMap((part) => {
    const entries = lstatSync(part).isDirectory() ? readdirSync(part, { recursive: true, withFileTypes: true }) : [];
    return [
      part,
      ...entries.filter((entry) => entry.isSymbolicLink()).map(({ parentPath, name }) => join(parentPath, name)),
    ];
  });
  const link = paths.filter(existsSync).find((path) => isOutside(realpathSync(path), root));
  if (link !== undefined) throw taskFault(link, "this link leads out of the task. Put a copy in its place.");
}

function isOutside(path: string, folder: string): boolean {
  return relative(folder, path).split(sep)[0] === "..";
}
