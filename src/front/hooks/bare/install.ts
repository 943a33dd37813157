import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { impliedContract } from "../../../authoring/index.ts";
import { commandChecks } from "../../../core/contract/index.ts";
import { DonewhenError } from "../../../core/errors.ts";
import { sha256 } from "../../../core/receipt/index.ts";
import { ATTEMPTS_UNDER_A_HOOK, localRuns } from "../../../run/index.ts";
import { tryGit } from "../../../sandbox/index.ts";
import type { Home } from "../../../store/index.ts";
import { checkoutOf } from "../checkout.ts";
import { hookCommand, hookTimeoutSeconds, probeHook } from "../command.ts";
import { excludeFromGit, isIgnored } from "../git-exclude.ts";
import type { Host } from "../hosts.ts";
import { cleanUpAfter, type Installed } from "../install.ts";
import { register } from "../registration.ts";
import { readSettings } from "../settings-file.ts";
import { parseSettings } from "../settings-text.ts";
import { type BareOptions, writeOptions } from "./state.ts";

/** Its `command` serves both the start of a conversation and its stops. */
export interface InstalledBare extends Omit<Installed, "run" | "task" | "attempts"> {
  /** The test command, as it is now. */
  readonly test: string;
}

/** Has the host ask about the project's tests in every conversation. It runs no test. */
export async function installBareHook(
  home: Home,
  host: Host,
  given: Omit<BareOptions, "folder">,
): Promise<InstalledBare> {
  if (!statSync(given.workspace, { throwIfNoEntry: false })?.isDirectory())
    throw new DonewhenError("usage", `The workspace ${given.workspace} is not a folder.`);
  const workspace = realpathSync(given.workspace);
  const isTracked = Boolean(tryGit(workspace, ["ls-files"]));
  const options = { ...given, folder: workspace, workspace: (isTracked && checkoutOf(workspace)?.top) || workspace };
  const { contract } = await localRuns(home).load(await impliedContract(options.workspace, options));
  const name = host.privateSettingsFile ?? host.settingsFile;
  const { text, file } = readSettings(join(workspace, name));
  const settings = parseSettings(text ?? "", host, file, ["start", "stop"]);

  // A second install gets the same id, so open conversations keep their baselines, and Codex its trust.
  const id = `hook-${sha256(`${host.name} ${workspace}`).slice(0, 12)}`;
  writeOptions({ home: home.path, id }, options);
  const command = hookCommand(host, id, home.path);
  probeHook(host, { id, command }, workspace);
  // A conversation's first judged stop runs the baseline's tests too.
  const registration = { command, timeoutSeconds: 2 * hookTimeoutSeconds(contract) };
  const entries = { start: host.entry(registration), stop: host.entry({ ...registration, maxBlockedStops: null }) };
  const removed = await register(home, host, { id, workspace, file: name, entries });
  const replaced = removed.filter((hook) => hook.id !== id);
  await cleanUpAfter(home, host, workspace, replaced);

  // Shared settings that were there before are the user's to commit.
  const isUnseen =
    isIgnored(workspace, name) ||
    ((text === null || name === host.privateSettingsFile) && excludeFromGit(workspace, name));
  const needs = [
    ...host.needs(settings, ATTEMPTS_UNDER_A_HOOK),
    ...(isUnseen ? [] : [`Do not commit the hook in ${name}: it holds paths of this machine.`]),
  ];
  const test = commandChecks(contract)[0]?.command ?? "";
  return { host: host.name, workspace, settings: file, command, test, replaced: replaced.map(({ id }) => id), needs };
}
