import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { DonewhenError } from "../../core/errors.ts";
import { Database, waitUntil, within } from "../../io/index.ts";
import { fileDigest, walkTree } from "../workspace/tree.ts";
import { answerOf, askEngine, callEngine, engineError, KEPT_LOG, type MachineEngine } from "./engine.ts";

export interface ImageRequest {
  readonly image?: string;
  readonly dockerfile?: string;
  /** By default the Dockerfile's folder. */
  readonly context?: string;
  /** For a pull or a build, in milliseconds. */
  readonly timeout: number;
}

export interface MachineImage {
  readonly id: string;
  readonly env: Readonly<Record<string, string>>;
  readonly entrypoint: readonly string[];
  readonly user: string;
  readonly workdir: string;
  readonly volumes: readonly string[];
  readonly labels: Readonly<Record<string, string>>;
  readonly names: readonly string[];
  /** The storage driver that holds it. */
  readonly driver?: string;
}

interface Inspected {
  readonly Id: string;
  readonly RepoTags: readonly string[] | null;
  readonly GraphDriver?: { readonly Name: string } | null;
  readonly Config: {
    readonly Env?: readonly string[] | null;
    readonly Entrypoint?: readonly string[] | null;
    readonly User?: string;
    readonly WorkingDir?: string;
    readonly Volumes?: object | null;
    readonly Labels?: Record<string, string> | null;
  } | null;
}

const BASES = "donewhen.bases";
const LOCK_POLL = 200;

// Ends the build when its input does, at the timeout or when donewhen dies. Podman clears up only after a step that has
// failed, so the step is ended first. The log is a file, because a write to a dead donewhen would kill the build.
const BUILD = `tries=$1; shift; log=$(mktemp) || exit; exec 3<&0 4>"$log" 5<"$log"; rm "$log"
"$@" >&4 2>&4 3<&- & build=$!
{ read -r _ <&3; for try in $tries; do kill $(cat /proc/$build/task/*/children); sleep 1; done; kill $build; } >/dev/null 2>&1 &
wait $build 2>/dev/null; code=$?; kill $! 2>/dev/null; tail -c ${KEPT_LOG} <&5; exit $code`;

// An id names content, so what is known of it never goes stale.
const described = new Map<string, MachineImage>();

/** The id of the named image if it can be had, and else of the one that the Dockerfile builds. */
export async function provideImage(engine: MachineEngine, request: ImageRequest): Promise<string> {
  const { image, dockerfile, timeout } = request;
  try {
    if (image !== undefined) return (await fetchImage(engine, image, timeout)).id;
  } catch (error) {
    if (dockerfile === undefined) throw error;
  }
  if (dockerfile === undefined) throw new DonewhenError("usage", "A machine needs an image or a dockerfile.");
  return buildOnce(engine, dockerfile, realpathSync(request.context ?? dirname(dockerfile)), timeout);
}

export async function describeImage(engine: MachineEngine, id: string): Promise<MachineImage> {
  const image = described.get(id) ?? (await inspectImages(engine, [id]))[0];
  if (image !== undefined) return image;
  throw engineError(engine, `find the image ${id}. It was removed after the seal`, "");
}

async function fetchImage(engine: MachineEngine, name: string, timeout: number): Promise<MachineImage> {
  const [held] = await inspectImages(engine, [name]);
  if (held !== undefined) return held;
  if (isLocalName(name)) throw engineError(engine, `find the image ${name}. Build or import it first`, "");
  await callEngine(engine, `pull the image ${name}`, ["pull", "--quiet", "--", qualified(name)], timeout);
  return describeImage(engine, name);
}

/** The tag stands for the Dockerfile and its context, and a label for the images that it was built on. */
async function buildOnce(engine: MachineEngine, dockerfile: string, context: string, timeout: number): Promise<string> {
  const text = readFileSync(dockerfile, "utf8");
  const digest = contentDigest(dockerfile, context);
  const tag = `localhost/donewhen-built:${digest}`;
  const bases = baseImages(text);
  const findBuilt = async (): Promise<string | undefined> => {
    const found = await inspectImages(engine, [tag, ...bases]);
    const built = found.find(({ names }) => names.includes(tag));
    return found.every((image) => image === built || built?.labels[BASES]?.includes(image.id)) ? built?.id : undefined;
  };
  const build = async (): Promise<string> => {
    // A name that cannot be had may mean something else to the builder, which has the last word.
    const pulls = await Promise.allSettled(bases.map((name) => fetchImage(engine, name, timeout)));
    const ids = pulls.flatMap((pull) => (pull.status === "fulfilled" ? [pull.value.id] : []));
    // Podman's own format drops SHELL.
    const flags = engine.name === "podman" ? ["--format", "docker", ...engine.runFlags] : [];
    const args = ["build", ...flags, "--force-rm", "--label", `${BASES}=${ids}`, "--tag", tag, "--file", dockerfile];
    await runBuild(engine, dockerfile, [...args, context], timeout);
    return (await describeImage(engine, tag)).id;
  };
  return (await findBuilt()) ?? withLock(digest, async () => (await findBuilt()) ?? build());
}

async function runBuild(engine: MachineEngine, dockerfile: string, args: readonly string[], timeout: number) {
  const tries = engine.name === "podman" ? "1 2 3 4 5 6 7 8 9 10" : "";
  const child = spawn("/bin/sh", ["-c", BUILD, "sh", tries, engine.program, ...args], { detached: true });
  const answer = answerOf(child, Number.POSITIVE_INFINITY);
  const isInTime = await within(timeout, answer.then(Boolean), false);
  child.stdin.destroy();
  const { isOk, log } = await answer;
  if (!isOk) throw engineError(engine, `build ${dockerfile}${isInTime ? "" : " within machine.build_timeout"}`, log);
}

/** Those of the images that the engine holds. */
async function inspectImages(engine: MachineEngine, names: readonly string[]): Promise<MachineImage[]> {
  const { stdout, log } = await askEngine(engine, ["image", "inspect", "--", ...names]);
  if (!stdout.startsWith("[")) throw engineError(engine, `look for the image ${names[0]}`, log);
  return JSON.parse(stdout).map(({ Id, RepoTags, GraphDriver, Config }: Inspected) => {
    const variables = (Config?.Env ?? []).map((line) => line.split(/=(.*)/s, 2));
    const image: MachineImage = {
      id: Id.replace(/^(?:sha256:)?/, "sha256:"),
      env: Object.fromEntries(variables),
      entrypoint: Config?.Entrypoint ?? [],
      user: Config?.User || "root",
      workdir: Config?.WorkingDir || "/",
      volumes: Object.keys(Config?.Volumes ?? {}),
      labels: Config?.Labels ?? {},
      names: RepoTags ?? [],
      driver: GraphDriver?.Name,
    };
    described.set(image.id, image);
    return image;
  });
}

/** Times are left out, because a new checkout changes them all. */
function contentDigest(dockerfile: string, context: string): string {
  const hash = createHash("sha256").update(fileDigest(dockerfile));
  for (const { path, kind, mode, location } of walkTree(context, { except: ignoredPaths(dockerfile, context) })) {
    const content = kind === "file" ? fileDigest(location) : kind === "link" ? readlinkSync(location) : "";
    hash.update(JSON.stringify([path, kind, mode, content]));
  }
  return hash.digest("hex").slice(0, 32);
}

/** Only what is ignored beyond doubt: a path too few costs a build, and one too many would keep a stale image. */
function ignoredPaths(dockerfile: string, context: string): string[] {
  const file = join(context, ".dockerignore");
  const others = [join(context, ".containerignore"), `${dockerfile}.dockerignore`, `${dockerfile}.containerignore`];
  if (!existsSync(file) || others.some((other) => existsSync(other))) return [];
  const lines = readFileSync(file, "utf8").split("\n");
  const paths = lines.map((line) => line.trim().replace(/\/$/, "")).filter((line) => /^[^#]/.test(line));
  if (paths.some((path) => path.startsWith("!"))) return [];
  return paths.filter((path) => !/[*?[\\]|\.dockerignore/.test(path)).map((path) => join(context, path));
}

/** The images that a Dockerfile starts from or copies out of. */
export function baseImages(dockerfile: string): string[] {
  const values = new Map<string, string>();
  const stages = new Set(["scratch"]);
  const bases = new Set<string>();
  const add = (written: string): void => {
    const name = written.replace(/\$\{(\w+)(?::?-([^}]*))?\}|\$(\w+)/g, (_, braced, fallback = "", bare) => {
      return values.get(braced ?? bare) || fallback;
    });
    if (!stages.has(name.toLowerCase()) && !/^\d*$/.test(name)) bases.add(name);
  };
  for (const line of dockerfile.replace(/\\[ \t]*\r?\n/g, "").split("\n")) {
    if (/^\s*ARG\s/i.test(line)) {
      for (const [, name = "", value = ""] of line.matchAll(/(\w+)=["']?([^\s"']*)/g)) values.set(name, value);
    }
    const [, base, stage] = /^\s*FROM\s+(?:--\S+\s+)*(\S+)(?:\s+AS\s+(\S+))?\s*$/i.exec(line) ?? [];
    const source = base ?? /^\s*(?:COPY|RUN)\s+(?:--\S+\s+)*?--(?:mount=\S*?)?from=([^\s,]+)/i.exec(line)?.[1];
    if (source !== undefined) add(source);
    if (stage !== undefined) stages.add(stage.toLowerCase());
  }
  return [...bases];
}

/** Podman gives this prefix to what was built or imported. No registry has it. */
function isLocalName(name: string): boolean {
  return name.startsWith("localhost/");
}

/** Docker takes a short name to mean its Hub, and Podman would refuse to guess. */
function qualified(name: string): string {
  return /^[^/]*[.:][^/]*\//.test(name) ? name : `docker.io/${name}`;
}

/** SQLite's lock holds across processes, and goes when its holder dies. */
async function withLock<T>(key: string, work: () => Promise<T>): Promise<T> {
  const lock = new Database(join(tmpdir(), `donewhen-build-${process.getuid?.()}-${key.slice(0, 2)}.lock`), 0);
  try {
    while (!tryLock(lock)) await waitUntil(Date.now() + LOCK_POLL);
    return await work();
  } finally {
    lock.close();
  }
}

function tryLock(lock: Database): boolean {
  try {
    lock.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return true;
  } catch (error) {
    if (String(error).includes("database is locked")) return false;
    throw error;
  }
}
