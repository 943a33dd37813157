import type { Home } from "../../store/index.ts";
import { historyOf, isGreen, lastOf } from "../history.ts";
import { restoreContract } from "../seal/stored-contract.ts";
import { isJudged, runState, termsOf } from "../state.ts";

/** Whether a run of this home was over at a time: it had its last verdict, and nothing calls for another. */
export async function hadEnded(home: Home, id: string, time: number): Promise<boolean> {
  const entries = await home.ledger.history(id);
  const verdict = entries[lastOf(entries, "verdict")];
  if (verdict === undefined || Date.parse(verdict.at) >= time) return false;
  const history = historyOf(id, entries);
  const { standing, seal, served, claims, pruned } = history;
  if (standing === undefined || !isJudged(history)) return false;
  if (pruned || isGreen(standing.body)) return true;
  const terms = termsOf(restoreContract(home, seal.body.contract), claims.at(-1)?.body.via);
  return runState(history, { ...terms, attempts: served?.attempts ?? terms.attempts }, time).phase === "closed";
}
