import { closeSync, fstatSync, mkdtempSync, openSync, readSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Step } from "../../core/contract/index.ts";
import type { StepOutcome, TestCase } from "../../core/judge/index.ts";
import { BASH_OR_SH } from "../../core/values/index.ts";
import { isListening } from "../../io/index.ts";
import { grantedMounts, grantedVariables, movedMounts } from "../mounts.ts";
import type { RunnerWatch } from "../runners/runner.ts";
import { watchTests } from "../runners/watch.ts";
import type { Mount, SandboxJob } from "../sandbox.ts";
import { passOnInterrupt, type Supervision } from "../supervise.ts";
import { findToolchains } from "../toolchains/find.ts";
import { withToolchains } from "../toolchains/provide.ts";
import { realPaths } from "../workspace/paths.ts";
import type { CheckedMachine, CommandEnvironment, SandboxCopy } from "./copy.ts";
import { lastJson, OutputTail, shorten } from "./output.ts";
import { producedFile } from "./produced-files.ts";
import { watchReward } from "./reward.ts";
import { runnerSummary } from "./runner-summary.ts";
import { readReports, reportPaths, withReported } from "./test-reports.ts";

interface StepOptions {
  /** The sealed folder that the command finds at $DONEWHEN_HIDDEN. */
  readonly hidden?: string;
  /** True where none of the agent's code runs. The command then also gets $DONEWHEN_ANSWERS and the secret parameters. */
  readonly isOwnerCode?: boolean;
  /** The streams that a check tests. Of the others only the end is kept. */
  readonly tested?: readonly string[];
  /** No later command needs what this one leaves in the copy. */
  readonly isLast?: boolean;
  /** One of the contract's checks, which alone may run in place on a machine. */
  readonly isCheck?: boolean;
  /** Asks for the tests that the command runs. It is not called if no known runner ran and there is no report. */
  onTests?(tests: TestCase[]): void;
}

const HELD_BYTES = 2 ** 20;
const KEPT_LENGTH = 4000;
const INSIDE = "/donewhen";

/** Printed once the server is up, ahead of the command's own output. */
const READY = "+";

// The owner's commands are arguments, so none of them is ever spliced into this script.
const SHELL = `run() { exec ${BASH_OR_SH} -c "$1"; }`;
const FETCH = `if command -v node; then node -e 'fetch(process.argv[1]).then((r) => process.exit(+!r.ok))' "$3"
  elif command -v curl; then curl -fs "$3"; else wget -qO- "$3"; fi`;

const LOOPBACK = /\b(localhost|127\.0\.0\.1|0\.0\.0\.0):(\d{2,5})\b/;

/** Runs one command in the sandbox, on a copy of the workspace. Gives its exit code, output, files and test counts. */
export async function runStep(
  environment: CommandEnvironment,
  copy: SandboxCopy,
  step: Step,
  options: StepOptions = {},
): Promise<StepOutcome> {
  // A server that the agent left running would answer in place of the delivered one.
  const { machine } = environment;
  const sharesNetwork = step.network || environment.sandbox.kind === "none" || machine !== undefined;
  const busy = sharesNetwork ? await busyPort(step.server?.ready ?? "", machine) : undefined;
  const advice = machine ? "To test the machine's own service, leave out start" : "Stop it, and check again";
  if (busy !== undefined) return { error: `something else already listens at ${busy}. ${advice}` };
  copy.clear((folder) => [...step.produces, ...reportPaths(folder, step.junit)]);
  if (copy.overlay?.isSpoilt) return { error: "it needs a real copy of the workspace" };
  const stdout = new OutputTail(HELD_BYTES);
  const stderr = new OutputTail(HELD_BYTES);
  const log = step.server && openServerLog(environment.scratch);
  let isReady = step.server === undefined;
  const plainJob = withOwnersTools(environment, copy, jobOf(environment, copy, step, options, log?.path));
  const { job, watch } =
    options.onTests && step.reward === undefined ? withTestWatch(environment, copy, step, plainJob) : { job: plainJob };
  const reward = step.reward === undefined ? undefined : watchReward(step.reward, environment.scratch);
  const mounts = [...job.mounts, ...(reward?.mounts ?? [])];
  const supervision: Supervision = {
    timeout: step.timeout,
    stderr(chunk) {
      stderr.add(chunk);
      watch?.onOutput?.(chunk, "stderr");
      reward?.onOutput(chunk, "stderr");
    },
    stdout(chunk) {
      const own = isReady ? chunk : chunk.subarray(READY.length);
      stdout.add(own);
      watch?.onOutput?.(own, "stdout");
      reward?.onOutput(own, "stdout");
      isReady = true;
    },
  };
  const ended = await copy.run(environment.sandbox, { ...job, mounts }, supervision, {
    ...step,
    isLast: options.isLast,
    isCheck: options.isCheck,
  });
  const serverLog = log?.close();
  passOnInterrupt(ended);
  if (ended.how === "interrupted") return { error: "the check was interrupted" };
  if (ended.how === "not_found") return { error: "the sandbox has no shell" };
  if (ended.how === "not_started") {
    copy.overlay?.spoil();
    return { error: `the sandbox could not start: ${ended.reason}` };
  }

  const reports = step.junit === undefined ? undefined : await readReports(copy.workspace, step.junit, !!watch);
  const cwd = environment.sandbox.kind === "none" ? copy.workspace : job.cwd;
  const named = watch && withReported(await watch.collect(), reports?.cases ?? [], cwd);
  if (named !== undefined) options.onTests?.(named);
  const out = stdout.output;
  const err = stderr.output;
  copy.overlay?.inspect([out.text, err.text, serverLog, JSON.stringify(named)].join("\n"));
  return {
    stage: isReady ? "command" : "start",
    exit: ended.how === "exited" ? ended.code : null,
    stdout: options.tested?.includes("stdout") ? out : shorten(out, KEPT_LENGTH),
    stderr: options.tested?.includes("stderr") ? err : shorten(err, KEPT_LENGTH),
    json: lastJson(out),
    serverLog,
    files: step.produces.map((path) => producedFile(copy.workspace, path)),
    tests: reports?.counts,
    reward: reward?.collect(),
    ...(options.isCheck && machine?.inPlace === "impossible" && { wasOnCopy: true }),
    ...runnerSummary(step.command, `${out.text}\n${err.text}`),
  };
}

function jobOf(
  environment: CommandEnvironment,
  copy: SandboxCopy,
  step: Step,
  { hidden, isOwnerCode: isOwners }: StepOptions,
  log?: string,
): SandboxJob {
  const { tools, grants, secrets } = environment;
  const workspace = environment.mountedAt ?? environment.workspace;
  const named = (variable: string, access: Mount["access"], from: string | undefined): Mount[] => {
    const path = `${INSIDE}/${variable.replace("DONEWHEN_", "").toLowerCase()}`;
    return from === undefined ? [] : [{ path, access, from, variable }];
  };
  const granted = grantedMounts(grants, environment.workspace);
  const command = stepCommand(step);
  const params = Object.entries(environment.params).flatMap(([name, value]) => {
    const variable = `DONEWHEN_PARAM_${name}`;
    const isNamed = command.some((part) => new RegExp(`\\b${variable}\\b`).test(part));
    return isOwners || isNamed || !environment.secretParams.includes(name) ? [[variable, value]] : [];
  });
  // Without a sandbox a worktree cannot take the workspace's place, so an editable install would load the wrong code.
  const isOutOfPlace = environment.isWorktree && environment.sandbox.kind === "none";
  const ownCode = isOutOfPlace && { PYTHONPATH: [join(copy.workspace, "src"), copy.workspace].join(delimiter) };
  return {
    command,
    cwd: workspace,
    env: {
      ...(environment.machine === undefined && { LANG: "C.UTF-8" }),
      ...ownCode,
      ...grantedVariables(grants),
      ...Object.fromEntries(params),
      DONEWHEN_RUN: environment.run,
    },
    tools,
    view: "system",
    network: step.network,
    mounts: [
      ...granted,
      ...(environment.mountedAt === undefined || environment.machine
        ? []
        : movedMounts(granted, environment.workspace, workspace)),
      ...realPaths(secrets).map((path): Mount => ({ path, access: "hidden" })),
      copy.mountAt(workspace),
      ...named("HOME", "write", copy.home),
      ...named("DONEWHEN_SERVER_LOG", "write", log),
      ...named("DONEWHEN_HIDDEN", "read", hidden),
      ...named("DONEWHEN_ANSWERS", "read", isOwners ? environment.folders.answers : undefined),
    ],
  };
}

/** A container has its image's tools. */
function withOwnersTools(environment: CommandEnvironment, copy: SandboxCopy, job: SandboxJob): SandboxJob {
  const { sandbox, secrets, scratch, tools, workspace } = environment;
  if (sandbox.kind === "container") return job;
  const isSandboxed = sandbox.kind !== "none";
  return withToolchains(job, {
    toolchains: environment.toolchains ?? findToolchains(workspace, tools),
    isSandboxed,
    workspace: { onHost: workspace, inside: isSandboxed ? job.cwd : copy.workspace },
    home: { onHost: copy.home, inside: isSandboxed ? `${INSIDE}/home` : copy.home },
    secrets,
    scratch,
  });
}

function withTestWatch(
  { sandbox, scratch, workspace: project }: CommandEnvironment,
  copy: SandboxCopy,
  { command }: Step,
  job: SandboxJob,
): { job: SandboxJob; watch?: RunnerWatch } {
  const shared = (onHost: string, path: string) => ({ onHost, inside: sandbox.kind === "none" ? onHost : path });
  const reports = shared(mkdtempSync(join(scratch, "reports-")), `${INSIDE}/reports`);
  const workspace = shared(copy.workspace, job.cwd);
  const watch = watchTests({ command, tools: job.tools, env: job.env, workspace, project, home: copy.home, reports });
  const mount: Mount = { path: reports.inside, access: "write", from: reports.onHost };
  const wrapped = [...watch.wrapper, ...job.command];
  return {
    job: { ...job, command: wrapped, env: { ...job.env, ...watch.env }, mounts: [...job.mounts, mount] },
    watch,
  };
}

function openServerLog(scratch: string): { path: string; close(): string } {
  const path = join(mkdtempSync(join(scratch, "log-")), "server.log");
  const descriptor = openSync(path, "w+");
  const close = (): string => {
    const end = Buffer.alloc(KEPT_LENGTH);
    const length = readSync(descriptor, end, 0, end.length, Math.max(0, fstatSync(descriptor).size - end.length));
    closeSync(descriptor);
    return end.toString("utf8", 0, length);
  };
  return { path, close };
}

export function inShell(command: string): string[] {
  return ["sh", "-c", `${SHELL}; run "$1"`, "sh", command];
}

/**
 * The shell script for a step. A server starts first, in the same sandbox and so on the same network, and logs to a
 * file.
 */
function stepCommand({ command, server }: Step): string[] {
  if (server === undefined) return inShell(command);
  const { start, ready = ":" } = server;
  const script = `${SHELL}
(run "$2") </dev/null >>"$DONEWHEN_SERVER_LOG" 2>&1 &
server=$!
until (${/^https?:\/\/\S+$/.test(ready) ? FETCH : 'run "$3"'}) </dev/null >/dev/null 2>&1; do
  # A start that exits 0 may have left a daemon.
  if [ -n "$server" ] && ! kill -0 "$server" 2>/dev/null; then wait "$server" || exit; server=; fi
  sleep 0.1
done
printf ${READY}
run "$1"`;
  return ["sh", "-c", script, "sh", command, start, ready];
}

/** The address on loopback that `ready` waits for, if something listens there already. */
async function busyPort(ready: string, machine: CheckedMachine | undefined): Promise<string | undefined> {
  const [, host, port] = LOOPBACK.exec(ready) ?? [];
  if (host === undefined || Number(port) >= 2 ** 16) return undefined;
  if (machine === undefined) return (await isListening(host, Number(port))) ? `${host}:${port}` : undefined;
  const socket = await machine.connect(host, Number(port)).catch(() => undefined);
  socket?.destroy();
  return socket && `${host}:${port}`;
}
