import { type Command, Option } from "commander";
import { DonewhenError } from "../../../core/errors.ts";
import { FORMATS } from "../../../report/index.ts";

/** Every command takes --json. */
export function command(parent: Command, usage: string, description: string): Command {
  return parent.command(usage).description(description).option("--json", "print one JSON object");
}

export function withAgentFlags(declared: Command): Command {
  return declared
    .option("--solution", "run a task folder's own solution in place of an agent")
    .option("--agent-setup <command>", "installs the agent's own program on the machine first")
    .option(
      "--agent-env <name>",
      "a variable that the agent gets, as under sandbox.agent.env; repeat for each",
      listed,
    );
}

export function withSealFlags(declared: Command): Command {
  return declared
    .option("--param <name=value>", "a parameter; repeat for each", repeated)
    .option("--variant <name>", "one of the contract's named sets of parameters")
    .option("--level <level>", "the brief, L0 to L3 (default: the vaguest)")
    .option("--workspace <folder>", "where the agent works and the sources' paths start")
    .option("--allow-already-done", "seal even if doing nothing would pass");
}

export function withFormatFlags(declared: Command, formats: readonly string[] = FORMATS): Command {
  return declared
    .addOption(new Option("--format <format>", "default: by the name of --output, else text").choices(formats))
    .option("-o, --output <file>", "write to this file");
}

/** Parses a flag that may be given many times. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Parses a flag that may be given many times, each time with a comma-separated list. */
export function listed(value: string, earlier: string[] = []): string[] {
  const items = value.split(",").map((item) => item.trim());
  return [...earlier, ...items.filter((item) => item !== "")];
}

export function parseParams(pairs: readonly string[]): Record<string, string> {
  const params = new Map<string, string>();
  for (const pair of pairs) {
    const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined) throw new DonewhenError("usage", `--param takes NAME=VALUE, not "${pair}".`);
    if (params.has(name)) throw new DonewhenError("usage", `--param ${name} is given twice.`);
    params.set(name, value);
  }
  return Object.fromEntries(params);
}

export function requireOneAgent(words: readonly string[], solution: boolean | undefined, example: string): void {
  if (solution && words.length > 0)
    throw new DonewhenError("usage", "Give --solution or an agent's command, not both.");
  if (!solution && words.length === 0)
    throw new DonewhenError("usage", `Put the agent's command after --, as in: ${example}`);
}

export function wholeNumber(flag: string, text: string | undefined, least: number, most: number): number | undefined {
  if (text === undefined) return undefined;
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new DonewhenError("usage", `${flag} takes a whole number from ${least} to ${most}, not "${text}".`);
}
