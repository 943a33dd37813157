import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Turn } from "../../claims/index.ts";
import { ContractProblem } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import type { CheckResult, ClaimStatus, Note, Reported, TableEvidence } from "../../core/judge/index.ts";
import {
  type CapturedStates,
  capturePastRun,
  gatherEvidence,
  type RunContext,
  withJournals,
} from "../../observe/index.ts";
import { toldEvidence } from "../../run/index.ts";
import type { Period } from "../../sources/index.ts";
import { type Judgeable, resultsOf } from "../contract/judgeable.ts";

/** What is known of a run besides its entries. Without a log, that is only when it wrote. */
export interface PastRun extends Period {
  readonly claim?: ClaimStatus | null;
  readonly turns?: readonly Turn[];
}

export interface PastOutcome {
  readonly results: readonly CheckResult[];
  /** The changes that the agent reported, each held against its entries. */
  readonly statements: readonly Reported[];
}

const NO_JOURNAL = "it has no journal, so nothing shows what this run did there";

/** Judges the run `context.run` as a check at its end would have. Its snapshots are made in `context.home`. */
export async function judgePastRun(plan: Judgeable, context: RunContext, run: PastRun): Promise<PastOutcome> {
  const scratch = mkdtempSync(join(context.home, "run-"));
  try {
    const { states, unreadable, writes } = await statesOf(context, run, scratch);
    const gathering = { states, unreadable, scratch, isPast: true };
    const seen = await withJournals(context, gathering, await gatherEvidence(context, gathering));
    const unwatched = states.flatMap(({ snapshot }) => snapshot.unwatched);
    const told = await toldEvidence({ context, states }, { observed: seen, unwatched }, run.turns);
    const observed = { ...seen, ...told, ...(writes.length > 0 && { writes }) };
    const endedAt = run.to === undefined ? undefined : Date.parse(run.to);
    const results = resultsOf(plan, context, observed, { claim: run.claim, told: told.words, endedAt });
    return { results, statements: told.statements ?? [] };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function statesOf(context: RunContext, { from, to }: Period, scratch: string) {
  const states: CapturedStates[] = [];
  const unreadable: Note[] = [];
  const writes: TableEvidence[] = [];
  for (const [index, source] of context.contract.sources.entries()) {
    try {
      if (source.journal === undefined) throw new DonewhenError("source_unreadable", NO_JOURNAL);
      const state = await capturePastRun(context, source, join(scratch, `${index}.sqlite`), { from, to });
      // A forbidden write that the journal has is an incident, whatever else it may lack.
      writes.push(...(state.journal?.writes ?? []));
      if (state.journal?.gap === undefined) states.push(state);
      else unreadable.push({ record: source.name, reason: state.journal.gap });
    } catch (error) {
      if (error instanceof ContractProblem || !(error instanceof DonewhenError)) throw error;
      unreadable.push({ record: source.name, reason: error.message });
    }
  }
  return { states, unreadable, writes };
}
