import type { Source } from "../../contract/source.ts";
import type { Reading } from "../../snapshot/capture.ts";
import { captureSource, type Snapshot } from "../../snapshot/capture-source.ts";
import { environment } from "../../sources/environment.ts";
import { variablesOf } from "../../sources/variables.ts";
import { textOf } from "../../values/json.ts";
import { withoutOwnersKeys } from "../agent/source-credentials.ts";

/** Has an export made again where the contract says how, and takes a snapshot. */
export async function readSource(
  reading: Reading,
  source: Source,
  file: string,
  sealedFile?: string,
): Promise<Snapshot> {
  await reading.guard?.(source, reading);
  if (source.refresh !== undefined) await refresh(source.refresh, variablesOf(source), reading);
  return captureSource(reading, source, file, sealedFile);
}

async function refresh(
  command: string,
  secrets: readonly string[],
  { run, params, workspace }: Reading,
): Promise<void> {
  const variables = Object.entries(params).map(([name, value]) => [`DONEWHEN_PARAM_${name}`, textOf(value)]);
  const env = { ...withoutOwnersKeys(environment()), ...Object.fromEntries(variables), DONEWHEN_RUN: run };
  const { runOwnerCommand } = await import("../owner-command.ts");
  await runOwnerCommand({ called: "its refresh command", command, env, cwd: workspace, secrets });
}
