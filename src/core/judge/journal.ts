import type { Prohibition, RowCheck } from "../contract/contract.ts";
import type { Rule } from "../contract/rule.ts";
import { describeChange } from "./describe.ts";
import type { Contest, Evidence, Observation } from "./evidence.ts";
import type { CheckResult, Incident } from "./judgement.ts";
import { meets } from "./row.ts";
import type { RowHistory } from "./watched-table.ts";
import { rowTest, type World } from "./world.ts";

const CONTESTS: Record<Contest, string> = {
  overwritten: "the run's write met this, and another writer has changed the row since",
  helped: "this holds only through another writer's change",
  hindered: "this fails only through another writer's change",
  interrupted:
    "another writer deleted or restored a row between the run's writes, and only the later ones can be judged",
};

/** What another writer has decided earns the agent no pass, and no blame. */
export function unlessContested(result: CheckResult, check: RowCheck, { contests, held }: Evidence): CheckResult {
  const contest = contests?.[check.at.join(".")];
  const { name, record } = result;
  // Under `holds_for` the question is whether the work still stands, whoever has touched it.
  if (contest === undefined || (held && contest !== "overwritten")) return result;
  return { name, ...(record && { record }), status: held ? "fail" : "unknown", reason: CONTESTS[contest] };
}

/** A rule's contest may be about one of its rows, so it takes away only the outcome that it speaks of. */
export function unlessRuleContested(result: CheckResult, rule: Rule, { contests }: Observation): CheckResult {
  const contest = contests?.[rule.id];
  const { name, record, status } = result;
  if (contest === undefined || status !== (contest === "hindered" ? "fail" : "pass")) return result;
  return { name, ...(record && { record }), status: "unknown", reason: CONTESTS[contest] };
}

/** The single writes that a `never` selects, which the run's net change need not show. */
export function forbiddenWrites(
  never: Prohibition,
  name: string,
  { lookup, writes }: World,
): { incidents: Incident[]; doubt?: string } | undefined {
  const table = never.kind === "record" ? writes.find(({ record }) => record === never.record) : undefined;
  if (never.kind !== "record" || table === undefined) return undefined;
  const test = rowTest(never, "never", table, lookup, true);
  // A row that was wrong already may stay so for a write or two, on its way to being put right.
  const wasWrong = (row: RowHistory): boolean =>
    never.change === undefined && row.change === "updated" && meets(test.where, row.earlier) === true;
  const tested = table.rows
    .filter((row) => row.change !== "unchanged" && !wasWrong(row))
    .map((row) => ({ row, truth: test.selects(row) }));
  const [doubt] = tested.flatMap(({ truth }) => (typeof truth === "object" ? truth.why : []));
  const selected = tested.filter(({ truth }) => truth === true);
  return { incidents: selected.map(({ row }) => ({ name, ...describeChange(table, row) })), doubt };
}
