import { readlinkSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { isWithin, realPath } from "../../workspace/paths.ts";
import {
  digestAt,
  fieldsOf,
  type InstalledEntry,
  type InstalledPackage,
  jsonAt,
  namesIn,
  statsAt,
  textAt,
} from "../installed.ts";
import { isFolderRange, type NodeProject } from "./manifests.ts";

// The script by which pnpm, and every package manager on Windows, starts a program.
const LAUNCHER = /(?:\$basedir|%~?dp0%?)[\\/]\.\./;

/** pnpm writes its launchers after its marker. */
const LINKING_MS = 10_000;

/** A link to a workspace or into a store is no edit. One that takes the place of a published package is. */
export function linkedPackage(link: InstalledEntry, project: NodeProject): InstalledPackage {
  const target = linkTarget(link.location);
  const locked = project.lockEntry(link.location);
  const ranges = project.rangesOf(link.location);
  const isWanted =
    target.includes(`${sep}node_modules${sep}`) ||
    ranges.some(isFolderRange) ||
    (locked === undefined ? ranges.length === 0 || project.hasWorkspaces : locked.link === true);
  return {
    ...{ path: link.path, entries: [link], release: target, request: target, isWanted },
    installedAt: project.marker?.time,
  };
}

/** The entries of .bin, each held against the programs that the installed packages offer. */
export class Programs {
  private readonly project: NodeProject;
  private readonly folders: ReadonlyMap<string, InstalledEntry>;
  private readonly offered = new Map<string, [name: string, file: string][]>();

  constructor(project: NodeProject, entries: readonly InstalledEntry[]) {
    this.project = project;
    this.folders = new Map(entries.filter(({ path }) => path.endsWith(".bin")).map((entry) => [entry.path, entry]));
  }

  describe(entry: InstalledEntry): InstalledPackage {
    const { path, location, stats } = entry;
    const { marker } = this.project;
    const targets = this.targetsOf(basename(path), dirname(dirname(dirname(location))));
    const isLink = stats.isSymbolicLink();
    const isLauncher = !isLink && stats.size < 2 ** 16 && LAUNCHER.test(textAt(location));
    // A link to nothing is left over from a package that was removed, and runs nothing.
    const isRight = isLink
      ? !statsAt(location) || targets.some((file) => realPath(file) === realPath(location))
      : !isLauncher && targets.some((file) => digestAt(file) === digestAt(location));
    const isWrong = !isRight && targets.length > 0 && (isLink || (marker !== undefined && !isLauncher));
    // Each install may write a launcher anew.
    const release = isLauncher ? String(marker?.time) : "";
    return {
      ...{ path, release, request: release, installedAt: marker && marker.time + (isLauncher ? LINKING_MS : 0) },
      entries: [entry, ...[this.folders.get(dirname(path)) ?? []].flat()],
      isWanted: isRight || isLauncher || targets.length > 0,
      isSuspect: isWrong,
      compare: async (files) => (isRight ? [] : isWrong ? files.map((file) => file.path) : undefined),
    };
  }

  /** Yarn also links the programs of packages that it has hoisted. */
  private targetsOf(program: string, owner: string): string[] {
    const offered = this.offered.get(owner) ?? offeredPrograms(join(owner, "node_modules"));
    this.offered.set(owner, offered);
    const own = offered.filter(([name]) => name === program).map(([, file]) => file);
    const isTop = owner === this.project.root || !isWithin(owner, this.project.root);
    return isTop ? own : [...own, ...this.targetsOf(program, dirname(owner))];
  }
}

function offeredPrograms(modules: string): [name: string, file: string][] {
  const names = namesIn(modules).flatMap((name) =>
    name.startsWith("@") ? namesIn(join(modules, name)).map((inner) => `${name}/${inner}`) : name,
  );
  return names.flatMap((installed) => {
    const folder = join(modules, installed);
    const { name, bin, directories } = jsonAt(join(folder, "package.json"));
    const binFolder = fieldsOf(directories).bin;
    const listed = typeof binFolder === "string" ? namesIn(join(folder, binFolder)) : [];
    const programs = typeof bin === "string" ? [[name, bin]] : Object.entries(fieldsOf(bin));
    return [...programs, ...listed.map((file) => [file, `${binFolder}/${file}`])].map(
      ([program, file]): [string, string] => [basename(String(program)), join(folder, String(file))],
    );
  });
}

function linkTarget(link: string): string {
  return resolve(realPath(dirname(link)), readlinkSync(link));
}
