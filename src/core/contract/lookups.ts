import { usesWas } from "./compile/conditions.ts";
import { type Contract, recordSelectors } from "./contract.ts";
import { ContractProblem } from "./problem.ts";
import type { RuleList } from "./rule.ts";
import { type RecordSelector, referencesIn } from "./selector.ts";
import { type Source, type Table, tableOf } from "./source.ts";

/** The entries of `with` whose rows are looked up, and not taken from the run's changes. */
export function lookupsOf({ rules }: Contract): RuleList[] {
  return rules.flatMap((rule) => rule.with.filter(isLookup));
}

export function isLookup(selector: RecordSelector): selector is RuleList {
  return "isAtSeal" in selector && selector.change === undefined;
}

/** A list of changes that nothing ties to a row or to the run, which takes another run's changes too. */
export function isUntied(list: RuleList): boolean {
  return list.change !== undefined && referencesIn(list).length === 0;
}

export function isSliced({ where, query }: Table): boolean {
  return where !== undefined || query !== undefined;
}

/** Whether anything tells what this table held at the seal. */
function knowsSeal(source: Source, table: string): boolean {
  if (source.journal !== undefined) return true;
  return source.tables?.some(({ name, endpoint }) => name === table && !endpoint?.takes) ?? true;
}

/** Refuses a list that could never be found. */
export function validateLookups(contract: Contract): void {
  for (const selector of recordSelectors(contract)) {
    const source = contract.sources.find(({ name }) => name === selector.source);
    if (source === undefined) continue;
    const { record, at } = selector;
    const table = tableOf(source, selector.table);
    const { takes = [] } = table.endpoint ?? {};
    if (!isLookup(selector)) {
      const isList = "isAtSeal" in selector;
      if (takes.length > 0) {
        const advice = "Only a with that names no change can read it.";
        throw new ContractProblem(at, `${record} is looked up by \${where.${takes[0]}}, and not watched. ${advice}`);
      }
      if (isList && selector.change?.includes("unchanged") && isSliced(table)) {
        const advice = "Leave change out to look them up.";
        throw new ContractProblem([...at, "change"], `the slice of ${record} may leave out such rows. ${advice}`);
      }
      continue;
    }
    if (selector.isAtSeal && !knowsSeal(source, selector.table)) {
      const advice = `Watch it under sources.${source.name}.tables, or leave at out to see it as it is now.`;
      throw new ContractProblem([...at, "at"], `${record} is not read at the seal. ${advice}`);
    }
    const timeBound = selector.where.flat().find(({ matcher }) => usesWas(matcher));
    if (timeBound !== undefined) {
      throw new ContractProblem(timeBound.at, "a list is read from one state, so no was. Add change, or at: seal.");
    }
    const lacking = takes.find((field) => !selector.where.every((all) => all.some((one) => givesValue(one, field))));
    if (lacking !== undefined) {
      const message = `the request for ${record} takes \${where.${lacking}}. Give ${lacking} a value in this where.`;
      throw new ContractProblem([...at, "where"], message);
    }
  }
}

function givesValue(condition: RecordSelector["where"][number][number], field: string): boolean {
  return condition.field === field && condition.matcher.some(({ operator }) => operator === "is" || operator === "in");
}
