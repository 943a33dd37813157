import { type Condition, type Contract, type RowCheck, rowChecks, scoreOf } from "../../core/contract/index.ts";
import {
  allowancesOn,
  type Observation,
  type RowHistory,
  readGrade,
  rowTest,
  unexplained,
  type WatchedTable,
  type World,
} from "../../core/judge/index.ts";
import { covers, type Matcher, stringifyJson } from "../../core/values/index.ts";
import { type Given, generatedKey } from "../fields.ts";
import type { Fate } from "./judge-mutant.ts";
import type { Mutant } from "./mutant.ts";
import type { Freedom } from "./proof.ts";

/** The contract and the reference's work. */
export interface ReferenceWork {
  readonly contract: Contract;
  readonly observed: Observation;
  readonly world: World;
  readonly given: Given;
}

/** What in the contract lets a survivor through on purpose, if anything does. */
export function freedomOf(mutant: Mutant, fate: Fate, reference: ReferenceWork): Freedom | undefined {
  const { kind, table, row, steps } = mutant;
  const generated = generatedKey(table, row, reference.given);
  if (kind === "altered" && generated !== undefined && generated === steps?.join(".")) return "generated_key";
  if (steps !== undefined && covers(table.settings.ignore, steps)) return "ignore";
  if (steps !== undefined && row.change === "created" && covers(table.settings.redact, steps)) return "redact";
  if (changesAtStake(mutant).every((change) => isAllowed(change, table, reference))) return "allow";
  if (isLooselyMatched(mutant, reference) || isLooselyQueried(fate, reference)) return "matcher";
  // This frees what the reference did not do. What it did do, the contract must still ask for.
  const isUnasked = kind === "stray" || kind === "deleted" || reference.contract.isPolicy;
  if (reference.contract.otherChanges === "allow" && isUnasked) return "other_changes";
  return leeway(fate, reference.contract, reference.observed);
}

/** What frees a survivor of any kind: a score that saw it and stayed over its bar, or a person who has yet to look. */
export function leeway({ judgement, observed }: Fate, contract: Contract, reference: Observation): Freedom | undefined {
  const score = scoreOf(contract);
  const [right, wrong] = [reference, observed].map((evidence) => {
    const graded = score && readGrade(score, evidence);
    return graded && "value" in graded ? graded.value.text : undefined;
  });
  if (right !== wrong) return "bar";
  return judgement.verdict === "needs_review" ? "review" : undefined;
}

export function isAllowed(
  change: RowHistory,
  table: WatchedTable,
  { contract, world }: Pick<ReferenceWork, "contract" | "world">,
): boolean {
  return unexplained(change, table, allowancesOn(contract, table, world.lookup)).truth === false;
}

/** The `done` checks that select a row. */
export function checksOn(
  { table, row }: Pick<Mutant, "table" | "row">,
  { contract, world }: ReferenceWork,
): RowCheck[] {
  return rowChecks(contract).filter(
    (check) =>
      check.kind === "record" &&
      check.record === table.record &&
      rowTest(check, "done", table, world.lookup).selects(row) === true,
  );
}

/** What the mutant adds, and what it takes from the reference's work, as far as its path is concerned. */
function changesAtStake({ kind, table, row, steps, edits }: Mutant): RowHistory[] {
  const added = edits.flatMap(({ sealed, to }) =>
    (sealed ?? to) === null ? [] : table.historyOf({ before: sealed, after: to }),
  );
  const isOnPath = (other: readonly string[]): boolean =>
    steps === undefined || covers([steps.join(".")], other) || covers([other.join(".")], steps);
  return [...added, ...(kind === "stray" ? [] : [row])].map((history) => {
    return { ...history, differences: history.differences.filter((difference) => isOnPath(difference.steps)) };
  });
}

function isLooselyMatched(mutant: Mutant, reference: ReferenceWork): boolean {
  const { kind, table, row, steps } = mutant;
  const checks = checksOn(mutant, reference);
  const loosePaths = checks.flatMap(looseConditions).map(({ field }) => table.spell(field));
  const isLoose = (path: readonly string[]): boolean =>
    table.accountsFor(loosePaths, { steps: path, before: null, after: null });
  if (steps !== undefined) return isLoose(steps);
  if (checks.some(({ count }) => !isExact(count))) return true;
  return (
    kind === "dropped" && row.change === "updated" && row.differences.every((difference) => isLoose(difference.steps))
  );
}

/** A query saw the mutant, and its check took the other result as well. */
function isLooselyQueried({ observed }: Fate, reference: ReferenceWork): boolean {
  const resultIn = ({ queries }: Observation, id: string): string | undefined =>
    queries.flatMap((query) => (query.id === id && "rows" in query ? stringifyJson([...query.rows]) : []))[0];
  return rowChecks(reference.contract).some(
    (check) =>
      check.kind === "sql" &&
      (!isExact(check.count) || looseConditions(check).length > 0) &&
      resultIn(observed, check.id) !== resultIn(reference.observed, check.id),
  );
}

function looseConditions(check: RowCheck): Condition[] {
  const where = check.kind === "record" ? check.where : [];
  const loose = [...where.flat(), ...check.expect].filter(({ matcher }) => !isExact(matcher));
  return where.length > 1 ? [...loose, ...where.flat()] : loose;
}

function isExact(matcher: Matcher): boolean {
  return matcher.some(({ operator }) => operator === "is" || operator === "sha256");
}
