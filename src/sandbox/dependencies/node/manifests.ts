import { basename, dirname, join, relative, sep } from "node:path";
import { isWithin } from "../../workspace/paths.ts";
import { fieldsOf, jsonAt, statsAt, textAt } from "../installed.ts";

type Manifest = Record<string, unknown>;

const MARKERS = [".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml"] as const;
const NPM_LOCKS = ["npm-shrinkwrap.json", "package-lock.json"];
const TEXT_LOCKS = ["pnpm-lock.yaml", "yarn.lock", "bun.lock"];

/** Whether a dependency is one of the project's own folders. */
export function isFolderRange(range: string): boolean {
  return /^(?:(?:file|link|portal|workspace):|\.{0,2}\/)/.test(range) && !/\.(?:tgz|tar|gz)$/.test(range);
}

/** What a project's manifests, locks and install markers say of one node_modules. Packages go by absolute path. */
export class NodeProject {
  /** The folder with the lock, which in a monorepo lies above. */
  readonly root: string;
  /** The file that the last package manager wrote when it finished. */
  readonly marker: { readonly name: (typeof MARKERS)[number]; readonly time: number } | undefined;
  /** The manifests and the locks, whether they exist or not. */
  readonly files: readonly string[];
  readonly hasNpmRecords: boolean;
  readonly hasWorkspaces: boolean;
  private readonly modules: string;
  private readonly direct = new Set<string>();
  private readonly locked: Manifest;
  private readonly marked: Manifest;
  private readonly lockText: string;
  private readonly ranges = new Map<string, Set<string>>();

  /** `installed` has each package's manifest, and `manifests` the paths of the project's own. */
  constructor(modules: string, workspace: string, manifests: readonly string[], installed: Map<string, Manifest>) {
    const own = manifests.filter((location) => basename(location) === "package.json");
    this.root = lockFolder(dirname(modules), workspace) ?? dirname(modules);
    this.marker = MARKERS.flatMap((name) => {
      const time = statsAt(join(this.root, "node_modules", name))?.mtimeMs;
      return time === undefined ? [] : { name, time };
    }).sort((a, b) => b.time - a.time)[0];
    this.files = [...own, ...[...NPM_LOCKS, ...TEXT_LOCKS].map((name) => join(this.root, name))];

    this.locked = NPM_LOCKS.map((name) => lockedPackages(join(this.root, name))).find(Boolean) ?? {};
    const isNpm = this.marker?.name === ".package-lock.json";
    this.marked = (isNpm && lockedPackages(join(this.root, "node_modules/.package-lock.json"))) || {};
    this.lockText = TEXT_LOCKS.map((name) => textAt(join(this.root, name))).join("");
    this.hasNpmRecords = isNpm || Object.keys(this.locked).length > 0;
    this.hasWorkspaces =
      "workspaces" in jsonAt(join(this.root, "package.json")) ||
      ["pnpm-workspace.yaml", "lerna.json"].some((name) => statsAt(join(this.root, name)));
    this.modules = modules;
    const reached = new Map(own.map((location) => [dirname(location), jsonAt(location)]));
    for (const [folder, manifest] of reached) {
      for (const [name, range] of Object.entries(requirementsOf(manifest, !installed.has(folder)))) {
        const found = resolvePackage(folder, name, installed);
        if (found === undefined) continue;
        this.ranges.set(found, (this.ranges.get(found) ?? new Set<string>()).add(String(range)));
        if (!installed.has(folder)) this.direct.add(found);
        reached.set(found, installed.get(found) ?? {});
      }
    }
  }

  /** The ranges by which the project and its dependencies ask for a package. */
  rangesOf(location: string): string[] {
    return [...(this.ranges.get(location) ?? [])].sort();
  }

  /** Whether one of the project's own manifests names a package. */
  isDirect(location: string): boolean {
    return this.direct.has(location);
  }

  /** The packages in this node_modules that npm says it installed, or else that the manifest beside it needs. */
  expected(): string[] {
    if (this.marker?.name === ".package-lock.json") {
      return Object.keys(this.marked)
        .filter((path) => !fieldsOf(this.marked[path]).optional)
        .map((path) => join(this.root, path))
        .filter((location) => isWithin(location, this.modules));
    }
    const { dependencies, devDependencies } = jsonAt(join(this.modules, "../package.json"));
    return Object.keys({ ...fieldsOf(dependencies), ...fieldsOf(devDependencies) })
      .map((name) => join(this.modules, name))
      .filter((location) => !this.shadowsAnother(location));
  }

  /** Whether a node_modules further up has a package of the same name, which this one hides. */
  shadowsAnother(location: string): boolean {
    const name = relative(this.modules, location).replace(/\.(?:js|json|node)$/, "");
    const isAt = (folder: string): boolean => {
      const other = join(folder, "node_modules", name);
      return (
        (other !== location && statsAt(other) !== undefined) || (dirname(folder) !== folder && isAt(dirname(folder)))
      );
    };
    return isAt(dirname(this.modules));
  }

  /** A package's entry in npm's lock. */
  lockEntry(location: string): Manifest | undefined {
    return this.entryIn(this.locked, location);
  }

  /** A package's entry in npm's record of what it installed. */
  markerEntry(location: string): Manifest | undefined {
    return this.entryIn(this.marked, location);
  }

  /** Whether the lock of pnpm, Yarn or Bun has this release. */
  isInTextLock(name: string, version: string): boolean {
    const spellings = [`${name}@${version}`, `${name}@npm:${version}`, `/${basename(name)}-${version}.tgz`];
    return this.lockText !== "" && spellings.some((spelling) => this.lockText.includes(spelling));
  }

  private entryIn(packages: Manifest, location: string): Manifest | undefined {
    const entry = packages[relative(this.root, location).replaceAll(sep, "/")];
    return entry === undefined ? undefined : fieldsOf(entry);
  }
}

function lockFolder(folder: string, workspace: string): string | undefined {
  const signs = [...NPM_LOCKS, ...TEXT_LOCKS, ...MARKERS.map((name) => `node_modules/${name}`)];
  if (signs.some((name) => statsAt(join(folder, name)))) return folder;
  return folder !== workspace && isWithin(folder, workspace) ? lockFolder(dirname(folder), workspace) : undefined;
}

function lockedPackages(lock: string): Manifest | undefined {
  const { packages } = jsonAt(lock);
  return packages === undefined ? undefined : fieldsOf(packages);
}

function requirementsOf(manifest: Manifest, isOwn: boolean): Manifest {
  const keys = ["peerDependencies", ...(isOwn ? ["devDependencies"] : []), "optionalDependencies", "dependencies"];
  return Object.assign({}, ...keys.map((key) => fieldsOf(manifest[key])));
}

function resolvePackage(from: string, name: string, installed: Map<string, Manifest>): string | undefined {
  const location = join(from, "node_modules", name);
  if (installed.has(location)) return location;
  return dirname(from) === from ? undefined : resolvePackage(dirname(from), name, installed);
}
