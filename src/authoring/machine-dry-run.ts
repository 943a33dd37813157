import { mkdtempSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { resolveParams } from "../core/contract/index.ts";
import { DonewhenError } from "../core/errors.ts";
import {
  type AgentRun,
  type AttemptEnd,
  type Launch,
  launchAgent,
  machineLaunchable,
  paramVariables,
  type Run,
  type RunMachine,
  withSolution,
} from "../run/index.ts";
import { realPaths, walkTree } from "../sandbox/index.ts";
import type { Home } from "../store/index.ts";
import type { DryRunPlan } from "./dry-run-plan.ts";

/** A sealed run on a machine of its own, on which the reference is yet to work. */
export interface ReferenceMachine {
  readonly run: Run;
  readonly machine: RunMachine;
  /** The reference's command, and the scripts that it brings. */
  readonly referenceText: string;
  readonly scratch: string;
  readonly warnings: readonly string[];
  work(agent: AgentRun): Promise<AttemptEnd>;
  /** Whether the reference has left a process running. */
  hasServices(): boolean;
  isCheckedInPlace(): boolean;
  end(): Promise<void>;
}

const LARGEST_SCRIPT = 2 ** 20;

/** Where the reference is a task's own solution, its files and variables come with it. */
export async function startReferenceMachine(
  home: Home,
  { owner, loaded, options, reference }: DryRunPlan,
  variables: Readonly<Record<string, string>>,
): Promise<ReferenceMachine> {
  if (typeof reference === "function") {
    throw new DonewhenError("usage", "A function cannot work on a machine. Give the reference as a command.");
  }
  const { contract } = loaded;
  const warnings: string[] = [];
  const params = resolveParams(contract, options.params ?? {}, options.variant);
  const given: Launch = {
    command: reference ?? [],
    env: { ...variables, ...paramVariables(params) },
    hide: [owner.path],
    output: options.onOutput ?? ((): void => {}),
    warn: (message: string): void => void warnings.push(message),
  };
  const launch = given.command === loaded.reference?.command ? withSolution(loaded, given) : given;
  const { command, files } = launch;
  const sealing = { ...options, allowAlreadyDone: true };
  const launchable = await machineLaunchable(home, loaded, sealing, launch, false);
  const { run, confinement, machine, customer, hasServices, isCheckedInPlace, end } = launchable;
  const places = command.flatMap((word) => [resolve(word), resolve(machine.plan.workspace, word)]);
  const scripts = [...realPaths(places), ...(files ? filesAt(files.from) : [])].filter(isScript);
  return {
    run,
    machine,
    referenceText: [...command, ...scripts.map((file) => readFileSync(file, "utf8"))].join("\n"),
    scratch: mkdtempSync(join(home.scratch, "machine-")),
    warnings,
    work: ({ turn }) => launchAgent({ ...run, attempt: 1, feedback: "" }, launch, confinement, { ...customer, turn }),
    hasServices,
    isCheckedInPlace,
    end,
  };
}

function filesAt(path: string): string[] {
  return statSync(path).isDirectory() ? realPaths([...walkTree(path)].map(({ location }) => String(location))) : [path];
}

function isScript(path: string): boolean {
  const stats = statSync(path);
  return stats.isFile() && stats.size <= LARGEST_SCRIPT;
}
