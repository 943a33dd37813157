import { parseDuration } from "../../values/time.ts";
import type { MachineSettings } from "../machine.ts";
import { ContractProblem } from "../problem.ts";
import type { ContractDocument } from "../schema/contract.ts";
import { compileVariables } from "./commands.ts";
import { listOf } from "./conditions.ts";

const BUILD_TIMEOUT = 600_000;
const READY_TIMEOUT = 60_000;
const READY_INTERVAL = 1000;
const NEEDS_COPIES = ["setup", "protect", "deliver", "produces", "junit", "retry_for"];
const UNITS = "KMGT";
// Podman and Docker refuse less.
const LEAST_MEMORY = 6 * 2 ** 20;

export function compileMachine(document: ContractDocument): MachineSettings | undefined {
  const { machine: written, sandbox, hidden } = document;
  if (written === undefined) return undefined;
  const { image, dockerfile, context, cpus, gpus, network = {}, user = {}, ready } = written;
  if (image === undefined && dockerfile === undefined) {
    throw new ContractProblem(["machine"], "a machine needs a dockerfile or an image.");
  }
  if (context !== undefined && dockerfile === undefined) {
    throw new ContractProblem(["machine", "context"], "context is what a Dockerfile is built from. Add dockerfile.");
  }
  if (sandbox?.image !== undefined) {
    throw new ContractProblem(["sandbox", "image"], "the commands run on the machine. Name the image under machine.");
  }
  if (written.hidden_at !== undefined && hidden === undefined) {
    throw new ContractProblem(["machine", "hidden_at"], "this says where commands find `hidden`. Add hidden.");
  }
  if (written.checks_in_place) refuseKeysForCopies(document);
  const { agent = true, checks = false } = typeof network === "boolean" ? { agent: network, checks: network } : network;
  return {
    image,
    dockerfile,
    context,
    buildTimeout: parseDuration(written.build_timeout ?? "") ?? BUILD_TIMEOUT,
    command: written.command,
    workdir: written.workdir && onMachine(written.workdir, "workdir"),
    copiesWorkspace: written.copy_workspace ?? true,
    cpus: cpus === undefined ? undefined : Number(cpus),
    memory: written.memory === undefined ? undefined : bytesOf(written.memory),
    gpus: gpus === "all" ? gpus : Number(gpus ?? 0) || undefined,
    network: { agent, checks },
    env: compileVariables(written.env),
    user: { agent: user.agent?.toString(), checks: user.checks?.toString() },
    ready: ready && {
      command: String(ready.command),
      timeout: parseDuration(ready.timeout ?? "") ?? READY_TIMEOUT,
      interval: parseDuration(ready.interval ?? "") ?? READY_INTERVAL,
    },
    hiddenAt: written.hidden_at && onMachine(written.hidden_at, "hidden_at"),
    checksInPlace: written.checks_in_place ?? false,
    logs: listOf(written.logs).map((path) => onMachine(path, "logs")),
  };
}

/** What a check writes in place would reach the agent, the next read, or the files that these keys compare. */
function refuseKeysForCopies(document: ContractDocument): void {
  const checks = Array.isArray(document.done) ? document.done : [];
  const keys = [document, ...checks].flatMap((part) => Object.entries(part)).filter(([, value]) => value !== undefined);
  const key = Number(document.attempts ?? 1) > 1 ? "attempts" : keys.find(([name]) => NEEDS_COPIES.includes(name))?.[0];
  if (key === undefined) return;
  throw new ContractProblem(["machine", "checks_in_place"], `${key} needs checks on a copy. Leave one of the two out.`);
}

function onMachine(path: string, key: "workdir" | "hidden_at" | "logs"): string {
  const steps = path.split("/").filter((step) => step !== "" && step !== ".");
  if (!path.startsWith("/") || steps.includes("..") || (steps.length === 0 && key !== "workdir")) {
    throw new ContractProblem(
      ["machine", key],
      `${key} takes a folder on the machine by its whole path, such as /app.`,
    );
  }
  return `/${steps.join("/")}`;
}

function bytesOf(size: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([KMGT])(?:i?B)?$/i.exec(size) ?? [];
  const bytes = Math.round(Number(amount) * 1024 ** (UNITS.indexOf(unit.toUpperCase()) + 1));
  if (bytes >= LEAST_MEMORY) return bytes;
  throw new ContractProblem(["machine", "memory"], "write a size of at least 6M with its unit, such as 512M or 2G.");
}
