import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { BASH_OR_SH, shellWord } from "../../core/values/index.ts";
import { readContractText } from "../contract-text.ts";
import { firstLineOf } from "../first-line.ts";
import { type ComposedMachine, readCompose } from "./compose.ts";
import { type HarborSettings, readHarborSettings } from "./harbor-settings.ts";
import { crlfFault, taskFault, unsupported } from "./settings.ts";
import { type FolderTask, type Locate, literal, seconds, type TaskSolution } from "./task.ts";
import { filledVariables, namedVariables } from "./variables.ts";

const CANARY = /^(?:<!--.*canary.*-->|#.*canary.*)$/i;

/** Reads a folder with task.toml, instruction.md, environment/, tests/test.sh and perhaps solution/solve.sh. */
export async function readHarborTask(folder: string): Promise<FolderTask> {
  const file = join(folder, "task.toml");
  const { settings, locate, warnings } = await readHarborSettings(file);
  const { agent, verifier, environment } = settings;
  validateFiles(folder);
  const fault = await crlfFault(join(folder, "tests", "test.sh"));
  if (fault !== undefined) throw fault;
  const machine = await machineOf(folder, settings, locate);
  const checkVariables = namedVariables(verifier.env, (at) => locate(["verifier", "env", ...at]));
  const document = {
    donewhen: 1,
    name: settings.task?.name ?? basename(resolve(folder)),
    task: literal(withoutCanary(await readContractText(join(folder, "instruction.md")))),
    workspace: machine.copy_workspace ? "environment" : ".",
    machine,
    hidden: "tests",
    sandbox: { checks: { env: checkVariables } },
    timeout: seconds(agent.timeout_sec),
    done: [
      {
        name: "the task's tests give full reward",
        command: `${await interpreterOf(join(folder, "tests", "test.sh"))} /tests/test.sh 2>&1`,
        reward: "/logs/verifier",
        timeout: seconds(verifier.timeout_sec),
      },
    ],
  };
  const origins = {
    machine: locate(["environment"]),
    "machine.image": locate(["environment", "docker_image"]),
    "machine.cpus": locate(["environment", "cpus"]),
    "machine.gpus": locate(["environment", "gpus"]),
    "machine.memory": locate(["environment", environment.memory_mb === undefined ? "memory" : "memory_mb"]),
    "machine.workdir": locate(["environment", "workdir"]),
    "machine.env": locate(["environment", "env"]),
    "machine.ready": locate(["environment", "healthcheck"]),
    "machine.dockerfile": join(folder, machine.dockerfile ?? ""),
    sandbox: locate(["verifier", "env"]),
    done: join(folder, "tests", "test.sh"),
  };
  return {
    file,
    document,
    origins,
    warnings,
    secrets: [resolve(folder, "solution")],
    reference: await referenceOf(folder, settings, locate),
  };
}

function validateFiles(folder: string): void {
  const missing = ["instruction.md", "tests/test.sh"].find((path) => !isFile(join(folder, path)));
  if (missing !== undefined) throw taskFault(folder, `a task folder needs ${missing}. Add it.`);
  const trajectory = join(folder, "trajectory.json");
  if (existsSync(trajectory)) throw unsupported(trajectory, "an earlier conversation for the agent to go on from");
  for (const part of [join(folder, "tests"), join(folder, "solution")].filter(
    (path) => existsSync(path) && !isFile(path),
  )) {
    const rules = readdirSync(part, { recursive: true, withFileTypes: true }).find(
      ({ name }) => name === ".harborignore",
    );
    if (rules !== undefined) throw unsupported(join(rules.parentPath, rules.name), ".harborignore");
  }
}

async function machineOf(folder: string, { agent, verifier, environment }: HarborSettings, locate: Locate) {
  const composeFile = join(folder, "environment", "docker-compose.yaml");
  const isComposed = existsSync(composeFile);
  const composed: ComposedMachine = isComposed ? await readCompose(composeFile, "main", folder) : { env: {} };
  const hasDockerfile = existsSync(join(folder, "environment", "Dockerfile"));
  const dockerfile = composed.dockerfile ?? (hasDockerfile ? "environment/Dockerfile" : undefined);
  const image = composed.image ?? (environment.docker_image || undefined);
  if (dockerfile === undefined && image === undefined) {
    throw taskFault(locate(["environment"]), "a task needs environment/Dockerfile, or a docker_image here.");
  }
  const { memory_mb: megabytes, skills_dir: skills, healthcheck } = environment;
  const usualMode = environment.network_mode ?? (environment.allow_internet ? "public" : "no-network");
  return {
    image,
    dockerfile,
    context: composed.context,
    build_timeout: seconds(environment.build_timeout_sec),
    command: composed.command,
    workdir: environment.workdir ?? composed.workdir,
    // With nothing to build, Harbor lays environment/ over the working folder.
    copy_workspace: !hasDockerfile && !isComposed && existsSync(join(folder, "environment")),
    cpus: composed.cpus ?? environment.cpus,
    memory: composed.memory ?? (megabytes === undefined ? environment.memory : `${megabytes}M`),
    gpus: environment.gpus,
    network: {
      agent: (agent.network_mode ?? usualMode) === "public",
      checks: (verifier.network_mode ?? usualMode) === "public",
    },
    env: {
      ...composed.env,
      ...namedVariables(environment.env, (at) => locate(["environment", "env", ...at])),
      ...(skills !== undefined && { DONEWHEN_SKILLS: skills }),
    },
    user: { agent: agent.user ?? "image", checks: verifier.user ?? "image" },
    ready: healthcheck && {
      command: healthcheck.command,
      // The longest that Harbor's tries could take.
      timeout: seconds(
        healthcheck.start_period_sec +
          Math.max(1, healthcheck.retries) * (healthcheck.timeout_sec + healthcheck.interval_sec),
      ),
      interval: seconds(Math.min(healthcheck.interval_sec, healthcheck.start_interval_sec)),
    },
    hidden_at: "/tests",
    checks_in_place: true,
    logs: ["/logs/agent", "/logs/artifacts", "/logs/verifier"],
  };
}

async function referenceOf(
  folder: string,
  { solution }: HarborSettings,
  locate: Locate,
): Promise<TaskSolution | undefined> {
  const script = join(folder, "solution", "solve.sh");
  if (!isFile(script)) return undefined;
  return {
    files: { from: resolve(folder, "solution"), to: "/solution" },
    command: ["sh", "-c", `exec ${await interpreterOf(script)} /solution/solve.sh`],
    fault: await crlfFault(script),
    env: () => ({
      DEBIAN_FRONTEND: "noninteractive",
      ...filledVariables(solution.env, (at) => locate(["solution", "env", ...at])),
    }),
  };
}

/** What a script's first line names, for a shell. A user other than root could not make the script executable. */
async function interpreterOf(script: string): Promise<string> {
  const [, program, argument] = /^#![ \t]*(\S+)[ \t]*(.*\S)?/.exec(await firstLineOf(script)) ?? [];
  if (program === undefined) return BASH_OR_SH;
  return [program, ...(argument === undefined ? [] : [argument])].map(shellWord).join(" ");
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/** Harbor keeps from the agent the opening comments that mark a benchmark's text, and the blank lines after them. */
function withoutCanary(instruction: string): string {
  const lines = instruction.split(/\r\n?|\n/);
  while (CANARY.test(lines[0]?.trim() ?? "")) lines.shift();
  while (lines[0]?.trim() === "") lines.shift();
  return lines.join("\n");
}
