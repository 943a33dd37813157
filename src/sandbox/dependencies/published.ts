import { createHash } from "node:crypto";
import { posix } from "node:path";
import { digestAt, digestOf, type InstalledEntry, type InstalledPackage, isListed, statsAt } from "./installed.ts";

/** The files that differ from a package's published digests, and the published ones that it lacks. */
export function differing(
  { path, entries }: Pick<InstalledPackage, "path" | "entries">,
  files: readonly InstalledEntry[],
  digests: ReadonlyMap<string, string>,
): string[] {
  const present = new Set(entries.map((entry) => entry.path));
  return [
    ...files.filter((file) => digests.get(file.path.slice(path.length + 1)) !== digestOf(file)).map(({ path }) => path),
    ...[...digests.keys()].map((name) => `${path}/${name}`).filter((name) => !present.has(name) && isListed(name)),
  ];
}

/** The files that differ from those of an unpacked original. */
export function differingFromFolder(path: string, files: readonly InstalledEntry[], original: string): string[] {
  return files
    .filter((file) => digestAt(original + file.path.slice(path.length)) !== digestOf(file))
    .map(({ path }) => path);
}

/** The digest of each file in a tarball, by its path below the top folder. Undefined if it is absent or damaged. */
export async function tarballDigests(file: string): Promise<Map<string, string> | undefined> {
  if (!statsAt(file)?.isFile()) return undefined;
  const { list } = await import("tar");
  const digests = new Map<string, string>();
  try {
    await list({
      file,
      onReadEntry(entry) {
        if (!entry.type.endsWith("File")) return;
        const hash = createHash("sha256");
        const name = posix.normalize(entry.path.slice(entry.path.indexOf("/") + 1));
        entry.on("data", (chunk) => hash.update(chunk));
        entry.on("end", () => digests.set(name, hash.digest("base64url")));
      },
    });
  } catch {
    return undefined;
  }
  return digests.size > 0 ? digests : undefined;
}
