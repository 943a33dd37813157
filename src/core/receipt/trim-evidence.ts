import { type Contract, recordSelectors, rowChecks, sourceNamed, urlChecks } from "../contract/contract.ts";
import { isLookup } from "../contract/lookups.ts";
import { mentionsOf } from "../contract/mentions.ts";
import type { Observation } from "../judge/evidence.ts";
import { type Filled, meets, observe, plainRow, type Row } from "../judge/row.ts";
import type { Answers, RowVersions, TableEvidence } from "../judge/table-evidence.ts";
import type { UrlEvidence } from "../judge/url.ts";
import type { RowHistory, WatchedTable } from "../judge/watched-table.ts";
import { rowTest, World } from "../judge/world.ts";
import { type Difference, fingerprint } from "../values/differences.ts";
import { asContainer, textOf } from "../values/json.ts";
import type { Hide } from "../values/secret-fields.ts";
import { type Fields, fieldOf, mapFields, type Value } from "../values/value.ts";
import { onlyFields, type Steps, stepsTo, stepsTowards } from "./kept-paths.ts";
import { answers, CONTENT, isFiles, isRead, type RowReads, readsOf, type Trimming, withClear } from "./reads.ts";
import { HIDDEN_DOUBT, hashes, isSecretFile, LONG, namedFile, withoutContent, withoutSecrets } from "./redaction.ts";
import { trimQuery } from "./trim-query.ts";
import { pathsReadByRules, trimLists, withRuleAnswers } from "./trim-rules.ts";

/**
 * The evidence that a verdict rests on, and no more: keys, named fields and changed fields. Secrets, and the content of
 * files that no check names, become hashes. It is judged to the same verdict as the whole, because a row keeps the
 * answer to each question that it can no longer be asked.
 */
export function trimEvidence<Found extends Observation>(
  contract: Contract,
  found: Found,
  salt: () => Uint8Array,
): Found {
  if (found.trimmed) return found;
  const world = new World(contract, found);
  // The salt is asked for only once something is to be hidden.
  let hasHidden = found.maskedWords !== undefined;
  const saltOnce = (): Uint8Array => {
    hasHidden = true;
    return salt();
  };
  const trimming = { contract, world, hideAt: hashes(found.run, saltOnce) };
  const tables = [...world.tables.values()].map((table) => trimTable(table, trimming));
  const queries = found.queries.map((query) => trimQuery(query, trimming));
  const writes = found.writes && { writes: world.writes.map((table) => trimTable(table, trimming)) };
  const urls = found.urls && { urls: found.urls.map((answer) => trimAnswer(answer, contract)) };
  const words = found.maskedWords && { words: found.maskedWords, maskedWords: undefined };
  const trimmed = { ...found, ...writes, ...urls, ...words, tables, queries, trimmed: true };
  if (contract.rules.length === 0) return trimmed;
  const lists = trimLists(contract, found.lists ?? [], trimming.hideAt);
  return hasHidden ? withRuleAnswers(contract, { ...trimmed, lists }, found, world) : { ...trimmed, lists };
}

/** Of an answer's JSON, only the paths that its check reads are kept. */
function trimAnswer(answer: UrlEvidence, contract: Contract): UrlEvidence {
  if (!("status" in answer) || answer.json === undefined) return answer;
  const fields = { json: answer.json };
  const expect = urlChecks(contract).find(({ id }) => id === answer.id)?.expect ?? [];
  const kept = expect.flatMap(({ field }) => stepsTo(plainRow(fields), field));
  return { ...answer, json: fieldOf(onlyFields(fields, kept), "json") };
}

function trimTable(table: WatchedTable, trimming: Trimming): TableEvidence {
  const { evidence } = table;
  if (evidence.rows.length === 0) return evidence;
  const { contract, hideAt } = trimming;
  const reads = tableReads(table, trimming);
  const isNamedFile = isFiles(contract, evidence) ? namedFileTest(table, trimming) : undefined;
  const isReviewed = hasReview(contract);
  const source = sourceNamed(contract, evidence.source);
  const namesPlacesInText =
    source && mentionsOf(contract, source, evidence.table).some(({ path }) => /^(?:text|\*)\./.test(path));
  const asksOnlyItself = !isNamedFile && !reads.conditions.some(({ refersToHidden }) => refersToHidden);

  const rows = evidence.rows.map((versions, index): RowVersions => {
    const found = table.rows[index] ?? table.historyOf(versions);
    const isUnnamedFile = isNamedFile?.(found) === false;
    // The places at which a JSON file differs are its content too.
    const history = isUnnamedFile && !namesPlacesInText ? withTextWhole(found) : found;
    // Nobody knows what changed in a row that moved into its slice, so a reviewer reads all of it.
    const kept = isReviewed && history.entered ? undefined : keptSteps(table, history, reads);
    const hide: Hide = (secret, names) => {
      const key = evidence.key.includes(names[0] ?? "") ? [] : evidence.key;
      const place = key.map((name) => fingerprint(observe(history.earlier, name), []));
      return hideAt(`${table.record} ${place}`)(secret, names);
    };
    const masked = (fields: Fields, row: Row): Fields => {
      if (isNamedFile) return isUnnamedFile ? withoutContent(fields, hide) : namedFile(fields, row, hide);
      const shown = withoutSecrets(fields, row, [evidence.table], hide);
      if (evidence.key.length > 0 || (isReviewed && history.change === "created")) return shown;
      // An edit to a row without a key shows as a deletion and a creation, which both hold what it left alone.
      return mapFields(shown, (value, name) =>
        textOf(value).length > LONG && !isRead(reads, name) ? hide(observe(row, name), [name]) : value,
      );
    };
    // Secrets are hidden before anything inside a field is left out, since a member beside one may be what names it.
    const roots = kept?.map((steps) => steps.slice(0, 1));
    const trim = (row: Row): Fields => {
      const shown = withClear(masked(roots ? onlyFields(row.fields, roots) : row.fields, row), row.fields, reads);
      return kept?.some(({ length }) => length > 1) ? onlyFields(shown, kept) : shown;
    };
    const before = versions.before && trim(history.earlier);
    const after = versions.after && trim(history.now);
    const trimmed = { ...versions, before, after };
    // Most rows only lose whole fields that nothing reads, which changes no answer.
    const isPlain =
      asksOnlyItself && !history.entered && isPartOf(before, versions.before) && isPartOf(after, versions.after);
    return isPlain ? trimmed : withAnswers(trimmed, history, table, reads);
  });
  return { ...evidence, rows };
}

function isPartOf(part: Fields | null, whole: Fields | null): boolean {
  return Object.keys(part ?? {}).every((name) => part?.[name] === whole?.[name]);
}

function withTextWhole(row: RowHistory): RowHistory {
  const inText = row.differences.filter(({ steps }) => steps[0] === "text");
  const telling = inText.find(({ doubt }) => doubt === undefined) ?? inText[0];
  if (telling === undefined) return row;
  const others = row.differences.filter(({ steps }) => steps[0] !== "text");
  return { ...row, differences: [...others, { ...telling, steps: ["text"] }] };
}

function hasReview({ done }: Contract): boolean {
  return done.some(({ kind }) => kind === "review");
}

function tableReads(table: WatchedTable, trimming: Trimming): RowReads {
  const { contract, world } = trimming;
  const checks = rowChecks(contract).filter((check) => check.kind === "record" && check.record === table.record);
  const conditions = [
    ...(table.settings.where?.flat() ?? []),
    ...(table.settings.mine?.flat() ?? []),
    ...recordSelectors(contract).flatMap((one) =>
      one.record === table.record && !isLookup(one) ? one.where.flat() : [],
    ),
    ...checks.flatMap(({ expect }) => expect),
  ];
  const filled = table.fill(conditions, world.lookup);
  const reads = readsOf(checks, conditions, filled, (path) => table.spell(path), table.evidence.fields, trimming);
  const ofRules = pathsReadByRules(contract, table);
  return { ...reads, paths: [...reads.paths, ...ofRules], ofRules };
}

/**
 * The paths of a row to keep, or undefined for all. Every field of a created row is a change, and a deleted row without
 * a key is identified by all its fields.
 */
function keptSteps(
  { evidence }: WatchedTable,
  row: RowHistory,
  { paths, ofRules = [] }: RowReads,
): Steps[] | undefined {
  if (row.change === "created" || (row.change === "deleted" && evidence.key.length === 0)) return undefined;
  const named = [row.now, row.earlier].flatMap((version) =>
    paths.flatMap((path) => (ofRules.includes(path) ? stepsTowards : stepsTo)(version, path)),
  );
  return [...evidence.key.map((name) => [name]), ...named, ...row.differences.map(({ steps }) => steps)];
}

/**
 * A check under `done` names a file by its very path, or by reading the content of the files that it picks. A `review`
 * names every file that changed, since that is the work to be read, and so does a rule that reads their content. A
 * `never` only says what must not be there.
 */
function namedFileTest(table: WatchedTable, { contract, world }: Trimming): (row: RowHistory) => boolean {
  const tests = rowChecks(contract).flatMap((check) => {
    if (check.kind !== "record" || check.record !== table.record) return [];
    const test = rowTest(check, "done", table, world.lookup);
    const readsContent = [...check.where.flat(), ...check.expect].some(({ field }) => CONTENT.test(field));
    const picksOut = (one: Filled): boolean =>
      one.field === "path" &&
      "matcher" in one &&
      one.matcher.some(({ operator }) => operator === "is" || operator === "in");
    const byPath = test.where.map((conditions) => conditions.filter(picksOut)).filter(({ length }) => length > 0);
    return (row: RowHistory) => meets(byPath, row.now) === true || (readsContent && test.selects(row) === true);
  });
  const showsChanges = hasReview(contract) || pathsReadByRules(contract, table).some((path) => CONTENT.test(path));
  return (row) =>
    !isSecretFile(textOf(fieldOf(row.now.fields, "path"))) &&
    ((showsChanges && row.change !== "unchanged") || tests.some((test) => test(row)));
}

/** Adds to a trimmed row whatever the judge would otherwise work out differently than from the whole one. */
function withAnswers(trimmed: RowVersions, whole: RowHistory, table: WatchedTable, reads: RowReads): RowVersions {
  const left = table.historyOf(trimmed);
  const answersOf = (version: "now" | "earlier"): Answers | undefined =>
    answers(reads, [whole[version], whole.sealed], [left[version], left.sealed]);
  const before = whole.change === "created" ? undefined : answersOf("earlier");
  const after = trimmed.after === null ? undefined : answersOf("now");
  const differences = isSameShape(whole.differences, left.differences)
    ? undefined
    : whole.differences.map(({ steps, doubt }): Difference => {
        const at = ({ fields }: Row): Value => valueTowards(fields, steps);
        return { steps, before: at(left.earlier), after: at(left.now), ...(doubt && { doubt: HIDDEN_DOUBT }) };
      });
  return before || after || differences ? { ...trimmed, answers: { before, after, differences } } : trimmed;
}

/** The value at these steps, or the hash that stands for all that held it. */
function valueTowards(value: Value, [step, ...rest]: Steps): Value {
  const container = asContainer(value);
  if (step === undefined || container === undefined) return value;
  return valueTowards(Array.isArray(container) ? (container[Number(step)] ?? null) : fieldOf(container, step), rest);
}

function isSameShape(whole: readonly Difference[], left: readonly Difference[]): boolean {
  const shape = ({ steps, doubt }: Difference): string => JSON.stringify([steps, doubt === undefined]);
  const shapes = new Set(left.map(shape));
  return whole.length === left.length && whole.every((difference) => shapes.has(shape(difference)));
}
