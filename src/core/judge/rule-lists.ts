import { isChangeList, type RuleList } from "../contract/rule.ts";
import { refersToRows } from "../contract/selector.ts";
import type { Budget } from "../expression/budget.ts";
import { type List, listOf, type RowOperand, rowOperand, type Unknown, unknown } from "../expression/operand.ts";
import { every, isUndecided, some, type Truth } from "../values/truth.ts";
import { describeKey, keyOf } from "./describe.ts";
import { firstObstacle, meets, type Row } from "./row.ts";
import { RowIndex } from "./row-index.ts";
import { type EarlierList, type RuleSubject, searchesOf, takes } from "./rule-rows.ts";
import type { RowHistory, WatchedTable } from "./watched-table.ts";
import { changeFits, type World } from "./world.ts";

/** A row that a list may take. */
interface Member {
  readonly row: Row;
  /** What `was` tests. */
  readonly sealed: Row;
  /** Whether its change is one that the list asks for. */
  readonly fits: Truth;
  readonly history?: RowHistory;
  operand?: RowOperand;
}

export interface FoundRows {
  readonly list: List | Unknown;
  readonly members: readonly Member[];
  readonly table?: WatchedTable;
}

export function asEarlierList(found: FoundRows | undefined): ReturnType<EarlierList> {
  if (found === undefined) return undefined;
  const { list, members, table } = found;
  return { rows: members.map(({ row }) => row), table, doubt: list.kind === "unknown" ? list.why : list.doubt };
}

// Testing a row against a `where` costs about as much as this many steps of an expression.
const STEPS_TO_TEST = 5;

/** The evidence for one entry of `with`, from which each row of the rule gets its own list. */
export class ListRowsFinder {
  readonly list: RuleList;
  /** Undefined where its rows could not be read. */
  readonly table: WatchedTable | undefined;
  private readonly world: World;
  private readonly members: readonly Member[];
  private readonly index: RowIndex;
  /** Why the evidence may lack rows. */
  private readonly doubt: string | undefined;
  private readonly isSameForAll: boolean;
  private forAll: FoundRows | undefined;

  constructor(list: RuleList, world: World) {
    this.list = list;
    this.world = world;
    this.isSameForAll = !refersToRows(list);
    const watched = world.tables.get(list.record);
    if (isChangeList(list)) {
      this.table = watched;
      this.members = watched?.rows.flatMap((history) => changedMember(list, history)) ?? [];
      this.doubt = world.whyIncomplete(list);
    } else {
      const found = world.lookedUp(list);
      this.table = "error" in found ? undefined : found.table;
      this.members = "error" in found ? [] : found.rows.map((row) => ({ row, sealed: row, fits: true }));
      this.doubt =
        "error" in found ? found.error : (watched?.emptiness ?? (list.isAtSeal ? undefined : watched?.staleness));
    }
    this.index = new RowIndex(this.members.map(({ row }) => row));
  }

  find(subject: RuleSubject, budget: Budget, earlier: EarlierList): FoundRows {
    if (!this.isSameForAll) return this.search(subject, budget, earlier);
    this.forAll ??= this.search(subject, budget, earlier);
    return this.forAll;
  }

  private search(subject: RuleSubject, budget: Budget, earlier: EarlierList): FoundRows {
    const { list, table } = this;
    if (table === undefined) return { list: unknown(`${list.name}: ${this.doubt}`), members: [] };
    const searches = searchesOf(list, subject, this.world, earlier).map(({ conditions, doubt }) => ({
      conditions: conditions.map((condition) => table.respell(condition)),
      doubt,
    }));
    const where = searches.map(({ conditions }) => conditions);
    const obstacle = firstObstacle(where.flat());
    if (obstacle !== undefined) return { list: unknown(`${list.name}: ${obstacle}`), members: [] };
    const members: Member[] = [];
    let { doubt } = this;
    for (const position of this.index.candidates(where)) {
      const member = this.members[position];
      if (member === undefined) continue;
      budget.spend(STEPS_TO_TEST);
      const isFound = some(searches, (search) => {
        const truth = meets([search.conditions], member.row, member.sealed);
        return truth === true && search.doubt !== undefined ? { why: search.doubt } : truth;
      });
      const truth = every([isFound, member.fits], (one) => one);
      if (truth === true) members.push(member);
      else if (isUndecided(truth)) doubt ??= truth.why;
    }
    const items = members.map((member) => {
      member.operand ??= operandOf(member.row, table, () => this.labelOf(member.row));
      return member.operand;
    });
    return { list: listOf(items, doubt && `${list.name}: ${doubt}`), members, table };
  }

  private labelOf(row: Row): string {
    const key = this.table?.evidence.key ?? [];
    const place = (): number => this.members.findIndex((member) => member.row === row);
    return `${this.list.name}[${key.length > 0 ? describeKey(keyOf(row, key)) : place()}]`;
  }
}

/** A list can earn a pass or cause a failure, so a row whose mark was cleared is neither in it nor out of it. */
function changedMember(list: RuleList, history: RowHistory): Member | [] {
  const earns = changeFits(list.change, "done", history);
  const isBlamed = takes(list, history);
  if (earns === false && isBlamed === false) return [];
  const doubt = [earns, isBlamed].find(isUndecided) ?? { why: "a row met mine at the seal, and no longer does" };
  const fits = (earns === true && isBlamed === true) || doubt;
  return { row: list.isAtSeal ? history.earlier : history.now, sealed: history.sealed, fits, history };
}

export function operandOf(row: Row, table: WatchedTable, label: () => string): RowOperand {
  return rowOperand(row.fields, (path) => table.observe(row, path), label);
}
