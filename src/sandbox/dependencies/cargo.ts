import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import {
  type DependencyFolder,
  fieldsOf,
  groupEntries,
  type InstalledEntry,
  jsonAt,
  namesIn,
  statsAt,
  textAt,
} from "./installed.ts";
import { differing, tarballDigests } from "./published.ts";

const CHECKSUMS = ".cargo-checksum.json";

/** The unpacked crates that these locks name. Cargo never looks at them again once it has unpacked them. */
export function cargoRegistry(locks: readonly string[]): DependencyFolder[] {
  const locked = locks.flatMap((lock) => [
    ...textAt(lock).matchAll(/^name = "(.+)"\r?\nversion = "(.+)"\r?\nsource = "(?:registry|sparse)\+/gm),
  ]);
  const crates = new Set(locked.map(([, name, version]) => `${name}-${version}`));
  if (crates.size === 0) return [];
  return namesIn(join(registryRoot(), "src")).map((registry) => ({
    root: join(registryRoot(), "src", registry),
    skips: (path) => !path.includes("/") && !crates.has(path),
    packages: (all) =>
      [...byCrate(all)].map(([path, entries]) => ({
        ...{ path, entries, release: path, request: path, isWanted: true },
        installedAt: entries.find((entry) => entry.path === `${path}/.cargo-ok`)?.stats.mtimeMs,
        // Some build scripts write beside their sources, so a file that was not published is no edit.
        async compare(files) {
          const digests = await tarballDigests(join(registryRoot(), "cache", registry, `${path}.crate`));
          const published = files.filter((file) => digests?.has(file.path.slice(path.length + 1)));
          digests?.delete(".cargo-ok");
          return digests && differing({ path, entries }, published, digests);
        },
        explains: (file) => basename(file) === ".cargo-ok",
      })),
  }));
}

export function isCargoVendor(root: string): boolean {
  return namesIn(root)
    .slice(0, 5)
    .some((name) => existsSync(join(root, name, CHECKSUMS)));
}

/** Cargo refuses a vendored file that fails its checksum, so whoever edits one mends or drops the checksum too. */
export function cargoVendor(root: string): DependencyFolder {
  return {
    root,
    isCommitted: true,
    packages: (all) =>
      [...byCrate(all)].map(([path, entries]) => {
        const record = `${path}/${CHECKSUMS}`;
        const checksums = jsonAt(join(root, record));
        const manifest = textAt(join(root, path, "Cargo.toml"));
        const crate = ["name", "version"]
          .map((key) => new RegExp(`^${key} = "(.+)"`, "m").exec(manifest)?.[1])
          .join("-");
        const release = String(checksums.package ?? crate);
        return {
          ...{ path, entries, release, request: release, isWanted: true, record: `${path}/Cargo.toml` },
          installedAt: statsAt(join(root, record))?.mtimeMs,
          async compare(files) {
            const cache = join(registryRoot(), "cache");
            const archive = namesIn(cache)
              .map((registry) => join(cache, registry, `${crate}.crate`))
              .find(existsSync);
            const digests = archive && checksums.package ? await tarballDigests(archive) : undefined;
            // Not every published file is vendored.
            const listed = new Set(Object.keys(fieldsOf(checksums.files)).map((name) => `${path}/${name}`));
            const present = new Set(entries.map((entry) => entry.path));
            return (
              digests &&
              differing({ path, entries }, files, digests).filter((name) => listed.has(name) || present.has(name))
            );
          },
          // Older Cargos write the manifest anew when they vendor it.
          explains: (file) => dirname(file) === path && /^(?:\.cargo-|Cargo\.(?:toml|lock))/.test(basename(file)),
        };
      }),
  };
}

function byCrate(entries: readonly InstalledEntry[]): Map<string, InstalledEntry[]> {
  return groupEntries(entries, ({ path, stats }) =>
    path.includes("/") || stats.isDirectory() ? path.split("/", 1)[0] : undefined,
  );
}

function registryRoot(): string {
  return join(process.env.CARGO_HOME || join(homedir(), ".cargo"), "registry");
}
