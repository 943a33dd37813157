import { execFileSync, spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { removeTree } from "../../src/sandbox/workspace/tree.ts";
import { lacks } from "./programs.ts";
import { findProgram } from "./server-process.ts";

const IMAGE = "localhost/donewhen-test";
const PROGRAMS = ["cat", "env", "ls", "mkdir", "mv", "rm", "setsid", "sleep", "umount"];

const starts = (program, args) => process.env.CI === "true" || spawnSync(program, args).status === 0;

/** Some systems install bubblewrap and forbid the namespaces that it needs. */
export const lacksBubblewrap = lacks("bwrap") || !starts("bwrap", ["--unshare-all", "--bind", "/", "/", "true"]);

// Without root, Podman needs a range of user ids and a session of its own.
export const lacksPodman = lacks("podman", "runc", "ldd") || process.getuid?.() !== 0;

/** Imports a root file system made of this machine's shell and a few tools, into a store that goes with the tests. */
export function useTestImage(...more) {
  let folder = "";
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), "donewhen-podman-"));
    const root = join(folder, "root");
    const place = (from, to) => {
      mkdirSync(dirname(join(root, to)), { recursive: true });
      copyFileSync(from, join(root, to));
    };
    for (const file of [...["sh", ...PROGRAMS].map((name) => findProgram(name)), ...more]) {
      place(file, `bin/${basename(file)}`);
      for (const library of execFileSync("ldd", [file], { encoding: "utf8" }).match(/\/\S+/g)) place(library, library);
    }
    mkdirSync(join(root, "tmp"));
    writeFileSync(join(root, "in-the-image"), "yes\n");
    const store = `[storage]\ndriver = "vfs"\ngraphroot = "${folder}/store"\nrunroot = "${folder}/run"\n`;
    writeFileSync(join(folder, "storage.conf"), store);
    vi.stubEnv("CONTAINERS_STORAGE_CONF", join(folder, "storage.conf"));
    execFileSync("tar", ["-C", root, "-cf", join(folder, "root.tar"), "."]);
    const flags = ["--cgroup-manager", "cgroupfs", "--events-backend", "none"];
    execFileSync("podman", [...flags, "import", "--quiet", join(folder, "root.tar"), IMAGE], { stdio: "pipe" });
  });
  afterAll(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true, force: true });
  });
  return IMAGE;
}

/** A long sleep that can be told from every other, because process ids mean nothing outside a sandbox. */
export function longSleep() {
  const command = `sleep 50.${randomInt(1e9)}`;
  const isRunning = () => execFileSync("ps", ["-Ao", "args"], { encoding: "utf8" }).split("\n").includes(command);
  return { command, isRunning };
}

/** Overlays need bubblewrap 0.11, and a temporary folder that is not itself on one. */
export const lacksOverlays = lacksBubblewrap || !mountsOverlay();

function mountsOverlay() {
  const folder = mkdtempSync(join(tmpdir(), "donewhen-overlay-"));
  const [lower, upper, work] = ["lower", "upper", "work"].map((name) => mkdtempSync(join(folder, name)));
  const overlay = ["--overlay-src", lower, "--overlay", upper, work, lower];
  const { status } = spawnSync("bwrap", ["--bind", "/", "/", ...overlay, "true"]);
  removeTree(folder);
  return status === 0;
}
