import type { TestCase } from "../../core/judge/index.ts";

/** Learns one test runner's results from outside the command, so that it also works behind `npm test` or `make test`. */
export type Runner = (context: RunnerContext) => RunnerWatch;

export interface RunnerContext {
  readonly command: string;
  /** The folders of the command's PATH. */
  readonly tools: readonly string[];
  /** The variables that the contract gives the command. */
  readonly env: Readonly<Record<string, string>>;
  /** The copy of the workspace. On the host it may hold only the files that the command wrote. */
  readonly workspace: SharedFolder;
  /** The owner's own workspace, to read a project's files from. */
  readonly project: string;
  /** The command's HOME, on the host. */
  readonly home: string;
  /** An empty folder for reporters and what they write. */
  readonly reports: SharedFolder;
}

export interface SharedFolder {
  readonly onHost: string;
  /** Where the command finds it. */
  readonly inside: string;
}

export interface RunnerWatch {
  /** Added to the command's variables. */
  readonly env?: Readonly<Record<string, string>>;
  /** A program and its arguments, to put before the command. It sees the variables of a container's image. */
  readonly wrapper?: readonly string[];
  /** Gets all that the command prints, as it comes. */
  onOutput?(chunk: Buffer, stream: "stdout" | "stderr"): void;
  /** Called once the command has ended. Undefined if this runner did not run, and empty if it found no test. */
  collect(): Promise<TestCase[] | undefined>;
}
