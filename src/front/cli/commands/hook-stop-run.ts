import { DonewhenError } from "../../../core/errors.ts";
import type { HookAnswer, HookEvent } from "../../hooks/event.ts";
import { answerStop } from "../../hooks/stop.ts";
import { readStoredToken } from "../../hooks/stored-token.ts";
import { serviceAddress, withHookRuns } from "../open-runs.ts";

// The shortest time that any host gives a hook which sets no timeout.
const DEFAULT_SECONDS = 60;
const OUTAGE_MILLIS = 15_000;
const SPARE_MILLIS = 45_000;

/** Answers the stop of a hook with a contract, whose run is in the home at `folder` or on a service. */
export function answerForRun(run: string, folder: string | undefined, event: HookEvent): Promise<HookAnswer> {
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
