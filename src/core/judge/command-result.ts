import type { Value } from "../values/value.ts";
import type { RewardEvidence } from "./reward.ts";
import type { TestFacts } from "./tests.ts";

/** `error` says why the command could not be run, which is no fault of the delivery. */
export type CommandEvidence = { readonly id: string } & StepOutcome;

export type StepOutcome = CommandResult | { readonly error: string };

export interface CommandResult extends TestFacts {
  /** The last stage that was reached: the contract's `setup`, starting the server, or the command itself. */
  readonly stage: "setup" | "start" | "command";
  /** The exit code as a shell reports it: a signal is 128 plus its number. Null if the command timed out. */
  readonly exit: number | null;
  readonly stdout: Output;
  readonly stderr: Output;
  /** The last line of stdout that is JSON. */
  readonly json?: Value;
  /** The end of what the server printed. */
  readonly serverLog?: string;
  /** One entry for each file that the check lists under `produces`. */
  readonly files: readonly ProducedFile[];
  readonly tests?: TestCounts | { readonly fault: string };
  /** The line in which a test runner said that it ran nothing. */
  readonly ranNoTests?: string;
  /** The line in which a test runner said that tests failed. */
  readonly testsFailed?: string;
  /** A program that the command needs, which the machine lacks and no delivery could bring. */
  readonly lacks?: string;
  readonly reward?: RewardEvidence;
  /** It was to run in place, for services to see what it writes, and the engine could not do that. */
  readonly wasOnCopy?: true;
}

export interface Output {
  /** Only the end of the output, if it was too long and `cut` is set. */
  readonly text: string;
  readonly cut: boolean;
}

export type ProducedFile = { readonly path: string } & ({ readonly sha256: string } | { readonly fault: string });

/** `failed` includes `errors`. */
export interface TestCounts {
  readonly total: number;
  readonly passed: number;
  readonly failed: number;
  readonly errors: number;
  readonly skipped: number;
}
