import { basename, dirname, join, relative, sep } from "node:path";
import { type DependencyFolder, groupEntries, type InstalledPackage, jsonAt, statsAt } from "../installed.ts";
import { linkedPackage, Programs } from "./links.ts";
import { NodeProject } from "./manifests.ts";
import { nodePackage } from "./package.ts";
import { readPatches } from "./patches.ts";

// A package, an entry of .bin or a loose file, at any depth. Some package managers keep the packages in a store.
const STORE = String.raw`\.(?:pnpm|bun|deno|store)`;
const NAME = String.raw`(?:\.bin/[^/]+|@[^/]+/[^/]+|[^.@/][^/]*)`;
const PACKAGE = new RegExp(
  `^(?:${STORE}/(?:[^/]+/package(?=/|$)|(?:[^/]+/)?node_modules/${NAME})|${NAME})(?:/node_modules/${NAME})*`,
);
const IN_STORE = new RegExp(`^${STORE}/`);
// Tools keep their caches and what they generate in folders such as .vite and .prisma.
const TOOL_FOLDER = new RegExp(String.raw`(?:^|/node_modules/)(?!${STORE}$|\.bin$)\.[^/]+$`);

export function nodeModules(root: string, workspace: string, manifests: readonly string[]): DependencyFolder {
  return {
    root,
    skips: (path) => TOOL_FOLDER.test(path),
    packages(all, { isChanged }) {
      const groups = [...groupEntries(all, ({ path }) => PACKAGE.exec(path)?.[0])];
      const installed = new Map(groups.map(([path]) => [join(root, path), jsonAt(join(root, path, "package.json"))]));
      const project = new NodeProject(root, workspace, manifests, installed);
      const patches = readPatches(project.root, isChanged);
      const isRequestChanged = project.files.some(isChanged);
      const programs = new Programs(project, all);
      const present = groups.flatMap(([path, entries]) => {
        const [top] = entries;
        if (top === undefined) return [];
        if (basename(dirname(path)) === ".bin") return programs.describe(top);
        if (top.stats.isSymbolicLink()) return linkedPackage(top, project);
        const manifest = installed.get(join(root, path)) ?? {};
        return nodePackage(
          { top, entries, manifest, isRequestChanged, isInStore: IN_STORE.test(path) },
          project,
          patches,
        );
      });
      const absent = project.expected().filter((location) => !installed.has(location));
      return [...present, ...absent.map((location) => absentPackage(root, location, project))];
    },
  };
}

function absentPackage(root: string, location: string, project: NodeProject): InstalledPackage {
  return {
    ...{ path: relative(root, location).replaceAll(sep, "/"), entries: [], release: "", request: "", isWanted: true },
    isRecorded: project.markerEntry(location) !== undefined,
    goneAt: (statsAt(dirname(location)) ?? statsAt(root))?.mtimeMs ?? 0,
  };
}
