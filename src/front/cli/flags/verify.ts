import type { Command } from "commander";
import { command, withFormatFlags } from "./shared.ts";

export function declareVerify(program: Command): void {
  withFormatFlags(command(program, "verify", "judge the changes in this git repository by its own tests"))
    .option("--base <ref>", "the commit to compare the working tree with", "HEAD")
    .option("--test <command>", "the command that runs the tests (default: the project's own)")
    .option("--network", "let the tests use the network")
    .option("--contract <file>", "judge by this contract, as the base has it")
    .action(async (flags) => (await import("../commands/verify.ts")).verify(flags));
}
