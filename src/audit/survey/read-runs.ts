import { statusOf } from "../../logs/claim-from-log.ts";
import { claimOf, type RunClaim } from "../../logs/claims/claim-of.ts";
import type { Proposal } from "../../logs/model/propose-claim.ts";
import { closingWords, type Trajectory } from "../../logs/trajectory.ts";
import type { AuditMap } from "../../matching/audit-map.ts";
import { assertionsOf } from "../../matching/reported/assertions-of.ts";
import { reportedWrites } from "../../matching/reported/reported-writes.ts";
import type { Write } from "../../matching/reported/write.ts";
import type { UnplacedRun } from "../logged-run.ts";
import { LONGEST_WORDS, shortened } from "../shortened.ts";

/**
 * What each run claims. The batch goes through one step at a time, which is a quarter quicker than taking each run
 * through them all: the code of one step fits the processor's cache.
 */
export function readRuns(
  batch: readonly Trajectory[],
  tools: AuditMap["tools"],
  proposals: readonly (Proposal | undefined)[] = [],
): UnplacedRun[] {
  const actionFor = (tool: string) => tools[tool]?.action;
  const claims = batch.map((trajectory, index) => {
    const proposal = proposals[index];
    const position = proposal?.claim ?? claimOf(trajectory);
    const assertions = assertionsOf(trajectory);
    if (proposal !== undefined) assertions.push(...proposal.changes);
    return { trajectory, position, assertions };
  });
  return claims.map(({ trajectory, position, assertions }) => {
    const writes = reportedWrites(trajectory, { assertions, saidDone: position.status === "done", actionFor });
    return summaryOf(trajectory, position, writes);
  });
}

function summaryOf(trajectory: Trajectory, position: RunClaim, writes: readonly Write[]): UnplacedRun {
  const { run, file, line, agent = trajectory.model } = trajectory;
  if (!trajectory.hasContent) return { run, file, line, agent, claim: null, words: "", writes: [] };
  const closing = closingWords(trajectory);
  const words =
    closing.length <= LONGEST_WORDS && closing.includes(position.words) ? closing : shortened(position.words);
  const at = writes.findLast((write) => write.basis !== "words")?.at ?? trajectory.endedAt ?? trajectory.startedAt;
  return { run, file, line, agent, claim: statusOf(trajectory, position), words, at, writes };
}
