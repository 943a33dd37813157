#!/usr/bin/env node
import { CommanderError } from "commander";
import { codedError, systemCodeOf } from "../../core/errors.ts";
import { paletteFor, printable, printableLines } from "../../report/index.ts";
import { BAD_USAGE, EXIT_CODES } from "./output.ts";
import { createProgram } from "./program.ts";

const LAUNCHERS = ["run", "eval", "draft", "prove"];

function fail(error: unknown, json: boolean): void {
  const isUsage = error instanceof CommanderError;
  if (isUsage && error.exitCode === 0) return;
  const { code, message } = isUsage ? { code: "usage", message: usageMessage(error) } : codedError(error);
  // A fault of our own must not read as exit code 1, which says that the agent failed.
  process.exitCode = code === "internal" || code === "customer_failed" ? EXIT_CODES.unknown : BAD_USAGE;
  // Only an indented line stays a line, so that quoted text cannot pass for one of our own.
  const text = message.split("\n  ").map(printable).join("\n  ");
  if (json) process.stdout.write(printableLines(`${JSON.stringify({ error: { code, message } }, null, 2)}\n`));
  else process.stderr.write(`${paletteFor(process.stderr).red("error:")} ${text}\n`);
  if (process.env.DONEWHEN_DEBUG) console.error(error);
}

function usageMessage({ code, message }: CommanderError): string {
  if (code === "commander.help") return "name a command.";
  const isAgentsFlag =
    code === "commander.unknownOption" && LAUNCHERS.includes(process.argv[2] ?? "") && !process.argv.includes("--");
  const advice = isAgentsFlag ? "Put -- before the agent's command." : "See donewhen --help.";
  const sentence = message.replace(/^error: /, "").replaceAll("\n", " ");
  return `${sentence}${/[.)]$/.test(sentence) ? "" : "."} ${advice}`;
}

const ownArguments = process.argv.slice(2, process.argv.includes("--") ? process.argv.indexOf("--") : undefined);
const json = ownArguments.includes("--json");

// A reader that has seen enough, such as `head`, closes the pipe. The exit code still tells the verdict.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (systemCodeOf(error) !== "EPIPE") process.exitCode = EXIT_CODES.unknown;
  });
}
process.on("uncaughtException", (error) => {
  fail(error, json);
  process.exit();
});
createProgram()
  .parseAsync()
  .catch((error) => fail(error, json));
