import { isRaw, type Raw } from "../input/raw-json.ts";

/** Known types that hold no call of their own, though their words do not show it. */
const NO_CALL = wordSet(`data started result fallback step-start step-finish container_upload stream_event plan_update
  mcp_list_tools additional_tools tool_reference tool_progress tool_use_summary tool-availability-delta
  tool_search_output view_image_tool_call queue-operation api-request-blob ghost_snapshot agent_message
  guardian_assessment inter_agent_communication_metadata HookExecutionEvent __interrupt__`);
/** An app's own data in a message of the AI SDK, and the asking for an approval, whose call stands beside it. */
const NO_CALL_PREFIX = /^(?:data-|(?:tool|mcp).approval)/;
const ACTS = wordSet(`tool tools function call calls invoke invocation action actions op exec execute executable
  execution command code script shell mcp args arguments write change edit patch create update delete remove send`);
/** A type is harmless if it has one of these words, and no others but `NEUTRAL` ones. */
const HARMLESS = wordSet(`text refusal reasoning thinking thought signature plan todo summary compaction compacted
  condensation image audio video speech transcription media file document blob uri source citation citations annotation
  inline search attachment usage token tokens cost limit cache guard guardrail prompt instruction feedback settings
  context metadata title link mode session thread state progress error warning info snapshot goal review capability
  pause heartbeat log diff auth undo`);
const NEUTRAL = wordSet(`input output result content data url plain redacted encrypted raw delta part list count rate
  point web system retry history digest baseline load model llm completion event request agent user turn stream name
  status trigger section break resolution pr frame bridge worktree world last entered exited updated applied completed
  begin end generation`);
const BOOKKEEPING =
  /^(?:type|kind|part_kind|role|id|uuid|parentUuid|index|version|cwd|(?:session|run|trace|thread|turn|conversation)_?[iI]d|timestamp|time|ts|\w+_at|\w+At)$/;
const MOST_NAME_LENGTH = 60;

/**
 * Whether a part, item, event or record that no reader knows could be a call. New types come with every release of an
 * SDK, so it could unless its name says what else it is, or it holds too little to name a tool and its arguments.
 */
export function couldBeCall(type: string, value: unknown): boolean {
  if (!isRaw(value) || NO_CALL.has(type) || NO_CALL_PREFIX.test(type)) return false;
  const words = wordsIn(type);
  if (words.some((word) => ACTS.has(word))) return true;
  const fields = payloadOf(value);
  if (fields.some(namesAct)) return true;
  const telling = words.filter((word) => !NEUTRAL.has(word));
  if (telling.length > 0 && telling.every((word) => HARMLESS.has(word))) return false;
  return fields.length > 1 || holdsStructure(value);
}

/** Whether any field holds an object, a list, or text that looks like JSON or code. */
export function holdsStructure(value: Raw): boolean {
  return payloadOf(value).some((field) => isStructured(value[field]));
}

/** Such as `an event of the unknown type "step"`. */
export function ofUnknownType(thing: string, type: string): string {
  return type === "" ? `${thing} of an unknown shape` : `${thing} of the unknown type ${quoted(type)}`;
}

export function quoted(name: string): string {
  return JSON.stringify(name.slice(0, MOST_NAME_LENGTH));
}

/** The fields that hold something, other than ids and times. */
export function payloadOf(value: Raw): string[] {
  return Object.keys(value).filter((field) => isFilled(value[field]) && !BOOKKEEPING.test(field));
}

export function isFilled(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

/** Whether a field's name says that it holds calls, as `tool_uses` or `actions` do. */
export function namesAct(field: string): boolean {
  return /^(?:(?:tool|function|mcp)_?)?(?:calls?|invocations?)$|^(?:tool|function)(?:_?(?:uses?|name|requests?))?$|^(?:actions|args|arguments|code|command)$/i.test(
    field,
  );
}

function isStructured(value: unknown): boolean {
  return typeof value === "string" ? /[{(]/.test(value) : isRaw(value) || Array.isArray(value);
}

function wordsIn(name: string): string[] {
  return name.split(/[^a-zA-Z]+|(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z])/).flatMap((word) => word.toLowerCase() || []);
}

function wordSet(words: string): ReadonlySet<string> {
  return new Set(words.split(/\s+/));
}
