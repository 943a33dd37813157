import { createHmac } from "node:crypto";
import { hasStructure, mayNameStructure, runLookup, type Source, type Table } from "../../core/contract/index.ts";
import { fillWhere } from "../../core/judge/index.ts";
import { toEvidenceJson } from "../../core/receipt/index.ts";
import { type RunContext, sliceOf } from "../../observe/index.ts";
import { locationOf } from "../../sources/index.ts";
import { derivedKey, type Home, type LedgerReader } from "../../store/index.ts";
import { type OwnedSlice, ofKind } from "./entries.ts";
import { phaseOf, readRun } from "./served-run.ts";

const REMEMBERED = 5000;
const PAGE = 8;
const LOOKED_UP = 20;

/** The slices of the latest runs, from any process, to warn where two open runs would be blamed for each other. */
export class SliceIndex {
  private readonly home: Home;
  private readonly runs = new Map<string, readonly OwnedSlice[]>();
  private newest = 0;

  constructor(home: Home) {
    this.home = home;
  }

  slicesOf(context: RunContext): OwnedSlice[] {
    const key = derivedKey(this.home, "service slices");
    const digest = (value: unknown): string =>
      createHmac("sha256", key)
        .update(toEvidenceJson(value, Infinity) ?? "")
        .digest("hex")
        .slice(0, 16);
    return context.contract.sources.flatMap((source) => (source.journal ? [] : slicesIn(source, context, digest)));
  }

  async warningsOn(ledger: LedgerReader, slices: readonly OwnedSlice[]): Promise<string[]> {
    await this.catchUp(ledger);
    const sharing: [id: string, shared: OwnedSlice[]][] = [];
    for (const [id, theirs] of this.runs) {
      const shared = slices.filter((slice) => theirs.some((other) => overlap(slice, other)));
      if (shared.length > 0) sharing.push([id, shared]);
    }
    for (const [id, shared] of sharing.slice(-LOOKED_UP).reverse()) {
      const state = await readRun(ledger, id).then(phaseOf, () => "closed");
      if (state !== "closed" && state !== "holding") return [sharingWarning(id, shared)];
      this.runs.delete(id);
    }
    return [];
  }

  private async catchUp(ledger: LedgerReader): Promise<void> {
    const known = this.newest;
    const fresh = ofKind([], "served");
    for (let size = PAGE; fresh.length < REMEMBERED; size *= 4) {
      const page = await ledger.latest("served", size, fresh.at(-1)?.seq);
      const unseen = ofKind(
        page.filter(({ seq }) => seq > known),
        "served",
      );
      fresh.push(...unseen);
      if (unseen.length < size) break;
    }
    this.newest = Math.max(this.newest, fresh[0]?.seq ?? 0);
    for (const { run, body } of fresh.reverse()) this.runs.set(run, body.slices);
    for (const id of this.runs.keys()) {
      if (this.runs.size <= REMEMBERED) break;
      this.runs.delete(id);
    }
  }
}

function sharingWarning(otherRun: string, shared: readonly OwnedSlice[]): string {
  const records = [...new Set(shared.map(({ record }) => record))].join(", ");
  return `This run shares a slice of ${records} with ${otherRun}, which is still open, so a change cannot be put down to one of them, and the verdict may be unknown. Give each run its own rows with where or query, or tell them apart with mine or a journal.`;
}

function slicesIn(source: Source, context: RunContext, digest: (value: unknown) => string): OwnedSlice[] {
  const place = digest(locationOf(source, context, context.workspace).target);
  const lookup = runLookup(context);
  const essence = (all: readonly { field: string }[]): unknown[] =>
    all.map((condition) => ({ ...condition, at: undefined }));
  const partsOf = (table: Table): (string | undefined)[] => {
    const slice = sliceOf(table, lookup);
    // An API's table is sliced by the values in its request.
    const asked = [...JSON.stringify(table.endpoint ?? "").matchAll(/\$\{\s*([^{}\s]+)\s*\}/g)].flatMap(
      ([, name = ""]) => (name === "run.id" || context.contract.params.has(name) ? [lookup(name, false)] : []),
    );
    if (slice === undefined && asked.length === 0) return [undefined];
    return (slice?.where ?? [[]]).map((all) => digest([essence(all), slice?.request.query, asked]));
  };
  if (source.tables === undefined) return [{ place, record: source.name }];
  const owned = source.tables.filter(
    ({ name, endpoint }) => !(hasStructure(source) && mayNameStructure(name)) && !endpoint?.takes,
  );
  return owned.flatMap((table) => {
    const mine = table.mine && digest(fillWhere(table.mine, lookup).map(essence));
    return partsOf(table).map((part) => ({
      place,
      record: `${source.name}.${table.name}`,
      table: table.name,
      part,
      mine,
    }));
  });
}

function overlap(one: OwnedSlice, other: OwnedSlice): boolean {
  return (
    mayMatch(one.part, other.part) &&
    one.place === other.place &&
    mayMatch(one.table, other.table) &&
    mayMatch(one.mine, other.mine)
  );
}

function mayMatch(one: string | undefined, other: string | undefined): boolean {
  return one === undefined || other === undefined || one === other;
}
