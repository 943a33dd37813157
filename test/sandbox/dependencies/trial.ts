import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { editedDependencies, sealDependencies } from "../../../src/sandbox/index.ts";

/** A folder for one test file, removed after it. */
export function scratchFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "donewhen-dependencies-")));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function shell(cwd: string, script: string): void {
  mkdirSync(cwd, { recursive: true });
  execFileSync("sh", ["-ec", script], { cwd, stdio: "pipe" });
}

export function works(command: string): boolean {
  return spawnSync("sh", ["-c", command]).status === 0;
}

interface TrialOptions {
  /** By default, the moment of the seal. */
  readonly since?: number;
  readonly changed?: readonly string[];
  readonly tools?: readonly string[];
}

/** Seals a workspace, runs `work` in it, and gives what is named with the seal and without. */
export async function trial(workspace: string, work: string, options: TrialOptions = {}) {
  const scope = { workspace, tools: options.tools ?? [], except: [] };
  const file = `${workspace}.pack`;
  const sealed = sealDependencies(file, scope) ? file : undefined;
  const baseline = { ...scope, since: options.since ?? Date.now(), changed: options.changed };
  // File times lag the clock by a tick.
  shell(workspace, `sleep 0.02; ${work}`);
  return { sealed: await editedDependencies({ ...baseline, sealed }), unsealed: await editedDependencies(baseline) };
}

export function both(...paths: string[]): { sealed: string[]; unsealed: string[] } {
  return { sealed: paths, unsealed: paths };
}
