import type { ChildProcessWithoutNullStreams } from "node:child_process";

export const SANDBOX_KINDS = ["bubblewrap", "container", "none"] as const;
export type SandboxKind = (typeof SANDBOX_KINDS)[number];

export interface Sandbox {
  readonly kind: SandboxKind;
  start(job: SandboxJob): RunningJob | Promise<RunningJob>;
  /** Runs a short script of donewhen's own in an overlay. False if that cannot be mounted here, or the script fails. */
  runInOverlay?(mount: Mount, script: string, args?: readonly string[]): boolean;
}

export interface SandboxJob {
  readonly command: readonly string[];
  /** The path of one of the mounts. */
  readonly cwd: string;
  /** Every variable but PATH, which is made from `tools`. */
  readonly env: Readonly<Record<string, string>>;
  /** The host's folders for PATH. A container has its image's instead. */
  readonly tools: readonly string[];
  /**
   * Before the mounts apply: all of the `machine`, or only its `system` folders and tools. An agent needs its login and
   * its tools wherever they are. A check must not depend on anything that the agent left behind.
   */
  readonly view: "machine" | "system";
  readonly network: boolean;
  /** Of two mounts for one path, the later wins. A deeper path wins over the folder that holds it. */
  readonly mounts: readonly Mount[];
}

export interface Mount {
  /** Absolute, with no link on the way. */
  readonly path: string;
  /**
   * An `overlay` is a folder that the job can write to, while the host's stays as it is. Where a sandbox cannot mount
   * one, it is the same as `read`.
   */
  readonly access: "read" | "write" | "hidden" | "overlay";
  /** What the job finds at `path`, where that is not the host's own. */
  readonly from?: string;
  /** A variable that tells the job where it is. */
  readonly variable?: string;
  /** For an overlay whose writes are kept. Only for a sandbox whose `runInOverlay` has worked with them. */
  readonly layers?: Layers;
}

export interface Layers {
  /** Laid over the mount's own folder, lowest first. */
  readonly lower: readonly string[];
  /** Gets the job's writes. */
  readonly upper: string;
  /** An empty folder beside `upper`, for the kernel. */
  readonly work: string;
}

export interface RunningJob {
  readonly child: ChildProcessWithoutNullStreams;
  /** Returns once nothing of the job is running. */
  end(): Promise<void>;
}
