import { DonewhenError, messageOf } from "../../../core/errors.ts";
import { printableLines } from "../../../report/index.ts";
import { answerBare } from "../../hooks/bare/answer.ts";
import { type HookAnswer, type HookEvent, letGo, letGoTelling, readEvent } from "../../hooks/event.ts";
import { hostNamed, textIn } from "../../hooks/hosts.ts";
import { tell } from "../output.ts";

interface StopFlags {
  readonly run?: string | true;
  readonly tests?: string | true;
  readonly home?: string | true;
}

/** Always exits 0 with one JSON object, the only reply that all hosts read alike. */
export async function hookStop(hostName: string | undefined, flags: StopFlags): Promise<void> {
  const { reply, note } = await answer(hostName ?? "", flags).catch((error: unknown) => letGo(failure(error)));
  process.stdout.write(`${printableLines(JSON.stringify(reply))}\n`);
  for (const line of `donewhen: ${note}`.split("\n")) tell(line);
}

async function answer(hostName: string, flags: StopFlags): Promise<HookAnswer> {
  const host = hostNamed(hostName);
  const run = textIn(flags.run);
  const id = textIn(flags.tests);
  const home = textIn(flags.home);
  const event = await readEvent(host, process.stdin);
  if (event.sender !== host && (await hasOwnHook(event))) return letGo(`${event.sender.title} has a hook of its own.`);
  if (run !== undefined) return (await import("./hook-stop-run.ts")).answerForRun(run, home, event);
  if (id === undefined || home === undefined) throw new DonewhenError("usage", "Name the run with --run.");
  // Nobody looks up a run that they have not been told of, so here a fault must be shown.
  return answerBare({ home, id }, event).catch((error: unknown) => letGoTelling(event.sender, failure(error)));
}

async function hasOwnHook({ sender, folder = "." }: HookEvent): Promise<boolean> {
  return (await import("../../hooks/registration.ts")).registeredIn(sender, folder).length > 0;
}

function failure(error: unknown): string {
  return `nothing was checked. ${messageOf(error)}`;
}
