import { readFileSync } from "node:fs";
import { sourceContract, writeStarter } from "../../src/authoring/init/init.ts";
import { withVariables } from "../../src/sources/environment.ts";
import { project } from "../support/project.ts";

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
  const run = await withVariables(variables, () => donewhen.seal(file, { params }));
  return { ...run, check: () => withVariables(variables, () => donewhen.check(run.id)) };
}
