import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { AuditOptions } from "../../audit/index.ts";
import { listLogFiles } from "../../claims/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { listExportFiles } from "../../sources/index.ts";

type Inputs = Pick<AuditOptions, "logs" | "records" | "before" | "map" | "contract">;

/** Refuses an output that is a file which the audit reads, under whatever name or link, also inside a given folder. */
export function refuseInputAsOutput(output: string | undefined, inputs: Inputs): void {
  if (output === undefined) return;
  // The folders of an output are made first, so `new/../a.csv` is `a.csv` though it does not exist yet.
  const target = identityOf(output) ?? identityOf(resolve(output));
  const input = target === undefined ? undefined : filesOf(inputs).find((file) => identityOf(file) === target);
  if (input === undefined) return;
  throw new DonewhenError("usage", `-o ${output} would overwrite ${input}, which this audit reads. Give another name.`);
}

function filesOf({ logs = [], records = [], before = [], map, contract }: Inputs): string[] {
  const exports = [records, before].flat().flatMap((given) => {
    const path = given.replace(/^sqlite:(?:\/\/)?/, "");
    if (!statOf(path)?.isDirectory()) return [path, `${path}-wal`];
    return listExportFiles(path, () => {}).files.map((file) => file.path);
  });
  const settings = [map, contract].filter((given) => typeof given === "string");
  return [...listLogFiles([logs].flat(), () => {}).map(({ path }) => path), ...exports, ...settings];
}

function identityOf(path: string): string | undefined {
  const stats = statOf(path);
  return stats?.isFile() ? `${stats.dev}:${stats.ino}` : undefined;
}

/** A database's URL is no path, and whoever opens a path that cannot be reached says why. */
function statOf(path: string) {
  try {
    return statSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}
