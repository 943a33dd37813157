import type { CommandResult } from "./command-result.ts";
import type { CheckResult, FailureClass } from "./judgement.ts";

const LOG_LINES = 12;
const LOG_LENGTH = 1500;
const LINE_LENGTH = 200;

const KILLED = 137;
const NOT_FOUND = 127;

// The first match wins. A missing header is a missing dependency, although the compiler also calls it an error.
const LOG_PATTERNS: readonly (readonly [FailureClass, RegExp])[] = [
  ["out_of_memory", /out of memory|OutOfMemoryError|\bMemoryError\b|bad_alloc|Cannot allocate memory|\bENOMEM\b/i],
  [
    "missing_dependency",
    /Cannot find (?:module|package)|MODULE_NOT_FOUND|No module named|ImportError|command not found|: not found$|\.h(?:pp)?: No such file|cannot find -l|error while loading shared libraries|there is no package called|ClassNotFoundException|No matching distribution|cannot load such file/m,
  ],
  [
    "build_error",
    /:\d+(?::\d+)?: (?:fatal )?error\b|error TS\d+|error\[E\d+\]|undefined reference to|\b(?:Syntax|Indentation)Error\b|could not compile|COMPILATION ERROR|CMake Error|No rule to make target|\[build failed\]/,
  ],
  ["wrong_result", /AssertionError|^not ok\b|^FAIL(?:ED)?\b|--- FAIL:|\b[1-9]\d* (?:failed|failing)\b/m],
  [
    "crash",
    /Segmentation fault|core dumped|Traceback \(most recent|panicked at|^panic: |Exception in thread|^\w*Error\b.*\n\s+at /m,
  ],
];

/** The end of a failed command's log, and a guess at what went wrong. */
export function diagnosis(result: CommandResult): Pick<CheckResult, "class" | "log"> {
  const texts = [result.serverLog ?? "", result.stdout.text, result.stderr.text].map((text) => text.slice(-LOG_LENGTH));
  const lines = texts.flatMap((text) => text.split(/\r?\n/)).filter((line) => line.trim() !== "");
  const log = lines.slice(-LOG_LINES).join("\n").slice(-LOG_LENGTH);
  return { class: failureClass(result), ...(log !== "" && { log }) };
}

/** The likely class of a failure, from the exit code and the log. */
function failureClass({ stage, exit, stdout, stderr, serverLog, files, tests }: CommandResult): FailureClass {
  if (exit === null && stage !== "start") return "timeout";
  const log = [stdout.text, stderr.text, serverLog ?? ""].join("\n");
  const [sign] = (exit === 0 ? undefined : LOG_PATTERNS.find(([, pattern]) => pattern.test(log))) ?? [];
  if (sign !== undefined) return sign;
  if (exit === null) return "timeout";
  if (exit === KILLED) return "out_of_memory";
  if (exit === NOT_FOUND) return "missing_dependency";
  if (exit > 128 || stage === "start") return "crash";
  if (stage === "setup") return "build_error";
  return [...files, tests ?? {}].some((output) => "fault" in output) ? "missing_output" : "wrong_result";
}

/** The most telling line of a command's log, in brackets, to append to a message. */
export function logExcerpt(result: CommandResult): string {
  const lines = diagnosis(result).log?.split("\n") ?? [];
  const line = lines.find((candidate) => /^\w*Error\b/.test(candidate)) ?? lines.at(-1);
  return line === undefined ? "" : ` (${line.trim().slice(0, LINE_LENGTH)})`;
}
