import type { Place } from "./problem.ts";
import type { Condition } from "./selector.ts";

/** The source through which checks read what commands produced. */
export const OUTPUTS = "outputs";

/** A reward that is 1 where pytest's summary shows no failure, and otherwise 0. */
export const PYTEST_REWARD = "pytest";

/** The parts of a contract that say where commands run, and what they and the agent may see. */
export interface CommandSettings {
  /** Globs for the agent's files that count. Absent where the whole workspace does. */
  readonly deliver?: readonly string[];
  readonly protect: readonly string[];
  readonly setup?: Step;
  /** Mending `setup` is the agent's task, so that it failed at the seal excuses nothing. */
  readonly mendsSetup: boolean;
  /** A folder, relative to the contract's file. */
  readonly hidden?: string;
  readonly sandbox: SandboxSettings;
  readonly requiresIsolation: boolean;
}

/** One shell command in the sandbox. */
export interface Step {
  readonly command: string;
  readonly network: boolean;
  readonly timeout: number;
  /** A server to bring up first. `ready` is a command or a URL. */
  readonly server?: { readonly start: string; readonly ready?: string };
  /** Paths in the workspace, with `/` between folders. */
  readonly produces: readonly string[];
  readonly junit?: string;
  /** The folder in which the command writes its reward, or `PYTEST_REWARD`. */
  readonly reward?: string;
}

export interface CommandCheck extends Step {
  readonly kind: "command";
  /** "done.2": how evidence names this command's result. */
  readonly id: string;
  readonly name: string;
  readonly hint?: string;
  readonly deliver?: readonly string[];
  readonly expect: readonly Condition[];
  readonly tests: TestPolicy;
  readonly at: Place;
}

/** What may become of a command's tests. The globs name tests or their files. */
export interface TestPolicy {
  readonly mayFail: readonly string[];
  readonly mayChange: readonly string[];
  /** A test that failed at the seal may go on failing. */
  readonly allowsOldFailures: boolean;
  /** A test that was dropped or changed asks for a review, and is no failure. */
  readonly reviewsChanges: boolean;
}

interface SandboxSettings {
  readonly image?: string;
  readonly agent: Grants;
  readonly checks: Grants;
}

/** What a sandbox gets besides its defaults. */
export interface Grants {
  readonly read: readonly string[];
  readonly write: readonly string[];
  /** A null value passes the variable on from the owner's environment. */
  readonly env: ReadonlyMap<string, string | null>;
}

/** The name of the owner's variable that a grant passes on. Undefined where it writes out a value. */
export function ownersVariable(name: string, written: string | null): string | undefined {
  return written === null ? name : /^\$\{env\.([^{}]+)\}$/.exec(written)?.[1];
}
