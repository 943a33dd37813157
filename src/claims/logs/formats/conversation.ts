import type { Fields } from "../../../core/values/index.ts";
import { asText, type Raw } from "../input/raw-json.ts";
import type { Ending, LogFormat, ToolCall, ToolDefinition, Trajectory, Turn, UnreadPart } from "../trajectory.ts";
import type { LogEntry } from "./parser.ts";
import { isZoneless, millisOf } from "./times.ts";
import { argumentsOf, readsAsFailure, respeltResult } from "./tool-calls.ts";
import { toolDefinitions } from "./tool-definitions.ts";
import { couldBeCall, holdsStructure, isFilled, namesAct, ofUnknownType, quoted } from "./unknown.ts";

type OpenCall = { -readonly [Field in keyof ToolCall]: ToolCall[Field] };
type OpenTurn = Turn & { readonly calls: OpenCall[] };

export const UNSTATED: Ending = { kind: "unstated" };
export const FINISHED: Ending = { kind: "finished" };

const FINISH = /^(?:stop|end_turn|stop_sequence|completed|agent_stop)$/i;
const NO_FINISH =
  /^(?:(?:model_)?length|max_\w+|pause_turn|refusal|content.filter(?:ed)?|\w*context_window_exceeded|guardrail_intervened|safety|recitation|timeout|tool_deferred|aborted\w*)$/i;
const FAILURE = /^(?:\w+_)?errors?$|^malformed_/i;
const NO_TOOLS: ReadonlyMap<string, ToolDefinition> = new Map();
const MOST_UNREAD = 20;

/** Tools through which an agent says its last words. */
const FINISHING_TOOL = /^(?:finish|final_answer|attempt_completion|task_complete)$/;
const THINKING = /<(think|thinking)>.*?(?:<\/\1>|$)/gs;

/**
 * Builds a trajectory. Each parser reports what was said, called and answered, hands whatever it does not know to
 * `passOver`, and then calls `finish`.
 */
export class Conversation {
  format: LogFormat;
  run: string | undefined;
  agent: string | undefined;
  model: string | undefined;
  metadata: Fields = {};
  ending = UNSTATED;
  turns: OpenTurn[] = [];
  /** The record that is being read, which is the place of whatever stays unread. */
  entry: LogEntry;
  readonly unread: UnreadPart[] = [];
  private readonly first: LogEntry;
  private tools: Map<string, ToolDefinition> | undefined;
  private isAside = false;
  private unanswered: OpenCall[] = [];
  private now: number | undefined;
  private startedAt: number | undefined;
  private endedAt: number | undefined;
  private zoneless = false;

  constructor(format: LogFormat, first: LogEntry) {
    this.format = format;
    this.first = first;
    this.entry = first;
  }

  /** A list of messages counts as OpenAI's chat until one of its parts shows whose it is. */
  narrowFormat(format: LogFormat): void {
    if (this.format === "openai-chat") this.format = format;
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
    if (this.isAside || words === "") return;
    const text = (role === "agent" && words.includes("<think") ? words.replace(THINKING, "") : words).trim();
    if (text !== "") this.turns.push({ role, text, calls: [], at: this.now });
  }

  /** Like `say`, but skips a repeat of the latest words, since some logs record a message twice. */
  sayOnce(role: Turn["role"], words: string): void {
    const last = this.turns.findLast((turn) => turn.text !== "");
    if (last?.role !== role || last.text !== words.trim()) this.say(role, words);
  }

  /** `holder` is the part that describes the call. Where it has no `input`, that may lie in a field of another name. */
  call(id: string | undefined, name: string, input: unknown, holder?: Raw): void {
    if (input === undefined && holder !== undefined && holdsStructure(holder))
      this.leaveUnread("the arguments of a call");
    if (name === "") {
      this.leaveUnread("a call that names no tool");
      return;
    }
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
    if (call !== undefined) {
      call.result = respeltResult(result);
      call.failed = failed ?? readsAsFailure(call.result, call.arguments);
      // Some logs record a result twice. Any other that answers no call shows that a call was missed.
    } else if (this.latestCall(id) === undefined) this.leaveUnread("a result whose call is not in the log");
  }

  /** Lets the next answer with this id replace the one that the call has. */
  reopen(id: string | undefined): void {
    const call = this.latestCall(id);
    if (call?.result !== undefined && !this.unanswered.some((open) => open.id === id)) this.unanswered.push(call);
  }

  /** Takes the reason for which a model or a run stopped, in any provider's words. */
  endWith(reason: unknown): void {
    if (typeof reason !== "string") this.ending = UNSTATED;
    else if (FAILURE.test(reason)) this.ending = { kind: "failed", reason };
    else if (NO_FINISH.test(reason)) this.ending = { kind: "cut_short", reason };
    else this.ending = FINISH.test(reason) ? FINISHED : UNSTATED;
  }

  /** Takes a list of the tools that the agent was offered. */
  offer(listed: unknown): void {
    if (listed === undefined) return;
    this.tools ??= new Map();
    for (const [name, definition] of toolDefinitions(listed)) this.tools.set(name, definition);
  }

  /** Takes something that no reader knows. `thing` says what it is, such as "an event". */
  passOver(thing: string, type: string, value: unknown): void {
    if (couldBeCall(type, value)) this.leaveUnread(ofUnknownType(thing, type));
  }

  /** Notes the fields of a message or a wrapper that are named like calls, other than those that were `read`. */
  passOverFields(record: Raw, read?: ReadonlySet<string>): void {
    for (const field in record) {
      if (typeof record[field] !== "object" || read?.has(field)) continue;
      if (namesAct(field) && isFilled(record[field])) this.leaveUnread(`the field ${quoted(field)}`);
    }
  }

  leaveUnread(what: string, { file, line } = this.entry): void {
    if (this.unread.length < MOST_UNREAD && !this.unread.some((part) => part.what === what && part.line === line))
      this.unread.push({ file, line, what });
  }

  /** Reads what a subagent did. Its calls change the record like any others, but its words are not said to the user. */
  aside(read: () => void): void {
    const { isAside, ending } = this;
    this.isAside = true;
    read();
    this.isAside = isAside;
    this.ending = ending;
  }

  /** Reads a request that repeats the conversation. Earlier calls that it has trimmed or summarised are kept. */
  retell(read: () => void): void {
    const earlier = this.turns;
    this.turns = [];
    this.unanswered = [];
    read();
    if (!earlier.some(({ calls }) => calls.length > 0)) return;
    const repeats = new Map<string, number>();
    for (const key of this.turns.flatMap(({ calls }) => calls.map(keyOf)))
      repeats.set(key, (repeats.get(key) ?? 0) + 1);
    const isTrimmed = (call: ToolCall): boolean => {
      const left = repeats.get(keyOf(call)) ?? 0;
      repeats.set(keyOf(call), left - 1);
      return left <= 0;
    };
    const trimmed = earlier.map((turn) => ({ ...turn, calls: turn.calls.filter(isTrimmed) }));
    this.turns.unshift(...trimmed.filter(({ calls }) => calls.length > 0));
  }

  finish(): Trajectory {
    const { file, line, ordinal } = this.first;
    return {
      run: this.run ?? `${file}:${line}${ordinal === 1 ? "" : `#${ordinal}`}`,
      file,
      line,
      format: this.format,
      agent: this.agent,
      model: this.model,
      startedAt: this.startedAt,
      endedAt: this.endedAt,
      zoneless: this.zoneless,
      metadata: this.metadata,
      turns: this.turns,
      ending: this.ending,
      unread: this.unread,
      tools: this.tools ?? NO_TOOLS,
      hasContent: this.turns.some(
        ({ role, text, calls }) => role === "agent" && (text !== "" || calls.some(hasArguments)),
      ),
    };
  }

  private latestCall(id: string | undefined): OpenCall | undefined {
    const hasId = (call: OpenCall) => call.id === id;
    return id === undefined ? undefined : this.turns.findLast(({ calls }) => calls.some(hasId))?.calls.findLast(hasId);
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

function keyOf({ id, name, arguments: sent }: ToolCall): string {
  return `${name} ${id ?? asText(sent)}`;
}
