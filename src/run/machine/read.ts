import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  renameSync,
} from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { type Contract, commandChecks, runsCommands, type Source, stepsOf } from "../../core/contract/index.ts";
import { DonewhenError, messageOf } from "../../core/errors.ts";
import type { RunContext } from "../../observe/index.ts";
import type { FrozenMachine } from "../../sandbox/index.ts";
import { type CheckedMachine, isWithin, prefixesOf, realPath, removeTree, walkTree } from "../../sandbox/index.ts";
import { isServer, locationOf } from "../../sources/index.ts";
import { withGrantsFrom } from "../observe/worktree.ts";
import { isTestCheck } from "../seal/baseline.ts";
import type { MachineReader } from "./live.ts";
import type { RunMachine } from "./run-machine.ts";

/** What a read must know of the agent. It is asked anew each time. */
export interface AgentState {
  /** It is waiting for this read, as at a turn or a pilot. */
  readonly isAtWork?: boolean;
  readonly isTouched?: () => Promise<boolean>;
  isCheckedInPlace?(): boolean;
}

const STOPPED = "the machine has stopped. It may have run out of memory, or its first process was ended";

/**
 * Reads a machine: commands run on copies of it, and files are read from a copy of its `workdir`. That copy is moved to
 * `keepAt` afterwards, in place of the last.
 */
export function readerOf(machine: RunMachine, agent: AgentState = {}, keepAt?: string): MachineReader {
  const { container, plan } = machine;
  return {
    isRunning: container.isRunning,
    async read(context, scratch, work) {
      const workspace = join(mkdtempSync(join(realpathSync(scratch), "machine-")), "workspace");
      const made: FrozenMachine[] = [];
      const isKept = keepAt !== undefined && !agent.isAtWork;
      let settled: Promise<void> | undefined;
      const checked = await freeze(machine, made, isExact(context))
        .then(async (state): Promise<CheckedMachine> => {
          const isRead = readsWorkdir(context.contract);
          mkdirSync(workspace);
          const copying = isRead || isKept ? copyWorkdir(state, workspace) : Promise.resolve();
          // What is only kept for the owner, and is too large for that, must not cost the verdict.
          settled = copying.catch(() => {});
          if (readsWorkdirFirst(context.contract)) await copying;
          const copied = isRead ? copying : settled;
          if (!agent.isCheckedInPlace?.()) return { ...state, copied };
          // The search for the agent's writes must be over before a check makes any.
          await agent.isTouched?.();
          return { ...state, copied, inPlace: state.frozen.inPlace(state.user) ?? "impossible" };
        })
        .catch((error: unknown) => `the machine could not be read: ${messageOf(error)}`);
      const open = (): CheckedMachine => {
        if (typeof checked !== "string" && container.isRunning()) return checked;
        throw new DonewhenError("machine_unavailable", container.isRunning() ? String(checked) : STOPPED);
      };
      try {
        const found = await work({
          ...context,
          contract: withGrantsFrom(plan.workspace, context.contract),
          workspace,
          mountedAt: container.workdir,
          connect: async (host, port) => open().connect(host, port),
          machine: { image: plan.image, original: plan.workspace, isTouched: agent.isTouched, open },
          async guard(source, reading) {
            if (isServer(source) || reading.workspace !== workspace) return;
            open();
            refuseLinksOut(source, reading);
          },
        });
        await settled;
        if (isKept && typeof checked !== "string") keep(workspace, keepAt);
        return found;
      } finally {
        await settled;
        for (const frozen of made.reverse()) await frozen.remove();
        if (agent.isAtWork && container.isRunning()) await container.setNetwork(plan.settings.network.agent);
      }
    },
  };
}

/** Any command may turn out to run tests, whose files are then compared with the sealed ones. */
function readsWorkdir(contract: Contract): boolean {
  return readsWorkdirFirst(contract) || commandChecks(contract).some(({ reward }) => reward === undefined);
}

/** Otherwise the files are needed only once a command has ended, and are copied while it runs. */
function readsWorkdirFirst(contract: Contract): boolean {
  const { sources, protect, deliver } = contract;
  const hasSource = sources.some((source) => !isServer(source));
  const hasTests = commandChecks(contract).some((check) => isTestCheck(check) || check.deliver);
  return hasSource || protect.length > 0 || deliver !== undefined || hasTests;
}

/** With these keys the commands must get the very files that were compared, whatever the agent has left running. */
function isExact({ contract, sealedAt }: RunContext): boolean {
  const limitsFiles =
    contract.protect.length > 0 || [contract, ...commandChecks(contract)].some(({ deliver }) => deliver);
  return sealedAt !== undefined && limitsFiles && runsCommands(contract);
}

async function freeze(
  machine: RunMachine,
  made: FrozenMachine[],
  isExact: boolean,
): Promise<Omit<CheckedMachine, "copied">> {
  const { container, plan } = machine;
  const noted = (frozen: FrozenMachine): FrozenMachine => {
    made.push(frozen);
    return frozen;
  };
  const steps = stepsOf(plan.contract);
  const goesOffline = steps.length > 0 && !steps.some((step) => step.network);
  let exact: Promise<FrozenMachine> | undefined;
  const freezeExactly = (): Promise<FrozenMachine> => {
    exact ??= container.freeze({ isExact: true, goesOffline }).then(noted);
    return exact;
  };
  return {
    frozen: isExact ? await freezeExactly() : noted(await container.freeze({ goesOffline })),
    workdir: container.workdir,
    user: machine.userFor("checks"),
    hiddenAt: plan.settings.hiddenAt,
    freezeExactly,
    freezeCopy: async (copy) => noted(await copy.freeze()),
    connect: container.connect,
  };
}

/** `workspace` is an empty folder until the copy is whole. */
async function copyWorkdir({ frozen, workdir }: Omit<CheckedMachine, "copied">, workspace: string): Promise<void> {
  const copy = `${workspace}.part`;
  if (workdir === "/" || !(await frozen.copyOut(workdir, copy, { keepsLinks: true }))) return;
  if (!lstatSync(copy).isDirectory()) throw new Error(`${workdir} is no longer a folder`);
  renameSync(copy, workspace);
}

/** The copy of `workdir` is read on the host, where a link of the machine's would lead to the host's own files. */
function refuseLinksOut(source: Source, context: RunContext): void {
  const { workspace } = context;
  const { target } = locationOf(source, context, workspace);
  const fault = (path: string): DonewhenError => {
    const message = `${relative(workspace, path)} lies behind a link that cannot be followed off the machine.`;
    return new DonewhenError("source_unreadable", message);
  };
  const refuse = (path: string): void => {
    if (!isWithin(realPath(path), workspace)) throw fault(path);
  };
  refuse(target);
  // A link that leads nowhere here may well lead somewhere on the machine.
  const steps = prefixesOf(relative(workspace, target)).map((step) => join(workspace, step));
  const missing = steps.find((step) => !existsSync(step));
  if (missing !== undefined && lstatSync(missing, { throwIfNoEntry: false })) throw fault(target);
  if (source.kind === "files" || !existsSync(target)) return;
  if (lstatSync(realPath(target)).isDirectory()) {
    for (const { kind, path } of walkTree(target)) if (kind === "link") refuse(join(target, path));
    return;
  }
  const folder = dirname(realPath(target));
  const sideFiles = readdirSync(folder).filter((name) => name.startsWith(basename(realPath(target))));
  for (const name of sideFiles) refuse(join(folder, name));
}

function keep(workspace: string, keepAt: string): void {
  removeTree(keepAt);
  if (readdirSync(workspace).length === 0) return;
  // Takes away the setuid bits, with which the agent's programs would run as the owner.
  for (const { kind, location, mode } of walkTree(workspace)) if (kind === "file") chmodSync(location, mode);
  mkdirSync(dirname(keepAt), { recursive: true, mode: 0o700 });
  renameSync(workspace, keepAt);
}
