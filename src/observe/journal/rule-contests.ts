import { type Contract, isLookup, type Rule, rowChecks } from "../../core/contract/index.ts";
import { type Contest, type ListEvidence, type Observation, ruleTruths, World } from "../../core/judge/index.ts";
import type { RunContext } from "../context.ts";
import { gatherEvidence } from "../gather-evidence.ts";
import type { Gathering, SourceStates } from "../gathering.ts";
import type { RowsAt } from "../snapshot/capture-source.ts";

/** One row of one rule. */
interface Subject {
  readonly rule: Rule;
  readonly index: number;
  /** The run's transaction that last wrote it. */
  readonly place: number | undefined;
  readonly failsNow: boolean;
}

/** Looks the lists of these subjects' rules up in another state, and gives those of them that fail there. */
type Trial = (subjects: readonly Subject[], rowsAt: RowsAt) => Promise<{ failing: Subject[]; lists: ListEvidence[] }>;

/** The most states that are tried for rows which fail after the run's last write. */
const MOST_STATES = 20;

/**
 * Tries rules on the rows as they were when the run wrote, too. Where that comes out otherwise than now, a later writer has
 * decided the rule. The agent's words are not known here, so a part that needs them is tried only on the rows now.
 */
export async function ruleContests(
  context: RunContext,
  gathering: Gathering,
  observed: Observation,
): Promise<{ lists: Observation["lists"]; contests: Record<string, Contest> }> {
  const contests: Record<string, Contest> = {};
  let { lists } = observed;
  for (const state of gathering.states) {
    if (state.journal?.lists?.after === undefined || state.rowsAt === undefined) continue;
    const seen = { ...observed, lists };
    const subjects = subjectsOn(context.contract, state, seen);
    const trial = trialOn(context, gathering, state, seen);
    const failedThen = await failingThen(subjects, state, trial);
    for (const rule of new Set(subjects.map((subject) => subject.rule))) {
      const then = failedThen.filter((subject) => subject.rule === rule);
      const own = subjects.filter((subject) => subject.rule === rule);
      if (then.some(({ failsNow }) => failsNow)) continue;
      if (!own.some(({ failsNow }) => failsNow)) {
        if (then.length > 0) contests[rule.id] ??= "helped";
        continue;
      }
      // The run's rows as it left them need not add up with others' later rows, though the real ones do.
      const real = await trial(own, state.rowsAt);
      if (then.length > 0 || real.failing.length > 0) contests[rule.id] = "hindered";
      else lists = replaced(lists, real.lists);
    }
  }
  return { lists, contests };
}

function subjectsOn(contract: Contract, { source, journal }: SourceStates, seen: Observation): Subject[] {
  const world = new World(contract, seen);
  const rules = contract.rules.filter((rule) =>
    rule.with.some((list) => isLookup(list) && list.source === source.name && !list.isAtSeal),
  );
  return rules.flatMap((rule) =>
    ruleTruths(rule, world, seen).map(({ history, truth }, index) => {
      const table = rule.each?.source === source.name ? rule.each.table : undefined;
      const place = table && history ? journal?.lists?.lastWriteOf(table, history.now.fields) : undefined;
      return { rule, index, place, failsNow: truth === false };
    }),
  );
}

/** Those that fail at each moment from the run's last write of their row to its last write of all. */
async function failingThen(subjects: Subject[], { journal }: SourceStates, trial: Trial): Promise<Subject[]> {
  const { after, transactions = 0 } = journal?.lists ?? {};
  if (after === undefined || subjects.length === 0) return [];
  const last = transactions - 1;
  const failing = new Set((await trial(subjects, after(last, 0))).failing);
  let left = MOST_STATES;
  for (let later = 0; later < transactions && last > 0 && left > 0; later++) {
    for (const from of new Set([...failing].map(({ place }) => place))) {
      if (from === undefined || from + later > last || left-- <= 0) continue;
      const tried = [...failing].filter(({ place }) => place === from);
      const still = new Set((await trial(tried, after(from + later, from))).failing);
      for (const subject of tried) if (!still.has(subject)) failing.delete(subject);
    }
  }
  return [...failing];
}

function trialOn(context: RunContext, gathering: Gathering, state: SourceStates, seen: Observation): Trial {
  const { contract } = context;
  const { unreadable, scratch, isPast } = gathering;
  const done = rowChecks(contract).filter(({ as }) => as !== undefined);
  return async (subjects, rowsAt) => {
    const rules = [...new Set(subjects.map(({ rule }) => rule))];
    const states = gathering.states.map((one) => (one === state ? { ...one, rowsAt, journal: undefined } : one));
    const { lists = [] } = await gatherEvidence(
      { ...context, contract: { ...contract, done, never: [], rules } },
      { states, unreadable, scratch, isPast },
    );
    const then = { ...seen, lists: replaced(seen.lists, lists) };
    const world = new World(contract, then);
    const truths = new Map(rules.map((rule) => [rule, ruleTruths(rule, world, then)]));
    return {
      failing: subjects.filter(({ rule, index }) => truths.get(rule)?.[index]?.truth === false),
      lists: [...lists],
    };
  };
}

function replaced(lists: Observation["lists"], others: readonly ListEvidence[]): Observation["lists"] {
  return lists?.map((list) => others.find(({ id }) => id === list.id) ?? list);
}
