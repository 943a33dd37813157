import { DonewhenError } from "../core/errors.ts";
import type { LoadedContract } from "../io/load-contract.ts";
import type { Agent, SealOptions } from "../run/index.ts";
import type { Home } from "../store/index.ts";

/** What does the job well: a command and its arguments, or a function. Either works in `run.workspace`. */
export type Worker = readonly string[] | Agent;

export interface RehearsalOptions extends Omit<SealOptions, "allowAlreadyDone"> {
  /** How often the job is done. */
  readonly repeat?: number;
  /** A shell command that puts back the sources outside the workspace. It runs before each time. */
  readonly reset?: string;
  /** Gets what a command prints, on either stream. */
  readonly onOutput?: (chunk: Buffer) => void;
}

export interface DryRunPlan {
  /** The owner's home, which lends a scratch folder and records nothing. */
  readonly owner: Home;
  readonly loaded: LoadedContract;
  readonly options: RehearsalOptions;
  /** Whether the job is done more than once, which sources outside the workspace allow only with `reset`. */
  readonly isRepeated: boolean;
  /** What is to do the work. A machine must know it when it starts, to be given its script. */
  readonly reference?: Worker;
}

export function repeatOf({ repeat }: RehearsalOptions, usual: number): number {
  if (repeat === undefined || (Number.isInteger(repeat) && repeat >= 1)) return repeat ?? usual;
  throw new DonewhenError("usage", "repeat takes a whole number from 1, such as 3.");
}
