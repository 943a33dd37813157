import { z } from "zod";
import { describePlace, type Place } from "../../core/contract/index.ts";
import { nearest } from "../../core/errors.ts";
import { readSettings, unsupported } from "./settings.ts";
import type { Locate } from "./task.ts";

// The keys and defaults are those of TaskConfig in Harbor 0.26.0, which also takes a number that is written as text.
const amount = z.union([z.number(), z.string()], "expected a number").pipe(z.coerce.number<string | number>().min(0));
const variables = z.record(z.string(), z.string()).default({});
const anything = z.unknown().optional();
const networkKeys = {
  network_mode: z.enum(["public", "no-network", "allowlist"]).optional(),
  allowed_hosts: z.array(z.string()).optional(),
};
const phaseKeys = { ...networkKeys, user: z.union([z.string(), z.int()], "expected a name or a number").optional() };

const agent = z.looseObject({ ...phaseKeys, timeout_sec: amount.optional() });
const verifier = z.looseObject({
  ...phaseKeys,
  timeout_sec: amount.default(600),
  env: variables,
  environment_mode: z.enum(["shared", "separate"]).optional(),
  environment: anything,
  collect: z.array(z.unknown()).default([]),
});
const healthcheck = z.looseObject({
  command: z.string(),
  interval_sec: amount.default(5),
  timeout_sec: amount.default(30),
  start_period_sec: amount.default(0),
  start_interval_sec: amount.default(5),
  retries: amount.default(3),
});
const environment = z.looseObject({
  ...networkKeys,
  allow_internet: z.boolean().default(true),
  build_timeout_sec: amount.default(600),
  docker_image: z.string().optional(),
  os: z.string().toLowerCase().default("linux"),
  cpus: amount.optional(),
  memory_mb: amount.optional(),
  memory: anything,
  storage_mb: anything,
  storage: anything,
  gpus: amount.optional(),
  gpu_types: z.array(z.string()).default([]),
  tpu: anything,
  mcp_servers: z.array(z.unknown()).default([]),
  env: variables,
  skills_dir: z.string().optional(),
  healthcheck: healthcheck.optional(),
  workdir: z.string().optional(),
});
const solution = z.looseObject({ env: variables });
const taskToml = z.looseObject({
  schema_version: anything,
  version: anything,
  source: anything,
  metadata: anything,
  task: z.looseObject({ name: z.string() }).optional(),
  agent: agent.prefault({}),
  verifier: verifier.prefault({}),
  environment: environment.prefault({}),
  solution: solution.prefault({}),
  steps: z.array(z.unknown()).default([]),
  multi_step_reward_strategy: anything,
  artifacts: z.array(z.unknown()).default([]),
});

export type HarborSettings = z.infer<typeof taskToml>;

/** Reads task.toml. A setting that cannot be honoured is refused, and one that cannot move a verdict is warned of. */
export async function readHarborSettings(
  file: string,
): Promise<{ settings: HarborSettings; locate: Locate; warnings: string[] }> {
  const { settings, locate } = await readSettings(file, taskToml);
  const [refused] = unsupportedIn(settings);
  if (refused !== undefined) throw unsupported(locate(refused.at), refused.what);
  return { settings, locate, warnings: unusedIn(settings).map(({ at, what }) => `${locate(at)}: ${what}`) };
}

interface Remark {
  readonly at: Place;
  readonly what: string;
}

function unsupportedIn(settings: HarborSettings): Remark[] {
  const { environment, verifier } = settings;
  const allowlists = (["environment", "agent", "verifier"] as const).flatMap((section) => [
    ...remark(settings[section].network_mode === "allowlist", [section, "network_mode"], "an allowlist of hosts"),
    ...remark(!!settings[section].allowed_hosts?.length, [section, "allowed_hosts"], "an allowlist of hosts"),
  ]);
  return [
    ...remark(settings.steps.length > 0, ["steps"], "a task of several steps"),
    ...remark(environment.os === "windows", ["environment", "os"], "Windows tasks"),
    ...remark(environment.os !== "linux", ["environment", "os"], `the os "${environment.os}"`),
    ...remark(environment.tpu !== undefined, ["environment", "tpu"], "TPUs"),
    ...remark(environment.mcp_servers.length > 0, ["environment", "mcp_servers"], "a task's MCP servers"),
    ...remark(verifier.environment_mode === "separate", ["verifier", "environment_mode"], "a separate verifier"),
    ...remark(verifier.environment !== undefined, ["verifier", "environment"], "a separate verifier"),
    ...remark(verifier.collect.length > 0, ["verifier", "collect"], "the verifier's collect commands"),
    ...allowlists,
  ];
}

function unusedIn(settings: HarborSettings): Remark[] {
  const { gpus = 0, gpu_types: types } = settings.environment;
  return [
    ...unknownKeys(settings, taskToml, []),
    ...unknownKeys(settings.agent, agent, ["agent"]),
    ...unknownKeys(settings.verifier, verifier, ["verifier"]),
    ...unknownKeys(settings.solution, solution, ["solution"]),
    ...unknownKeys(settings.environment, environment, ["environment"]),
    ...unknownKeys(settings.environment.healthcheck ?? {}, healthcheck, ["environment", "healthcheck"]),
    ...remark(settings.artifacts.length > 0, ["artifacts"], "artifacts are not copied out of the machine."),
    ...remark(
      gpus > 0 && types.length > 0,
      ["environment", "gpu_types"],
      "the host's GPUs are used, of whatever type.",
    ),
  ];
}

function unknownKeys(written: object, { shape }: z.ZodObject, at: Place): Remark[] {
  const known = Object.keys(shape);
  return Object.keys(written).flatMap((key) => {
    const meant = nearest(key, known);
    const hint = meant === undefined ? "" : ` Did you mean "${meant}"?`;
    return remark(
      !known.includes(key),
      [...at, key],
      `${describePlace([...at, key])} has no effect, here or in Harbor.${hint}`,
    );
  });
}

function remark(applies: boolean, at: Place, what: string): Remark[] {
  return applies ? [{ at, what }] : [];
}
