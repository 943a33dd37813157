import { observe, type WatchedTable } from "../../core/judge/index.ts";
import { covers, type Fields, groupsOf, whyUnread } from "../../core/values/index.ts";
import { comment, flowYaml } from "../flow-yaml.ts";
import { namesNeeded, planChecks, type Writes } from "./checks.ts";
import type { ContractText } from "./contract-text.ts";
import type { GoodRun } from "./good-run.ts";
import { withoutPersonal } from "./personal.ts";
import type { DraftCheck, Expectation, Subject } from "./subject.ts";
import { isStamp, referenceFor } from "./text-pieces.ts";

const HEADING = "Drafted from a good run: read each guess. Any change that no check explains fails a run.";

const WIDEST_LINE = 100;

/** The fields of one table that the good run wrote and that no check will name. */
interface FreedFields {
  readonly table: WatchedTable;
  /** Those that only record when a row was written. */
  readonly stamps: readonly string[];
  /** Updated paths that are redacted or could not be read. */
  readonly unseen: readonly string[];
  readonly hasUpdates: boolean;
}

/** Adds to the owner's text what the good run did. Gives the number of checks that it added. */
export function writeDraft(
  text: ContractText,
  good: GoodRun,
  earlier: readonly Writes[],
  hasOwnChecks: boolean,
): number {
  const ignored = new Map<string, readonly string[]>();
  const allowed = new Map<string, readonly string[]>();
  const allowances: string[] = [];
  for (const { table, stamps, unseen, hasUpdates } of freedFields(good, hasOwnChecks)) {
    const { record, evidence } = table;
    const allow = (fields: readonly string[], guess: string): void => {
      if (fields.length > 0) allowances.push(marked(`- ${flowYaml({ record, fields: [...fields] })}`, guess));
    };
    const guess = `${stamps.join(" and ")} ${stamps.length > 1 ? "are clock fields" : "is a clock field"}`;
    // In a table without a key, an ignored field changes which rows count as the same.
    if (stamps.length > 0 && evidence.key.length > 0 && text.ignore(evidence.source, evidence.table, stamps, guess)) {
      ignored.set(record, stamps);
    } else if (hasUpdates) {
      // Listing this table in order to ignore them would leave new tables unwatched.
      allow(stamps, `${guess}, to ignore`);
      allowed.set(record, stamps);
    }
    allow(unseen, "these changed, and no check can read them");
  }
  for (const {
    table: { record },
    counters,
  } of good.bookkeeping) {
    const entry: Fields = counters ? { record, fields: [...counters] } : { record, change: "created" };
    allowances.push(marked(`- ${flowYaml(entry)}`, counters ? "the system counts this for itself" : "an audit table"));
  }
  const skipped = ({ table, row }: Subject): readonly string[] =>
    ignored.get(table.record) ?? (row.change === "updated" ? allowed.get(table.record) : undefined) ?? [];
  const checks = planChecks(good, skipped, earlier);
  const needed = namesNeeded(checks);
  if (checks.length === 0 && !hasOwnChecks) text.nothing("the good run changed nothing that a check can name");
  text.append(
    "done",
    checks.flatMap((check) => checkLines(check, needed)),
    HEADING,
  );
  text.append("allow", allowances);
  return checks.length;
}

/** One entry of `done`, as lines of YAML. */
function checkLines(check: DraftCheck, needed: ReadonlySet<string>): string[] {
  const { name, record, change, where, count, expect, subject, guess } = check;
  const generated = subject?.generated && `${subject.generated} is generated, so it is not written down`;
  const lines = [
    `name: ${flowYaml(name)}`,
    `record: ${flowYaml(record)}`,
    ...(change === undefined ? [] : [`change: ${change}`]),
    ...conditionLines("where", where.map(withoutPersonal)),
    ...(count === undefined ? [] : [marked(`count: ${count}`, guess)]),
    ...conditionLines("expect", expect.map(withoutPersonal)),
    ...(subject && (generated || needed.has(subject.name)) ? [marked(`as: ${flowYaml(subject.name)}`, generated)] : []),
  ];
  return lines.map((line, index) => `${index === 0 ? "-" : " "} ${line}`);
}

function marked(line: string, guess: string | undefined): string {
  return guess === undefined ? line : `${line}   ${comment(`guess: ${guess}`)}`;
}

function conditionLines(key: string, conditions: readonly Expectation[]): string[] {
  if (conditions.length === 0) return [];
  const inline = `${key}: ${flowYaml(Object.fromEntries(conditions.map(({ field, matcher }) => [field, matcher])))}`;
  const isPlain = conditions.length === 1 || conditions.every(({ guess }) => guess === undefined);
  if (isPlain && inline.length <= WIDEST_LINE) return [marked(inline, conditions[0]?.guess)];
  return [
    `${key}:`,
    ...conditions.map(({ field, matcher, guess }) => marked(`  ${flowYaml(field)}: ${flowYaml(matcher)}`, guess)),
  ];
}

function freedFields(good: GoodRun, hasOwnChecks: boolean): FreedFields[] {
  const freed = byTable(good);
  const stampsOf = new Map(freed.map(({ table, stamps }) => [table, stamps]));
  const isOnlyTouched = (subject: Subject): boolean =>
    ["updated", "unchanged"].includes(subject.row.change) &&
    writtenFields(subject).every((field) => stampsOf.get(subject.table)?.includes(field));
  // Where clock fields are all that changed, touching the rows was the job, and to ignore them would pass an idle run.
  return !hasOwnChecks && good.subjects.every(isOnlyTouched) ? freed.map((table) => ({ ...table, stamps: [] })) : freed;
}

function byTable({ subjects, references }: GoodRun): FreedFields[] {
  return groupsOf(subjects, ({ table }) => table.record).map((group) => {
    const [{ table }] = group;
    const stamps = group.flatMap((subject) =>
      writtenFields(subject).filter((field) => {
        const observed = observe(subject.row.now, field);
        const spot = { table: table.evidence.table, field, isKey: false };
        const isNamed = table.evidence.key.includes(field) || covers(table.settings.ignore, [field]);
        return isStamp(field, observed) && !isNamed && referenceFor(observed, spot, references) === undefined;
      }),
    );
    const unseen = group
      .flatMap(({ row }) => row.differences)
      .filter(({ steps, after }) => covers(table.settings.redact, steps) || whyUnread(after) !== undefined)
      .map(({ steps }) => steps.join("."));
    const hasUpdates = group.some(({ row }) => row.change === "updated");
    return { table, stamps: [...new Set(stamps)], unseen: [...new Set(unseen)], hasUpdates };
  });
}

function writtenFields({ row }: Subject): string[] {
  return row.change === "created" ? Object.keys(row.now.fields) : row.differences.map(({ steps }) => steps.join("."));
}
