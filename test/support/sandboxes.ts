import { execFileSync, spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { removeTree } from "../../src/sandbox/workspace/tree.ts";
import { lacks } from "./programs.ts";
import { findProgram } from "./server-process.ts";

const IMAGE = "localhost/donewhen-test";
export const MACHINE_IMAGE = "localhost/donewhen-machine";
const CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt";
const PROGRAMS = ["cat", "env", "ls", "mkdir", "mv", "rm", "setsid", "sleep", "umount"];

const starts = (program, args) => process.env.CI === "true" || spawnSync(program, args).status === 0;

/** Some systems install bubblewrap and forbid the namespaces that it needs. */
export const lacksBubblewrap = lacks("bwrap") || !starts("bwrap", ["--unshare-all", "--bind", "/", "/", "true"]);

// Without root, Podman needs a range of user ids and a session of its own.
export const lacksPodman = lacks("podman", "runc", "ldd") || process.getuid?.() !== 0;

/** Imports a root file system made of this machine's shell and a few tools, into a store that goes with the tests. */
export function useTestImage(...more) {
  return useImage(IMAGE, "vfs", (root) => {
    addPrograms(root, [...["sh", ...PROGRAMS].map((name) => findProgram(name)), ...more]);
    mkdirSync(join(root, "tmp"));
    writeFileSync(join(root, "in-the-image"), "yes\n");
  });
}

export const lacksMachines = lacksPodman || lacks("busybox");

/** The same for machines: BusyBox (with httpd, wget and nc), the users root and `guest`, and any `programs` of the host. */
export function useMachineImage({ programs = [], driver = "overlay" } = {}) {
  return useImage(MACHINE_IMAGE, driver, (root) => fillMachine(root, programs));
}

/** Stands in for an image of Debian with Python. It trusts what this machine trusts, to reach the same mirrors. */
export function usePythonImage(name) {
  return useImage(name, "overlay", (root) => {
    const ownSettings = execFileSync("apt-config", ["dump"], { encoding: "utf8" }).match(/^Acquire::Check-.*/gm) ?? [];
    const options = ownSettings.map((line) => `--aptopt=${line}`);
    const packages = "--include=python3-pip,python-is-python3";
    execFileSync("mmdebstrap", ["--variant=apt", packages, ...options, "bookworm", root], { stdio: "pipe" });
    rmSync(join(root, "usr/lib/python3.11/EXTERNALLY-MANAGED"));
    copyFileSync(CERTIFICATES, join(root, CERTIFICATES));
  });
}

export function fillMachine(root, programs = []) {
  for (const folder of ["bin", "etc", "root", "home/guest", "run", "tmp", "usr", "var/log"]) {
    mkdirSync(join(root, folder), { recursive: true });
  }
  chmodSync(join(root, "tmp"), 0o1777);
  symlinkSync("../bin", join(root, "usr/bin"));
  writeFileSync(join(root, "etc/passwd"), "root:x:0:0::/root:/bin/sh\nguest:x:1000:1000::/home/guest:/bin/sh\n");
  writeFileSync(join(root, "etc/group"), "root:x:0:\nguest:x:1000:\n");
  const busybox = findProgram("busybox");
  addPrograms(root, [busybox, ...programs.map((name) => findProgram(name))]);
  for (const name of execFileSync(busybox, ["--list"], { encoding: "utf8" }).trim().split("\n")) {
    if (!existsSync(join(root, "bin", name))) symlinkSync("busybox", join(root, "bin", name));
  }
}

function addPrograms(root, files) {
  const place = (from, to) => {
    mkdirSync(dirname(join(root, to)), { recursive: true });
    copyFileSync(from, join(root, to));
  };
  for (const file of files) {
    place(file, `bin/${basename(file)}`);
    const libraries = spawnSync("ldd", [file], { encoding: "utf8" }).stdout.match(/\/\S+/g) ?? [];
    for (const library of libraries) place(library, library);
  }
}

function useImage(name, driver, fill) {
  let folder = "";
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), "donewhen-podman-"));
    const root = join(folder, "root");
    fill(root);
    const store = `[storage]\ndriver = "${driver}"\ngraphroot = "${folder}/store"\nrunroot = "${folder}/run"\n`;
    // Podman would mount a folder of the store onto itself, which could then not be removed.
    writeFileSync(join(folder, "storage.conf"), `${store}[storage.options.overlay]\nskip_mount_home = "true"\n`);
    vi.stubEnv("CONTAINERS_STORAGE_CONF", join(folder, "storage.conf"));
    execFileSync("tar", ["-C", root, "-cf", join(folder, "root.tar"), "."]);
    const flags = ["--cgroup-manager", "cgroupfs", "--events-backend", "none"];
    execFileSync("podman", [...flags, "import", "--quiet", join(folder, "root.tar"), name], { stdio: "pipe" });
  }, 900_000);
  afterAll(() => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true, force: true });
  });
  return name;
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
