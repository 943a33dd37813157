import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { mavenRepositoryFolder } from "../toolchains/find.ts";
import { type DependencyFolder, digestOf, filesOf, groupEntries, type InstalledEntry, textAt } from "./installed.ts";

/** Maven keeps each download's SHA-1 beside it. What was built on this machine has none, or is a snapshot. */
export function mavenRepository(): DependencyFolder {
  return artifactCache(mavenRepositoryFolder(), ({ location }) =>
    location.includes("-SNAPSHOT") ? undefined : /\b[\da-f]{40}\b/i.exec(textAt(`${location}.sha1`))?.[0],
  );
}

/** Gradle keeps each download in a folder named for its SHA-1, less any leading zeros. */
export function gradleCache(): DependencyFolder {
  const home = process.env.GRADLE_USER_HOME || join(homedir(), ".gradle");
  return artifactCache(join(home, "caches/modules-2/files-2.1"), ({ path }) =>
    basename(dirname(path)).padStart(40, "0"),
  );
}

function artifactCache(root: string, publishedSha1: (file: InstalledEntry) => string | undefined): DependencyFolder {
  const isEdited = (file: InstalledEntry): boolean => {
    const published = publishedSha1(file)?.toLowerCase();
    return published !== undefined && published !== digestOf(file, "sha1", "hex");
  };
  return {
    root,
    packages: (all) =>
      [...groupEntries(filesOf(all), ({ path }) => (/\.(?:jar|pom)$/.test(path) ? path : undefined))].map(
        ([path, entries]) => ({
          ...{ path, entries, release: path, request: path, isWanted: true, isSuspect: true },
          compare: async (files) => files.filter(isEdited).map((file) => file.path),
        }),
      ),
  };
}
