import type { Command } from "commander";
import { command, withFormatFlags } from "./shared.ts";

export function declareAudit(program: Command): void {
  const audit = command(program, "audit", "find false completions in past runs, from their logs and an export")
    .option("--logs <paths...>", "agent logs: files or folders, in any known format; a journal needs none")
    .option("--records <paths...>", "exports, folders of them, SQLite files or database URLs; coding logs need none")
    .option("--encoding <name>", "of exports that are not UTF-8, such as windows-1252")
    .option("--log-encoding <name>", "the same for the logs")
    .option("--as-of <time>", "when the records were exported; later runs are unknown")
    .option("--partial", "the records hold only some rows, so a missing one is unknown")
    .option("--print-map", "print every guess as a file to correct")
    .option("--map <file>", "the corrected guesses")
    .option("--contract <file>", "also judge each run by this contract, with parameters from its log")
    .option("--before <paths...>", "the records before the runs, for the contract's checks on change")
    .option("--since <time>", "with a journal and no logs, only runs from then on: 7d or 2026-03-01")
    .option("--until <time>", "only runs up to then")
    .option("--model <name>", "let this model propose claims from the agent's words")
    .option("--model-url <url>", "its OpenAI-compatible endpoint; the key is $DONEWHEN_MODEL_KEY");
  withFormatFlags(audit).action(async (flags) => (await import("../commands/audit.ts")).audit(flags));
}
