import { type Command, Option } from "commander";
import { CLAIM_STATUSES } from "../../../core/judge/index.ts";
import { command, withAgentFlags, withSealFlags } from "./shared.ts";

const commands = () => import("../commands/runs.ts");

export function declareRuns(program: Command): void {
  withAgentFlags(withSealFlags(command(program, "run <contract> [agent...]", "seal, launch the agent, and check")))
    .usage("<contract> [options] -- <agent...>")
    .action(async (contract, agent, flags) => (await commands()).run(contract, agent, flags));

  withSealFlags(
    command(program, "seal <contract>", "freeze a contract and the state before, and print the run's id"),
  ).action(async (contract, flags) => (await commands()).seal(contract, flags));

  command(program, "check <run>", "read the record and judge a run now")
    .addOption(
      new Option("--claim <status>", "how the agent ended (default: the log's, the last claim, or done)").choices(
        CLAIM_STATUSES,
      ),
    )
    .option("--message <text>", "the agent's own words")
    .option("--log <file>", "the agent's log, for its claim, its words and its own checks")
    // `check` follows every turn of an agent, so it has a file of its own and loads as little as it can.
    .action(async (run, flags) => (await import("../commands/check.ts")).check(run, flags));

  command(program, "turn <run>", "judge a conversation so far, before its last reply goes out")
    .option("--message <text>", "the reply")
    .option("--log <file>", "the conversation, ending in the reply")
    .action(async (run, flags) => (await import("../commands/turn.ts")).turn(run, flags));

  command(program, "review <run> <check>", "answer a review check, by its name or number, and judge the run again")
    .option("--accept", "the work is good")
    .option("--reject", "it is not")
    .option("--reason <text>", "why")
    .option("--by <name>", "who answers")
    .action(async (run, check, flags) => (await commands()).review(run, check, flags));

  command(program, "list", "list runs, newest first")
    .option("--limit <count>", "how many", "50")
    .option("--contract <name>", "only runs of this contract")
    .addOption(
      new Option("--verdict <verdict>", "only these").choices(["done", "not_done", "needs_review", "unknown", "open"]),
    )
    .option("--incident", "only runs that did something forbidden")
    .option("--mended", "only runs that are done after a false completion")
    .action(async (flags) => (await commands()).list(flags));

  command(program, "show <run>", "show a run's latest verdict and its history").action(async (run, flags) =>
    (await commands()).show(run, flags),
  );

  command(program, "prune", "delete the snapshots and conversations of old runs, and keep their verdicts")
    .option("--older-than <duration>", "how long since the run was last touched", "30d")
    .option("--open", "also runs without a definite verdict, which then cannot be checked")
    .option("--dry-run", "only say what would go")
    .action(async (flags) => (await commands()).prune(flags));
}
