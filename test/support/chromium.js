import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];

/** The Chromium on PATH, headless, and told to call no one. With `keepsPages`, Back may show a page from memory, as for a user. */
export function launchChromium({ keepsPages = false } = {}) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const executablePath = folders.map((folder) => join(folder, "chromium")).find(existsSync);
  if (executablePath === undefined) throw new Error("chromium is not on PATH.");
  const ignoreDefaultArgs = keepsPages ? ["--disable-back-forward-cache"] : [];
  return chromium.launch({ executablePath, ignoreDefaultArgs, args: ["--disable-gpu", "--no-first-run", ...OFFLINE] });
}
