import { join } from "node:path";
import type { Contract } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import type { RunContext } from "../../observe/index.ts";
import type { CheckedMachine } from "../../sandbox/index.ts";
import type { Home } from "../../store/index.ts";

/** A run's context while its machine is read. `workspace` is then the host's copy of `workdir`. */
export interface MachineContext extends RunContext {
  readonly machine?: {
    readonly image: string;
    /** The owner's workspace. */
    readonly original: string;
    /** Whether the agent has written any file on the machine, or left a process running. */
    readonly isTouched?: () => Promise<boolean>;
    /** Throws why the machine cannot be read. */
    open(): CheckedMachine;
  };
}

export interface MachineReader {
  isRunning(): boolean;
  read<T>(context: RunContext, scratch: string, work: (context: MachineContext) => Promise<T>): Promise<T>;
}

/** By run. A machine belongs to the process that started it, and no other can read it. */
export const liveMachines = new Map<string, MachineReader>();

/** Gives `work` a scratch folder, and the run's machine, if it has one, in place of the host's workspace. */
export async function onMachine<T>(
  home: Home,
  context: RunContext,
  work: (context: MachineContext, scratch: string) => Promise<T>,
): Promise<T> {
  requireMachine(context);
  const machine = liveMachines.get(context.run);
  if (machine === undefined) return home.withScratch((scratch) => work(context, scratch));
  const read = (): Promise<T> =>
    home.withScratch((scratch) => machine.read(context, scratch, (seen) => work(seen, scratch)));
  const wasRunning = machine.isRunning();
  const found = await read();
  // A check that failed because the machine went down under it says nothing of the work.
  return wasRunning && !machine.isRunning() ? read() : found;
}

export function requireMachine({ contract, run }: RunContext): void {
  if (contract.machine === undefined || liveMachines.has(run)) return;
  const why = `${run} ran on a machine, which only its own donewhen run can read, and which ends with that.`;
  throw new DonewhenError("run_closed", `${why} \`donewhen show ${run}\` has its verdict.`);
}

export function refuseSetup(setup: string | undefined, { name, machine }: Contract): void {
  if (setup === undefined || machine !== undefined) return;
  throw new DonewhenError("usage", `--agent-setup installs an agent on a machine, and ${name} has none.`);
}

/** Where a run's `workdir` is kept once its machine is gone. */
export function keptWork(home: Home, run: string): string {
  return join(home.path, "work", run);
}
