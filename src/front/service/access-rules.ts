import { lookup } from "node:dns/promises";
import { readdirSync, statSync } from "node:fs";
import { BlockList, isIPv6 } from "node:net";
import { dirname, join, relative, sep } from "node:path";
import { type Place, type Source, type SourceKind, urlChecks } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import type { LoadedContract } from "../../io/load-contract.ts";
import type { RunContext, SourceGuard } from "../../observe/index.ts";
import { isWithin, realPath, realPaths } from "../../sandbox/index.ts";
import { decoded, isServer, locationOf, variablesOf } from "../../sources/index.ts";
import type { AccessRules, Service } from "./service.ts";

const HOST_OPTIONS = /^(?:host|hostaddr|socket|socket_?path|unix_?socket)$/i;

const MAX_TARGETS = 10;

const OWN_NAMES = /^(?:ledger\..*|secret.*|keys|snapshots|tmp|cache|http.*)$/i;
const SYSTEM_FOLDERS = realPaths(["/proc", "/sys", "/dev", "/etc", "/run"]);

/**
 * Builds the guard that applies the access rules. It runs before every read, because a parameter or a link can move a
 * source after its contract was stored.
 */
export function guardSources(rules: AccessRules, isOnPostgres: boolean): SourceGuard {
  return async (source, context) => {
    admitVariables(rules, source);
    const { target } = locationOf(source, context, context.workspace);
    if (!isServer(source)) return admitPath(rules, context.home, source.kind, target);
    const url = parsed(target);
    if (source.kind === "postgres") admitPassword(rules, url);
    for (const host of [...hostsOf(url), ...tokenHosts(source, context)]) await admitHost(rules, host);
    if (source.kind === "postgres" && isOnPostgres && (await (await import("./own-database.ts")).holdsLedger(target))) {
      throw new DonewhenError("contract_refused", "it is the service's own database, which no contract may read.");
    }
  };
}

function admitVariables({ allowEnv }: AccessRules, source: Source): void {
  const unlisted = variablesOf(source).find((name) => !allowEnv.includes(name));
  if (unlisted === undefined) return;
  throw new DonewhenError(
    "contract_refused",
    `the variable ${unlisted} is not one that contracts may read. The operator lists those with --allow-env.`,
  );
}

function admitPassword({ allowEnv }: AccessRules, url: URL): void {
  // Without a password in the URL, the driver would send PGPASSWORD to whichever server the contract names.
  const hasPassword = url.password !== "" || Boolean(url.searchParams.get("password"));
  if (!hasPassword && process.env.PGPASSWORD && !allowEnv.includes("PGPASSWORD")) {
    throw new DonewhenError(
      "contract_refused",
      "its URL has no password, and PGPASSWORD is not listed with --allow-env.",
    );
  }
}

function hostsOf(url: URL): string[] {
  const options = url.protocol.startsWith("http") ? [] : [...url.searchParams];
  return [
    decoded(url.hostname) || "localhost",
    ...options.flatMap(([name, value]) => (HOST_OPTIONS.test(name) ? value : [])),
  ];
}

function tokenHosts(source: Source, context: RunContext): string[] {
  const auth = source.http?.auth;
  if (auth?.kind !== "oauth2") return [];
  const { target } = locationOf({ ...source, location: auth.tokenUrl }, context, context.workspace);
  // A token URL that is not absolute is a path on the source's own host, which is checked already.
  return URL.canParse(target) ? hostsOf(new URL(target)) : [];
}

function parsed(target: string): URL {
  // With a socket there is no host to name, which `URL` does not accept after a user.
  const text = target.replace(/^(\w+:\/\/[^/]*@)\//, "$1localhost/");
  if (URL.canParse(text)) return new URL(text);
  throw new DonewhenError("contract_refused", "its URL is not valid. Percent-encode any of / ? # @ in a password.");
}

/**
 * Applies the access rules when a contract is stored. Paths and hosts that depend on a run's parameters are checked at
 * the seal.
 */
export async function validateAccess(
  { settings, guard, home }: Service,
  { contract, locate }: LoadedContract,
): Promise<void> {
  const at = async (place: Place, validate: () => Promise<void> | void): Promise<void> => {
    try {
      await validate();
    } catch (error) {
      // Any other fault, such as a variable that is not set yet, is the seal's to report.
      if (error instanceof DonewhenError && error.code === "contract_refused")
        throw new DonewhenError(error.code, `${locate(place)}: ${place.join(".")} is refused: ${error.message}`);
    }
  };
  const context = {
    contract,
    run: "run",
    params: {},
    workspace: settings.workspace,
    home: home.path,
    salt: () => new Uint8Array(),
  };
  if (contract.user !== undefined) {
    const advice = "Rehearse with donewhen eval or run on your own machine, and store the contract without user.";
    throw new DonewhenError("contract_refused", `${locate(["user"])}: the service plays no customer. ${advice}`);
  }
  for (const source of [...contract.sources, ...urlChecks(contract).map(({ server }) => server)]) {
    const isFixed = !/\$\{(?!\s*env\.)/.test(source.location);
    await at(source.at, () => (isFixed ? guard(source, context) : admitVariables(settings, source)));
  }
  if (contract.notify.length > MAX_TARGETS)
    throw new DonewhenError("contract_refused", `${locate(["notify"])}: notify takes at most ${MAX_TARGETS} URLs.`);
  for (const [index, url] of contract.notify.entries())
    await at(["notify", index], () => admitHost(settings, new URL(url).hostname));
}

// Where clouds hand out a machine's own credentials.
const METADATA = new BlockList();
METADATA.addSubnet("169.254.0.0", 16);
METADATA.addAddress("100.100.100.200");
METADATA.addSubnet("fe80::", 10, "ipv6");
METADATA.addAddress("fd00:ec2::254", "ipv6");

/** With `--allow-host`, admits only the hosts listed. Without it, admits any host that has no link-local address. */
export async function admitHost({ allowHosts }: AccessRules, written: string): Promise<void> {
  const host = written.replace(/^\[(.*)\]$/, "$1").toLowerCase();
  if (allowHosts.some((allowed) => matches(allowed.toLowerCase(), host))) return;
  if (allowHosts.length > 0) {
    throw new DonewhenError(
      "contract_refused",
      "its host is not one that this service may reach. The operator lists those with --allow-host.",
    );
  }
  // A name that does not resolve fails soon enough, with a better message.
  const addresses = host.startsWith("/") ? [] : await lookup(host, { all: true }).catch(() => []);
  if (addresses.some(({ address }) => isMetadataAddress(address))) {
    throw new DonewhenError("contract_refused", "its host has a link-local address, which only --allow-host opens.");
  }
}

export function isMetadataAddress(address: string): boolean {
  return METADATA.check(address, isIPv6(address) ? "ipv6" : "ipv4");
}

function matches(allowed: string, host: string): boolean {
  return allowed.startsWith("*.") ? host.endsWith(allowed.slice(1)) : host === allowed;
}

/**
 * Checks a path after resolving symbolic links. Links inside a folder of exports are checked too, because the reader
 * follows them.
 */
function admitPath(rules: AccessRules, home: string, kind: SourceKind, target: string): void {
  const isFolder = kind === "export" && statSync(target, { throwIfNoEntry: false })?.isDirectory();
  const inside = isFolder ? readdirSync(target, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink()) : [];
  for (const path of [target, ...inside.map(({ name }) => join(target, name))]) {
    const fault = faultOf(rules, home, kind, realPath(path));
    if (fault !== undefined) throw new DonewhenError("contract_refused", fault);
  }
}

function faultOf(
  { workspace, allowPaths }: AccessRules,
  home: string,
  kind: SourceKind,
  path: string,
): string | undefined {
  const root = realPath(workspace);
  // A `files` source that contains the home skips it by itself, but would still read a signing key kept elsewhere.
  const holdsKey = realPaths([process.env.DONEWHEN_SIGNING_KEY || undefined]).some((key) => isWithin(key, path));
  if (isOwnState(path, realPath(home), root) || (kind === "files" && holdsKey))
    return "it holds the service's own state, which no contract may read.";
  if (realPaths(allowPaths).some((folder) => isWithin(path, folder))) return undefined;

  const advice = "The operator can open it with --allow-path.";
  const isTable = kind !== "files";
  // Started in /, as init systems do, the service has no folder of its own.
  const isInside = dirname(root) !== root && isWithin(path, root);
  const steps = (isInside ? path.slice(root.length) : path).split(sep);
  if (
    steps.some((step) => step.startsWith(".")) ||
    (!isInside && SYSTEM_FOLDERS.some((folder) => isWithin(path, folder)))
  ) {
    return `it is hidden or belongs to the system, and credentials are kept in such places. ${advice}`;
  }
  return isInside || (isTable && allowPaths.length === 0) ? undefined : `it is outside the service's folder. ${advice}`;
}

/**
 * Whether `path` is the service's own state. That is all of the home, unless the workspace lies inside the home: then
 * only donewhen's own files count.
 */
function isOwnState(path: string, home: string, workspace: string): boolean {
  if (!isWithin(path, home)) return false;
  return !isWithin(workspace, home) || path === home || OWN_NAMES.test(relative(home, path).split(sep)[0] ?? "");
}
