import { type TurnRequest, type TurnResult, takeTurn } from "../../run/index.ts";
import { asServed, readRun, requireJudgeable } from "./served-run.ts";
import type { Service } from "./service.ts";
import { queueNewJobs } from "./work/jobs.ts";

/**
 * A turn is judged by the process that was asked, as a seal is: a customer is waiting, and a turn that is lost is
 * simply sent again. What follows from it, such as a webhook, is queued with its entry.
 */
export async function servedTurn(
  service: Service,
  id: string,
  request: TurnRequest,
  by: "agent" | "owner",
): Promise<TurnResult> {
  const { home, guard, turnSlots, stopping, metrics, log } = service;
  const run = await readRun(home.ledger, id);
  requireJudgeable(run);
  const contract = run.seal.body.name;
  const turn = await takeTurn(home, id, request, {
    by,
    guard,
    signal: stopping,
    inSlot: turnSlots,
    onRecorded: (ledger, before) => queueNewJobs(service, ledger, id, asServed(before)),
    onIncidents: (count) => metrics.turnIncidents.inc({ contract }, count),
  });
  metrics.turns.inc({ contract, status: turn.status });
  log.info({ run: id, contract, status: turn.status }, "turn");
  return turn;
}
