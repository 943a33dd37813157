import { execFile } from "node:child_process";
import { basename, dirname, join, posix } from "node:path";
import { promisify } from "node:util";
import { findProgram } from "../../host-tools.ts";
import { isWithin, realPaths } from "../../workspace/paths.ts";
import {
  type DependencyFolder,
  digestOf,
  filesOf,
  groupEntries,
  type InstalledEntry,
  type InstalledPackage,
  jsonAt,
  textAt,
} from "../installed.ts";
import { readDistribution, wantedDistributions } from "./requirements.ts";

// -S keeps Python from running what may have been planted, and so from finding a virtual environment by itself.
const PRINT_SITES = `import os, site, sys
prefix = os.path.dirname(os.path.dirname(sys.executable))
own = os.path.exists(os.path.join(prefix, "pyvenv.cfg"))
print("\\n".join(site.getsitepackages([prefix]) if own else site.getsitepackages() + [site.getusersitepackages()]))`;

const SITE = /^(?:lib(?:64)?\/[^/]+|Lib)\/site-packages(?:\/|$)/;
const INFO = /^[^/]+\.(?:dist|egg)-info(?=\/|$)/;
const RUNS_AT_START = /^(?:[^/]+\.pth|(?:site|user)customize(?:\.pyc?|\/.*))$/;
const CODE = /\.(?:py|pyc|pth|so|pyd)$/;
const WRITTEN_BY_TOOLS =
  /^(?:_virtualenv\.(?:py|pth)|easy-install\.pth|(?:bin|Scripts)\/(?:(?:de)?activate|Activate|pydoc).*)$/;

/** A virtual or conda environment in the workspace. */
export function pythonEnvironment(root: string, manifests: readonly string[]): DependencyFolder {
  return {
    root,
    skips: (path) => !SITE.test(path) && !/^(?:bin|Scripts|Lib|lib(?:64)?(?:\/(?:python|pypy)[^/]*)?)$/.test(path),
    packages: (entries) => pythonPackages(entries, (path) => SITE.exec(path)?.[0] ?? "", manifests),
  };
}

/** The site-packages of the first Python on PATH. */
export async function pythonOnPath(workspace: string, tools: readonly string[]): Promise<DependencyFolder[]> {
  const python = tools
    .map((folder) => findProgram("python3", [folder]) ?? findProgram("python", [folder]))
    .find(Boolean);
  if (python === undefined) return [];
  const options = { cwd: workspace, timeout: 20_000 };
  // A Python that does not start runs no tests either.
  const printed = await promisify(execFile)(python, ["-I", "-S", "-c", PRINT_SITES], options).catch(() => undefined);
  return realPaths(printed?.stdout.split(/\r?\n/).filter(Boolean) ?? [])
    .filter((root) => !isWithin(root, workspace))
    .map((root) => ({ root, packages: (entries) => pythonPackages(entries, () => "", undefined) }));
}

/** `manifests` is undefined for a Python that others share, and that a system's package manager may write to. */
function pythonPackages(
  entries: readonly InstalledEntry[],
  siteOf: (path: string) => string,
  manifests: readonly string[] | undefined,
): InstalledPackage[] {
  const inSite = (path: string): string => path.slice(siteOf(path).length);
  const byPath = new Map(entries.map((entry) => [entry.path, entry]));
  const distributions = entries
    .filter(({ path }) => INFO.exec(inSite(path))?.[0] === inSite(path))
    .map((info) => ({ info, ...readDistribution(info.location, basename(info.path)), record: readRecord(info) }));
  const wanted = wantedDistributions(distributions, manifests ?? []);
  const published = new Set(
    distributions.flatMap(({ record }) => [...record].map(([path, { digest }]) => path + digest)),
  );

  const recorded = distributions
    .filter(({ record }) => record.size > 0)
    .map(({ info, name, version, record }): InstalledPackage => {
      const { mtimeMs: installedAt = 0, ctimeMs: recordedAt = 0 } = byPath.get(`${info.path}/RECORD`)?.stats ?? {};
      const isLocal = /^file:/.test(String(jsonAt(join(info.location, "direct_url.json")).url));
      // What is built from the project's own files may differ at each install.
      const release = isLocal && wanted.has(name) ? `${version} ${installedAt}` : version;
      const folders = new Set([...record.keys()].map(posix.dirname).filter((folder) => inSite(folder).length > 0));
      const files = [...record.keys()].flatMap((path) => byPath.get(path) ?? []);
      return {
        ...{ path: info.path, release, request: release, installedAt, isWanted: wanted.has(name), isRecorded: true },
        entries: [...files, ...[...folders].flatMap((path) => byPath.get(path) ?? [])],
        isSuspect: files.some(({ path, stats }) => (record.get(path)?.size ?? stats.size) !== stats.size),
        // Two distributions may hold one file, and the last to be installed wins.
        compare: async (written) => [
          // Some wheels come with a wrong RECORD. It is written last, so what is older came from the wheel.
          ...written
            .filter(({ stats }) => stats.mtimeMs > installedAt || stats.ctimeMs > recordedAt)
            .filter((file) => record.get(file.path)?.digest && !published.has(file.path + digestOf(file)))
            .map(({ path }) => path),
          ...[...record.keys()].filter((path) => /\.py$/.test(path) && !path.startsWith("../") && !byPath.has(path)),
        ],
        // Those who set up machines patch pip and add certificates, and no test rests on either.
        explains: (path) => (name === "pip" ? /^pip\b/.test(inSite(path)) : path.endsWith(".pem")),
        publishedDigest({ path, stats }) {
          const { digest, size } = record.get(path) ?? {};
          if (stats.mtimeMs > installedAt || stats.size !== size) return undefined;
          // Compiled files and launchers differ from one install to the next.
          return path.endsWith(".py") && siteOf(path) !== "" ? digest : "";
        },
      };
    });

  // What no RECORD lists was put there by hand, by an older installer, or by a system's package manager.
  const owned = new Set(distributions.flatMap(({ record }) => [...record.keys()]));
  const ownedTops = new Set([...owned].map((path) => topName(inSite(path))));
  const unrecorded = distributions.filter(({ record }) => record.size === 0);
  const claimed = new Set(
    unrecorded.flatMap(({ info, name }) =>
      [name, ...textAt(`${info.location}/top_level.txt`).split(/\s+/)].map(topName),
    ),
  );
  const strays = filesOf(entries).filter((file) => !owned.has(file.path) && mayRun(file, inSite(file.path)));
  const groups = groupEntries(strays, ({ path }) => {
    const isAlone = ownedTops.has(topName(inSite(path))) || /^(?:bin|Scripts)\//.test(path);
    return isAlone ? path : siteOf(path) + inSite(path).split("/", 1)[0];
  });
  const loose = [...groups].map(([path, files]): InstalledPackage => {
    const top = topName(inSite(path));
    const { name = top, version = "" } = unrecorded.find((found) => topName(found.name) === top) ?? {};
    const isPlantable = RUNS_AT_START.test(inSite(path)) || ownedTops.has(top);
    const isNamed =
      claimed.has(top) || wantedDistributions([{ name, version, requires: [] }], manifests ?? []).has(name);
    return {
      ...{ path, entries: files, release: version, request: version },
      isWanted: !isPlantable && (manifests === undefined || isNamed),
      isRecorded: recorded.length > 0 && (isPlantable || unrecorded.length === 0) ? false : undefined,
    };
  });
  return [...recorded, ...loose];
}

/** The files that pip installed, by path from the dependency folder. */
function readRecord(info: InstalledEntry): Map<string, { digest: string; size: number | undefined }> {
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

function mayRun({ location, stats }: InstalledEntry, path: string): boolean {
  if (WRITTEN_BY_TOOLS.test(path)) return false;
  if (!/^(?:bin|Scripts)\//.test(path)) return CODE.test(path) && !/^lib(?:64)?\//i.test(path);
  // The interpreter is a link or a binary, and a script in its place is not Python.
  return stats.isFile() && stats.size < 2 ** 16 && textAt(location).startsWith("#!");
}

/** The name by which a path in site-packages is imported. */
function topName(path: string): string {
  return (path.split(/[/.]/, 1)[0] ?? "").toLowerCase().replaceAll("_", "-");
}
