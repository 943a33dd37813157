import { type Contract, rowChecks } from "../../core/contract/index.ts";
import { type Contest, evaluateCheck, type Observation, type QueryEvidence, World } from "../../core/judge/index.ts";
import { stringifyJson } from "../../core/values/index.ts";
import type { RunContext } from "../context.ts";
import { gatherEvidence } from "../gather-evidence.ts";
import type { FilePair, Gathering, JournalStates, SourceStates } from "../gathering.ts";

type Observe = (contract: Contract, filesOf: (states: SourceStates) => FilePair | undefined) => Promise<Observation>;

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
  const contests = await contestsOf(context.contract, states, observed, observe);
  const queries = await withPassingRows(context.contract, states, observed.queries, observe);
  return { ...observed, queries, ...(Object.keys(contests).length > 0 && { contests }) };
}

async function contestsOf(
  contract: Contract,
  states: readonly SourceStates[],
  observed: Observation,
  observe: Observe,
): Promise<Record<string, Contest>> {
  const checks = rowChecks(contract);
  const statusesOf = (seen: Observation) => {
    const world = new World(contract, seen);
    return checks.map((check) => evaluateCheck(check, world).status);
  };
  const statusesIn = async (name: keyof Pick<JournalStates, "standing" | "alone">) =>
    states.some(({ journal }) => journal?.[name])
      ? statusesOf(await observe({ ...contract, done: checks, never: [] }, ({ journal }) => journal?.[name]))
      : [];
  const standing = await statusesIn("standing");
  const alone = await statusesIn("alone");
  const own = standing.length + alone.length > 0 ? statusesOf(observed) : [];
  const contestOf = (index: number): Contest | undefined => {
    const check = checks[index];
    const asksForChange = check?.kind === "record" && check.change !== undefined;
    if (own[index] === "fail" && alone[index] === "pass") return "hindered";
    if (own[index] === "fail") return standing[index] === "pass" && !asksForChange ? "helped" : undefined;
    if (own[index] !== "pass") return undefined;
    return standing[index] === "fail" ? "overwritten" : alone[index] === "fail" ? "helped" : undefined;
  };
  const contests: Record<string, Contest> = {};
  for (const [index, { at }] of checks.entries()) {
    const contest = contestOf(index);
    if (contest !== undefined) contests[at.join(".")] = contest;
  }
  return contests;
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
