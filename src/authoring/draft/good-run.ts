import { isStructure, splitReference } from "../../core/contract/index.ts";
import { type Observation, observe, World } from "../../core/judge/index.ts";
import { fieldOf, groupsOf, stringifyJson } from "../../core/values/index.ts";
import type { DryRun } from "../dry-run.ts";
import { secretTest } from "../fields.ts";
import type { RowFinder } from "../rejudge.ts";
import { type Bookkeeping, findBookkeeping } from "./bookkeeping.ts";
import type { DraftScope } from "./created-checks.ts";
import type { Knowledge } from "./expect.ts";
import { personalReferences } from "./personal.ts";
import type { Subject } from "./subject.ts";
import { findSubjects, locateRows } from "./subjects.ts";
import { keyReference, type WorkPeriod } from "./text-pieces.ts";

/** What a good run did, and all that is known about the values in it. */
export interface GoodRun extends Knowledge {
  /** Rows that were there before come first, each after those that it is found by. */
  readonly subjects: readonly Subject[];
  readonly bookkeeping: Bookkeeping["allowances"];
  /** The names that the contract's own checks bind. */
  readonly bound: readonly string[];
  readonly scope: DraftScope;
  /** Whether too many rows of its table changed in its way for each to have a check. */
  isBulk(subject: Subject): boolean;
}

const MOST_CHECKS_OF_A_KIND = 100;
// Each search reads a table, so past this many a token is taken for new.
const MOST_SEARCHES = 200;

export function studyGoodRun(
  { context, run }: DryRun,
  observed: Observation,
  finder: RowFinder,
  span: WorkPeriod,
): GoodRun {
  const world = new World(context.contract, observed);
  const tables = [...world.tables.values()].filter(({ evidence }) => !isStructure(evidence.table, evidence.fields));
  const given = { params: context.params, task: run.task, tables: tables.map(({ evidence }) => evidence.table) };
  const all = findSubjects(context.contract, world, given);
  const { work, allowances } = findBookkeeping(all.open, given);
  const found = { ...all, open: work };
  const kinds = groupsOf([...found.open, ...found.settled], ({ table, row }) => `${table.record} ${row.change}`);
  const bulk = new Set(
    kinds
      .filter((kind) => kind.length > MOST_CHECKS_OF_A_KIND)
      .flat()
      .map(({ name }) => name),
  );
  const isBulk = ({ name }: Subject): boolean => bulk.has(name);

  const params = Object.entries(context.params).map(([path, value]) => ({ path, value }));
  const isListed = (subject: Subject): boolean => subject.row.change !== "created" && !isBulk(subject);
  const located = locateRows(found.open.filter(isListed), found, { finder, tables, params });
  const subjects = [...located, ...found.open.filter((subject) => !isListed(subject))];
  const named = [...found.settled, ...subjects].filter((subject) => !isBulk(subject));
  const keys = named.filter(({ generated, foundBy, name }) => generated || foundBy || found.bound.includes(name));
  const people = keys.filter(({ row }) => row.change !== "created");

  const rows = new Map(named.map(({ name, row }) => [name, row.now]));
  const lookup: DraftScope["lookup"] = (reference) => {
    const { name, path } = splitReference(reference);
    const row = rows.get(name);
    return row ? observe(row, path).value : reference === "run.id" ? run.id : fieldOf(context.params, reference);
  };
  const searched = new Map<string, boolean>();
  const search = (token: string): boolean =>
    tables.some((table) => {
      const anywhere = table.evidence.fields.map((field) => ({ [field]: token }));
      return finder.find(table, anywhere, 1, ({ sealed }) => stringifyJson(sealed.fields).includes(token)).length > 0;
    });
  return {
    subjects,
    bookkeeping: allowances,
    bound: found.bound,
    isBulk,
    span,
    task: run.task,
    scope: { params: [...context.contract.params.keys()], rows: [...rows.keys()], lookup },
    references: [
      ...params,
      { path: "run.id", value: run.id },
      ...keys.flatMap(keyReference),
      ...people.flatMap(personalReferences),
    ],
    isSecret: secretTest(context),
    isOld(token) {
      if (!searched.has(token) && searched.size < MOST_SEARCHES) searched.set(token, search(token));
      return searched.get(token) === true;
    },
  };
}
