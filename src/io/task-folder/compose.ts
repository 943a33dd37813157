import { dirname, isAbsolute, join, relative } from "node:path";
import { z } from "zod";
import { readSettings, unsupported } from "./settings.ts";
import type { Locate } from "./task.ts";
import { namedVariables } from "./variables.ts";

/** The keys of `machine` that a compose file sets. Paths start at the task's folder. */
export interface ComposedMachine {
  readonly image?: string;
  readonly dockerfile?: string;
  readonly context?: string;
  readonly command?: readonly string[];
  readonly workdir?: string;
  readonly cpus?: number;
  readonly memory?: string;
  readonly env: Readonly<Record<string, string>>;
}

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const limits = z.looseObject({ cpus: scalar.optional(), memory: scalar.optional() });
const service = z.looseObject({
  build: z
    .union([
      z.string().transform((context) => ({ context, dockerfile: undefined })),
      z.looseObject({ context: z.string().optional(), dockerfile: z.string().optional() }),
    ])
    .optional(),
  image: z.string().optional(),
  command: z.union([z.string(), z.array(scalar)]).optional(),
  environment: z.union([z.array(z.string()), z.record(z.string(), scalar.nullable())]).nullish(),
  working_dir: z.string().optional(),
  volumes: z.array(z.unknown()).nullish(),
  platform: z.string().optional(),
  network_mode: z.string().optional(),
  deploy: z.looseObject({ resources: z.looseObject({ limits: limits.optional() }).optional() }).optional(),
});
const compose = z.looseObject({ services: z.record(z.string(), service) });

type Service = z.infer<typeof service>;

// These concern the harness's terminal, or the host's view of the container.
const WITHOUT_EFFECT = ["container_name", "tty", "stdin_open", "restart", "expose", "ports", "pull_policy"];
// The harness sets these itself, to names and limits that donewhen has already.
const HARNESS_VALUE =
  /^\$\{(?:T_BENCH_\w+|CONTEXT_DIR|(?:MAIN|PREBUILT)_IMAGE_NAME|CPUS|MEMORY|NETWORK_MODE)\b[^}]*\}$/;
const LOGS_VOLUME = /^\$\{(?:T_BENCH_TASK|HOST)_\w*(?:LOGS|ARTIFACTS)_PATH\}:\$\{\w+\}$/;
const TESTS_FOLDER = /\$\{(?:T_BENCH_)?TEST_DIR\}/g;
const PLATFORM = `linux/${process.arch === "x64" ? "amd64" : process.arch}`;

/** Reads a compose file that describes one container, named `name`. Whatever else it asks for is refused. */
export async function readCompose(file: string, name: string, taskFolder: string): Promise<ComposedMachine> {
  const { settings, locate: locateInFile } = await readSettings(file, compose);
  const other = Object.keys(settings.services).find((key) => key !== name);
  if (other !== undefined) {
    throw unsupported(locateInFile(["services", other]), `compose with other services than ${name}, such as ${other}`);
  }
  const sections = Object.keys(settings).filter((key) => !key.startsWith("x-"));
  refuseOthers(sections, ["services", "version", "name"], locateInFile);
  const written = settings.services[name] ?? {};
  const locate: Locate = (at) => locateInFile(["services", name, ...at]);
  refuseUnsupported(written, locate);

  const { build, command, deploy } = written;
  const folder = own(build?.context) ?? ".";
  const context = isAbsolute(folder) ? folder : join(relative(taskFolder, dirname(file)), folder);
  const cpus = own(deploy?.resources?.limits?.cpus);
  return {
    image: build === undefined ? own(written.image) : undefined,
    dockerfile: build && join(context, build.dockerfile ?? "Dockerfile"),
    context: build && context,
    command: commandOf(command),
    workdir: written.working_dir,
    cpus: cpus === undefined ? undefined : Number(cpus),
    memory: own(deploy?.resources?.limits?.memory),
    env: variablesOf(written, (at) => locate(["environment", ...at])),
  };
}

function refuseUnsupported(written: Service, locate: Locate): void {
  const { build = {}, deploy = {}, volumes, platform = PLATFORM, network_mode: mode } = written;
  const { reservations = {}, limits: given = {}, ...resources } = deploy.resources ?? {};
  refuseOthers(Object.keys(written), [...Object.keys(service.shape), ...WITHOUT_EFFECT], locate);
  refuseOthers(Object.keys(build), ["context", "dockerfile"], (at) => locate(["build", ...at]));
  const deployed = [deploy, resources, given, reservations ?? {}].flatMap(Object.keys);
  refuseOthers(deployed, ["resources", "cpus", "memory"], () => locate(["deploy"]));
  const volume = volumes?.findIndex((entry) => typeof entry !== "string" || !LOGS_VOLUME.test(entry)) ?? -1;
  if (volume >= 0) throw unsupported(locate(["volumes", volume]), "compose volumes, other than those for logs");
  if (!platform.startsWith(PLATFORM)) throw unsupported(locate(["platform"]), `${platform} on a ${PLATFORM} host`);
  if ((own(mode) ?? "bridge") !== "bridge")
    throw unsupported(locate(["network_mode"]), `compose's network_mode ${mode}`);
}

function refuseOthers(keys: readonly string[], known: readonly string[], locate: Locate): void {
  const key = keys.find((candidate) => !known.includes(candidate));
  if (key !== undefined) throw unsupported(locate([key]), `the compose key ${key}`);
}

/** A machine waits by itself, so the usual command that only waits is left out. */
function commandOf(written: Service["command"]): string[] | undefined {
  const words = typeof written === "string" ? ["sh", "-c", written] : written;
  return words?.join(" ") === "sh -c sleep infinity" ? undefined : words?.map(unescaped);
}

function variablesOf({ environment }: Service, locate: Locate): Record<string, string> {
  const pairs = Array.isArray(environment)
    ? environment.map((entry) => entry.split(/=(.*)/s, 2))
    : Object.entries(environment ?? {});
  const values = pairs.map(([key = "", given]) => {
    // Compose, unlike task.toml, takes a variable that is not set for an empty one.
    const text = (given ?? `\${${key}}`).replace(TESTS_FOLDER, "/tests").replace(/^\$\{?(\w+)\}?$/, "${$1:-}");
    if (/^\$\{\w+:-[^$]*\}$/.test(text)) return [key, text];
    if (text.replaceAll("$$", "").includes("$"))
      throw unsupported(locate([key]), `a variable inside the value of ${key}`);
    return [key, unescaped(text)];
  });
  return namedVariables(Object.fromEntries(values), locate);
}

function own(value: string | undefined): string | undefined {
  return value !== undefined && HARNESS_VALUE.test(value) ? undefined : value;
}

function unescaped(text: string): string {
  return text.replaceAll("$$", "$");
}
