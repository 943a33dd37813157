import { posix } from "node:path";
import { shellQuoted } from "../../core/values/index.ts";
import { csvFlag } from "../container.ts";
import { callEngine } from "./engine.ts";
import { copyAcross } from "./files.ts";
import type { Site } from "./site.ts";

/** A folder of the running machine that the engine keeps apart from its root, and leaves out of a commit. */
export interface Volume {
  readonly path: string;
  readonly name: string;
  /** On the engine's host. */
  readonly source: string;
  /** The volume on which copies lie, where that is not the live one. */
  readonly base?: string;
}

export type FixedVolume = Required<Volume>;

/** Where a copy has a read-only view of the running machine. */
export const LIVE = "/dev/machine";

// Where services keep their sockets and logs.
const LIVE_FOLDERS = ["/run", "/tmp", "/var/log"];

/** Where copies come from a commit, these are volumes, so that a copy still sees what services write there. */
export function volumePaths({ engine, image, options, stacksRoots }: Site): string[] {
  if (stacksRoots) return [];
  // Docker makes a volume of each that the image names.
  const folders = [...LIVE_FOLDERS, ...(engine.name === "docker" ? image.volumes : [])];
  const own = new Set(folders.map((folder) => posix.resolve("/", folder)));
  return [...own].filter((folder) => !options.mounts.some(({ path }) => path === folder));
}

export function volumeFlags(site: Site): string[] {
  return volumePaths(site).flatMap((path) =>
    site.engine.name === "docker" ? dockerVolume(site, `target=${path}`) : ["--volume", path],
  );
}

/** A writable overlay on one of the machine's volumes, and the read-only view in which its sockets work. */
export function layerOver(site: Site, { path, name, source, base = name }: Volume) {
  const view = ["--volume", `${name}:${LIVE}${path}:ro`];
  const live = shellQuoted(`${LIVE}${path}`);
  const own = shellQuoted(path);
  const prepare = `{ chown "$(stat -c %u:%g ${live})" ${own}; chmod "$(stat -c %a ${live})" ${own}; } >/dev/null 2>&1`;
  if (site.engine.name === "podman") return { flags: [...view, "--volume", `${base}:${path}:O`], prepare };
  // Docker has no flag for it, but its volume driver mounts what it is told to. Two more volumes give it the folders.
  const volume = (...fields: string[]) => dockerVolume(site, "volume-nocopy", ...fields);
  const spare = { upperdir: site.leftovers.newName(), workdir: site.leftovers.newName() };
  const folders = Object.entries({ lowerdir: base, ...spare }).map(
    ([option, other]) => `${option}=${source.replace(name, other)}`,
  );
  const options = ["type=overlay", "device=overlay", `o=${folders}`];
  return {
    flags: [
      ...view,
      ...Object.values(spare).flatMap((other) => volume(`source=${other}`, `target=/dev/.layers/${other}`, "readonly")),
      ...volume(`target=${path}`, ...options.map((option) => `volume-opt=${option}`)),
    ],
    prepare,
  };
}

/** Copies what `container` has in these folders to new volumes, by way of a container that is never started. */
export async function snapshot(site: Site, container: string, volumes: readonly Volume[]): Promise<FixedVolume[]> {
  if (volumes.length === 0) return [];
  const { engine, image, leftovers } = site;
  const call = (args: readonly string[]) => callEngine(engine, "keep the machine's volumes as they were left", args);
  const snapshots = volumes.map((volume) => ({ ...volume, base: leftovers.newName() }));
  leftovers.kinds.add("volumes");
  await Promise.all(snapshots.map(({ base }) => call(["volume", "create", "--label", leftovers.label, base])));
  const holder = leftovers.newName();
  const mounts = snapshots.flatMap(({ base, path }) => ["--volume", `${base}:${path}:nocopy`]);
  const flags = ["--name", holder, "--label", leftovers.label, "--network", "none", "--entrypoint", "/bin/sh"];
  try {
    await call(["create", ...flags, ...mounts, "--", image.id]);
    for (const { path } of snapshots) await copyAcross(site, container, holder, path);
  } finally {
    await site.removeContainer(holder);
  }
  return snapshots;
}

/** It has the label, because Docker keeps a volume that another container still uses when its own is removed. */
function dockerVolume({ leftovers }: Site, ...fields: string[]): string[] {
  leftovers.kinds.add("volumes");
  return csvFlag(["type=volume", `volume-label=${leftovers.label}`, ...fields]);
}
