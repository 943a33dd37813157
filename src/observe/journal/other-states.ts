import { type Contract, type RowCheck, rowChecks, scoreOf } from "../../core/contract/index.ts";
import {
  type Contest,
  evaluateCheck,
  interruptedRules,
  maskedChanges,
  type Observation,
  type QueryEvidence,
  type Status,
  World,
} from "../../core/judge/index.ts";
import { stringifyJson } from "../../core/values/index.ts";
import type { RunContext } from "../context.ts";
import { gatherEvidence } from "../gather-evidence.ts";
import type { FilePair, Gathering, JournalStates, SourceStates } from "../gathering.ts";
import { ruleContests } from "./rule-contests.ts";

type Observe = (contract: Contract, filesOf: (states: SourceStates) => FilePair | undefined) => Promise<Observation>;

type Others = { readonly [Name in keyof Pick<JournalStates, "standing" | "alone">]?: Observation };

const SCORE_OVERWRITTEN = "another writer has changed rows that the run wrote, and with them the value";
const TOO_MANY =
  "the run wrote rows again too often for the query to be tried after each. Write this as a record check";

/** Adds what the run's net change does not show: the writes that it undid, and what other writers have made of `done`. */
export async function withJournals(
  context: RunContext,
  gathering: Gathering,
  observed: Observation,
): Promise<Observation> {
  const { states, unreadable, scratch } = gathering;
  const observe: Observe = (contract, filesOf) => {
    const others = states.map((state) => ({ ...state, ...filesOf(state) }));
    return gatherEvidence(
      { ...context, contract: { ...contract, rules: [] } },
      { states: others, unreadable, scratch },
    );
  };
  const { contract } = context;
  const done = contract.done.filter(({ kind }) => kind !== "command" && kind !== "url" && kind !== "review");
  const observeIf = async (name: keyof Others) =>
    states.some(({ journal }) => journal?.[name])
      ? observe({ ...contract, done, never: [] }, ({ journal }) => journal?.[name])
      : undefined;
  const others = { standing: await observeIf("standing"), alone: await observeIf("alone") };
  const masked = states.flatMap(({ journal }) => journal?.masked ?? []);
  const ofRules = await ruleContests(context, gathering, observed);
  const contests = {
    ...((others.standing || others.alone) && contestsOf(contract, observed, others)),
    ...Object.fromEntries(interruptedRules(contract, observed, masked).map(({ id }) => [id, "interrupted" as const])),
    ...ofRules.contests,
  };
  const queries = await withPassingRows(contract, states, withOwnScore(contract, observed.queries, others), observe);
  return {
    ...observed,
    queries,
    ...(ofRules.lists && { lists: ofRules.lists }),
    ...(Object.keys(contests).length > 0 && { contests }),
    ...(masked.length > 0 && { masked: maskedChanges(contract, observed, masked) }),
  };
}

function contestsOf(contract: Contract, observed: Observation, others: Others): Record<string, Contest> {
  const worlds = [observed, others.standing, others.alone].map((seen) => seen && new World(contract, seen));
  // The other states lack what commands produced, so with those an undecided check says nothing.
  const isUnmet = (status?: Status): boolean => status === "fail" || (status === "unknown" && !contract.outputs);
  const contestOf = (check: RowCheck): Contest | undefined => {
    const [own, standing, alone] = worlds.map((world) => world && evaluateCheck(check, world).status);
    // A journal cannot tell setting a number from adding to it, so a pass must also hold by the run's difference alone.
    if (own === "pass") return isUnmet(standing) ? "overwritten" : isUnmet(alone) ? "helped" : undefined;
    if (own !== "fail") return undefined;
    const asksForChange = check.kind === "record" && check.change !== undefined;
    return alone === "pass" ? "hindered" : standing === "pass" && !asksForChange ? "helped" : undefined;
  };
  const contests: Record<string, Contest> = {};
  for (const check of rowChecks(contract)) {
    const contest = contestOf(check);
    if (contest !== undefined) contests[check.at.join(".")] = contest;
  }
  return contests;
}

/** A score's baseline is of the seal, so its value must be what the run alone has made of that. */
function withOwnScore(
  contract: Contract,
  queries: readonly QueryEvidence[],
  { standing, alone }: Others,
): QueryEvidence[] {
  const spelt = (query: QueryEvidence): string => ("error" in query ? query.error : stringifyJson([...query.rows]));
  return queries.map((query) => {
    if (query.id !== scoreOf(contract)?.query?.id) return query;
    const within = (seen?: Observation): QueryEvidence => seen?.queries.find(({ id }) => id === query.id) ?? query;
    return spelt(within(standing)) === spelt(query) ? within(alone) : { id: query.id, error: SCORE_OVERWRITTEN };
  });
}

async function withPassingRows(
  contract: Contract,
  states: readonly SourceStates[],
  queries: readonly QueryEvidence[],
  observe: Observe,
): Promise<readonly QueryEvidence[]> {
  let merged = queries;
  for (const state of states) {
    const passing = state.journal?.passing ?? [];
    const never = contract.never.filter((one) => one.kind === "sql" && one.sources.includes(state.source.name));
    const isBan = ({ id }: QueryEvidence): boolean => never.some((one) => one.kind === "sql" && one.id === id);
    if (passing === "too many") {
      merged = merged.map((query) => (isBan(query) ? { ...query, doubt: TOO_MANY } : query));
      continue;
    }
    const done = rowChecks(contract).filter(({ as }) => as !== undefined);
    for (const files of passing) {
      const then = await observe({ ...contract, done, never }, (other) => (other === state ? files : undefined));
      merged = merged.map((query) =>
        isBan(query)
          ? together(
              query,
              then.queries.find(({ id }) => id === query.id),
            )
          : query,
      );
    }
  }
  return merged;
}

function together(last: QueryEvidence, earlier: QueryEvidence | undefined): QueryEvidence {
  if (earlier === undefined || "error" in last) return last;
  if ("error" in earlier) return { ...last, doubt: last.doubt ?? `part of the way through the run, ${earlier.error}` };
  const seen = new Set(last.rows.map((row) => stringifyJson(row)));
  const more = earlier.rows.filter((row) => !seen.has(stringifyJson(row)));
  return {
    ...last,
    rows: [...last.rows, ...more],
    count: last.count + more.length,
    doubt: last.doubt ?? earlier.doubt,
  };
}
