import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { z } from "zod";
import { readContractText } from "../contract-text.ts";
import { readCompose } from "./compose.ts";
import { crlfFault, readSettings, taskFault, unsupported } from "./settings.ts";
import { type FolderTask, literal, seconds, type TaskSolution } from "./task.ts";

// The keys and defaults are those of Task in terminal-bench 0.2.18. Its other keys only describe the task.
const taskYaml = z.object({
  instruction: z.string(),
  parser_name: z.string().default("pytest"),
  max_agent_timeout_sec: z.coerce.number().min(0).default(360),
  max_test_timeout_sec: z.coerce.number().min(0).default(60),
  run_tests_in_same_shell: z.boolean().default(false),
});

const typedCommands = z.array(z.object({ command: z.string(), append_enter: z.boolean().default(true) }));

// run-tests.sh lies outside tests/, beside the solution, so it is sealed as a variable. Linux allows one 128 kB.
const LARGEST_SCRIPT = 100_000;
const RUN_TESTS = 'mkdir -p /tests; printf %s "$RUN_TESTS" > /tests/run-tests.sh; bash /tests/run-tests.sh 2>&1';
const COPIES_TESTS = /^\s*(?:COPY|ADD)\s(?:.*[\s"])?(?:\.?\/)?tests(?:\/[^\s"]*)?[",]*\s+[^\s\]]/i;

/** Reads Terminal-Bench's older folder: task.yaml, docker-compose.yaml, run-tests.sh, tests/ and solution.sh. */
export async function readTerminalBenchTask(folder: string): Promise<FolderTask> {
  const file = join(folder, "task.yaml");
  const { settings, locate } = await readSettings(file, taskYaml);
  const { parser_name: parser } = settings;
  if (parser !== "pytest") throw unsupported(locate(["parser_name"]), `the parser ${parser}, only pytest`);
  if (settings.run_tests_in_same_shell) {
    throw unsupported(locate(["run_tests_in_same_shell"]), "tests that run in the agent's own shell");
  }
  const scriptFile = join(folder, "run-tests.sh");
  const script = await readContractText(scriptFile);
  if (Buffer.byteLength(script) > LARGEST_SCRIPT) {
    throw taskFault(scriptFile, "this is larger than 100 kB. Move the rest of it into tests/.");
  }
  const fault = await crlfFault(scriptFile);
  if (fault !== undefined) throw fault;
  const composeFile = join(folder, "docker-compose.yaml");
  const composed = existsSync(composeFile)
    ? await readCompose(composeFile, "client", folder)
    : { dockerfile: "Dockerfile", env: {} };
  const hasTests = existsSync(join(folder, "tests"));
  const document = {
    donewhen: 1,
    name: basename(resolve(folder)),
    task: literal(settings.instruction),
    workspace: ".",
    machine: {
      ...composed,
      copy_workspace: false,
      network: true,
      env: { TEST_DIR: "/tests", ...composed.env },
      user: { agent: "image" },
      hidden_at: hasTests ? "/tests" : undefined,
      checks_in_place: true,
      logs: ["/agent-logs", "/logs"],
    },
    hidden: hasTests ? "tests" : undefined,
    sandbox: { checks: { env: { RUN_TESTS: script } } },
    timeout: seconds(settings.max_agent_timeout_sec),
    done: [
      {
        name: "the task's tests pass",
        command: RUN_TESTS,
        reward: "pytest",
        timeout: seconds(settings.max_test_timeout_sec),
      },
    ],
  };
  const origins = {
    machine: existsSync(composeFile) ? composeFile : folder,
    "machine.dockerfile": join(folder, composed.dockerfile ?? ""),
    done: scriptFile,
  };
  const secrets = ["run-tests.sh", "solution.sh", "solution.yaml"].map((name) => resolve(folder, name));
  const shown = await copiedTests(folder, composed.dockerfile);
  return { file, document, origins, secrets, ...shown, reference: await referenceOf(folder) };
}

/** The whole folder is the build context, and some tasks hand the agent a file from among their tests. */
async function copiedTests(
  folder: string,
  dockerfile = "Dockerfile",
): Promise<Pick<FolderTask, "builtFrom" | "warnings">> {
  const file = join(folder, dockerfile);
  const lines = existsSync(file) ? (await readContractText(file)).split("\n") : [];
  const line = lines.findIndex((text) => COPIES_TESTS.test(text));
  if (line < 0) return { warnings: [] };
  const warning = `${file}:${line + 1}: the image is built from files in tests/, so the agent may see those.`;
  return { builtFrom: [resolve(folder, "tests")], warnings: [warning] };
}

async function referenceOf(folder: string): Promise<TaskSolution | undefined> {
  const script = resolve(folder, "solution.sh");
  if (existsSync(script)) {
    const to = "/oracle/solution.sh";
    return { files: { from: script, to }, command: ["bash", to], fault: await crlfFault(script), env: () => ({}) };
  }
  const keys = resolve(folder, "solution.yaml");
  if (!existsSync(keys)) return undefined;
  // These are keys for a terminal. A shell that reads them from a pipe passes them on to the programs that it starts.
  const { settings } = await readSettings(keys, typedCommands);
  const typed = settings.map(({ command, append_enter: isLine }) => command + (isLine ? "\n" : "")).join("");
  return { command: ["sh", "-c", 'printf %s "$1" | bash', "sh", typed], env: () => ({}) };
}
