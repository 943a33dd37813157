import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ContractProblem } from "../../core/contract/index.ts";
import { messageOf } from "../../core/errors.ts";
import type { LoadedContract } from "../../io/load-contract.ts";
import { isWithin, provideImage, realPath } from "../../sandbox/index.ts";
import { copyForMachine } from "../workspace-copy.ts";
import { privateFolder } from "./private-folder.ts";
import { type MachinePlan, machineProblem, requireEngine } from "./run-machine.ts";

/** Gives the id of the image that the contract names or builds. A `COPY . .` gets none of the secrets. */
export async function imageOf(
  plan: Omit<MachinePlan, "image">,
  { file, builtFrom = [] }: LoadedContract,
): Promise<string> {
  const { settings, workspace } = plan;
  const secrets = plan.secrets.filter((secret) => !builtFrom.map(realPath).includes(secret));
  const engine = await requireEngine(workspace);
  const provide = (dockerfile?: string, context?: string, shown = (text: string) => text): Promise<string> =>
    provideImage(engine, { image: settings.image, dockerfile, context, timeout: settings.buildTimeout }).catch(
      (error: unknown) => Promise.reject(machineProblem(shown(messageOf(error)))),
    );
  if (settings.dockerfile === undefined) return provide();

  const dockerfile = found(file, "dockerfile", settings.dockerfile);
  const context = realPath(found(file, "context", settings.context ?? dirname(dockerfile)));
  if (secrets.some((secret) => isWithin(context, secret))) {
    throw new ContractProblem(["machine"], `the build context ${context} is kept from the agent. Move it.`);
  }
  if (!secrets.some((secret) => isWithin(secret, context))) return provide(dockerfile, context);
  const folder = privateFolder();
  try {
    const copy = join(folder.path, "context");
    await copyForMachine(context, copy, secrets);
    return await provide(dockerfile, copy, (text) => text.replaceAll(copy, context));
  } finally {
    folder.remove();
  }
}

function found(file: string | undefined, key: "dockerfile" | "context", written: string): string {
  const path = resolve(dirname(file ?? "contract"), written);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (key === "dockerfile" ? stats?.isFile() : stats?.isDirectory()) return path;
  const kind = key === "dockerfile" ? "file" : "folder";
  throw new ContractProblem(
    ["machine", key],
    `${path} is not a ${kind}. Write its path from the contract's own folder.`,
  );
}
