import { execFile, spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { promisify } from "node:util";
import { jobVariables, type Masks, makeMasks, orderMounts, pinAncestors } from "./mounts.ts";
import type { Mount, RunningJob, Sandbox, SandboxJob } from "./sandbox.ts";

/** One way to call Podman or Docker. */
export interface Engine {
  readonly name: "podman" | "docker";
  readonly program: string;
  readonly globalFlags: readonly string[];
  readonly runFlags: readonly string[];
}

const ENGINE_TIMEOUT = 60_000;

export function container(engine: Engine, image: string): Sandbox {
  const asUser = { ...engine, runFlags: [...engine.runFlags, ...userFlags(engine)] };
  return { kind: "container", start: (job) => start(asUser, image, job) };
}

function start(engine: Engine, image: string, job: SandboxJob): RunningJob {
  const name = `donewhen-${randomUUID()}`;
  const masks = makeMasks();
  const { HOME, ...variables } = jobVariables(job, ({ path }) => path);
  const [entry = "", ...args] = job.command;
  const flags = [
    ...["--rm", "--interactive", "--name", name, "--workdir", job.cwd, "--entrypoint", entry],
    ...["--cap-drop", "ALL", "--security-opt", "no-new-privileges"],
    ...["--network", job.network ? "host" : "none"],
    ...pinAncestors(orderMounts(job.mounts)).flatMap((mount) => mountFlags(mount, masks)),
    // Values stay off the command line, which every user can read. The engine needs its own HOME.
    ...[...Object.keys(variables), `HOME=${HOME ?? "/tmp"}`].flatMap((variable) => ["--env", variable]),
  ];
  const child = spawn(
    engine.program,
    [...engine.globalFlags, "run", ...engine.runFlags, ...flags, "--", image, ...args],
    {
      env: { ...process.env, ...variables },
      detached: process.platform !== "win32",
    },
  );
  return {
    child,
    async end() {
      const remove = [
        ...engine.globalFlags,
        "rm",
        "--force",
        ...(engine.name === "podman" ? ["--time", "0"] : []),
        name,
      ];
      child.kill("SIGKILL");
      // It fails where the container has already removed itself.
      await promisify(execFile)(engine.program, remove, { timeout: ENGINE_TIMEOUT }).catch(() => {});
      masks.remove();
    },
  };
}

/** Runs the job as this user, who must later read and remove the files that it makes. */
function userFlags({ name, program }: Engine): string[] {
  const user = process.getuid?.();
  const group = process.getgid?.();
  if (user === undefined) return [];
  const flags = ["--user", `${user}:${group}`, ...(user === 0 ? ["--cap-add", "DAC_OVERRIDE"] : [])];
  if (name === "podman") return user === 0 ? flags : [...flags, "--userns", "keep-id"];
  const options = { encoding: "utf8", timeout: ENGINE_TIMEOUT } as const;
  const security = spawnSync(program, ["info", "--format", "{{json .SecurityOptions}}"], options).stdout ?? "";
  // Under rootless Docker the container's root is this user, and every other id is a stranger to this user's files.
  if (security.includes("name=rootless")) return ["--user", "0:0"];
  return security.includes("name=userns") ? [...flags, "--userns", "host"] : flags;
}

export function mountFlags({ path, access, from = path }: Mount, masks: Masks): string[] {
  const source = access === "hidden" ? masks[statSync(from).isDirectory() ? "folder" : "file"] : from;
  return csvFlag(["type=bind", `source=${source}`, `target=${path}`, ...(access === "write" ? [] : ["readonly"])]);
}

/** The value of --mount is a line of CSV. */
export function csvFlag(fields: readonly string[]): string[] {
  return [
    "--mount",
    fields.map((field) => (/[",]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field)).join(","),
  ];
}
