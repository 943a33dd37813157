import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const CLI = fileURLToPath(new URL("../dist/cli.js", import.meta.url));
const PEAK_MEMORY = fileURLToPath(new URL("peak-memory.cjs", import.meta.url));

/** The wall time of one program, which must end with `exit`. */
export function timed(program, args, { exit = 0, ...options } = {}) {
  const started = performance.now();
  const { status, stdout, stderr, error } = spawnSync(program, args, { encoding: "utf8", ...options });
  if (status !== exit) throw new Error(`${program} ${args.join(" ")} failed: ${error?.message ?? stdout + stderr}`);
  return { seconds: (performance.now() - started) / 1000, stdout };
}

export function donewhen(folder, args, exit = 0) {
  const file = join(folder, "peak-memory");
  const env = { ...process.env, DONEWHEN_HOME: join(folder, "home"), PEAK_MEMORY_FILE: file };
  const run = timed(process.execPath, ["--require", PEAK_MEMORY, CLI, ...args], {
    cwd: folder,
    env,
    exit,
    maxBuffer: 2 ** 28,
  });
  return { ...run, megabytes: Number(readFileSync(file)) / 1024 };
}

/** The run of median time. */
export function median(repeats, run) {
  return Array.from({ length: repeats }, run).sort((a, b) => a.seconds - b.seconds)[Math.floor(repeats / 2)];
}

/** The median of each, run in turns so that a busy spell slows all alike. */
export function inTurns(repeats, ...runs) {
  const turns = Array.from({ length: repeats }, () => runs.map((run) => run()));
  return runs.map((_, side) => median(repeats, (_, turn) => turns[turn][side]));
}

/** Of pairs that run back to back, the one whose ratio is the median. */
export function medianPair(repeats, work, baseline) {
  const pairs = Array.from({ length: repeats }, () => [work(), baseline()]);
  const ratio = ([measured, base]) => measured.seconds / base.seconds;
  return pairs.sort((a, b) => ratio(a) - ratio(b))[Math.floor(repeats / 2)];
}

export async function inFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), "donewhen-bench-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function cost({ seconds, megabytes }) {
  const time = seconds < 1 ? `${(seconds * 1000).toPrecision(3)} ms` : `${seconds.toFixed(2)} s`;
  return megabytes === undefined ? time : `${time}, ${megabytes.toFixed(0)} MB`;
}

/**
 * Ratios to a baseline that the project promises to keep. These aims have no bar, and are read off the figures:
 * - a million SQLite rows in under 200 MB, and ten million in 12 times their time and 1.5 times their memory;
 * - PostgreSQL in 3 times `COPY`, and a slice of a large table in 1.5 times that of a small one;
 * - a full ledger in 1.2 times an empty one, and the service's p99 in under a second.
 */
export const BARS = {
  // Half of a small command's time goes to loading code, since the build keeps no bytecode cache.
  smallCommand: { atMost: 5.5 },
  // A small source gets a snapshot file and a streaming parser as a large one does, to keep the trusted path plain.
  libraryCheck: { atMost: 5 },
  installedPackages: { atMost: 2 },
  machine: { atMost: 1.5 },
  sqliteCheck: { atMost: 1.3 },
  storage: { atMost: 3 },
  audit: { atMost: 6 },
  rules: { atMost: 1.2 },
  journalSize: { atMost: 1.2 },
  // Each written row costs a trigger and an entry, so `tpcb-like` with four writes loses more than `simple-update` with two.
  journalRate: { atLeast: 0.75 },
  // Every verdict reads its source and writes a snapshot file, so on two cores a second worker adds little.
  service: { atLeast: 0.07 },
};

/** Makes the benchmark fail, once it has printed all its figures, if a ratio misses its bar. */
export function checkBar(work, ratio, { atLeast = 0, atMost = Infinity }) {
  if (ratio >= atLeast && ratio <= atMost) return;
  const bar = ratio < atLeast ? `at least ${atLeast}` : `at most ${atMost}`;
  console.error(`${work} has a ratio of ${ratio.toPrecision(3)}, and its bar is ${bar}.`);
  process.exitCode = 1;
}

/** One row for each figure in docs/performance.md. */
export function printRatios(rows) {
  for (const [work, measured, baseline, base] of rows) {
    console.log(
      `| ${work} | ${cost(measured)} | ${baseline} | ${cost(base)} | ${(measured.seconds / base.seconds).toFixed(2)} |`,
    );
  }
}
