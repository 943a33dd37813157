import {
  type AuditMap,
  addLookups,
  assertionsOf,
  type ClaimedChange,
  claimedChanges,
  claimOf,
  closingWords,
  emptyLookups,
  Packer,
  type Proposal,
  type RowLookups,
  type RunClaim,
  type Trajectory,
} from "../../claims/index.ts";
import { statusOf } from "../../claims/logs/claim-from-log.ts";
import { LONGEST_WORDS, packRun, shortened, type UnplacedRun } from "../logged-run.ts";

/** All that an audit keeps of a batch of runs, as plain data that can cross between threads. */
export interface Digest {
  /** The packed runs, and where each ends. */
  readonly bytes: Uint8Array;
  readonly ends: readonly number[];
  readonly lookups: RowLookups;
  readonly hasZonelessTimes: boolean;
}

/** Reused for every batch, so that its buffer grows only once. */
const packer = new Packer();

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
    const writes = claimedChanges(trajectory, { assertions, saidDone: position.status === "done", actionFor });
    return summaryOf(trajectory, position, writes);
  });
}

function summaryOf(trajectory: Trajectory, position: RunClaim, writes: readonly ClaimedChange[]): UnplacedRun {
  const { run, file, line, agent = trajectory.model } = trajectory;
  if (!trajectory.hasContent) return { run, file, line, agent, claim: null, words: "", writes: [] };
  const closing = closingWords(trajectory);
  const words =
    closing.length <= LONGEST_WORDS && closing.includes(position.words) ? closing : shortened(position.words);
  const at = writes.findLast((write) => write.basis !== "words")?.at ?? trajectory.endedAt ?? trajectory.startedAt;
  return { run, file, line, agent, claim: statusOf(trajectory, position), words, at, writes };
}

/** Packs the `runs` that `readRuns` made of the batch, and lists the ids to look up in the records. */
export function digestOf(batch: readonly Trajectory[], runs: readonly UnplacedRun[], tools: AuditMap["tools"]): Digest {
  const lookups = emptyLookups();
  runs.forEach(({ writes }, index) => {
    for (const write of writes) addLookups(lookups, write, index, tools[write.tool]?.id);
  });
  packer.length = 0;
  const ends = runs.map((run) => {
    packRun(run, packer);
    return packer.length;
  });
  const bytes = new Uint8Array(packer.bytes.subarray(0, packer.length));
  return { bytes, ends, lookups, hasZonelessTimes: batch.some(({ hasContent, zoneless }) => hasContent && zoneless) };
}
