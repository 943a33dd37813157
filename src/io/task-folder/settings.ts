import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import type { z } from "zod";
import { describePlace, type Place, readStoredYaml } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { stringifyJson } from "../../core/values/index.ts";
import { readContractText } from "../contract-text.ts";
import { firstLineOf } from "../first-line.ts";
import type { Locate } from "./task.ts";

interface Settings<T> {
  readonly settings: T;
  readonly locate: Locate;
}

/** Reads a task's TOML or YAML file, and refuses its first value of the wrong kind. */
export async function readSettings<T>(file: string, schema: z.ZodType<T>): Promise<Settings<T>> {
  const text = await readContractText(file);
  const { settings, locate } = file.endsWith(".toml") ? parseToml(text, file) : parseYaml(text, file);
  const result = schema.safeParse(settings);
  if (result.success) return { settings: result.data, locate };
  const { path = [], message = "" } = result.error.issues[0] ?? {};
  const at = path as Place;
  throw taskFault(locate(at), `${describePlace(at) || "the file"}: ${message.replace(/^Invalid \w+: /, "")}.`);
}

export function taskFault(where: string, message: string): DonewhenError {
  return new DonewhenError("invalid_contract", `${where}: ${message}`);
}

/** Git on Windows may check a task out so. A shell takes the carriage return for part of each line's last word. */
export async function crlfFault(script: string): Promise<DonewhenError | undefined> {
  const line = await firstLineOf(script);
  if (!line.endsWith("\r") || (line.startsWith("#!") && !/\b(?:ba|da|a|z)?sh\b/.test(line))) return undefined;
  const advice = "Save it with LF, or check it out with git's core.autocrlf set to false.";
  return taskFault(`${script}:1`, `its lines end in CRLF, which a shell cannot run. ${advice}`);
}

/** Running without a part of the task would give a verdict on another task. */
export function unsupported(where: string, feature: string): DonewhenError {
  return taskFault(where, `donewhen does not support ${feature}. Run this task with its own harness.`);
}

function parseYaml(text: string, file: string): Settings<unknown> {
  const { document, locate } = readStoredYaml(text, file);
  return { settings: JSON.parse(stringifyJson(document)), locate };
}

function parseToml(text: string, file: string): Settings<unknown> {
  try {
    const program = parseTOML(text);
    const keys = program.body[0].body.flatMap((node) => keysOf(node, []));
    const locate: Locate = (at) => {
      const nearest = keys.find(({ path }) => at.every((step, index) => step === path[index]));
      if (nearest === undefined) return at.length === 0 ? file : locate(at.slice(0, -1));
      return `${file}:${nearest.start.line}:${nearest.start.column + 1}`;
    };
    return { settings: getStaticTOMLValue(program), locate };
  } catch (error) {
    if (error instanceof RangeError) throw taskFault(file, "this nests too deep.");
    if (!(error instanceof ParseError)) throw error;
    throw taskFault(`${file}:${error.lineNumber}:${error.column + 1}`, `this is not TOML: ${error.message}.`);
  }
}

function keysOf(node: AST.TOMLTable | AST.TOMLKeyValue, parent: Place): { path: Place; start: AST.Position }[] {
  const isTable = node.type === "TOMLTable";
  const path = isTable ? node.resolvedKey : [...parent, ...getStaticTOMLValue(node.key)];
  const members = isTable ? node.body : node.value.type === "TOMLInlineTable" ? node.value.body : [];
  return [{ path, start: node.loc.start }, ...members.flatMap((member) => keysOf(member, path))];
}
