import { type Dirent, existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isWithin, realPath } from "../workspace/paths.ts";
import { cargoRegistry, cargoVendor, isCargoVendor } from "./cargo.ts";
import { goModuleCache, goVendor } from "./go.ts";
import type { DependencyFolder } from "./installed.ts";
import { gradleCache, mavenRepository } from "./java.ts";
import { nodeModules } from "./node/modules.ts";
import { pythonEnvironment, pythonOnPath } from "./python/environment.ts";

export interface DependencyScope {
  /** The workspace's real path. */
  readonly workspace: string;
  readonly tools: readonly string[];
  /** Absolute paths to pass over. */
  readonly except: readonly string[];
}

interface WorkspaceSurvey {
  readonly folders: readonly DependencyFolder[];
  /** The files that say what to install, as absolute paths. */
  readonly manifests: readonly string[];
  readonly hasPython: boolean;
}

const MANIFEST =
  /(?:^|\/)(?:package\.json|go\.sum|pom\.xml|build\.gradle(?:\.kts)?|Cargo\.lock|pyproject\.toml|setup\.(?:py|cfg)|Pipfile(?:\.lock)?|(?:uv|poetry|pdm)\.lock|pylock[^/]*\.toml|tox\.ini|environment\.ya?ml|[^/]*(?:requirements|constraints)[^/]*(?:\/[^/]+)?\.(?:txt|in))$/;

// What looks installed in here is the input of some test, and part of the project.
const FIXTURES = /(?:^|[\\/])_*(?:(?:test[-_]?)?fixtures?|testdata)_*[\\/]/;

/** Whether a package manager fills the folder at `path`, which is from the workspace. */
export function isDependencyFolder(workspace: string, path: string): boolean {
  const root = resolve(workspace, path);
  return openFolder(root, (name) => existsSync(join(root, name)), workspace, []) !== undefined;
}

/** Finds the dependency folders without looking into them. */
export function surveyWorkspace({ workspace, except }: DependencyScope): WorkspaceSurvey {
  const folders: DependencyFolder[] = [];
  const manifests: string[] = [];
  let hasPython = false;
  const queue = [workspace];
  for (const root of queue) {
    const children = childrenOf(root);
    const has = (name: string): boolean => children.some((child) => child.name === name);
    const folder = root === workspace ? undefined : openFolder(root, has, workspace, manifests);
    if (folder !== undefined) folders.push(folder);
    if (folder !== undefined || (basename(root) === "target" && has("CACHEDIR.TAG"))) continue;
    for (const child of children) {
      const location = join(root, child.name);
      if (child.name === ".git" || except.includes(location)) continue;
      if (child.isDirectory() || (child.name === "node_modules" && leadsToPackages(location, workspace)))
        queue.push(location);
      else if (MANIFEST.test(`${basename(root)}/${child.name}`)) manifests.push(location);
      hasPython ||= child.name.endsWith(".py");
    }
  }
  return { folders, manifests, hasPython };
}

/** What the project uses of the folders that all projects on the machine share. */
export async function sharedFolders(survey: WorkspaceSurvey, scope: DependencyScope): Promise<DependencyFolder[]> {
  const named = (name: string): string[] => survey.manifests.filter((location) => basename(location) === name);
  return [
    ...goModuleCache(named("go.sum")),
    ...cargoRegistry(named("Cargo.lock")),
    ...(named("pom.xml").length > 0 ? [mavenRepository()] : []),
    ...([...named("build.gradle"), ...named("build.gradle.kts")].length > 0 ? [gradleCache()] : []),
    ...(survey.hasPython ? await pythonOnPath(scope.workspace, scope.tools) : []),
  ];
}

function openFolder(
  root: string,
  has: (name: string) => boolean,
  workspace: string,
  manifests: readonly string[],
): DependencyFolder | undefined {
  const name = basename(root);
  let folder: DependencyFolder | undefined;
  if (name === "node_modules") folder = nodeModules(root, workspace, manifests);
  else if (has("pyvenv.cfg") || has("conda-meta")) folder = pythonEnvironment(root, manifests);
  else if (name === "vendor" && has("modules.txt")) folder = goVendor(root);
  else if (/vendor|third.party/.test(name) && isCargoVendor(root)) folder = cargoVendor(root);
  return folder && !FIXTURES.test(`${relative(workspace, dirname(root))}/`) ? folder : undefined;
}

/** Worktrees often share one node_modules through a link. A link to anywhere else on the machine is not followed. */
function leadsToPackages(link: string, workspace: string): boolean {
  const target = realPath(link);
  return basename(target) === "node_modules" || isWithin(target, workspace);
}

function childrenOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
