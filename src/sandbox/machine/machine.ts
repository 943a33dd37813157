import type { Duplex } from "node:stream";
import type { Mount, Sandbox } from "../sandbox.ts";

export interface MachineOptions {
  /** By default the image's. */
  readonly workdir?: string;
  readonly cpus?: number;
  /** In bytes. */
  readonly memory?: number;
  readonly gpus?: number | "all";
  readonly env: Readonly<Record<string, string>>;
  /** `never` starts and stops sooner than `false`, and cannot be switched on. */
  readonly network: boolean | "never";
  /** Copies of the machine do not get these. */
  readonly mounts: readonly Mount[];
  /** What the image's ENTRYPOINT is given, in place of a command that waits. */
  readonly command?: readonly string[];
}

export interface FreezeOptions {
  /**
   * Under Podman, copies lie on the machine's own files, and so show what its services go on writing. This fixes the
   * files as they are now, which takes longer. Only a copy of an exact freeze can be frozen in its turn.
   */
  readonly isExact?: boolean;
  /** The first job will have no network, so switching it off can begin now. */
  readonly goesOffline?: boolean;
}

export interface CopyOutOptions {
  /** For a private folder whose reader follows no link: keeps links that lead out or nowhere, and exact modes, setuid too. */
  readonly keepsLinks?: boolean;
}

/** A container that lives from job to job. With its copies it has one network, so jobs that differ on that take turns. */
export interface Machine {
  readonly workdir: string;
  /** The top of each file system that holds its own files, for `find -xdev`. */
  readonly roots: readonly string[];
  readonly imageUser: string;
  /**
   * Runs jobs on the machine itself, by default as root. What a job leaves running lives on, and a job that is cut off
   * is ended. A job has the network if both it and `setNetwork` say so. It cannot add mounts.
   */
  sandbox(user?: string): Sandbox;
  /** Copies a file to `path`, or lays a folder's content over what is there. By default root owns the copy. */
  copyIn(hostPath: string, path: string, owner?: string): Promise<void>;
  /** False if there is nothing at `path`. A link at `path` itself is followed, on the machine. */
  copyOut(path: string, hostPath: string, options?: CopyOutOptions): Promise<boolean>;
  /** Loopback always stays. */
  setNetwork(isOn: boolean): Promise<void>;
  freeze(options?: FreezeOptions): Promise<FrozenMachine>;
  /** A TCP connection from inside its network. The error's `code` is ECONNREFUSED if nothing answers. */
  connect(host: string, port: number): Promise<Duplex>;
  isRunning(): boolean;
  /** For the machine itself, this also removes all that was made from it. */
  remove(): Promise<void>;
}

/** The machine as it was left. Its copies reach the live services, which see nothing of them. */
export interface FrozenMachine {
  /** Each job gets a throw-away copy, with the job's own mounts and network. */
  sandbox(user?: string): Sandbox;
  /**
   * The same on the machine's own files, so that its services see what a job writes, though not the job's mounts. Only
   * where copies lie on those files.
   */
  inPlace(user?: string): Sandbox | undefined;
  /** A copy that outlives one job. */
  start(options: { readonly mounts: readonly Mount[]; readonly network: boolean }): Promise<Machine>;
  copyOut(path: string, hostPath: string, options?: CopyOutOptions): Promise<boolean>;
  remove(): Promise<void>;
}
