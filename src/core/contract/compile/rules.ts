import { ContractProblem, type Place } from "../problem.ts";
import type { Rule, RuleList } from "../rule.ts";
import type { RuleDocument } from "../schema/rules.ts";
import { type CheckScope, compileRecordSelector } from "./checks.ts";
import { checkReferences } from "./references.ts";

export function compileRule(written: RuleDocument, at: Place, scope: CheckScope): Rule {
  for (const key of ["name", "hint"] as const) checkReferences(written[key], [...at, key], { params: scope.params });
  if (written.each === undefined && written.change !== undefined) {
    throw new ContractProblem([...at, "change"], "change says which rows of each are meant. Add each: SOURCE.TABLE.");
  }
  const change = written.change ?? ["created", "updated"];
  const each =
    written.each === undefined ? undefined : compileRecordSelector({ record: written.each, change }, at, scope);
  const listScope = { ...scope, rows: each === undefined ? [] : ["row", "old"] };
  return {
    name: written.name ?? written.require.trim(),
    hint: written.hint,
    each,
    with: Object.entries(written.with ?? {}).map(([name, list]): RuleList => {
      const place = [...at, "with", name];
      const selector = compileRecordSelector(list, place, listScope);
      return { ...selector, id: place.join("."), name, isAtSeal: list.at === "seal" };
    }),
    when: written.when === undefined ? undefined : { text: written.when, at: [...at, "when"] },
    require: { text: written.require, at: [...at, "require"] },
    isDueAtEnd: written.due === "end",
    at,
  };
}
