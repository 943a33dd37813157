import { statusOf } from "../../logs/claim-from-log.ts";
import { claimOf } from "../../logs/claims/claim-of.ts";
import type { Proposal } from "../../logs/model/propose-claim.ts";
import { closingWords, type Trajectory } from "../../logs/trajectory.ts";
import type { AuditMap } from "../../matching/audit-map.ts";
import { assertionsOf } from "../../matching/reported/assertions-of.ts";
import { reportedWrites } from "../../matching/reported/reported-writes.ts";
import type { LoggedRun } from "../logged-run.ts";
import { LONGEST_WORDS, shortened } from "../shortened.ts";

/** What a run claims. */
export function readRun(
  trajectory: Trajectory,
  tools: AuditMap["tools"],
  proposal?: Proposal,
): Omit<LoggedRun, "index"> {
  const { run, file, line, agent = trajectory.model } = trajectory;
  if (!trajectory.hasContent) return { run, file, line, agent, claim: null, words: "", writes: [] };
  const position = proposal?.claim ?? claimOf(trajectory);
  const assertions = assertionsOf(trajectory);
  if (proposal !== undefined) assertions.push(...proposal.changes);
  const writes = reportedWrites(trajectory, {
    assertions,
    saidDone: position.status === "done",
    actionFor: (tool) => tools[tool]?.action,
  });
  const closing = closingWords(trajectory);
  const words =
    closing.length <= LONGEST_WORDS && closing.includes(position.words) ? closing : shortened(position.words);
  const at = writes.findLast((write) => write.basis !== "words")?.at ?? trajectory.endedAt ?? trajectory.startedAt;
  return { run, file, line, agent, claim: statusOf(trajectory, position), words, at, writes };
}

export function hasZonelessTimes({ hasContent, zoneless = false }: Trajectory): boolean {
  return hasContent && zoneless;
}
