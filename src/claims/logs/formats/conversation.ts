import type { Fields } from "../../../core/values/index.ts";
import type { Ending, LogFormat, ToolCall, ToolDefinition, Trajectory, Turn, UnreadPart } from "../trajectory.ts";
import type { LogEntry } from "./parser.ts";
import { isZoneless, millisOf } from "./times.ts";
import { argumentsOf, readsAsFailure } from "./tool-calls.ts";

type OpenCall = { -readonly [Field in keyof ToolCall]: ToolCall[Field] };
type OpenTurn = Turn & { readonly calls: OpenCall[] };

export const UNSTATED: Ending = { kind: "unstated" };
export const FINISHED: Ending = { kind: "finished" };

/** Tools through which an agent says its last words. */
const FINISHING_TOOL = /^(?:finish|final_answer|attempt_completion|task_complete)$/;
const THINKING = /<(think|thinking)>.*?(?:<\/\1>|$)/gs;

/** Builds a trajectory. Each parser reports what was said, called and answered, and then calls `finish`. */
export class Conversation {
  format: LogFormat;
  run: string | undefined;
  agent: string | undefined;
  model: string | undefined;
  metadata: Fields = {};
  ending = UNSTATED;
  turns: OpenTurn[] = [];
  unread: UnreadPart[] = [];
  tools = new Map<string, ToolDefinition>();
  private unanswered: OpenCall[] = [];
  private now: number | undefined;
  private startedAt: number | undefined;
  private endedAt: number | undefined;
  private zoneless = false;

  constructor(format: LogFormat) {
    this.format = format;
  }

  /** Sets the time of what follows. */
  clock(time: unknown): void {
    const at = millisOf(time);
    if (at === undefined) return;
    this.now = at;
    if (this.startedAt === undefined) this.zoneless = isZoneless(time);
    this.startedAt = Math.min(at, this.startedAt ?? at);
    this.endedAt = Math.max(at, this.endedAt ?? at);
  }

  say(role: Turn["role"], words: string): void {
    const text = (role === "agent" && words.includes("<think") ? words.replace(THINKING, "") : words).trim();
    if (text !== "") this.turns.push({ role, text, calls: [], at: this.now });
  }

  /** Like `say`, but skips a repeat of the latest words, since some logs record a message twice. */
  sayOnce(role: Turn["role"], words: string): void {
    const last = this.turns.findLast((turn) => turn.text !== "");
    if (last?.role !== role || last.text !== words.trim()) this.say(role, words);
  }

  call(id: string | undefined, name: string, input: unknown): void {
    const call = { id, name, arguments: argumentsOf(input), result: undefined, failed: false, at: this.now };
    const last = this.turns.at(-1);
    if (last?.role === "agent" && last.calls.at(-1)?.result === undefined) last.calls.push(call);
    else this.turns.push({ role: "agent", text: "", calls: [call], at: this.now });
    this.unanswered.push(call);
    if (!FINISHING_TOOL.test(name)) return;
    const { message, answer, result, summary } = call.arguments;
    const words = message ?? answer ?? result ?? summary;
    if (typeof words === "string") this.sayOnce("agent", words);
    this.ending = FINISHED;
  }

  /** Ids are reused, so the answer goes to the nearest unanswered call. `failed` is given where the log is sure. */
  answer(id: string | undefined, result: string, failed?: boolean, name?: string): void {
    let index = id === undefined ? -1 : this.unanswered.findLastIndex((call) => call.id === id);
    if (index === -1) index = this.firstUnnamedMatch(id, name);
    const [call] = index === -1 ? [] : this.unanswered.splice(index, 1);
    if (call === undefined) return;
    call.result = result;
    call.failed = failed ?? readsAsFailure(result, call.arguments);
  }

  /** Drops the turns so far, before reading a request that repeats the whole conversation. */
  startOver(): void {
    this.turns = [];
    this.unanswered = [];
  }

  finish({ file, line, ordinal }: LogEntry): Trajectory {
    const { format, agent, model, startedAt, endedAt, zoneless, metadata, turns, ending, unread, tools } = this;
    const run = this.run ?? `${file}:${line}${ordinal === 1 ? "" : `#${ordinal}`}`;
    const hasContent = turns.some(
      (turn) => turn.role === "agent" && (turn.text !== "" || turn.calls.some(hasArguments)),
    );
    return {
      run,
      format,
      file,
      line,
      agent,
      model,
      startedAt,
      endedAt,
      zoneless,
      metadata,
      turns,
      ending,
      hasContent,
      unread,
      tools,
    };
  }

  /** Without ids, answers come in the order of the latest calls. */
  private firstUnnamedMatch(id: string | undefined, name: string | undefined): number {
    const latest = this.turns.findLast((turn) => turn.calls.length > 0)?.calls ?? [];
    const fits = (call: OpenCall) => (id === undefined || call.id === undefined) && (name ?? call.name) === call.name;
    return this.unanswered.findIndex((call) => latest.includes(call) && fits(call));
  }
}

function hasArguments(call: ToolCall): boolean {
  return Object.keys(call.arguments).length > 0;
}
