import { DonewhenError } from "../../core/errors.ts";
import type { LoadedContract } from "../../io/load-contract.ts";
import type { Launch } from "./launch.ts";

/** Puts a task folder's own solution in the agent's place. */
export function withSolution<T extends Partial<Launch>>(
  loaded: LoadedContract,
  launch: T,
): T & Pick<Launch, "command"> {
  const { contract, reference } = loaded;
  if (reference === undefined) {
    const wanted = "a task folder with solution/solve.sh, solution.sh or solution.yaml";
    throw new DonewhenError("usage", `${contract.name} has no solution of its own. That takes ${wanted}.`);
  }
  if (reference.fault !== undefined) throw reference.fault;
  return { ...launch, command: reference.command, files: reference.files, env: { ...launch.env, ...reference.env() } };
}
