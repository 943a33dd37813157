import { delimiter } from "node:path";
import type { CommandResult, Output } from "../../core/judge/index.ts";
import { parseJson, type Value } from "../../core/values/index.ts";
import { findProgram } from "../host-tools.ts";

const JSON_START = /^(?:[[{"\d-]|true$|false$|null$)/;
const STRING_OR_NOT_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?\b(?:nan|inf(?:inity)?)\b/gi;

const NOT_THERE = /: ([\w.+-]+): (?:command )?not found$|No module named '?([\w-]+)'?$/m;

const NOT_FOUND =
  /^(?:(?:\S*sh|g?make)(?:\[\d+\])?: (?:line \d+: |\d+: )?([\w./+-]+): (?:(?:command )?not found|No such file or directory)|\S*python[\d.]*: No module named (\w+))$/m;

/** The end of a stream, in bounded memory. */
export class OutputTail {
  private chunks: Buffer[] = [];
  private held = 0;
  private total = 0;
  private readonly limit: number;

  constructor(limit: number) {
    this.limit = limit;
  }

  readonly add = (chunk: Buffer): void => {
    this.chunks.push(chunk);
    this.held += chunk.length;
    this.total += chunk.length;
    if (this.held < 2 * this.limit) return;
    this.chunks = [Buffer.concat(this.chunks).subarray(-this.limit)];
    this.held = this.limit;
  };

  get output(): Output {
    return { text: Buffer.concat(this.chunks).subarray(-this.limit).toString(), cut: this.total > this.limit };
  }
}

export function shorten({ text, cut }: Output, length: number): Output {
  return { text: text.slice(-length).replace(/^\p{Surrogate}/u, ""), cut: cut || text.length > length };
}

/** The last line that is JSON. An indented document counts as one line, or a line from inside it would be taken. */
export function lastJson({ text, cut }: Output): Value | undefined {
  const lines = text.split(/\r?\n/).slice(cut ? 1 : 0);
  for (let end = lines.length - 1; end >= 0; end--) {
    const candidate = lines.slice(startOf(lines, end), end + 1).join("\n");
    try {
      if (JSON_START.test(candidate.trim())) return parseJson(withoutNaN(candidate));
    } catch {
      // A log line may well start as JSON does.
    }
  }
  return undefined;
}

function startOf(lines: readonly string[], end: number): number {
  if (!/^[\]}]\s*$/.test(lines[end] ?? "")) return end;
  let start = end - 1;
  while (/^(?:\s|$)/.test(lines[start] ?? "none")) start--;
  return Math.max(0, start);
}

/** Python and printf write NaN and Infinity bare. They become null, or an earlier line would count in place of this one. */
export function withoutNaN(json: string): string {
  if (!/^\s*[[{]\s*"|^\s*\[\s*[-\d{[]/.test(json)) return json;
  return json.replace(STRING_OR_NOT_FINITE, (token) => (token.startsWith('"') ? token : "null"));
}

/** The program that the shell did not find, or the module that `python -m` did not. */
export function programNotFound({ stderr }: CommandResult): string | undefined {
  const [, program, module] = NOT_FOUND.exec(stderr.text) ?? [];
  return program ?? module;
}

/** The path of a program that a failed command did not find, if it is on the owner's PATH and only the sandbox lacks it. */
export function missingTool({ exit, stderr }: CommandResult): string | undefined {
  const [, program, module] = (exit === 0 ? undefined : NOT_THERE.exec(stderr.text)) ?? [];
  const name = program ?? module;
  return name && findProgram(name, (process.env.PATH ?? "").split(delimiter).filter(Boolean));
}
