import { posix } from "node:path";
import { shellWord } from "../../core/values/index.ts";
import { findProgram, trustedTools } from "../../sandbox/index.ts";
import type { ProjectFiles, TestCommand } from "./project-files.ts";

interface Package {
  readonly name: unknown;
  readonly manager: string;
  readonly scripts: ReadonlyMap<string, string>;
  readonly dependencies: readonly string[];
  readonly workspaces: readonly string[];
  /** The files that an import of the package leads to. */
  readonly entries: readonly string[];
}

const LOCKS = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" };
const RUNNERS = { vitest: "vitest run", jest: "jest", mocha: "mocha", ava: "ava", jasmine: "jasmine" };
const SCRIPTS = ["test", "test:ci", "test:run", "test:unit", "tests"];
const PLACEHOLDER = /^\s*(?:echo\b[^&;|]*(?:(?:&&|;)\s*exit \d+)?|exit \d+|true)?\s*$/;
const WATCH_FLAG =
  / --watch(?:All)?(?:=true)?(?= |$)|(?<=\b(?:mocha|vitest|ava)\b[^&;|]*) -w(?= |$)|(?<=\bvitest) (?:watch|dev)\b/g;
const WATCHES_OUTSIDE_CI = /\bvitest\b(?! run\b)|\b(?:react-scripts|craco|react-app-rewired) test\b/;
const TEST_FILE = /(?:(?:^|\/)(?:tests?|spec|__tests__)\/.*|[._-](?:test|spec)|(?:^|\/)test(?:-[^/]*)?)\.[cm]?[jt]sx?$/;
const SAMPLED_FILES = 30;

export function javascriptTests(project: ProjectFiles): TestCommand | undefined {
  const root = readPackage(project, ".");
  if (root === undefined) return project.has("package.json") ? { command: "npm test" } : builtInRunner(project);
  const manager = managerOf(project, root);
  const members = membersOf(project, root);
  const names = SCRIPTS.filter((name) => !PLACEHOLDER.test(root.scripts.get(name) ?? ""));
  const script = names.find((name) => expanded(root, name).search(WATCH_FLAG) < 0) ?? names[0];
  const command =
    script === undefined
      ? (membersCommand(project, manager, members) ?? runnerCommand(project, manager, root))
      : scriptCommand(manager, root, script);
  if (command === undefined) return undefined;
  const needsBuild = loadsStaleOutput(project, root, members, script === undefined ? "" : expanded(root, script));
  return { command, ...(needsBuild && { setup: `${manager} run build` }) };
}

/** npm can run the scripts of a project whose own manager is not installed. */
function managerOf(project: ProjectFiles, root: Package): string {
  const locked = Object.entries(LOCKS).find(([lock]) => project.has(lock))?.[1];
  const manager = /^(?:npm|pnpm|yarn|bun)(?=@)/.exec(root.manager)?.[0] ?? locked ?? "npm";
  return findProgram(manager, trustedTools()) === undefined ? "npm" : manager;
}

function scriptCommand(manager: string, root: Package, name: string): string {
  const script = root.scripts.get(name) ?? "";
  const once = script.replace(WATCH_FLAG, "");
  const prefix = WATCHES_OUTSIDE_CI.test(expanded(root, name)) ? "CI=true " : "";
  if (once !== script) return `${prefix}npm exec --offline -c ${shellWord(once)}`;
  // `bun test` is Bun's own runner, not the script.
  const command = `${prefix}${manager} ${name === "test" && manager !== "bun" ? "" : "run "}${name}`;
  return /^ng test\b(?!.*watch)/.test(script) ? `npm run ${name} -- --watch=false` : command;
}

function membersCommand(project: ProjectFiles, manager: string, members: readonly Package[]): string | undefined {
  const tested = members.filter(({ scripts }) => !PLACEHOLDER.test(scripts.get("test") ?? ""));
  if (tested.length === 0) return undefined;
  const prefix = tested.some((member) => WATCHES_OUTSIDE_CI.test(expanded(member, "test"))) ? "CI=true " : "";
  if (manager === "pnpm") return `${prefix}pnpm --recursive --no-bail run test`;
  if (manager === "yarn" && project.has(".yarnrc.yml")) return `${prefix}yarn workspaces foreach --all run test`;
  return `${prefix}npm test --workspaces --if-present`;
}

function runnerCommand(project: ProjectFiles, manager: string, root: Package): string | undefined {
  const runner = Object.entries(RUNNERS).find(([name]) => root.dependencies.includes(name))?.[1];
  if (runner !== undefined) return manager === "yarn" ? `yarn run ${runner}` : `npx --offline ${runner}`;
  const builtIn = builtInRunner(project)?.command;
  return builtIn ?? (manager === "bun" && project.find(TEST_FILE, 1).length > 0 ? "bun test" : undefined);
}

function builtInRunner(project: ProjectFiles): TestCommand | undefined {
  const mayBeNode = project.list("").some((name) => /^package\.json$|\.[cm]?js$|^(?:test|src)\/$/.test(name));
  const tests = mayBeNode ? project.find(TEST_FILE, SAMPLED_FILES) : [];
  return tests.some((path) => /["']node:test["']/.test(project.text(path))) ? { command: "node --test" } : undefined;
}

/** Whether the tests load what `build` writes and git ignores, while `script` does not build it. */
function loadsStaleOutput(project: ProjectFiles, root: Package, members: Package[], script: string): boolean {
  const build = root.scripts.get("build");
  if (build === undefined || script.includes(build)) return false;
  const rules = project.text(".gitignore").split("\n");
  const ignored = rules.map((rule) =>
    rule
      .trim()
      .replace(/^(?:\*\*)?\/|\/\**$/g, "")
      .replace(/^packages\/\*+\//, ""),
  );
  const isOutput = (path: string): boolean => {
    const top = posix.normalize(path).split("/")[0] ?? "";
    return top !== "node_modules" && top !== "" && ignored.includes(top);
  };
  const isBuilt = ({ entries }: Package): boolean => entries.some(isOutput);
  const imported = members.flatMap(({ dependencies }) => dependencies);
  if (members.some((member) => isBuilt(member) && imported.includes(String(member.name)))) return true;
  if (script.match(/(?<=[\s"'])(?:\.\/)?(?:dist|build|lib|out)\b/g)?.some(isOutput)) return true;
  return project.find(TEST_FILE, SAMPLED_FILES).some((file) =>
    [...project.text(file).matchAll(/["'`]([\w@./-]+)["'`]/g)].some(([, path = ""]) => {
      if (!path.startsWith(".")) return isBuilt(root) && (path === root.name || path.startsWith(`${root.name}/`));
      const target = posix.join(posix.dirname(file), path);
      return /^\.\/?$/.test(target) ? isBuilt(root) : isOutput(target) && !posix.basename(target).startsWith(".");
    }),
  );
}

/** A script with its hooks and the scripts that it calls. */
function expanded({ scripts }: Package, name: string): string {
  const names = new Set([name]);
  for (const called of names) {
    const calls = (scripts.get(called) ?? "").match(/\b(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all)\b[^&;|]*/g) ?? [];
    const words = calls.flatMap((call) => call.split(/[\s"']+|^npm:/));
    for (const other of [`pre${called}`, ...words, `post${called}`]) if (scripts.has(other)) names.add(other);
  }
  return [...names].map((called) => scripts.get(called)).join(" ; ");
}

function membersOf(project: ProjectFiles, root: Package): Package[] {
  const listed = project.has("pnpm-workspace.yaml") ? project.text("pnpm-workspace.yaml") : "";
  const globs = [...root.workspaces, ...(listed.match(/(?<=^\s*- ["']?)[\w.][\w./*-]*/gm) ?? [])];
  const folders = globs.flatMap((glob) => {
    const parent = posix.normalize(glob.replace(/\*.*/, ""));
    const inside = glob.includes("*") ? project.list(parent).filter((name) => name.endsWith("/")) : [""];
    return inside.map((name) => posix.join(parent, name));
  });
  return folders.flatMap((folder) => readPackage(project, folder) ?? []);
}

function readPackage(project: ProjectFiles, folder: string): Package | undefined {
  let manifest: Record<string, unknown>;
  try {
    manifest = Object(JSON.parse(project.text(posix.join(folder, "package.json")).trim()));
  } catch {
    return undefined;
  }
  const { name, packageManager, scripts, dependencies, devDependencies, workspaces, main, exports, bin } = manifest;
  const texts = (value: unknown): string[] =>
    typeof value === "string" ? [value] : Object.values(Object(value)).flatMap(texts);
  return {
    name,
    manager: String(packageManager),
    scripts: new Map(Object.entries(Object(scripts)).map(([key, script]) => [key, String(script)])),
    dependencies: Object.keys({ ...Object(dependencies), ...Object(devDependencies) }),
    workspaces: texts(workspaces),
    entries: texts([main, exports, bin]),
  };
}
