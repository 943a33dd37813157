import { clipped } from "../../../core/values/index.ts";
import { badgesView, badgeView, type Markup, markLabels } from "../../../report/index.ts";
import { endingOfResult, marksOf, type Result } from "../../../run/index.ts";
import { listedRun, type ServedRun } from "../served-run.ts";
import { OUTCOMES } from "./run-index.ts";

const LONGEST_PARAMS = 160;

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
  return clipped(pairs.join(", "), LONGEST_PARAMS);
}
