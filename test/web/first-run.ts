import { execFile } from "node:child_process";
import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "../support/project.ts";

/** Pastes the blocks that an empty service shows into one shell, which has `donewhen` and the service's home. */
export async function pasteCommands(page, place, env = {}) {
  const blocks = await page.locator(".first-run pre").allInnerTexts();
  place.write("../bin/donewhen", `#!/bin/sh\nexec "${process.execPath}" "${join(ROOT, "dist/cli.js")}" "$@"\n`);
  chmodSync(place.path("../bin/donewhen"), 0o755);
  const PATH = place.path("../bin") + delimiter + process.env.PATH;
  const options = { env: { ...process.env, PATH, DONEWHEN_HOME: place.home, no_proxy: "*", ...env } };
  return promisify(execFile)("sh", ["-ec", blocks.join("\n")], options);
}
