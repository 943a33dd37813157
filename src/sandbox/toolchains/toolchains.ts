import type { SharedFolder } from "../runners/runner.ts";
import type { Mount, SandboxJob } from "../sandbox.ts";

/** Where the owner's languages keep what they need beyond PATH. It is found at the seal, so an agent cannot move it. */
export interface Toolchains {
  /** Compilers, interpreters and the like. Checks see them, and a sandboxed agent cannot change them. */
  readonly installed: readonly string[];
  /** Each is there only where its tool is installed. The caches among them need not exist yet. */
  readonly homes: Readonly<Partial<Record<ToolHome, string>>>;
  /** The owner's choices of a version. */
  readonly variables: Readonly<Record<string, string>>;
  /** The virtual environment in the workspace that was activated, from the workspace. */
  readonly venv?: string;
}

export type ToolHome =
  | "goModules"
  | "goBuilds"
  | "rustup"
  | "cargo"
  | "maven"
  | "mavenRepository"
  | "gradle"
  | "pythonUser"
  | "corepack"
  | "pnpm"
  | "yarn";

export interface StepPlace {
  readonly toolchains: Toolchains;
  readonly isSandboxed: boolean;
  /** The owner's workspace, and where the command finds its copy. */
  readonly workspace: SharedFolder;
  readonly home: SharedFolder;
  readonly secrets: readonly string[];
  readonly scratch: string;
}

export interface Supply extends StepPlace {
  readonly job: SandboxJob;
  /** Whether the command is to download into its own home: it has the network, or an earlier one has done so. */
  downloads(ownFolder: string): boolean;
  /** A new folder that the command can write to. */
  folder(name: string): SharedFolder & { readonly mount: Mount };
}

/** What one tool needs to work in a check. */
export interface Provision {
  readonly env?: Readonly<Record<string, string>>;
  /** The owner's files and folders, to be seen at their own paths. */
  readonly shown?: readonly string[];
  /** The same, for a tool that may want to write there. */
  readonly overlaid?: readonly string[];
  readonly mounts?: readonly Mount[];
}
