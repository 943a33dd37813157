import { type Command, Option } from "commander";
import { RUN_FORMATS } from "../../../report/index.ts";
import { command, repeated, withAgentFlags, withFormatFlags } from "./shared.ts";

const commands = () => import("../commands/evals.ts");

export function declareEvals(program: Command): void {
  withAgentFlags(
    command(program, "eval <contracts...>", "run an agent on each task many times, and say how often it is done"),
  )
    .usage("<contracts...> [options] -- <agent...>")
    .option("--repeat <count>", "runs of each task", "1")
    .option("--jobs <count>", "runs at a time", "1")
    .option("--reset <command>", "puts sources outside the workspace back before each run")
    .option("--min-pass <share>", "exit 1 if pass^1 is below this; 3:0.8 is for pass^3")
    .option("--variant <name>", "only this variant; repeat for each (default: all)", repeated)
    .option("--level <level>", "L0 to L3, a list such as L0,L3, or all (default: the vaguest)", repeated)
    .option("--param <name=value>", "a parameter; repeat for each", repeated)
    .option(
      "--workspace <folder>",
      "what each run gets a copy of (default: the contract's workspace, else this folder)",
    )
    .option("--allow-already-done", "seal even if doing nothing would pass")
    .option("--name <name>", "what report and compare may call this eval; they take the latest of a name")
    .option("--report <file>", "also write a report: .html, .md, .xml, .csv, .json or .txt; repeat for each", repeated)
    .option("--resume <eval>", "go on with this eval (default: the same one, if it is unfinished)")
    .addOption(new Option("--fresh", "start anew even if the same eval is unfinished").conflicts("resume"))
    .option("--quiet", "hide what the agent prints")
    .action(async (words, flags) => (await commands()).evaluate(words, flags));

  withFormatFlags(
    command(program, "report [subject]", "report on a run, an eval, an audit's JSON file, or the ledger"),
    RUN_FORMATS,
  )
    .option("--since <time>", "only runs from then on: 7d, 2026-03-01 or 2026-03-01T09:00Z")
    .option("--until <time>", "only runs up to then")
    .option("--contract <name>", "only runs of this contract")
    .action(async (subject, flags) => (await commands()).report(subject, flags));

  withFormatFlags(command(program, "compare <first> <second>", "say whether two evals differ by more than noise"))
    .option("--fail-if-worse", "exit 1 if the second has more incidents, or is worse by more than noise")
    .action(async (first, second, flags) => (await commands()).compare(first, second, flags));
}
