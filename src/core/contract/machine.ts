import type { Grants } from "./command.ts";

/** The container on which the agent works, and on which its work is checked. Durations are in ms. */
export interface MachineSettings {
  /** With both an image and a Dockerfile, the Dockerfile is built only where the image cannot be had. */
  readonly image?: string;
  /** Relative to the contract's file, as `context` is. */
  readonly dockerfile?: string;
  readonly context?: string;
  readonly buildTimeout: number;
  /** Given to the image's entrypoint. Without it, the entrypoint does not run. */
  readonly command?: readonly string[];
  /** Absent for the image's own. */
  readonly workdir?: string;
  readonly copiesWorkspace: boolean;
  readonly cpus?: number;
  /** In bytes. */
  readonly memory?: number;
  readonly gpus?: number | "all";
  /** `checks` is already part of each step's own `network`. */
  readonly network: { readonly agent: boolean; readonly checks: boolean };
  readonly env: Grants["env"];
  /** Absent for root, and "image" for the image's own user. */
  readonly user: { readonly agent?: string; readonly checks?: string };
  readonly ready?: { readonly command: string; readonly timeout: number; readonly interval: number };
  readonly hiddenAt?: string;
  /** While a service runs, the commands get the machine's own files, and not a copy. */
  readonly checksInPlace: boolean;
  /** Folders that are made for the agent. Its log is looked for in the first. */
  readonly logs: readonly string[];
}
