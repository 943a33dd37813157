import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import {
  type Contract,
  ContractProblem,
  compileContract,
  describePlace,
  fromJavaScript,
  type Place,
  readYaml,
  validateShape,
  type YamlFile,
} from "../core/contract/index.ts";
import { DonewhenError } from "../core/errors.ts";
import { type Fields, isFields } from "../core/values/index.ts";
import { readContractText } from "./contract-text.ts";
import type { TaskSolution } from "./task-folder/index.ts";

export { readContractText, type TaskSolution };

export interface LoadedContract {
  readonly contract: Contract;
  /** The contract as written, with its name filled in. This is what a seal stores. */
  readonly document: Fields;
  /** Absent for a contract given as an object. */
  readonly file?: string;
  /** A task folder's own solution. */
  readonly reference?: TaskSolution;
  /** A task folder's other files that the agent must not see. */
  readonly secrets?: readonly string[];
  /** Those of its secrets that its Dockerfile copies from by name, and that the build therefore gets. */
  readonly builtFrom?: readonly string[];
  /** Of a task folder's settings that have no effect. */
  readonly warnings?: readonly string[];
  locate(at: Place): string;
}

export async function loadContract(input: string | object): Promise<LoadedContract> {
  if (typeof input !== "string") return contractFromYaml(readObject(input));
  const folder = basename(input) === "task.toml" ? dirname(input) : input;
  if (!isTaskFolder(folder)) return contractFromYaml(readYaml(await readContractText(input), input), input);
  const { document, file, locate, ...rest } = await (await import("./task-folder/index.ts")).readTaskFolder(folder);
  return { ...contractFromYaml({ document: fromJavaScript(document, []), locate }, file), ...rest };
}

/** Whether this is a task in Harbor's form, or in Terminal-Bench's older one. */
export function isTaskFolder(path: string): boolean {
  const has = (name: string): boolean => existsSync(join(path, name));
  return has("task.toml") || (has("task.yaml") && has("run-tests.sh"));
}

export function contractFromYaml({ document: written, locate }: YamlFile, path?: string): LoadedContract {
  try {
    if (written === null) throw new ContractProblem([], "this contract is empty. `donewhen init` starts one.");
    validateShape(written);
    const name = path === undefined ? "contract" : basename(path).replace(/(\.done)?\.(ya?ml|json)$/i, "");
    const document = { name, ...(isFields(written) ? written : {}) };
    return { contract: compileContract(document), document, file: path && resolve(path), locate };
  } catch (error) {
    throw located(error, locate);
  }
}

/** A contract given as an object, as if it had been read from a file. */
export function readObject(input: unknown): YamlFile {
  const locate = (at: Place): string => describePlace(["contract", ...at]);
  try {
    return { document: fromJavaScript(input, []), locate };
  } catch (error) {
    throw located(error, locate);
  }
}

/** Puts the file and line in front of a contract's fault. Any other error passes through. */
export function located(error: unknown, locate: YamlFile["locate"]): unknown {
  return error instanceof ContractProblem
    ? new DonewhenError(error.code, `${locate(error.at)}: ${error.message}`)
    : error;
}
