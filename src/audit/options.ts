import { type LogProblem, type Messages, readLogBatches, runsInMessages, type Trajectory } from "../claims/index.ts";
import { DonewhenError } from "../core/errors.ts";
import { readCellTime } from "../core/values/index.ts";
import { isEncoding, type PeriodFlags } from "../io/index.ts";

/** `since` and `until` pick the runs of a journal, where there are no logs. */
export interface AuditOptions extends PeriodFlags {
  /** Files and folders of agent logs. */
  readonly logs?: string | readonly string[];
  /** In place of `logs`, or beside them: one conversation or a list of them, held in memory. */
  readonly messages?: Messages;
  /** Exports, folders of them, SQLite files, and PostgreSQL or MySQL URLs. Without any, coding logs are audited by themselves. */
  readonly records?: string | readonly string[];
  /** The encoding of exports that have no byte order mark, and none in the map or the contract. UTF-8 by default. */
  readonly encoding?: string;
  /** The encoding of the logs. It is a separate option because logs are JSON, and so nearly always UTF-8. */
  readonly logEncoding?: string;
  /** A file as `--print-map` writes it, or the same as an object. */
  readonly map?: string | object;
  readonly contract?: string | object;
  /** The records as they were before the runs, for the contract's checks on change. */
  readonly before?: string | readonly string[];
  /** When the records were exported, in ISO 8601. */
  readonly asOf?: string;
  /** The records hold only some rows, so one that is missing proves nothing. */
  readonly partial?: boolean;
  /** An OpenAI-compatible endpoint that proposes claims from the agent's words. Off unless given. */
  readonly model?: { readonly url: string; readonly model: string; readonly apiKey?: string };
}

/** The runs to audit, several at a time. */
export async function* runsOf(
  { logs, messages, logEncoding }: AuditOptions,
  onProblem: (problem: LogProblem) => void,
): AsyncGenerator<Trajectory[]> {
  const encoding = encodingOf("--log-encoding", logEncoding);
  if (messages !== undefined) yield runsInMessages(messages);
  if (messages === undefined || logs !== undefined)
    yield* readLogBatches(pathsOf("logs", logs), { onProblem, encoding });
}

export function hasLogs({ logs, messages }: AuditOptions): boolean {
  return logs !== undefined || messages !== undefined;
}

export function pathsOf(option: string, given: unknown): string[] {
  const paths = [given].flat();
  if (paths.length > 0 && paths.every((path) => typeof path === "string" && path !== "")) return paths as string[];
  throw new DonewhenError("usage", `An audit needs ${option}: a path, or a list of them.`);
}

export function encodingOf(flag: string, given: unknown): string | undefined {
  if (given === undefined) return undefined;
  if (typeof given === "string" && isEncoding(given)) return given;
  throw new DonewhenError("usage", `${flag} takes a name such as windows-1252, shift_jis or utf-16le, not "${given}".`);
}

export function asOfTime({ asOf }: AuditOptions): number | undefined {
  if (asOf === undefined) return undefined;
  const [time, other] = readCellTime(String(asOf), { kind: "cell" });
  if (time !== undefined && other === undefined) return Number(time.seconds.text) * 1000;
  throw new DonewhenError("usage", `--as-of takes a time such as 2026-03-09T17:00:00+01:00, not "${asOf}".`);
}
