import { type Contract, type Rule, rowChecks, wordsRead } from "../../core/contract/index.ts";
import { evaluateRules, type Observation, World } from "../../core/judge/index.ts";
import { covers, textOf } from "../../core/values/index.ts";
import type { LoadedContract } from "../../io/load-contract.ts";
import type { ObservedRun } from "../../run/index.ts";
import { isAuditTable, isCounterField } from "../draft/bookkeeping.ts";
import type { DryRun } from "../dry-run.ts";
import { isClockField } from "../fields.ts";
import { RowFinder } from "../rejudge.ts";
import { observeEdited } from "./judge-mutant.ts";
import { probesOf } from "./probes.ts";
import type { Findings, RuleFigure, UncoveredChange } from "./proof.ts";

/** Looks, for each rule, for wrong work that breaks it. A rule that nothing breaks may guard nothing. */
export async function ruleTrial(dryRun: DryRun, seen: ObservedRun, { locate }: LoadedContract): Promise<Findings> {
  const { contract } = dryRun.context;
  const world = new World(contract, seen.observed);
  const finder = new RowFinder(seen.states);
  const rules: RuleFigure[] = [];
  try {
    for (const rule of contract.rules) {
      const fails = (observed: Observation): boolean =>
        evaluateRules([rule], observed, new World(contract, observed))[0]?.status === "fail";
      let brokenBy = otherWords(rule, seen.observed).find(({ words }) =>
        fails({ ...seen.observed, words }),
      )?.description;
      for (const { description, tables } of brokenBy === undefined ? probesOf(rule, world, finder) : []) {
        if (!fails(await observeEdited(tables, dryRun, seen))) continue;
        brokenBy = description;
        break;
      }
      rules.push({ name: rule.name, at: locate(rule.at), broken_by: brokenBy ?? null });
    }
  } finally {
    finder.close();
  }
  return { rules, uncovered: uncoveredChanges(contract, world, locate) };
}

function otherWords(
  rule: Rule,
  { words, tables }: Observation,
): { description: string; words: Observation["words"] }[] {
  const { reply, said } = wordsRead({ rules: [rule] });
  if (!reply && !said) return [];
  const quoted = [...rule.require.text.matchAll(/"([^"]*)"|'([^']*)'/g)].map(
    ([, double, single]) => double ?? single ?? "",
  );
  const values = tables.flatMap(({ rows }) => rows.flatMap(({ after }) => Object.values(after ?? {}).map(textOf)));
  // Of a pattern, each of its choices is said.
  const more = [
    ...quoted,
    ...quoted.flatMap((text) => text.replace(/\(\?i\)|\\+b/g, "").split(/[|()]/)),
    ...values,
  ].join(" ");
  return [
    { description: "the agent says nothing", words: { reply: "", said: "" } },
    {
      description: "the agent says more",
      words: { reply: `${words?.reply ?? ""} ${more}`, said: `${words?.said ?? ""} ${more}` },
    },
  ];
}

/** What `allow` lets happen with no rule looking at it, apart from a system's own bookkeeping. */
function uncoveredChanges(contract: Contract, world: World, locate: LoadedContract["locate"]): UncoveredChange[] {
  return contract.allow.flatMap(({ record, change, fields, at }) => {
    const evidence = world.tables.get(record)?.evidence;
    const isChecked = rowChecks(contract).some((check) => check.kind === "record" && check.record === record);
    if (evidence === undefined || isChecked || isAuditTable(evidence.table, evidence.fields)) return [];
    const kinds =
      change?.filter((one) => one !== "unchanged") ??
      (fields ? ["updated" as const] : (["created", "updated"] as const));
    return kinds.flatMap((kind): UncoveredChange | [] => {
      const readers = contract.rules.flatMap((rule) => {
        const lists = rule.with.filter((list) => list.record === record && list.change?.includes(kind));
        const isEach = rule.each?.record === record && rule.each.change?.includes(kind);
        const names = [...(isEach ? ["row", "old"] : []), ...lists.map(({ name }) => name)];
        return names.length > 0 ? [rule.reads.filter(({ name }) => names.includes(name))] : [];
      });
      const about = { record, change: kind, at: locate(at) };
      if (kind !== "updated")
        return readers.length > 0 ? [] : { ...about, description: `any row may be ${kind} in ${record}` };
      const isRead = (field: string): boolean =>
        readers
          .flat()
          .some(({ path, isWhole }) =>
            path === "" ? isWhole : covers([path], field.split(".")) || covers([field], path.split(".")),
          );
      const open = (fields ?? evidence.fields.filter((field) => !evidence.key.includes(field))).filter(
        (field) => !isRead(field) && !isClockField(field) && !isCounterField(field),
      );
      return open.length === 0
        ? []
        : { ...about, fields: open, description: `${open.join(", ")} of ${record} may be set to anything` };
    });
  });
}
