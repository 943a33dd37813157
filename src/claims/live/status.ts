import { observe } from "../../core/judge/index.ts";
import { textOf } from "../../core/values/index.ts";
import { follows, labelOf, looselySame } from "../names/statuses.ts";
import { startAlike, stem, stemSet, stemsOf } from "../names/stems.ts";
import { STATUS_WORDS } from "../names/vocabulary.ts";
import { isAlike, isTalk, isTrail, kindOf } from "./kinds.ts";
import { type LiveRecord, type NamedRow, nameTables } from "./live-record.ts";
import {
  describeChange,
  isKnownAs,
  labelIn,
  nameRow,
  refersTo,
  type SeenCell,
  type SeenChange,
  type SeenTable,
  showCell,
} from "./seen.ts";
import { BEFORE_THE_RUN, isOfThisRun, lacking, type Match, shown, type ToldChange, unsure } from "./told-change.ts";

/** People use the words of one phase for each other, and those of two phases never. */
const PHASES = [
  "solved done closed cancelled deleted archived inactive refunded returned rejected expired failed merged terminated ended",
  "hold pending waiting blocked paused suspended frozen inreview inactive",
  "new open active working inprogress pending processing booked scheduled confirmed shipped delivered paid unpaid trialing",
].map((labels) => new Set(labels.split(" ").map(labelOf)));
/** A record may show a status by one of these instead, as in `ends_at` or `is_active`. */
const STANDS_FOR_STATUS = stemSet(`active enabled open closed cancelled deleted archived locked end expire expiry until
  renew renewal resolution resolved hold paused available free booked flag`);
/** These verbs need leave no status behind, so any change may be meant. */
const LOOSE = stemSet("escalate complete approve pay publish merge");
const OF_A_NOTE = stemSet("note comment body text description subject");

/** Holds "I've cancelled your order" against the rows whose status changed. */
export async function matchStatus(told: ToldChange, record: LiveRecord): Promise<Match> {
  const { thing, own, value = "" } = told;
  const named = record.tablesOf(thing);
  const known = await record.rowsKnownAs(named.length > 0 ? named : record.tables.filter(statusFieldOf), own);
  // A short number may be the key of any table.
  const rows = named.length > 0 || own.every((id) => !/^#?\d+$/.test(id)) ? known : [];
  const homes =
    rows.length > 0 ? [...new Set(rows.map(({ table }) => table))] : thing === "" ? soleHome(record) : named;
  const isMeant = (change: SeenChange): boolean =>
    homes.includes(change.table) && (rows.length === 0 || own.some((id) => isKnownAs(change.table, change.row, id)));
  const meant = record.changes.filter(isMeant);

  // A row that is not known to be the one named confirms nothing.
  for (const change of own.length > 0 && rows.length === 0 ? [] : meant) {
    const cell = statusCell(change);
    if (cell !== undefined && isSame(value, textOf(cell.after))) return shown(describeChange(change, cell));
    if (change.how === "deleted" && isOver(value)) return shown(describeChange(change));
  }
  const isRelated = (change: SeenChange): boolean =>
    rows.length > 0
      ? !homes.includes(change.table) && own.some((id) => refersTo(change.table, change.row, id))
      : record.mayStandFor(change, thing, homes) || isAlike(kindOf(change.table.name), "ticket");
  const possible =
    meant.find((change) => mayShow(change, told)) ??
    record.changes.find((change) => !isMeant(change) && isRelated(change) && speaksOf(change, told)) ??
    (homes.some(statusFieldOf) || !isOver(value)
      ? undefined
      : record.changes.find((change) => isOver(textOf(statusCell(change)?.after ?? ""))));
  if (possible !== undefined) return unsure(`${describeChange(possible, statusCell(possible))}, which may be it`);
  if (own.length > 0 && rows.length === 0 && !isOfThisRun(told)) return unsure("no watched row has that id");

  const fits = (name: string): boolean =>
    isAlike(kindOf(name), thing) || stemsOf(name).some((word) => STATUS_WORDS.has(word) || namesStatus(word, told));
  const keepers = homes.filter((table) => isOver(value) || keepsStatus(table, told));
  return (await record.doubt(told, keepers, fits)) ?? asItStands(told, record, { homes, rows, meant });
}

/** "I've cancelled it" is of the one kind of record that has a status, if the conversation names one of them. */
function soleHome(record: LiveRecord): SeenTable[] {
  const homes = record.tables.filter(
    (table) => statusFieldOf(table) && record.about.some(({ noun }) => isAlike(noun, kindOf(table.name))),
  );
  return homes.length === 1 ? homes : [];
}

/** Nothing changed that could be it, so the report is false unless the row was already so. */
async function asItStands(
  told: ToldChange,
  record: LiveRecord,
  { homes, rows, meant }: { homes: SeenTable[]; rows: NamedRow[]; meant: SeenChange[] },
): Promise<Match> {
  const { value = "", force } = told;
  const ids = record.idsFor(told);
  const linked = rows.length > 0 ? rows : await record.rowsNaming(homes, ids);
  if (linked === undefined) return BEFORE_THE_RUN;
  const keyed = linked.filter(({ table, row }) => ids.some((id) => isKnownAs(table, row, id)));
  const likely = keyed.length > 0 ? keyed : linked.length > 0 ? linked : meant;
  const mayBe = (one: NamedRow): boolean => {
    const status = statusOf(one) ?? "";
    // A customer's "cancelled" may be a shop's "refunded".
    return (
      isSame(value, status) || (isOver(value) && isOver(status)) || (!isOfThisRun(told) && !contradicts(value, status))
    );
  };
  const old = likely.find(mayBe);
  if (old !== undefined && (force !== "deed" || keyed.length > 0 || likely.every(mayBe)))
    return unsure(`${describeStatus(old)}, as before the run`);
  const [row, other] = likely;
  if (row === undefined && force === "state") return BEFORE_THE_RUN;
  const mayBeOfAny = row === undefined && (!isOfThisRun(told) || (told.mayBeOld && force !== "deed"));
  if (mayBeOfAny && (await record.everyRow(homes))?.some(mayBe) !== false) return BEFORE_THE_RUN;
  if (row !== undefined && other === undefined && statusOf(row) !== undefined) return lacking(describeStatus(row));
  return lacking(`no row of ${nameTables(homes)} became ${JSON.stringify(value)}`);
}

function statusFieldOf({ fields }: SeenTable): string | undefined {
  const named = fields.filter((field) => STATUS_WORDS.has(stemsOf(field).at(-1) ?? ""));
  // Beside a status, `state` is a part of an address.
  return named.find((field) => /^status$/i.test(field)) ?? named.find((field) => /status/i.test(field)) ?? named[0];
}

function keepsStatus(table: SeenTable, told: ToldChange): boolean {
  const shows = (word: string): boolean => namesStatus(word, told) || word === stem("active");
  return statusFieldOf(table) !== undefined || table.fields.flatMap(stemsOf).some(shows);
}

function statusOf({ table, row }: NamedRow): string | undefined {
  const field = statusFieldOf(table);
  return field && textOf(observe(row, field).value);
}

function describeStatus({ table, row }: NamedRow): string {
  const field = statusFieldOf(table);
  if (field === undefined) return `${nameRow(table, row)} has no status`;
  return `${nameRow(table, row)}: ${field} is ${showCell(table, field, observe(row, field).value)}`;
}

function statusCell({ table, cells }: SeenChange): SeenCell | undefined {
  return cells.find(({ path }) => path === statusFieldOf(table));
}

function isSame(said: string, status: string): boolean {
  return looselySame(said, status) || follows(status, said);
}

function isOver(status: string): boolean {
  return PHASES[0]?.has(labelOf(status)) === true;
}

/** True only where both words are known, and no one would use one for the other. */
function contradicts(said: string, status: string): boolean {
  const phasesOf = (label: string) => PHASES.filter((phase) => phase.has(labelOf(label)));
  // A ticket that waits is still open.
  if (labelOf(said) === "open") return isOver(status);
  const held = phasesOf(status);
  return held.length > 0 && phasesOf(said).length > 0 && !phasesOf(said).some((phase) => held.includes(phase));
}

/** Whether a change to the row itself could be the reported one, though its status does not say so. */
function mayShow(change: SeenChange, told: ToldChange): boolean {
  const cell = statusCell(change);
  if (LOOSE.has(told.verb) || (cell && isSame(told.value ?? "", textOf(cell.after))) || change.how === "deleted")
    return true;
  if (cell !== undefined)
    return (
      !contradicts(told.value ?? "", textOf(cell.after)) ||
      (change.how === "updated" && labelOf(textOf(cell.after)) === labelOf("pending"))
    );
  if (statusFieldOf(change.table) === undefined) return true;
  return (
    speaksOf(change, told) ||
    change.cells.some(({ words }) => words.some((word) => STANDS_FOR_STATUS.has(word) || STATUS_WORDS.has(word)))
  );
}

/** Whether a change names the status: in its table, as `cancellations` does, in a field or in a label. */
function speaksOf({ table, cells, how }: SeenChange, told: ToldChange): boolean {
  if (isTrail(table) || (isTalk(table) && !LOOSE.has(told.verb))) return false;
  if (how === "deleted" || (LOOSE.has(told.verb) && how === "created")) return true;
  const filled = cells.filter(({ words, after }) => after !== null && !words.some((word) => OF_A_NOTE.has(word)));
  return (
    [...stemsOf(table.name), ...filled.flatMap(({ words }) => words)].some((word) => namesStatus(word, told)) ||
    filled.some(({ after }) => labelIn(after) !== "" && isSame(told.value ?? "", labelIn(after)))
  );
}

function namesStatus(word: string, { value = "" }: ToldChange): boolean {
  return stemsOf(value).some((told) => startAlike(word, told)) || labelOf(word) === labelOf(value);
}
