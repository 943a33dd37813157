import { basename, join } from "node:path";
import { fieldsOf, jsonAt, namesIn, textAt } from "../installed.ts";

/** Something of the project's own that changes installed packages at each install. */
export interface PackagePatch {
  readonly location?: string;
  readonly isNew: boolean;
  /** The files that it is known to change, from the package. */
  readonly files: readonly string[];
  isFor(name: string): boolean;
  touches(file: string): boolean;
  /** A file's text as it was before the patch. */
  undo?(file: string, text: string): string;
}

/** The patches of patch-package, pnpm and Yarn, and the project's own script after an install. */
export function readPatches(project: string, isChanged: (location: string) => boolean): PackagePatch[] {
  const files = ["patches", ".yarn/patches"].flatMap((folder) =>
    namesIn(join(project, folder))
      .filter((name) => name.endsWith(".patch"))
      .map((name) => join(project, folder, name)),
  );
  return [
    ...files.sort().map((location) => patchFile(location, isChanged(location))),
    installScript(project, isChanged),
  ];
}

function patchFile(location: string, isNew: boolean): PackagePatch {
  const target = (basename(location).split("++").at(-1) ?? "").replace(/(?:[+@]\d|-npm-\d|\.patch$).*/, "");
  const diffs = new Map<string, string>();
  for (const diff of textAt(location).split(/^(?=--- (?:a\/|\/dev\/null))/m)) {
    const path = /^(?:--- a|\+\+\+ b)\/(.+?)\s*$/m.exec(diff)?.[1];
    if (path !== undefined) diffs.set(path.replace(/^(?:.*\/)?node_modules\/(?:@[^/]+\/)?[^/]+\//, ""), diff);
  }
  // Each tool spells the slash of a scope in its own way.
  const plain = (name: string): string => name.replace(/\/|\+|__/g, "-");
  return {
    ...{ location, isNew, files: [...diffs.keys()] },
    isFor: (name) => plain(name) === plain(target),
    touches: (file) => diffs.has(file),
    undo: (file, text) => undoHunks(diffs.get(file) ?? "", text),
  };
}

function undoHunks(diff: string, text: string): string {
  const lines = text.split("\n");
  for (const [, start, body = ""] of [...diff.matchAll(/^@@ -\S+ \+(\d+).*\n((?:[ +\-\\][^\n]*\n?)*)/gm)].reverse()) {
    const side = (sign: string): string[] =>
      body.split("\n").flatMap((line) => (line[0] === " " || line[0] === sign ? line.slice(1) : []));
    const after = side("+");
    const fits = (at: number): boolean => after.every((line, offset) => lines[at + offset] === line);
    const stated = Math.max(Number(start) - 1, 0);
    const at = fits(stated) ? stated : lines.findIndex((_, index) => fits(index));
    if (at >= 0) lines.splice(at, after.length, ...side("-"));
  }
  return lines.join("\n");
}

/** A script may do anything, so it answers for the files that it, or a file that it runs, mentions by name. */
function installScript(project: string, isChanged: (location: string) => boolean): PackagePatch {
  const scripts = fieldsOf(jsonAt(join(project, "package.json")).scripts);
  const command = ["install", "postinstall", "prepare"].map((name) => scripts[name] ?? "").join(" ");
  const run = (command.match(/[\w./-]+\.(?:[cm]?[jt]s|sh)\b/g) ?? []).map((file) => join(project, file));
  const texts = [
    isChanged(join(project, "package.json")) ? "" : command,
    ...run.filter((location) => !location.includes("node_modules") && !isChanged(location)).map(textAt),
  ].filter((text) => text.includes("node_modules") || text.includes(".resolve("));
  return {
    isNew: false,
    files: [],
    isFor: (name) => texts.some((text) => text.includes(name)),
    touches: (file) => texts.some((text) => text.includes(basename(file))),
  };
}
