import { createHash } from "node:crypto";
import { createReadStream, readdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { briefOf, type Contract, LEVELS, resolveParams, urlChecks } from "../core/contract/index.ts";
import { DonewhenError, suggest } from "../core/errors.ts";
import { type Fields, isFields, parseJson, stringifyJson, type Value } from "../core/values/index.ts";
import { isTaskFolder, type LoadedContract, loadContract } from "../io/load-contract.ts";
import {
  type OutsideSource,
  outsideSources,
  refuseSetup,
  type SealOptions,
  secretsOf,
  withAgentEnv,
  withSolution,
  workspaceOf,
} from "../run/index.ts";
import { realPath } from "../sandbox/index.ts";
import { isServer, withVariables } from "../sources/index.ts";
import type { Task } from "./history.ts";
import type { EvalOptions } from "./options.ts";

/** A task, and what it takes to seal a run of it. */
export interface PlannedTask {
  readonly task: Task;
  readonly loaded: LoadedContract;
  readonly workspace: string;
  readonly given: NonNullable<SealOptions["params"]>;
}

const CONTRACT_NAME = /\.done\.(?:ya?ml|json)$/i;

const OWN_TO_A_RUN = /DONEWHEN_SLOT|\$\{run\.id\}/;

/** One task for each contract, variant and brief level. Any fault in them is found before the first run. */
export async function planTasks(paths: readonly string[], options: EvalOptions): Promise<PlannedTask[]> {
  const files = await loadAll(findContracts(paths));
  const contracts = files.map(({ loaded }) => loaded.contract);
  refuseStrays("parameter", Object.keys(options.params ?? {}), contracts, ({ params }) => [...params.keys()]);
  refuseStrays("variant", options.variants ?? [], contracts, ({ variants }) => [...variants.keys()]);
  refuseStrays("brief level", options.levels?.filter((level) => level !== "all") ?? [], contracts, levelsOf);

  const planned: PlannedTask[] = [];
  for (const { file, loaded } of files) {
    const { contract } = loaded;
    refuseSetup(options.agentSetup, contract);
    if (options.agent === "solution") withSolution(loaded, {});
    if (contract.machine !== undefined && typeof options.agent === "function") {
      throw new DonewhenError(
        "usage",
        `${contract.name} has a machine, on which a function cannot run. Give a command.`,
      );
    }
    const digest = await contractDigest(loaded);
    const workspace = workspaceOf(loaded, options.workspace);
    const given = Object.fromEntries(Object.entries(options.params ?? {}).filter(([key]) => contract.params.has(key)));
    const hasNamesake = contracts.some((other) => other !== contract && other.name === contract.name);
    const label = hasNamesake ? `${contract.name} (${relative(".", file)})` : contract.name;
    const idle = loaded.document.done === "nothing";
    const scored = loaded.document.score !== undefined;
    for (const variant of chosenVariants(contract, options)) {
      const params = stringifyJson(resolveParams(contract, given, variant));
      for (const level of chosenLevels(contract, options)) {
        const name = [label, variant, level].filter((part) => part !== undefined).join(" / ");
        const task = { name, contract: contract.name, digest, variant, level, params, idle, scored };
        planned.push({ task, loaded: withAgentEnv(loaded, options.agentEnv), workspace, given });
      }
    }
  }
  if (planned.length > 0) return planned;
  throw new DonewhenError("usage", "No contract has both one of these variants and one of these brief levels.");
}

/** A benchmark often holds several tasks that cannot run here. All are named at once, and none is left out in silence. */
async function loadAll(paths: readonly string[]): Promise<{ file: string; loaded: LoadedContract }[]> {
  const files: { file: string; loaded: LoadedContract }[] = [];
  const faults: string[] = [];
  for (const file of paths) {
    try {
      files.push({ file, loaded: await loadContract(file) });
    } catch (error) {
      if (paths.length === 1 || !isTaskFolder(file) || !(error instanceof DonewhenError)) throw error;
      faults.push(error.message);
    }
  }
  if (faults.length === 0) return files;
  const head = `${faults.length} of these ${paths.length} tasks cannot run. Move them away, or name only the others.`;
  throw new DonewhenError("invalid_contract", [head, ...faults].join("\n  "));
}

export function outsideOf({ loaded, task, workspace }: PlannedTask): OutsideSource[] {
  return outsideSources(loaded.contract, parseJson(task.params) as Fields, workspace);
}

function chosenVariants({ variants }: Contract, { variants: wanted }: EvalOptions): (string | undefined)[] {
  if (wanted !== undefined && wanted.length > 0) return [...variants.keys()].filter((name) => wanted.includes(name));
  return variants.size > 0 ? [...variants.keys()] : [undefined];
}

function chosenLevels(contract: Contract, { levels: wanted = [] }: EvalOptions): (string | undefined)[] {
  const levels = levelsOf(contract);
  if (wanted.length === 0 || levels.length === 0) return [briefOf(contract, undefined).level];
  return levels.filter((level) => wanted.includes("all") || wanted.includes(level));
}

function levelsOf({ task }: Contract): string[] {
  return typeof task === "string" ? [] : LEVELS.filter((level) => task[level] !== undefined);
}

function refuseStrays(
  noun: string,
  wanted: readonly string[],
  contracts: readonly Contract[],
  namesIn: (contract: Contract) => string[],
): void {
  const known = [...new Set(contracts.flatMap(namesIn))];
  const stray = wanted.find((name) => !known.includes(name));
  if (stray === undefined) return;
  const code = noun === "parameter" ? "invalid_param" : "usage";
  throw new DonewhenError(code, `No contract here has the ${noun} "${stray}".${suggest(stray, known)}`);
}

const byName = new Intl.Collator("en", { numeric: true }).compare;

/** Each file as given, and the contracts in and below each folder. None comes twice. */
function findContracts(paths: readonly string[]): string[] {
  if (paths.length === 0) throw new DonewhenError("usage", "Name a contract, or a folder of them.");
  const files = paths.flatMap((path) => {
    if (!isFolder(path)) return path;
    const found = contractsBelow(path);
    if (found.length > 0) return found;
    throw new DonewhenError("contract_not_found", `The folder ${path} holds no *.done.yaml file and no task folder.`);
  });
  return [...new Map(files.map((file) => [realPath(file), file])).values()];
}

function contractsBelow(folder: string): string[] {
  if (isTaskFolder(folder)) return [folder];
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .sort((a, b) => byName(a.name, b.name))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return contractsBelow(path);
      return CONTRACT_NAME.test(entry.name) ? path : [];
    });
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    // If it is no folder, reading it as a file gives the right error.
    return false;
  }
}

/** A digest that is the same for contracts that differ only in comments, layout, the order of keys or location. */
async function contractDigest(loaded: LoadedContract): Promise<string> {
  const { workspace: _place, ...terms } = loaded.document;
  const hash = createHash("sha256").update(stringifyJson(inOrder(terms)));
  for (const folder of secretsOf(loaded).filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory())) {
    for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }).sort()) {
      const stats = statSync(join(folder, name), { throwIfNoEntry: false });
      if (!stats?.isFile()) continue;
      hash.update(JSON.stringify([name, stats.size]));
      for await (const chunk of createReadStream(join(folder, name))) hash.update(chunk);
    }
  }
  return hash.digest("hex");
}

function inOrder(value: Value): Value {
  if (Array.isArray(value)) return value.map(inOrder);
  if (!isFields(value)) return value;
  const names = Object.keys(value).sort();
  return Object.fromEntries(names.map((name) => [name, inOrder(value[name] ?? null)]));
}

/** Refuses an eval in which one run would see what another left, and says how many runs can safely go at a time. */
export function safeJobs(tasks: readonly PlannedTask[], jobs: number, { reset, warn }: EvalOptions): number {
  const outside = withVariables({ DONEWHEN_SLOT: "1" }, () =>
    tasks.flatMap((planned) =>
      outsideOf(planned).map(({ source }) => {
        return { source, place: `${planned.loaded.locate(source.at)}: the source ${source.name}` };
      }),
    ),
  );
  const [first] = outside;
  if (first !== undefined && reset === undefined) {
    const inside = isServer(first.source) ? "" : ", or name it by a relative path inside the workspace";
    const fault = "lies outside each run's copy of the workspace, so a run would see what the last one left";
    throw new DonewhenError(
      "usage",
      `${first.place} ${fault}. Give --reset with a command that puts it back${inside}.`,
    );
  }
  const refreshed = tasks.flatMap(({ loaded }) => loaded.contract.sources).find(({ refresh }) => refresh !== undefined);
  if (refreshed !== undefined && reset === undefined) {
    warn?.(`The source ${refreshed.name} is exported by a command. If that reads outside the workspace, give --reset.`);
  }
  const shared =
    outside.find(({ source }) => !OWN_TO_A_RUN.test(source.location))?.place ?? tasks.flatMap(sharedPorts)[0];
  if (shared === undefined || jobs === 1) return jobs;
  const advice = "To run side by side, give each slot its own by putting ${env.DONEWHEN_SLOT} in its location.";
  warn?.(`${shared} is the same for every run, so they go one at a time. ${advice}`);
  return 1;
}

/** Without a machine, runs share the host's network, and one could pass on another's server or find its port taken. */
function sharedPorts({ loaded: { contract, document, locate } }: PlannedTask): string[] {
  if (contract.machine !== undefined) return [];
  const urls = urlChecks(contract).filter(({ server }) => !OWN_TO_A_RUN.test(server.location));
  if (urls.length > 0) return urls.map(({ at }) => `${locate(at)}: this URL`);
  const mayShare = contract.keepsRunning && !OWN_TO_A_RUN.test(stringifyJson(document));
  return mayShare ? [`${locate(["keep_running"])}: the port of the agent's server`] : [];
}
