import type { Command } from "commander";
import { command, withSealFlags } from "./shared.ts";

const commands = () => import("../commands/hooks.ts");

const HOSTS = "\nHosts: claude-code, codex, copilot, cursor, gemini, openhands";

export function declareHooks(program: Command): void {
  const hook = program
    .command("hook")
    .description("send a coding agent back to work until the verdict is green")
    .addHelpText("afterAll", HOSTS);

  withSealFlags(command(hook, "install <host> [contract]", "add a stop hook for a contract, or else for the tests"))
    .option("--test <command>", "without a contract: the test command (default: the project's own)")
    .option("--network", "without a contract: let the tests reach the network")
    .action(async (host, contract, flags) => (await commands()).hookInstall(host, contract, flags));

  command(hook, "uninstall <host>", "take the stop hook out of the host's settings")
    .option("--workspace <folder>", "where it was installed", ".")
    .action(async (host, flags) => (await commands()).hookUninstall(host, flags));

  // Hosts read exit code 2 (bad usage) as "keep working". So the parser accepts anything here, and the command reports
  // mistakes itself.
  command(hook, "stop [host]", "answer a host that asks whether its agent may stop")
    .usage("<host> --run <run>")
    .option("--run [run]", "the run that the hook was installed for")
    .option("--tests [hook]", "in place of --run: the id of a hook without a contract")
    .option("--home [folder]", "in place of $DONEWHEN_HOME")
    .allowUnknownOption()
    .allowExcessArguments()
    // `hook stop` follows every turn of an agent, so it has a file of its own and loads as little as it can.
    .action(async (host, flags) => (await import("../commands/hook-stop.ts")).hookStop(host, flags));
}
