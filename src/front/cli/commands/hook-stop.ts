import { DonewhenError, messageOf } from "../../../core/errors.ts";
import { printableLines } from "../../../report/index.ts";
import { type HookAnswer, LET_IT_STOP, readEvent } from "../../hooks/event.ts";
import { hostNamed, textIn } from "../../hooks/hosts.ts";
import { answerStop } from "../../hooks/stop.ts";
import { readStoredToken } from "../../hooks/stored-token.ts";
import { serviceAddress, withHookRuns } from "../open-runs.ts";
import { tell } from "../output.ts";

interface StopFlags {
  readonly run?: string | true;
  readonly home?: string | true;
}

// The shortest time that any host gives a hook which sets no timeout.
const DEFAULT_SECONDS = 60;
const OUTAGE_MILLIS = 15_000;
const SPARE_MILLIS = 45_000;

/** Always exits 0 with one JSON object, the only reply that all hosts read alike. */
export async function hookStop(hostName: string | undefined, flags: StopFlags): Promise<void> {
  const { reply, note } = await answer(hostName ?? "", flags).catch(
    (error: unknown): HookAnswer => ({ reply: LET_IT_STOP, note: `nothing was checked. ${messageOf(error)}` }),
  );
  process.stdout.write(`${printableLines(JSON.stringify(reply))}\n`);
  tell(`donewhen: ${note}`);
}

async function answer(hostName: string, flags: StopFlags): Promise<HookAnswer> {
  const host = hostNamed(hostName);
  const run = textIn(flags.run);
  if (run === undefined) throw new DonewhenError("usage", "Name the run with --run.");
  const event = await readEvent(host, process.stdin);
  const folder = textIn(flags.home);
  // An installed hook passes --home and reaches a service only through the token stored there. It ignores DONEWHEN_URL
  // and DONEWHEN_TOKEN, which the host's environment may set to anything.
  const stored = folder === undefined ? undefined : readStoredToken(folder, run);
  const address = folder === undefined ? serviceAddress() : stored;
  // The hook must answer before its host stops waiting.
  const verdict = Math.max((stored?.seconds ?? DEFAULT_SECONDS) * 1000 - SPARE_MILLIS, 1000);
  return withHookRuns({ address, folder, patience: { outage: OUTAGE_MILLIS, verdict } }, (runs, home) => {
    if (runs.service && runs.service.ownRun !== run)
      throw new DonewhenError("usage", `A hook takes the token of ${run}, and no other.`);
    return answerStop({ runs, home, host: event.sender, run }, event);
  });
}
