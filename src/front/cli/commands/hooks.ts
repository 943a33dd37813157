import { DonewhenError } from "../../../core/errors.ts";
import { plural, printable } from "../../../report/index.ts";
import { defaultHome } from "../../../store/index.ts";
import { type InstalledBare, installBareHook } from "../../hooks/bare/install.ts";
import { isBare, quote } from "../../hooks/command.ts";
import { type Host, hostNamed } from "../../hooks/hosts.ts";
import { homeOfHook, type Installed, installHook, uninstallHook } from "../../hooks/install.ts";
import { serviceAddress, withHome, withHookRuns } from "../open-runs.ts";
import { type Printing, print } from "../output.ts";
import { type SealFlags, sealWithFlags } from "./runs.ts";

interface InstallFlags extends SealFlags {
  readonly test?: string;
  readonly network?: boolean;
}

const SEAL_FLAGS = {
  param: "--param",
  variant: "--variant",
  level: "--level",
  allowAlreadyDone: "--allow-already-done",
};

export async function hookInstall(hostName: string, contract: string | undefined, flags: InstallFlags): Promise<void> {
  const host = hostNamed(hostName);
  if (contract === undefined) return installForTests(host, flags);
  if (flags.test !== undefined || flags.network)
    throw new DonewhenError(
      "usage",
      "--test and --network are for a hook without a contract. Put them in the contract.",
    );
  const installed = await withHookRuns({ address: serviceAddress() }, (runs, home) =>
    installHook(
      { runs, home, host },
      { contract, workspace: flags.workspace, seal: (loaded, more) => sealWithFlags(loaded, { ...flags, ...more }) },
    ),
  );
  print(flags, installed, () => installedLines(installed).map(printable).join("\n"));
}

function installedLines({ run, task, host, workspace, settings, attempts, replaced, needs }: Installed): string[] {
  return [
    `Sealed ${run}. Its stop hook is in ${settings}, and answered a trial stop.`,
    ...replaced.map((earlier) => `It takes the place of the hook for ${isBare(earlier) ? "the tests" : earlier}.`),
    `The first conversation that stops takes the run, and has ${plural(attempts, "attempt")}.`,
    "",
    ...needs.map((need) => `  - ${need}`),
    ...(task.trim() === "" ? [] : `  - Give the agent its task: ${task.trim()}`.replaceAll("\n", "\n    ").split("\n")),
    "",
    "An agent that has stopped may still not be done. Afterwards:",
    `  donewhen show ${run}`,
    `  ${uninstallCommand(host, workspace)}`,
  ];
}

async function installForTests(host: Host, flags: InstallFlags): Promise<void> {
  const [, stray] = Object.entries(SEAL_FLAGS).find(([key]) => key in flags) ?? [];
  if (stray !== undefined) throw new DonewhenError("usage", `${stray} needs a contract. Name one after the host.`);
  const { workspace = ".", test, network } = flags;
  const installed = await withHome(
    (home) => installBareHook(home, host, { workspace, command: test, network }),
    defaultHome(),
  );
  print(flags, installed, () => bareLines(installed).map(printable).join("\n"));
}

function bareLines({ host, workspace, settings, test, replaced, needs }: InstalledBare): string[] {
  return [
    `The hook is in ${settings}, and answered a trial stop.`,
    ...replaced.map((earlier) => `It takes the place of the hook for ${earlier}.`),
    `The test command is: ${test}`,
    "In every conversation, an agent that stops with a test newly failing is sent back to mend it.",
    "",
    ...needs.map((need) => `  - ${need}`),
    "",
    "To see the verdicts, and to take the hook out:",
    "  donewhen list",
    `  ${uninstallCommand(host, workspace)}`,
  ];
}

function uninstallCommand(host: string, workspace: string): string {
  return `donewhen hook uninstall ${host}${workspace === process.cwd() ? "" : ` --workspace ${quote(workspace)}`}`;
}

export async function hookUninstall(hostName: string, flags: Printing & { workspace: string }): Promise<void> {
  const host = hostNamed(hostName);
  const uninstalled = await withHome(
    (home) => uninstallHook(home, host, flags.workspace),
    homeOfHook(defaultHome(), host, flags.workspace),
  );
  const { settings, removed } = uninstalled;
  const text =
    removed.length > 0
      ? `Took the hook for ${removed.map((id) => (isBare(id) ? "the tests" : id)).join(", ")} out of ${settings}.`
      : `There is no donewhen hook in ${settings}. If it was installed elsewhere, pass --workspace.`;
  print(flags, uninstalled, () => printable(text));
}
