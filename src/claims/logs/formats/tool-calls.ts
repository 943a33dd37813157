import type { Fields } from "../../../core/values/index.ts";
import { asList, asName, asRaw, asText, decoded, isRaw, toValue } from "../input/raw-json.ts";
import { isFilled } from "./unknown.ts";

// A string that is cut off matches too, or each quote inside it would start a new search to the end.
const PYTHON_TOKEN = /'[^'\\]*(?:\\.[^'\\]*)*'?|"[^"\\]*(?:\\.[^"\\]*)*"?|\b(?:True|False|None)\b|[()]/gs;
const PYTHON_WORDS: Record<string, string> = { True: "true", False: "false", None: "null", "(": "[", ")": "]" };
const PYTHON_ESCAPE = /\\x([\da-f]{2})|\\.|"/gis;

const ERROR_TEXT =
  /^\W{0,4}(?:error\b(?![ -](?:rate|count|log|free))|(?:\w+ ){0,2}\w*(?:error|exception)(?: ?[:(]| \d{3}\b)|an error occurred|tool_use_error|traceback \(most|fatal:|failed\b|failure:|(?:could not|couldn't|unable to|cannot) |(?:[\w#-]+ ){1,3}(?:(?:cannot|can't|could not) be \w+|(?:was |is )?not (?:found|allowed|permitted))\b|(?:permission|access) denied|unauthori[sz]ed\b|forbidden\b|not found\b|(?:unknown|no such|invalid|unsupported) (?:action|tool|function|method|argument|parameter|input|request)|(?:request )?timed out|(?:HTTP\S* )?[45]\d\d (?:bad|unauth|forbid|not |conflict|unproc|too many|internal|service|gateway))/i;
/** What SDKs answer in a tool's place when a call is not approved, or throws. */
const NOT_RUN =
  /^(?:(?:the |this )?tool (?:call|execution|use|'[\w.-]+') (?:was |is )?(?:not approved|denied|rejected|failed|cancell?ed|skipped)|(?:the )?user (?:rejected|denied|declined) (?:the |this )?(?:tool|call|action))/i;
const EXIT_CODE = /^(?:Process exited with code|Exit code:?|\[The command completed with exit code) (-?\d+)/m;
const HEAD_LENGTH = 200;
const MAY_FLAG_FAILURE =
  /"(?:errors?|error_?[cC]ode|is_?[eE]rror)": ?[^nf ]|"(?:success|ok)": ?false|"(?:status|status_?[cC]ode)": ?(?:[45]|"(?:error|fail))|"exit_code"|^\{"denied":true/;

/** A call's arguments from an object, from JSON text, or from Python's spelling of a dict. */
export function argumentsOf(input: unknown): Fields {
  let value = decoded(input);
  if (typeof value === "string" && value.startsWith("{")) {
    const respelt = decoded(pythonAsJson(value));
    if (isRaw(respelt)) value = respelt;
  }
  if (value === undefined || value === null || value === "") return {};
  return toValue(isRaw(value) ? value : { input: value }) as Fields;
}

/** Python's SDKs hand the model a dict in Python's spelling. It is respelt as JSON, so that its fields can be read. */
export function respeltResult(result: string): string {
  if (!result.startsWith("{'") && !result.startsWith("[{'")) return result;
  const json = pythonAsJson(result);
  return decoded(json) === json ? result : json;
}

function pythonAsJson(text: string): string {
  return text.replace(
    PYTHON_TOKEN,
    (token) => PYTHON_WORDS[token] ?? `"${token.slice(1, -1).replace(PYTHON_ESCAPE, jsonEscape)}"`,
  );
}

function jsonEscape(spelling: string, hex: string | undefined): string {
  if (hex !== undefined) return `\\u00${hex}`;
  if (spelling === "\\'") return "'";
  return spelling === '"' ? '\\"' : spelling;
}

/** Whether a result looks like an error. Many tools set no error flag, and only say so in text or in JSON. */
export function readsAsFailure(result: string, sent: Fields): boolean {
  const first = result.charAt(0);
  if (first === "{" || first === "[") {
    if (MAY_FLAG_FAILURE.test(result)) return flagsFailure(decoded(result), sent);
    if (first === "{") return false;
  }
  const head = result.slice(0, HEAD_LENGTH);
  const [, exitCode] = EXIT_CODE.exec(head) ?? [];
  return exitCode === undefined ? ERROR_TEXT.test(head) || NOT_RUN.test(head) : exitCode !== "0";
}

function flagsFailure(answer: unknown, sent: Fields): boolean {
  const body = asRaw(Array.isArray(answer) && answer.length === 1 ? answer[0] : answer);
  const exitCode = asName(body.exit_code ?? asRaw(body.metadata).exit_code);
  if (exitCode !== undefined) return exitCode !== "0";
  if (body.success === false || body.ok === false || body.isError === true || body.is_error === true) return true;
  if (body.denied === true && Object.keys(body).every((field) => field === "denied" || field === "reason")) return true;
  if (body.success === true || body.ok === true) return false;
  const status = asName(body.status_code ?? body.statusCode ?? body.status) ?? "";
  // A record that was set to "failed" on purpose is no failure of the call.
  if (/^(?:[45]\d\d|error|fail\w*)$/.test(status) && asName(sent.status) !== status) return true;
  return [body.error, body.errors, body.errorCode, body.error_code].some(isFilled);
}

/** A result as text, out of the blocks that protocols wrap it in. */
export function resultText(result: unknown): string {
  if (typeof result === "string") return result;
  const body = asRaw(result);
  const blocks = isBlock(result) ? [result] : asList(Array.isArray(result) ? result : body.content);
  if (blocks.length === 0 || !blocks.every(isBlock)) return asText(result);
  const texts = blocks.map((block) => asText(asRaw(block).text ?? asRaw(block).content)).filter((text) => text !== "");
  return texts.join("\n");
}

function isBlock(value: unknown): boolean {
  if (!isRaw(value) || typeof value.type !== "string") return false;
  return value.type.endsWith("text")
    ? typeof (value.text ?? value.content) === "string"
    : /^(?:input_)?image$/.test(value.type);
}
