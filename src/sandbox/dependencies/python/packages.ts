import { basename, dirname, join, posix } from "node:path";
import { pathToFileURL } from "node:url";
import {
  digestOf,
  filesOf,
  groupEntries,
  type InstalledEntry,
  type InstalledPackage,
  jsonAt,
  textAt,
} from "../installed.ts";
import { type Distribution, namesInManifests, readDistribution, wantedDistributions } from "./requirements.ts";

interface FoundDistribution extends Distribution {
  readonly info: InstalledEntry;
  readonly record: ReadonlyMap<string, { readonly digest: string; readonly size: number | undefined }>;
}

export const SITE = /^(?:lib(?:64)?\/[^/]+|Lib)\/site-packages(?:\/|$)/;
const INFO = /^[^/]+\.(?:dist|egg)-info(?=\/|$)/;
const RUNS_AT_START = /^(?:[^/]+\.pth|(?:site|user)customize(?:\.pyc?|\/.*))$/;
const PROGRAM = /^(?:bin|Scripts)\//;
const CODE = /\.(?:py|pyc|pth|so|pyd)$/;
const WRITTEN_BY_TOOLS =
  /^(?:_virtualenv\.(?:py|pth)|easy-install\.pth|(?:bin|Scripts)\/(?:(?:de)?activate|Activate|pydoc).*)$/;

/** There are no `manifests` for a Python that others share, and that a system's package manager may write to. */
export function pythonPackages(entries: readonly InstalledEntry[], manifests?: readonly string[]): InstalledPackage[] {
  const distributions = entries
    .filter(({ path }) => INFO.exec(inSite(path))?.[0] === inSite(path))
    .map((info) => ({ info, ...readDistribution(info.location, basename(info.path)), record: readRecord(info) }));
  const wanted = wantedDistributions(distributions, namesInManifests(manifests ?? []));
  const projects = new Set(manifests?.map((location) => pathToFileURL(dirname(location)).href));
  return [
    ...recordedPackages(entries, distributions, wanted, projects),
    ...loosePackages(entries, distributions, (name) => manifests === undefined || wanted.has(name)),
  ];
}

function recordedPackages(
  entries: readonly InstalledEntry[],
  distributions: readonly FoundDistribution[],
  wanted: ReadonlySet<string>,
  projects: ReadonlySet<string>,
): InstalledPackage[] {
  const byPath = new Map(entries.map((entry) => [entry.path, entry]));
  // Two distributions may hold one file, and the last to be installed wins.
  const published = new Set(
    distributions.flatMap(({ record }) => [...record].map(([path, { digest }]) => path + digest)),
  );
  return distributions
    .filter(({ record }) => record.size > 0)
    .map(({ info, name, version, record }) => {
      const { mtimeMs: installedAt = 0, ctimeMs: recordedAt = 0 } = byPath.get(`${info.path}/RECORD`)?.stats ?? {};
      const source = String(jsonAt(join(info.location, "direct_url.json")).url).replace(/\/$/, "");
      // What is built from the project's own files may differ at each install.
      const release = projects.has(source) ? `${version} ${installedAt}` : version;
      const files = [...record.keys()].flatMap((path) => byPath.get(path) ?? []);
      const folders = new Set([...record.keys()].map(posix.dirname).filter((folder) => inSite(folder) !== ""));
      const isWanted = wanted.has(name) || projects.has(source);
      return {
        ...{ path: info.path, release, request: release, installedAt, isWanted, isRecorded: true },
        entries: [...files, ...[...folders].flatMap((path) => byPath.get(path) ?? [])],
        isSuspect: files.some(({ path, stats }) => (record.get(path)?.size ?? stats.size) !== stats.size),
        compare: async (written) => [
          // Some wheels come with a wrong RECORD. It is written last, so what is older came from the wheel.
          ...written
            .filter(({ stats }) => stats.mtimeMs > installedAt || stats.ctimeMs > recordedAt)
            .filter((file) => record.get(file.path)?.digest && !published.has(file.path + digestOf(file)))
            .map(({ path }) => path),
          ...[...record.keys()].filter((path) => path.endsWith(".py") && !path.startsWith("../") && !byPath.has(path)),
        ],
        // Those who set up machines patch pip and add certificates, and no test rests on either.
        explains: (path) => (name === "pip" ? /^pip\b/.test(inSite(path)) : path.endsWith(".pem")),
        publishedDigest({ path, stats }) {
          const { digest, size } = record.get(path) ?? {};
          if (stats.mtimeMs > installedAt || stats.size !== size) return undefined;
          // Compiled files and launchers differ from one install to the next.
          return path.endsWith(".py") && SITE.test(path) ? digest : "";
        },
      };
    });
}

/** What no RECORD lists was put there by hand, by an older installer, or by a system's package manager. */
function loosePackages(
  entries: readonly InstalledEntry[],
  distributions: readonly FoundDistribution[],
  isWanted: (name: string) => boolean,
): InstalledPackage[] {
  const owned = new Set(distributions.flatMap(({ record }) => [...record.keys()]));
  const ownedTops = new Set([...owned].map(topName));
  const owners = new Map<string, FoundDistribution>();
  for (const found of distributions.filter(({ record }) => record.size === 0)) {
    for (const name of [found.name, ...textAt(`${found.info.location}/top_level.txt`).split(/\s+/)])
      owners.set(topName(name), found);
  }
  const runsUnasked = (path: string): boolean =>
    RUNS_AT_START.test(inSite(path)) || PROGRAM.test(path) || ownedTops.has(topName(path));
  const strays = filesOf(entries).filter((file) => !owned.has(file.path) && mayRun(file));
  const groups = groupEntries(strays, ({ path }) =>
    runsUnasked(path) ? path : path.slice(0, -inSite(path).length) + inSite(path).split("/", 1)[0],
  );
  return [...groups].map(([path, files]) => {
    const { name = topName(path), version = "" } = owners.get(topName(path)) ?? {};
    const isOwned = owners.has(topName(path));
    return {
      ...{ path, entries: files, release: version, request: version },
      isWanted: (isOwned || !runsUnasked(path)) && isWanted(name),
      isRecorded: isOwned || (owned.size > 0 && runsUnasked(path) ? false : undefined),
    };
  });
}

/** The files that pip installed, by path from the dependency folder. */
function readRecord(info: InstalledEntry): FoundDistribution["record"] {
  const rows = textAt(`${info.location}/RECORD`).matchAll(/^"?(.+?)"?,(?:sha256=([\w-]+)=*|[^,\n]*),(\d*)\r?$/gm);
  return new Map(
    [...rows].map(([, path = "", digest = "", size]) => [
      posix.join(dirname(info.path), path),
      // Some build tools write the digest in hex.
      {
        digest: digest.length === 64 ? Buffer.from(digest, "hex").toString("base64url") : digest,
        size: size ? Number(size) : undefined,
      },
    ]),
  );
}

function mayRun({ location, stats, ...file }: InstalledEntry): boolean {
  const path = inSite(file.path);
  if (WRITTEN_BY_TOOLS.test(path)) return false;
  if (!PROGRAM.test(path)) return CODE.test(path) && !/^lib(?:64)?\//i.test(path);
  // The interpreter is a link or a binary, and a script in its place is not Python.
  return stats.isFile() && stats.size < 2 ** 16 && textAt(location).startsWith("#!");
}

/** The name by which a path in site-packages is imported. */
function topName(path: string): string {
  return (inSite(path).split(/[/.]/, 1)[0] ?? "").toLowerCase().replaceAll("_", "-");
}

function inSite(path: string): string {
  return path.replace(SITE, "");
}
