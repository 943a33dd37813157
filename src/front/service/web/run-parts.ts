import { badgesView, badgeView, type Markup, markLabels, worstCheck } from "../../../report/index.ts";
import { endingOfResult, marksOf, type Result } from "../../../run/index.ts";
import { listedRun, type ServedRun } from "../served-run.ts";
import { OUTCOMES } from "./run-index.ts";

const MAX_GIST = 160;

export function outcomeBadge(result: Result | undefined): Markup {
  return badgeView(OUTCOMES[endingOfResult(result)]);
}

/** The run's outcome, and beside it an incident or an earlier false completion. */
export function runBadges({ standing, entries }: ServedRun): Markup {
  const result = standing?.body;
  return badgesView(OUTCOMES[endingOfResult(result)], markLabels({ ...marksOf(entries), result }));
}

/** The values that tell this run from the contract's others. */
export function paramsText(run: ServedRun): string {
  const pairs = Object.entries(listedRun(run).params).map(([name, value]) => `${name} ${value}`);
  return clipped(pairs.join(", "));
}

/** The first thing that is wrong or open, or else the agent's words. */
export function gistOf({ standing, seal }: ServedRun): string {
  const result = standing?.body;
  if (result === undefined) return clipped(seal.body.task);
  const first = worstCheck(result);
  if (first === undefined) return clipped(result.message ?? "");
  return clipped(
    first.status === "pending" ? (first.question ?? first.name) : [first.name, first.reason].filter(Boolean).join(": "),
  );
}

function clipped(text: string): string {
  return text.length <= MAX_GIST ? text : `${[...text.slice(0, MAX_GIST + 1)].slice(0, -1).join("")}…`;
}
