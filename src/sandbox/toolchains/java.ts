import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { TreeWriter } from "../workspace/tree.ts";
import { childrenOf } from "./host-files.ts";
import type { Provision, Supply } from "./toolchains.ts";

/** Java takes no notice of HOME. */
export function maven({ toolchains: { homes }, downloads, home }: Supply): Provision {
  if (homes.maven === undefined || homes.mavenRepository === undefined) return {};
  const isOwn = downloads(".m2/repository") || !existsSync(homes.mavenRepository);
  const repository = isOwn ? `${home.inside}/.m2/repository` : homes.mavenRepository;
  const wrapper = join(homes.maven, "wrapper/dists");
  const hasWrapper = existsSync(wrapper) && !downloads(".m2/wrapper");
  // Maven refuses a file that came from a mirror which it is no longer told of, unless it cannot find its note of that.
  const options = ["-Daether.enhancedLocalRepository.trackingFilename=_untracked.repositories"];
  if (!/\s/.test(repository)) options.push(`-Dmaven.repo.local=${repository}`);
  return {
    env: { MAVEN_OPTS: options.join(" "), MAVEN_USER_HOME: hasWrapper ? homes.maven : `${home.inside}/.m2` },
    shown: hasWrapper ? [wrapper] : [],
    overlaid: isOwn ? [] : [repository],
  };
}

/** Gradle gets a home of its own, with links to the distributions and JDKs that it has downloaded. */
export function gradle({ toolchains: { homes }, downloads, home, folder, job, workspace }: Supply): Provision {
  const root = homes.gradle;
  if (root === undefined) return {};
  const GRADLE_OPTS = "-Dorg.gradle.daemon=false";
  if (downloads(".gradle/caches")) {
    const signs = [
      ...job.command,
      ...[home, workspace].flatMap(({ onHost }) => childrenOf(onHost).map((path) => basename(path))),
    ];
    if (signs.some((text) => text.includes("gradle"))) writeGradleScript(home.onHost, ".gradle/");
    return { env: { GRADLE_OPTS, GRADLE_USER_HOME: `${home.inside}/.gradle` } };
  }
  const own = folder("gradle");
  writeGradleScript(own.onHost, "");
  const downloaded = [
    ...childrenOf(join(root, "wrapper/dists")).flatMap(childrenOf).flatMap(childrenOf),
    ...childrenOf(join(root, "jdks")),
  ].filter((path) => !/\.(?:lck|lock|part)$/.test(path));
  for (const path of downloaded) {
    const link = join(own.onHost, relative(root, path));
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(path, link);
  }
  const modules = join(root, "caches/modules-2");
  return {
    env: {
      GRADLE_OPTS,
      GRADLE_USER_HOME: own.inside,
      ...(existsSync(modules) && { GRADLE_RO_DEP_CACHE: dirname(modules) }),
    },
    shown: [modules, ...downloaded],
    mounts: [own.mount],
  };
}

/** Gradle would pass over tests that it takes to be up to date. */
function writeGradleScript(root: string, folder: string): void {
  const script = "allprojects { tasks.withType(Test) { outputs.upToDateWhen { false }; outputs.cacheIf { false } } }";
  const path = `${folder}init.d/donewhen.gradle`;
  const entry = { path, name: Buffer.from(path), kind: "file", mode: 0o644, mtimeMs: 0 } as const;
  new TreeWriter(root).put(entry, (location) => writeFileSync(location, script));
}
