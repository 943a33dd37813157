import { realpathSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { tryGit } from "../../sandbox/index.ts";
import { checkoutOf } from "./checkout.ts";
import { readSettings, type SettingsFile, writeSettings } from "./settings-file.ts";

const HEADING = "# A donewhen hook, which holds paths of this machine";

/** Has git pass over a settings file, through the list that is not committed. False if git tracks the file. */
export function excludeFromGit(workspace: string, name: string): boolean {
  const exclusion = exclusionOf(workspace, name);
  if (exclusion === undefined || isIgnored(workspace, name)) return true;
  if (tryGit(workspace, ["ls-files", "--error-unmatch", name]) !== undefined) return false;
  const { list, lines } = exclusion;
  if (!list.text?.includes(lines)) writeSettings({ ...list, text: lines + (list.text ?? "") });
  return true;
}

export function isIgnored(workspace: string, name: string): boolean {
  return checkoutOf(workspace) === undefined || tryGit(workspace, ["check-ignore", name]) !== undefined;
}

export function removeExclusion(workspace: string, name: string): void {
  const { list, lines = "" } = exclusionOf(workspace, name) ?? {};
  if (list?.text?.includes(lines)) writeSettings({ ...list, text: list.text.replace(lines, "") });
}

function exclusionOf(workspace: string, name: string): { list: SettingsFile; lines: string } | undefined {
  const checkout = checkoutOf(workspace);
  if (checkout === undefined) return undefined;
  const path = relative(checkout.top, join(realpathSync(workspace), name)).replaceAll(sep, "/");
  const list = readSettings(join(checkout.common, "info", "exclude"));
  return { list, lines: `${HEADING}\n/${path.replace(/[*?[\\]/g, "\\$&")}\n` };
}
