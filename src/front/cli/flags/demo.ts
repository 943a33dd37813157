import type { Command } from "commander";
import { command } from "./shared.ts";

export function declareDemo(program: Command): void {
  command(program, "demo", "watch scripted agents say done, and the record answer")
    .option("--dir <folder>", "keep the demo's files here, to try things on")
    .action(async (flags) => (await import("../commands/demo.ts")).demo(flags));
}
