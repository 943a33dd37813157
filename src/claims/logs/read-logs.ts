import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { DonewhenError } from "../../core/errors.ts";
import { causeOf } from "../../sources/index.ts";
import { findLastMentions, type LogPosition } from "./input/last-mentions.ts";
import { type LogFile, listLogFiles, logText } from "./input/log-files.ts";
import { LogReader, type ReadOptions } from "./log-reader.ts";
import type { OpenRuns } from "./open-runs.ts";
import type { Trajectory } from "./trajectory.ts";

/** Below this many characters, open runs simply stay in memory until the logs end. */
const HELD_TEXT = 4 * 1024 * 1024;
const IDLE_TEXT = 16 * 1024 * 1024;

/** Every run in the given files and folders, whatever their formats. Runs come as they end, not in time order. */
export async function* readLogs(paths: readonly string[], options: ReadOptions = {}): AsyncGenerator<Trajectory> {
  for await (const batch of readLogBatches(paths, options)) yield* batch;
}

/** The same runs several at a time, which spares a million awaits in a million runs. */
export async function* readLogBatches(
  paths: readonly string[],
  options: ReadOptions = {},
): AsyncGenerator<Trajectory[]> {
  const files = listLogFiles(paths, (problem) => options.onProblem?.(problem));
  const reader = new LogReader(options);
  const closeFinishedRuns = runCloser(files, reader.runs, options.encoding);
  let read = 0;
  for (const [index, { path }] of files.entries()) {
    const splitter = reader.startFile(path);
    let failure: string | undefined;
    for await (const chunk of untilFailure(logText(path, options.encoding), (cause) => (failure = cause))) {
      splitter.push(chunk);
      read += chunk.length;
      await closeFinishedRuns(read, { file: index, offset: splitter.consumed });
      const batch = reader.take();
      if (batch.length > 0) yield batch;
    }
    splitter.end();
    if (failure === undefined) reader.reportFile();
    else options.onProblem?.({ file: path, message: failure });
    follow(reader.continuations.splice(0), files);
    reader.runs.endFile(files[index + 1]?.path);
  }
  const rest = reader.take();
  if (rest.length > 0) yield rest;
}

async function* untilFailure(chunks: AsyncIterable<string>, failed: (cause: string) => void): AsyncGenerator<string> {
  try {
    yield* chunks;
  } catch (error) {
    // Text in another encoding is a setting to correct, and not damage to read around.
    if (error instanceof DonewhenError) throw error;
    failed(causeOf(error));
  }
}

function follow(continuations: readonly string[], files: LogFile[]): void {
  for (const path of continuations.filter((candidate) => existsSync(candidate))) {
    if (files.some((file) => resolve(file.path) === resolve(path))) continue;
    const folder = resolve(path, "..");
    files.splice(files.findLastIndex((file) => resolve(file.path, "..") === folder) + 1, 0, { path, regular: true });
  }
}

/** Keeps memory flat by closing the runs that are over, as the text goes by. */
function runCloser(
  files: readonly LogFile[],
  runs: OpenRuns,
  encoding: string | undefined,
): (read: number, now: LogPosition) => Promise<void> {
  let idleCheckAt = IDLE_TEXT;
  let scannedFor = 0;
  let stillOpen = 0;
  let lastMention: ((id: string) => LogPosition | undefined) | undefined;
  return async (read, now) => {
    if (read > idleCheckAt) {
      runs.closeIdle();
      idleCheckAt = read + IDLE_TEXT;
    }
    if (read < HELD_TEXT || runs.namedCount <= stillOpen * 1.5) return;
    // A new id field or a new file makes the last scan incomplete, so the logs are scanned again.
    if (runs.idFields.size + files.length > scannedFor) {
      scannedFor = runs.idFields.size + files.length;
      if (files.every((file) => file.regular))
        lastMention = await findLastMentions(files, [...runs.idFields], encoding);
    }
    if (lastMention !== undefined) runs.closePassed(now, lastMention);
    stillOpen = runs.namedCount;
  };
}
