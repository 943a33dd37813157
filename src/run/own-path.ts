import { existsSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { resolveParams, runsCommands } from "../core/contract/index.ts";
import { DonewhenError } from "../core/errors.ts";
import type { LoadedContract } from "../io/load-contract.ts";
import type { RunContext } from "../observe/index.ts";
import {
  chooseSandbox,
  type FoundEntry,
  isToolCache,
  isWithin,
  pythonOnPath,
  realPath,
  trustedTools,
  walkTree,
  workspaceFingerprint,
} from "../sandbox/index.ts";
import { isServer, locationOf } from "../sources/index.ts";
import type { Home } from "../store/index.ts";
import { type Run, type SealOptions, sealLoaded } from "./seal/seal.ts";

// A project may hold its own absolute path, as after `pip install -e`. In a copy, that path must not lead to the original.

const LARGEST_SEARCHED = 2 ** 16;
const IN_ENVIRONMENT =
  /^(.*)\/(?:(?:bin|Scripts)\/[^/]+|(?:lib(?:64)?\/[^/]+|Lib)\/site-packages\/[^/]+\.(?:pth|egg-link|py))$/;

/** Seals a run in `copy`, which sandboxes then show at the path of the original. */
export async function sealCopy(
  home: Home,
  loaded: LoadedContract,
  options: SealOptions,
  { copy, original: given }: { readonly copy: string; readonly original: string },
): Promise<Run> {
  const original = realpathSync(given);
  const { sources, sandbox } = loaded.contract;
  const values = { run: "run", params: resolveParams(loaded.contract, options.params ?? {}, options.variant) };
  // The agent must be able to reach a source that the contract names by its absolute path.
  const holdsSource = sources
    .filter((source) => !isServer(source))
    .map((source) => realPath(locationOf(source, values, copy).target))
    .some((target) => isWithin(target, original) && !isWithin(target, copy));
  const { image } = sandbox;
  const search = { tools: trustedTools(original), image };
  const found = await chooseSandbox([image === undefined ? "bubblewrap" : "container"], search);
  if (holdsSource || "lack" in found) moveEnvironments(original, copy);
  if ("lack" in found && runsCommands(loaded.contract)) await refuseOutsideInstall(original, search.tools);
  return sealLoaded(home, loaded, { ...options, workspace: copy, mountedAt: holdsSource ? undefined : original });
}

/**
 * Lets an agent with no sandbox work in a copy. Nothing can keep it from the original, so that is watched where the
 * project may lead it there. If the original changes, donewhen warns, and if only the original does, the run gets no verdict.
 */
export async function watchOriginal<T>(
  context: RunContext,
  warn: (message: string) => void,
  work: () => Promise<T>,
): Promise<T> {
  const { workspace: copy, mountedAt: original } = context;
  const holder = fileWithOwnPath(context);
  if (original === undefined || holder === undefined) return work();
  const except = [realPath(context.home), copy];
  const originalBefore = workspaceFingerprint(original, except);
  const copyBefore = workspaceFingerprint(copy, []);
  const result = await work();
  if (workspaceFingerprint(original, except) === originalBefore) return result;
  const fault = `${original} changed while an agent with no sandbox had a copy of it, and ${holder} holds its path.`;
  const message = `${fault} See that it is as it should be. Under bubblewrap, an agent that is a command finds its copy at that path.`;
  if (workspaceFingerprint(copy, []) === copyBefore) throw new DonewhenError("isolation_unavailable", message);
  warn(message);
  return result;
}

/** A file of the copy that holds the path of the original. */
export function fileWithOwnPath({ workspace: copy, mountedAt: original }: RunContext): string | undefined {
  if (original === undefined) return undefined;
  const path = pathPattern(original);
  for (const entry of smallFiles(copy)) if (path.test(readFileSync(entry.location, "utf8"))) return entry.path;
  return undefined;
}

/** Where no sandbox shows the copy at the original's path, its Python environments are made to lead to the copy. */
function moveEnvironments(original: string, copy: string): void {
  const path = new RegExp(pathPattern(original), "g");
  for (const { location } of smallFiles(copy)) {
    const environment = IN_ENVIRONMENT.exec(location.toString().replaceAll("\\", "/"))?.[1];
    if (environment === undefined || !existsSync(join(environment, "pyvenv.cfg"))) continue;
    const text = readFileSync(location, "utf8");
    const moved = text.replace(path, () => copy);
    if (moved !== text && !text.includes("\0")) writeFileSync(location, moved);
  }
}

/** An editable install in a Python outside the workspace has no copy, so commands would test the original. */
async function refuseOutsideInstall(original: string, tools: readonly string[]): Promise<void> {
  if (!["pyproject.toml", "setup.py"].some((name) => existsSync(join(original, name)))) return;
  const path = pathPattern(original);
  for (const { root } of await pythonOnPath(original, tools)) {
    const links = readdirSync(root).filter((name) => /\.(?:pth|egg-link)$|^_+editable.*\.py$/.test(name));
    const link = links.find((name) => path.test(readFileSync(join(root, name), "utf8")));
    if (link === undefined) continue;
    const fault = `${join(root, link)} leads to ${original}, so with no sandbox the commands would test that and not the agent's copy.`;
    const advice = "Install the project in a virtual environment inside the workspace instead, or use a sandbox.";
    throw new DonewhenError("isolation_unavailable", `${fault} ${advice}`);
  }
}

function* smallFiles(root: string): Generator<FoundEntry> {
  for (const entry of walkTree(root, { skips: (path) => path === ".git" || isToolCache(path) })) {
    if (entry.kind === "file" && entry.size <= LARGEST_SEARCHED) yield entry;
  }
}

/** Matches the path where it is whole, or the start of a longer one. */
function pathPattern(path: string): RegExp {
  return new RegExp(`(?<![\\w.-])${path.replace(/[^\w/]/g, "\\$&")}(?![\\w.-])`);
}
