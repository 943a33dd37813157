import { DonewhenError, suggest } from "../core/errors.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { container, type Engine } from "./container.ts";
import { findProgram } from "./host-tools.ts";
import { SANDBOX_KINDS, type Sandbox, type SandboxKind } from "./sandbox.ts";
import { passOnInterrupt, supervise } from "./supervise.ts";
import { UNSANDBOXED } from "./unsandboxed.ts";

type Found = { readonly sandbox: Sandbox } | { readonly lack: string };

/** Where to look for a sandbox's program, and the image if it is to be a container. */
interface SandboxSearch {
  readonly tools: readonly string[];
  readonly image?: string;
}

// Inside a container or a VM without systemd, Podman's defaults cannot set up cgroups, a journal or its usual limits.
const NESTED_PODMAN = {
  globalFlags: ["--runtime", "runc", "--cgroup-manager", "cgroupfs", "--events-backend", "none"],
  runFlags: ["--ulimit", "nofile=4096:4096", "--ulimit", "nproc=4096:4096"],
};

const working = new Map<string, Sandbox>();

/** The first of these kinds that really starts here. DONEWHEN_SANDBOX names the only kind to try. */
export async function chooseSandbox(kinds: readonly SandboxKind[], search: SandboxSearch): Promise<Found> {
  const forced = forcedKind();
  if (forced === "none") return { lack: "DONEWHEN_SANDBOX is none" };
  const reasons: string[] = [];
  for (const kind of forced === undefined ? kinds : [forced]) {
    const found = await openSandbox(kind, search);
    if ("sandbox" in found) return found;
    reasons.push(found.lack);
  }
  return { lack: reasons.join("; ") };
}

export async function openSandbox(kind: SandboxKind, search: SandboxSearch): Promise<Found> {
  if (kind === "none") return { sandbox: UNSANDBOXED };
  const key = JSON.stringify([kind, search]);
  const known = working.get(key);
  if (known !== undefined) return { sandbox: known };
  const faults: string[] = [];
  for (const sandbox of candidates(kind, search)) {
    const fault = await faultOf(sandbox, search.tools);
    if (fault === undefined) {
      working.set(key, sandbox);
      return { sandbox };
    }
    faults.push(fault);
  }
  if (faults.length > 0)
    return {
      lack: `${kind === "container" ? "the container" : kind} cannot start: ${[...new Set(faults)].join("; ")}`,
    };
  if (kind === "bubblewrap") return { lack: "bubblewrap is not installed" };
  return { lack: search.image === undefined ? "no sandbox.image is named" : "neither Podman nor Docker is installed" };
}

export function forcedKind(): SandboxKind | undefined {
  const named = process.env.DONEWHEN_SANDBOX;
  const kind = SANDBOX_KINDS.find((candidate) => candidate === named);
  if (!named || kind !== undefined) return kind;
  throw new DonewhenError("usage", `DONEWHEN_SANDBOX cannot be "${named}".${suggest(named, SANDBOX_KINDS)}`);
}

/** One at a time, since Docker is asked how it runs and need not be if Podman works. */
function* candidates(kind: SandboxKind, { tools, image }: SandboxSearch): Generator<Sandbox> {
  if (kind === "bubblewrap") {
    const program = findProgram("bwrap", tools);
    if (program !== undefined) yield bubblewrap(program);
    return;
  }
  const plain = { globalFlags: [], runFlags: [] };
  const ways: Omit<Engine, "program">[] = [
    { name: "podman", ...plain },
    { name: "podman", ...NESTED_PODMAN },
    { name: "docker", ...plain },
  ];
  for (const way of ways) {
    const program = findProgram(way.name, tools);
    if (program !== undefined && image !== undefined) yield container({ ...way, program }, image);
  }
}

async function faultOf(sandbox: Sandbox, tools: readonly string[]): Promise<string | undefined> {
  const job = {
    command: ["/bin/sh", "-c", ":"],
    cwd: "/",
    env: {},
    tools,
    view: "system",
    network: false,
    mounts: [],
  } as const;
  const ended = await supervise(sandbox, job, { timeout: 60_000, stdout: () => {}, stderr: () => {} });
  passOnInterrupt(ended);
  if (ended.how === "exited" && ended.code === 0) return undefined;
  return ended.how === "not_started" ? ended.reason : "a shell does not run in it";
}
