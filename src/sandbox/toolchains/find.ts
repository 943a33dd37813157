import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { findProgram } from "../host-tools.ts";
import { isWithin, realPath, realPaths } from "../workspace/paths.ts";
import { childrenOf, prefixesOf, textOf } from "./host-files.ts";
import { pythonFolders, userSite } from "./python.ts";
import type { Toolchains, ToolHome } from "./toolchains.ts";

const CHOICES = ["PYENV_VERSION", "RUSTUP_TOOLCHAIN", "GOTOOLCHAIN"];

export function findToolchains(
  workspace: string,
  tools: readonly string[],
  commands: readonly string[] = [],
): Toolchains {
  const homes = findHomes(tools);
  const { goModules, goBuilds, rustup, cargo, maven, gradle, pythonUser, corepack, pnpm } = homes;
  const [java] = realPaths([process.env.JAVA_HOME || undefined]).filter((folder) => !isWithin(folder, workspace));
  const below = (folder: string | undefined, path: string, depth = 0): string[] => {
    const paths = folder === undefined ? [] : [join(folder, path)];
    return depth === 0 ? paths : below(folder, path, depth - 1).flatMap(childrenOf);
  };
  // Of a folder that grows with honest work, only what is there now is fixed.
  const installed = [
    ...partsOf("go", tools, "pkg/tool", ["."]),
    ...below(goModules, "golang.org", 1).filter((path) => /toolchain@/.test(path)),
    ...below(goBuilds, "."),
    ...below(rustup, "."),
    ...below(cargo, "git/checkouts", 2),
    ...below(java, "."),
    ...partsOf("java", tools, "release", ["."]),
    // Its conf/settings.xml may hold passwords.
    ...partsOf("mvn", tools, "boot", ["bin", "boot", "lib", "conf/logging"]),
    ...partsOf("gradle", tools, "lib/plugins", ["bin", "lib"]),
    ...[...below(maven, "wrapper/dists", 3), ...below(gradle, "wrapper/dists", 3), ...below(gradle, "jdks", 1)].filter(
      (path) => childrenOf(path).length > 0,
    ),
    ...pythonFolders(workspace, tools),
    ...(pythonUser === undefined ? [] : userSite(pythonUser)),
    ...below(corepack, "v1", 2),
    ...below(pnpm, ".tools", 2),
  ].filter((path) => existsSync(path) && !isWithin(realPath(path), workspace));
  const choices = CHOICES.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
  // A project's own pytest is the one that is meant, also by an owner who has not activated its environment.
  const own = commands.some(callsPytest) ? [".venv", "venv"].map((name) => join(workspace, name)) : [];
  const [venv] = realPaths([
    process.env.VIRTUAL_ENV || own.find((folder) => existsSync(join(folder, "bin/pytest"))),
  ]).filter((path) => dirname(path) === workspace);
  return {
    installed: [...new Set(installed)],
    homes,
    variables: { ...Object.fromEntries(choices), ...(java !== undefined && { JAVA_HOME: java }) },
    ...(venv !== undefined && { venv: venv.slice(workspace.length + 1) }),
  };
}

function callsPytest(command: string): boolean {
  return /(?:^|[\s;&|(])(?:python3? -m )?pytest\b/.test(command);
}

/** As `go env` has it, which would take a process to ask. */
export function goModuleFolder(): string {
  return goSetting("GOMODCACHE") ?? join(goSetting("GOPATH")?.split(delimiter)[0] ?? inHome("go"), "pkg/mod");
}

function findHomes(tools: readonly string[]): Toolchains["homes"] {
  const { env } = process;
  const has = (...names: string[]): boolean => names.some((name) => findProgram(name, tools) !== undefined);
  const isMac = process.platform === "darwin";
  const caches = env.XDG_CACHE_HOME || inHome(".cache");
  const data = env.XDG_DATA_HOME || inHome(isMac ? "Library" : ".local/share");
  const hasJava = has("java", "mvn", "gradle") || Boolean(env.JAVA_HOME);
  const homes: Record<ToolHome, string | false> = {
    goModules: has("go") && goModuleFolder(),
    goBuilds: has("go") && (goSetting("GOCACHE") ?? join(isMac ? inHome("Library/Caches") : caches, "go-build")),
    rustup: has("rustup") && (env.RUSTUP_HOME || inHome(".rustup")),
    cargo: has("cargo") && (env.CARGO_HOME || inHome(".cargo")),
    maven: hasJava && (env.MAVEN_USER_HOME || inHome(".m2")),
    mavenRepository: hasJava && mavenRepositoryFolder(),
    gradle: hasJava && (env.GRADLE_USER_HOME || inHome(".gradle")),
    pythonUser: has("python3", "python") && (env.PYTHONUSERBASE || inHome(".local")),
    corepack: has("corepack") && (env.COREPACK_HOME || join(caches, "node/corepack")),
    pnpm: has("pnpm") && (env.PNPM_HOME || join(data, "pnpm")),
    yarn:
      has("yarn") && (env.YARN_GLOBAL_FOLDER || (env.XDG_DATA_HOME ? join(data, "yarn/berry") : inHome(".yarn/berry"))),
  };
  return Object.fromEntries(Object.entries(homes).flatMap(([name, path]) => (path ? [[name, resolve(path)]] : [])));
}

function goSetting(name: string): string | undefined {
  const { env, platform } = process;
  const config = platform === "darwin" ? inHome("Library/Application Support") : inHome(".config");
  const saved = textOf(env.GOENV || join(env.APPDATA || env.XDG_CONFIG_HOME || config, "go/env"));
  return env[name] || new RegExp(`^${name}=(.+)`, "m").exec(saved)?.[1];
}

export function mavenRepositoryFolder(): string {
  const settings = textOf(inHome(".m2/settings.xml")).replace(/<!--.*?-->/gs, "");
  const written =
    /-Dmaven\.repo\.local=(\S+)/.exec(process.env.MAVEN_OPTS ?? "")?.[1] ??
    /<localRepository>\s*([^<]+?)\s*</.exec(settings)?.[1];
  return written?.replace(/\$\{(?:user\.home|env\.HOME)\}/, homedir()) ?? inHome(".m2/repository");
}

/** Parts of the folder above a program's `bin`, where `sign` shows that the folder is that program's own. */
function partsOf(program: string, tools: readonly string[], sign: string, parts: readonly string[]): string[] {
  const file = findProgram(program, tools);
  const folders = (file === undefined ? [] : prefixesOf(file)).filter((folder) => existsSync(join(folder, sign)));
  return folders.flatMap((folder) => parts.map((part) => join(folder, part)));
}

function inHome(path: string): string {
  return join(homedir(), path);
}
