import { createHash, randomBytes } from "node:crypto";
import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { DonewhenError, messageOf } from "../core/errors.ts";
import { Database } from "../io/index.ts";
import type { Home } from "../store/index.ts";
import { type EvalHistory, everyPlan, type Plan, readEval, recordEval } from "./history.ts";
import type { EvalOptions } from "./options.ts";
import type { PlannedTask } from "./plan.ts";

/** An eval that no other process is working on. */
interface HeldEval {
  readonly history: EvalHistory;
  release(): void;
}

/** An eval is the same one while its name, repeats, contracts, parameters, workspaces, agent and reset are. */
export function planOf(planned: readonly PlannedTask[], repeat: number, options: EvalOptions): Plan {
  const tasks = planned.map(({ task }) => task);
  const name = options.name ?? nameOf(options.agent);
  const agent = typeof options.agent === "function" ? String(options.agent) : options.agent;
  const asked = [name, repeat, tasks, planned.map(({ workspace }) => workspace), agent, options.reset];
  const request = createHash("sha256").update(JSON.stringify(asked) + (options.agentSetup ?? ""));
  return { name, repeat, tasks, request: request.digest("hex") };
}

/** Takes up the eval that `resume` names, or the same one where it was left unfinished, or else records a new one. */
export async function holdEval(home: Home, plan: Plan, resume: EvalOptions["resume"]): Promise<HeldEval> {
  if (typeof resume === "string") return holdNamed(home, plan, resume);
  const earlier = resume === false ? undefined : await latestLike(home, plan);
  const held = earlier === undefined ? undefined : await tryToHold(home, earlier);
  if (held !== undefined && held.history.ends.size < plan.tasks.length * plan.repeat) return held;
  held?.release();

  const id = `eval-${randomBytes(6).toString("hex")}`;
  const release = lock(home, id) ?? ((): void => {});
  await recordEval(home.ledger, id, "eval", plan);
  return { history: await readEval(home.ledger, id), release };
}

async function holdNamed(home: Home, plan: Plan, name: string): Promise<HeldEval> {
  const { id, plan: stored } = await readEval(home.ledger, name);
  if (stored.body.request !== plan.request) {
    const what = "other contracts, parameters, workspace, name, repeats, reset or agent";
    throw new DonewhenError("usage", `${id} was started with ${what}. Resume it with the command that started it.`);
  }
  const held = await tryToHold(home, id);
  if (held === undefined) throw new DonewhenError("usage", `${id} is still running in another process.`);
  return held;
}

async function latestLike(home: Home, { request }: Plan): Promise<string | undefined> {
  for await (const { id, plan } of everyPlan(home.ledger)) if (plan.request === request) return id;
  return undefined;
}

async function tryToHold(home: Home, id: string): Promise<HeldEval | undefined> {
  const release = lock(home, id);
  return release && { history: await readEval(home.ledger, id), release };
}

/** Locks an eval with SQLite's file lock, which the system frees however the process ends. */
function lock(home: Home, id: string): (() => void) | undefined {
  const file = join(home.scratch, `${id}.lock`);
  const database = new Database(file, 0);
  try {
    database.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
  } catch (error) {
    database.close();
    if (/locked|busy/.test(messageOf(error))) return undefined;
    throw error;
  }
  return () => {
    database.close();
    rmSync(file, { force: true });
  };
}

/** The command's first plain words. A flag or a setting, and whatever follows it, may be a key. */
function nameOf(agent: EvalOptions["agent"]): string {
  if (agent === "solution") return agent;
  if (typeof agent === "function") return agent.name || "agent";
  const words = agent.slice(0, 3).map((word) => (word.includes(":") ? word : basename(word)));
  const end = words.findIndex((word) => !/^\w[\w.+-]{0,23}$/.test(word));
  return words.slice(0, end < 0 ? undefined : end).join(" ") || "agent";
}
