import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, renameSync } from "node:fs";
import { basename, join } from "node:path";
import { commandChecks, isTableFile, OUTPUTS, scoreOf, stepsOf } from "../../core/contract/index.ts";
import { messageOf } from "../../core/errors.ts";
import type { CommandEvidence, Delivery, Note } from "../../core/judge/index.ts";
import { captureSource, type RunContext, type SourceStates } from "../../observe/index.ts";
import {
  type CommandPlan,
  makeOneRow,
  type Protection,
  protectedChanges,
  runCommands,
  withOverlays,
} from "../../sandbox/index.ts";
import { withoutCredentials } from "../credentials.ts";
import type { MachineContext } from "../machine/live.ts";
import { measure } from "../score/measure.ts";
import { runAgainstSeal } from "./commands.ts";
import { isOwnEdit } from "./own-edits.ts";
import { openCommandEnvironment, type SealedFiles, secretsOf } from "./sealed-files.ts";

export interface ObservedDelivery {
  readonly delivery: Delivery;
  /** The produced tables, as one more source. */
  readonly states: readonly SourceStates[];
  readonly unreadable: readonly Note[];
}

/** How the seal runs the commands, in place of a check's way. */
export type SealPlan = Pick<CommandPlan, "examine" | "skips" | "patch">;

/** Looks at the protected files, runs the commands, and reads the tables that they produce. */
export function observeDelivery(...what: Parameters<typeof observeOnce>): Promise<ObservedDelivery> {
  return withOverlays(() => observeOnce(...what));
}

async function observeOnce(
  context: RunContext,
  files: SealedFiles,
  scratch: string,
  atSeal?: SealPlan,
): Promise<ObservedDelivery> {
  const protection = context.contract.protect.length > 0 && { protection: await observeProtected(context, files) };
  const folder = mkdtempSync(join(scratch, "delivery-"));
  const commands = withoutCredentials(context.contract, await observeCommands(context, files, folder, atSeal));
  const { outputsFault, ...outputs } = await readOutputs(context, commands, folder);
  return { ...outputs, delivery: { ...protection, commands, outputsFault } };
}

async function observeProtected(context: MachineContext, files: SealedFiles): Promise<Delivery["protection"]> {
  try {
    context.machine?.open();
    const workspace = realpathSync(context.workspace);
    const except = secretsOf(context, files.environment);
    const archive = (await files.archive(":protected")) ?? "";
    const protection: Protection = {
      workspace,
      globs: context.contract.protect,
      except,
      isOwnEdit: (path, from, to) => isOwnEdit(files.ownEdits ?? [], { folder: workspace, path, from, to }),
    };
    return { changes: protectedChanges(archive, protection) };
  } catch (error) {
    return { error: `the protected files could not be read: ${messageOf(error)}` };
  }
}

async function observeCommands(
  context: RunContext,
  files: SealedFiles,
  scratch: string,
  atSeal: SealPlan | undefined,
): Promise<CommandEvidence[]> {
  const { contract } = context;
  const steps = stepsOf(contract);
  const score = scoreOf(contract);
  const found = [] as CommandEvidence[];
  if (steps.length === 0) return [];
  try {
    const environment = await openCommandEnvironment(context, files, scratch);
    const plan = { setup: contract.setup, deliver: contract.deliver, produced: join(scratch, "produced") };
    const checks = commandChecks(contract);
    found.push(
      ...(await (atSeal
        ? runCommands(environment, { ...plan, checks, ...atSeal })
        : runAgainstSeal(context, files, environment, { ...plan, checks }))),
    );
    return score
      ? [...found, ...(await measure(environment, { ...plan, ...score, hidden: environment.folders.hidden }))]
      : found;
  } catch (error) {
    const left = steps.filter(({ id }) => !found.some((result) => result.id === id));
    return [...found, ...left.map(({ id }) => ({ id, error: `it could not be run: ${messageOf(error)}` }))];
  }
}

/** A table that a finished command left missing or broken is the delivery's fault. */
async function readOutputs(
  context: RunContext,
  commands: readonly CommandEvidence[],
  scratch: string,
): Promise<Omit<ObservedDelivery, "delivery"> & Pick<Delivery, "outputsFault">> {
  const source = context.contract.outputs;
  if (source === undefined) return { states: [], unreadable: [] };
  const producers = stepsOf(context.contract).filter(({ produces }) => produces.some(isTableFile));
  const results = producers.map(({ id }) => commands.find((result) => result.id === id) ?? { error: "it was not run" });
  const [error] = results.flatMap((result) => ("error" in result ? result.error : []));
  if (error !== undefined) return { states: [], unreadable: [{ record: OUTPUTS, reason: error }] };

  const tables = join(scratch, OUTPUTS);
  const file = join(scratch, "outputs.sqlite");
  mkdirSync(tables);
  const paths = [...new Set(producers.flatMap(({ produces }) => produces.filter(isTableFile)))];
  const absent = paths.filter((path) => !existsSync(join(scratch, "produced", path)));
  for (const path of paths.filter((path) => !absent.includes(path))) {
    renameSync(join(scratch, "produced", path), join(tables, basename(path)));
  }
  try {
    const wanted = source.tables?.map(({ name }) => name) ?? [];
    for (const name of readdirSync(tables)) makeOneRow(join(tables, name), wanted);
    await captureSource({ ...context, workspace: tables }, source, file);
    return { states: [{ source, beforeFile: file, afterFile: file }], unreadable: [] };
  } catch (problem) {
    const outputsFault =
      absent.length > 0 ? `${absent[0]} was not produced` : messageOf(problem).replaceAll(`${tables}/`, "");
    return { states: [], unreadable: [], outputsFault };
  }
}
