import { readFileSync } from "node:fs";
import { sourceContract, writeStarter } from "../../src/authoring/init/init.ts";
import { project } from "../support/project.ts";
import { withEnv } from "../support/variables.ts";

/** Seals the contract that `init` writes for a vendor, pointed at `api` and with its waits taken out. */
export async function sealVendor(vendor, api, variables, params) {
  const { path, write, library } = project();
  const file = writeStarter(path(vendor), await sourceContract({ kind: "http", location: api.url }, vendor));
  const text = readFileSync(file, "utf8").replace(/^(settle|retry_for):.*$/gm, "");
  write(
    `${vendor}.done.yaml`,
    text.replace(/^ {4}tables:/m, "    retries: 1\n$&").replace(/(rate_limit: )\S+/, "$1999/s"),
  );
  const donewhen = await library();
  const run = await withEnv(variables, () => donewhen.seal(file, { params }));
  return { ...run, check: () => withEnv(variables, () => donewhen.check(run.id)) };
}
