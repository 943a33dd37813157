import type { Command } from "commander";
import { command, repeated, withSealFlags } from "./shared.ts";

const commands = () => import("../commands/sources.ts");

export function declareSources(program: Command): void {
  command(program, "init", "write a contract to start from")
    .argument("[name]", "the contract's name", "task")
    .option("--sqlite <file>", "take tables and keys from this SQLite file")
    .option("--postgres <url>", "… from this PostgreSQL database")
    .option("--mysql <url>", "… from this MySQL or MariaDB database")
    .option("--export <path>", "… from this export, or folder of exports")
    .option("--files <folder>", "watch the files of this folder")
    .option("--http <url>", "read the JSON API at this URL")
    .option("--policy", "a policy for requests that nobody knows in advance: what may change, and rules")
    .option("--vendor <name>", "a ready contract: hubspot, jira, salesforce, servicenow, stripe or zendesk")
    .option("--tests [command]", "the project's own tests, as verify judges them; they are tried first")
    .action(async (name, flags) => (await commands()).init(name, flags));

  withSealFlags(command(program, "peek <contract>", "show what the sources hold now, and which checks would pass"))
    .option("--rows <count>", "how many rows of each table to show", "3")
    .action(async (contract, flags) => (await commands()).peek(contract, flags));

  const journal = program
    .command("journal")
    .description("the journal of a PostgreSQL source, which tells whose write it was");
  command(journal, "sql <contract>", "print the SQL that installs, upgrades or mends the journal")
    .option("--remove", "print the SQL that removes it")
    .option("--source <name>", "which source, if several have a journal")
    .option("--reader <role>", "a role that may read it (default: the user in the source's URL)", repeated)
    .action(async (contract, flags) => (await commands()).journalSql(contract, flags));
}
