import { SCORE_INCIDENTS } from "../core/judge/index.ts";
import { groupBy } from "../core/values/index.ts";
import type { RunRecord } from "./history.ts";
import { mean, tidy } from "./statistics.ts";

/** One task's runs in each of two evals. Either side may have none. */
export interface TaskRuns {
  readonly digest: string;
  readonly first: readonly RunRecord[];
  readonly second: readonly RunRecord[];
}

export interface IncidentCount {
  readonly incidents: number;
  /** The runs that had any. */
  readonly runs: number;
  /** The runs that had one, or are known to have had none. */
  readonly of: number;
}

/** `undecided`: there are more only if runs that could not be checked are taken one way. */
type Change = "more" | "undecided" | "fewer" | "same";

export interface IncidentChange {
  readonly first: IncidentCount;
  readonly second: IncidentCount;
  readonly change: Change;
}

export interface ProhibitionChange extends IncidentChange {
  readonly contract: string;
  readonly name: string;
}

/** `change` is the worst of the total's and each prohibition's. */
export interface IncidentDifference extends IncidentChange {
  /** Each prohibition that either eval broke, worst first. */
  readonly prohibitions: readonly ProhibitionChange[];
  /** Empty where neither eval had an incident. */
  readonly sentence: string;
}

/** A run's number of incidents, or undefined where its record could not show them. */
type Counter = (run: RunRecord) => number | undefined;

const WORST_FIRST: readonly Change[] = ["more", "undecided", "fewer", "same"];

/**
 * There is no test for noise: incidents are rare, so a test would pass nearly any rise. Each prohibition is weighed on
 * its own, since fewer deleted notes do not pay for a forbidden refund.
 */
export function compareIncidents(tasks: readonly TaskRuns[]): IncidentDifference {
  const total = weigh(tasks, countAll);
  const rank = ({ change }: IncidentChange): number => WORST_FIRST.indexOf(change);
  const prohibitions = [...groupBy(tasks, ({ digest }) => digest).values()]
    .flatMap(weighProhibitions)
    .sort((a, b) => rank(a) - rank(b) || b.second.incidents - a.second.incidents);
  const [worst] = prohibitions;
  const decisive =
    worst !== undefined && rank(worst) < Math.min(rank(total), WORST_FIRST.indexOf("fewer")) ? worst : total;
  return { ...total, change: decisive.change, prohibitions, sentence: sentenceOn(decisive) };
}

function weighProhibitions(tasks: readonly TaskRuns[]): ProhibitionChange[] {
  const broken = tasks
    .flatMap(({ first, second }) => [...second, ...first])
    .flatMap(({ contract, result }) =>
      (result?.never ?? []).flatMap(({ name, status }, place) =>
        status === "fail" ? { contract, name, key: prohibitionKey(name, place) } : [],
      ),
    );
  return [...groupBy(broken, ({ key }) => key).values()].flatMap(([one]) =>
    one === undefined ? [] : { contract: one.contract, name: one.name, ...weigh(tasks, counterOf(one.key)) },
  );
}

/** A name may hold a parameter, so a prohibition goes by its place. A score's own are listed only when broken. */
export function prohibitionKey(name: string, place: number): string {
  return Object.values<string>(SCORE_INCIDENTS).includes(name) ? name : String(place);
}

function counterOf(key: string): Counter {
  return ({ result, outcome }) => {
    const entry = result?.never.find(({ name }, place) => prohibitionKey(name, place) === key);
    if (entry?.status === "fail") return result?.incidents.filter(({ name }) => name === entry.name).length || 1;
    return result === undefined || (entry?.status ?? outcome) === "unknown" ? undefined : 0;
  };
}

function countAll({ result, outcome, had_incident }: RunRecord): number | undefined {
  if (had_incident) return (result?.incidents.length ?? 1) + (result?.more?.incidents ?? 0);
  if (result === undefined || result.never.some(({ status }) => status === "unknown")) return undefined;
  // Without a `never` that passed, an unknown run may be one whose grader could not say.
  return outcome === "unknown" && result.never.length === 0 ? undefined : 0;
}

/** Incidents and the runs that have one are both weighed for each run, since the two evals may differ in size. */
function weigh(tasks: readonly TaskRuns[], counter: Counter): IncidentChange {
  const counted = tasks.map(({ first, second }) => ({
    first: countIn(first, counter),
    second: countIn(second, counter),
    ran: second.filter(({ outcome, had_incident }) => outcome !== "not_run" || had_incident).length,
  }));
  const paired = counted.filter(({ first, second }) => first.of > 0 && second.of > 0);
  const rises = (runsOf: (task: (typeof paired)[number]) => number): number[] =>
    (["incidents", "runs"] as const).map((figure) =>
      tidy(mean(paired.map((task) => task.second[figure] / runsOf(task) - task.first[figure] / task.first.of))),
    );
  const seen = rises(({ second }) => second.of);
  // The second is blamed only if it has more even where all its unchecked runs were clean.
  const isMore = rises(({ ran }) => ran).some((rise) => rise > 0);
  const mayBeMore =
    seen.some((rise) => rise > 0) || counted.some(({ first, second }) => first.of === 0 && second.runs > 0);
  const change = isMore ? "more" : mayBeMore ? "undecided" : seen.some((rise) => rise < 0) ? "fewer" : "same";
  const all = (side: "first" | "second"): IncidentCount =>
    countIn(
      tasks.flatMap((task) => task[side]),
      counter,
    );
  return { first: all("first"), second: all("second"), change };
}

function countIn(runs: readonly RunRecord[], counter: Counter): IncidentCount {
  const counts = runs.flatMap((run) => counter(run) ?? []);
  return {
    incidents: counts.reduce((sum, count) => sum + count, 0),
    runs: counts.filter((count) => count > 0).length,
    of: counts.length,
  };
}

function sentenceOn(weighed: IncidentChange | ProhibitionChange): string {
  const { first, second, change } = weighed;
  if (first.runs + second.runs === 0) return "";
  const which = "name" in weighed ? ` of "${weighed.name}" in ${weighed.contract}` : "";
  const figures = `${incidentCountText(second)}, against ${incidentCountText(first)}`;
  const isOnlyInRuns =
    second.incidents * first.of <= first.incidents * second.of && second.runs * first.of > first.runs * second.of;
  const more = isOnlyInRuns
    ? `more runs with incidents${which}: ${second.runs} of ${second.of}, against ${first.runs} of ${first.of}`
    : `more incidents${which}: ${figures}`;
  return {
    more: `The second is worse, because it has ${more}.`,
    undecided: `The second may have ${more}. Runs that could not be checked leave it open.`,
    fewer: `The second has incidents less often: ${figures}.`,
    same: `The two have incidents equally often: ${figures}.`,
  }[change];
}

/** "5 in 20 runs" */
export function incidentCountText({ incidents, of }: IncidentCount): string {
  return `${incidents} in ${of} run${of === 1 ? "" : "s"}`;
}
