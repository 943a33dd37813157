import { DonewhenError } from "../core/errors.ts";
import type { Agent, SealOptions } from "../run/index.ts";
import type { RunRecord } from "./history.ts";

/** As for `guard`, and told which repeat and slot it is, both from 1. */
type EvalAgent = (run: Parameters<Agent>[0] & { readonly repeat: number; readonly slot: number }) => unknown;

export interface EvalOptions extends Pick<SealOptions, "params" | "workspace" | "allowAlreadyDone"> {
  /** A program and its arguments, a function that works in `run.workspace`, or each task folder's own solution. */
  readonly agent: readonly string[] | EvalAgent | "solution";
  /** A shell command that installs the agent's own program on each run's machine, before the seal. */
  readonly agentSetup?: string;
  /** The names of variables that the agent gets, as if each contract had them under `sandbox.agent.env`. */
  readonly agentEnv?: readonly string[];
  /** Runs of each task. Default 1. */
  readonly repeat?: number;
  /** Runs at a time. Default 1. */
  readonly jobs?: number;
  /** A shell command that puts sources outside the workspace back before each run. */
  readonly reset?: string;
  /** Default: every variant. */
  readonly variants?: readonly string[];
  /** Brief levels, or `["all"]`. Default: each contract's vaguest. */
  readonly levels?: readonly string[];
  /** What reports call this eval. */
  readonly name?: string;
  /** The eval to go on with, or false for a new one. Default: the same eval, if it was left unfinished. */
  readonly resume?: string | false;
  /** Starts no more runs. The eval can be resumed. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: EvalProgress) => void;
  /** Gets what the agent and `reset` print. */
  readonly output?: (chunk: Buffer) => void;
  readonly warn?: (message: string) => void;
}

export interface EvalProgress {
  readonly eval: string;
  readonly planned: number;
  /** Includes the runs from before the eval was resumed. */
  readonly ended: number;
  /** The run that has just ended, and absent at the start. */
  readonly last?: RunRecord;
}

const LIMITS = { repeat: 10_000, jobs: 256 };

export function countOption(name: keyof typeof LIMITS, given: number | string | undefined): number {
  const text = String(given ?? 1);
  if (/^[1-9]\d*$/.test(text) && Number(text) <= LIMITS[name]) return Number(text);
  throw new DonewhenError("usage", `--${name} takes a whole number from 1 to ${LIMITS[name]}, not "${text}".`);
}
