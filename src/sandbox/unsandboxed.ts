import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { delimiter } from "node:path";
import spawn from "cross-spawn";
import { jobVariables } from "./mounts.ts";
import { endProcessTree } from "./process-tree.ts";
import type { Mount, Sandbox } from "./sandbox.ts";

/** Hides nothing. A job gets its own environment, and works where its mounts really are. */
export const UNSANDBOXED: Sandbox = {
  kind: "none",
  start(job) {
    const placeOf = ({ path, from = path }: Mount): string => from;
    const [program = "", ...args] = job.command;
    const mark = randomUUID();
    // On Windows this finds and starts launchers such as npx.cmd, which Node itself does not.
    const child = spawn(program, args, {
      cwd: job.mounts.findLast(({ path }) => path === job.cwd)?.from ?? job.cwd,
      env: { TMPDIR: tmpdir(), ...jobVariables(job, placeOf), PATH: job.tools.join(delimiter), DONEWHEN_JOB: mark },
      // A process group of its own lets the whole tree be ended, and leaves Ctrl-C to us.
      detached: process.platform !== "win32",
    }) as ChildProcessWithoutNullStreams;
    return { child, end: () => endProcessTree(child, `DONEWHEN_JOB=${mark}`) };
  },
};
