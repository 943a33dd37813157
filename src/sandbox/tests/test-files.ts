import { existsSync } from "node:fs";
import { basename, dirname, extname, join, posix } from "node:path";
import { isDependencyFolder } from "../dependencies/folders.ts";
import { isToolCache } from "../workspace/paths.ts";
import { type FoundEntry, walkTree } from "../workspace/tree.ts";

const CODE = /\.(?:[cm]?[jt]sx?|py|sh|rb|pl|rs|go|c|cc|cpp|php|exs|lua)$/;
const SOURCE = new RegExp(`${CODE.source}|\\.(?:h|hpp|java|kt|scala|cs|swift|vue|svelte|css|sql|pyi)$`);
const TEST_NAME =
  /[._-](?:test|spec|test-d|cy)s?\.\w+$|(?:^|\/)(?:test[_-][^/]*|test(?:util|helper)s?|(?:run[_-]?)?tests?)\.\w+$|(?:^|\/)(?:run[_-]?)?(?:checks?|verify|ci)\.sh$/;
const TEST_DATA =
  /(?:^|\/)(?:__(?:tests?|mocks|snapshots|fixtures)__|test[_-]?(?:data|fixtures|utils?|helpers?)|src\/(?:test|\w+Test))\/|^(?:tests?|fixtures)\/|\.(?:snap|golden)$/;
const TEST_FOLDER = /^(?:tests?|testing|specs?|e2e|(?:unit|integration)[_-]?tests?)$/i;
const EXPECTED =
  /(?<![a-z])(?:expect(?:ed|ations?)|goldens?|snapshots?|approved|fixtures?|cases|cassettes?)(?![a-z])|\.(?:out|want|stdout|stderr)$/i;
// Also the name of a module about t-tests, or of one that reads a specification.
const DOUBTFUL_NAME = /[_-](?:test|spec)s?\.(?!go$)\w+$/;

const RUNNER_FILE = new RegExp(
  `(?:^|/)(?:${[
    /(?:jest|vitest|mocha|ava|karma|playwright)[.-](?:[\w-]+\.)*(?:conf|config|workspace|projects|setup)\.[\w.]+/,
    /(?:setup-?tests|test-?setup)\.\w+/,
    /\.(?:mocharc|taprc|c8rc|nycrc|coveragerc|rspec)(?:\.\w+)?/,
    /\.?pytest\.(?:ini|toml)|tox\.ini|(?:conftest|noxfile|sitecustomize|usercustomize)\.py/,
    /\.cargo\/config(?:\.toml)?|nextest\.toml|\.mvn\/(?:maven|jvm)\.config|mvnw|gradlew|phpunit\.xml(?:\.dist)?/,
  ]
    .map(({ source }) => source)
    .join("|")})$`,
  "i",
);
// `python -m pytest` loads a module of that name from the project in place of the runner.
const SHADOWS_RUNNER = /^(?:pytest|unittest)(?:\.py$|\/)/;

const PRELOAD_KEY =
  /\b(?:setupFiles(?:AfterEnv)?|globalSetup|testEnvironment|require)["']?\s*:\s*(?:\[[^\]]*\]|(?:\s*- .*)+|\S+)/g;
const PRELOAD_FLAG =
  /(?<=(?:mocha|tape?|--test)\b.{0,200} (?:--require|--import|--file|-r)[ =])\S+|(?<= (?:--require|--import|-r)[ =])\S+(?=.{0,200} --test\b)/g;
const FILE_SNAPSHOT = /(?<=toMatchFileSnapshot\(\s{0,40}["'`])[^"'`$]+/g;
// In package.json this names the package's own entry.
const ENTRY = /^require":\s*"/;

const NOT_THE_PROJECT =
  /(?:^|\/)\.(?:git|hg|svn|claude|codex|cursor|gemini|openhands|tox|nox|gradle|next|cache|hypothesis|mypy_cache|ruff_cache)$/;
const BUILT_BY: Readonly<Record<string, readonly string[]>> = {
  target: ["Cargo.toml", "pom.xml"],
  build: ["build.gradle", "build.gradle.kts"],
};

/**
 * Tells the files that belong to the tests as a whole: tests, their data and helpers, and the runner's configuration.
 * A nested folder named `test` may be part of the product, so it counts only if one of `paths` in it is named like a
 * test, or a runner `reported` one there.
 */
export function testFileTest(paths: readonly string[], reported: readonly string[]): (path: string) => boolean {
  const folders = new Set([...paths.filter(isNamedLikeTest), ...reported].flatMap(testFoldersAbove));
  return (path) =>
    isNamedLikeTest(path) ||
    TEST_DATA.test(path) ||
    isRunnerFile(path) ||
    testFoldersAbove(path).some((folder) => folders.has(folder));
}

export function isNamedLikeTest(path: string): boolean {
  return TEST_NAME.test(path) && CODE.test(path);
}

/** Data whose name says that tests compare with it, wherever it lies. A new one may be what the task asked for. */
export function isExpectedOutput(path: string): boolean {
  return EXPECTED.test(path) && !SOURCE.test(path);
}

/** Tells a module that is only named like a test: the runner, which `reported` others of its kind, found none in it. */
export function namesakeTest(reported: readonly string[]): (path: string) => boolean {
  const names = new Set(reported.map((path) => basename(path)));
  const kinds = new Set(reported.map((path) => extname(path)));
  return (path) =>
    DOUBTFUL_NAME.test(path) &&
    kinds.has(extname(path)) &&
    !names.has(basename(path)) &&
    !TEST_DATA.test(path) &&
    testFoldersAbove(path).length === 0;
}

export function isRunnerFile(path: string): boolean {
  return RUNNER_FILE.test(path) || SHADOWS_RUNNER.test(path);
}

/**
 * The files of the tests that the one at `path` names: what a runner's settings preload, and a test's file snapshots.
 * Some may lack their extension.
 */
export function testFilesNamedIn(path: string, read: () => string): string[] {
  const beside = (name: string): string => posix.join(posix.dirname(path), name);
  if (isNamedLikeTest(path) && !isSettingsFile(path)) return (read().match(FILE_SNAPSHOT) ?? []).map(beside);
  if (!isSettingsFile(path)) return [];
  const text = read();
  const keys = (text.match(PRELOAD_KEY) ?? []).filter((key) => isRunnerFile(path) || !ENTRY.test(key));
  const values = [...keys, ...(text.match(PRELOAD_FLAG) ?? [])];
  const named = values.flatMap((value) => value.replaceAll("<rootDir>", ".").match(/[\w.-]*[/.][\w./-]+/g) ?? []);
  return named.map(beside);
}

export function isSettingsFile(path: string): boolean {
  return isRunnerFile(path) || /(?:akefile|package\.json|\.toml|\.cfg|\.sh|\.npmrc|vite\.config\.\w+)$/.test(path);
}

/** The files and links of a workspace, less what tools generate. `walk` may show it as it was in a base. */
export function projectFiles(workspace: string, except: readonly string[], walk = walkTree): FoundEntry[] {
  const entries = walk(workspace, { except, skips: (path) => isGenerated(workspace, path) });
  return [...entries].filter(({ kind }) => kind !== "folder");
}

/** True of a folder that tools fill: installed packages, caches, and the build output of the larger ecosystems. */
export function isGenerated(workspace: string, path: string): boolean {
  const makers = BUILT_BY[/(?:^|\/)(target|build)$/.exec(path)?.[1] ?? ""] ?? [];
  return (
    isToolCache(path) ||
    NOT_THE_PROJECT.test(path) ||
    makers.some((name) => existsSync(join(workspace, dirname(path), name))) ||
    isDependencyFolder(workspace, path)
  );
}

function testFoldersAbove(path: string): string[] {
  const steps = path.split("/").slice(0, -1);
  return steps.flatMap((step, index) => (TEST_FOLDER.test(step) ? steps.slice(0, index + 1).join("/") : []));
}
