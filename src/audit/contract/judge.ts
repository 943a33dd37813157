import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  NEWER_THAN_EXPORT,
  NO_CONTENT,
  type RecordTable,
  type Surroundings,
  type WriteOutcome,
} from "../../claims/index.ts";
import type { Source } from "../../core/contract/index.ts";
import type { CheckResult, Observation } from "../../core/judge/index.ts";
import { type Fields, foldName } from "../../core/values/index.ts";
import { type LoadedContract, located } from "../../io/load-contract.ts";
import { captureSource, gatherEvidence, type RunContext, type SourceStates } from "../../observe/index.ts";
import type { LoggedRun } from "../logged-run.ts";
import type { RecordPlace } from "../records.ts";
import { excuseLaterEdit, ownChanges } from "./attribution.ts";
import { type Judgeable, type Judged, judgeable, judgedBy, resultsOf } from "./judgeable.ts";
import { resolvedParams } from "./params.ts";
import { tableAt, withPlaces } from "./row-places.ts";
import { ruleDoubts } from "./rule-doubts.ts";
import { type AvailableTable, redirectSources } from "./sources.ts";

interface AuditJudgeOptions {
  readonly now: readonly RecordPlace[];
  readonly before?: readonly RecordPlace[];
  /** What `now` holds. */
  readonly tables: readonly RecordTable[];
  readonly surroundings: Surroundings;
  readonly isSoleRun: boolean;
}

/** Judges past runs by a contract, with the same snapshots and the same judge as `check`. */
export class ContractJudge {
  private readonly folder = mkdtempSync(join(tmpdir(), "donewhen-audit-"));
  private readonly salt = randomBytes(32);
  private readonly loaded: LoadedContract;
  private readonly options: AuditJudgeOptions;
  private plan: Judgeable;
  private origins: ReadonlyMap<string, AvailableTable> = new Map();
  private earlier?: readonly Source[];
  /** Snapshots of the sources that are the same for every run. */
  private readonly shared = new Map<Source, SourceStates>();

  private constructor(loaded: LoadedContract, options: AuditJudgeOptions) {
    this.loaded = loaded;
    this.options = options;
    this.plan = judgeable(loaded.contract, options.before !== undefined);
  }

  static async open(loaded: LoadedContract, options: AuditJudgeOptions): Promise<ContractJudge> {
    const opened = new ContractJudge(loaded, options);
    const point = (places: readonly RecordPlace[], name: string) =>
      redirectSources(loaded.contract, places, join(opened.folder, name), options.surroundings.guesses);
    try {
      const { sources, origins } = await point(options.now, "now");
      opened.origins = origins;
      opened.plan = { ...opened.plan, contract: { ...opened.plan.contract, sources } };
      opened.earlier = options.before && (await point(options.before, "before")).sources;
      return opened;
    } catch (error) {
      opened.close();
      throw error;
    }
  }

  async judge(run: LoggedRun, outcomes: readonly WriteOutcome[], skip: (reason: string) => void): Promise<Judged> {
    const params = this.paramsFor(run);
    const found: CheckResult[] =
      typeof params === "string"
        ? [{ name: "its parameters", status: "unknown", reason: params }]
        : await this.checks(run, params, outcomes);
    const placed = found.map((check) => this.placed(check));
    return judgedBy(placed, run.params, skip);
  }

  close(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  private placed(check: CheckResult): CheckResult {
    const { tables, before } = this.options;
    const origin = check.status === "pass" ? undefined : this.origins.get(foldName(check.record ?? ""));
    const table = origin && tableAt(origin, tables);
    if (table === undefined) return check;
    // An export that failed looks the same, unless an earlier one shows that the table was empty.
    const mayHaveFailed = origin?.place.kind === "export" && table.rowCount === 0 && before === undefined;
    const doubt = { status: "unknown", reason: `${check.reason}, but the export has no rows` } as const;
    return withPlaces({ ...check, ...(check.status === "fail" && mayHaveFailed && doubt) }, table);
  }

  /** The contract's parameters for this run, or a sentence that says why the run cannot be judged. */
  private paramsFor({ params = {}, claim, at }: LoggedRun): Fields | string {
    const { asOf = Number.POSITIVE_INFINITY } = this.options.surroundings;
    if (claim === null) return NO_CONTENT;
    if (at !== undefined && at > asOf) return NEWER_THAN_EXPORT;
    return resolvedParams(this.loaded.contract, params);
  }

  private async checks(run: LoggedRun, params: Fields, outcomes: readonly WriteOutcome[]): Promise<CheckResult[]> {
    const { contract } = this.plan;
    const { surroundings, isSoleRun, before } = this.options;
    const scratch = mkdtempSync(join(this.folder, "run-"));
    const context: RunContext = {
      contract,
      run: run.run,
      params,
      workspace: process.cwd(),
      home: this.folder,
      salt: () => this.salt,
    };
    try {
      const states: SourceStates[] = [];
      for (const [index, source] of contract.sources.entries())
        states.push(await this.statesOf(context, source, index, scratch));
      let all: Observation | undefined;
      const narrow = (found: Observation): Observation => {
        all = found;
        surroundings.guesses.assume(
          "contract",
          "a run answers only for the rows that it wrote or that its parameters select",
        );
        return ownChanges(contract, found, outcomes);
      };
      const hasNoBefore = before === undefined;
      const gathering = {
        states,
        unreadable: [],
        scratch,
        hasNoBefore,
        ownChanges: isSoleRun || hasNoBefore ? undefined : narrow,
      };
      const own = await gatherEvidence(context, gathering);
      const doubts = all && ruleDoubts(contract, { all, own }, run, surroundings);
      return [
        ...resultsOf(this.plan, context, own, run, doubts).map((result) =>
          excuseLaterEdit(result, run, own, surroundings),
        ),
        ...(all && contract.isPolicy ? unplacedWrites(outcomes) : []),
      ];
    } catch (error) {
      throw located(error, this.loaded.locate);
    } finally {
      rmSync(scratch, { recursive: true, force: true });
    }
  }

  private async statesOf(context: RunContext, source: Source, index: number, scratch: string): Promise<SourceStates> {
    const known = this.shared.get(source);
    if (known !== undefined) return known;
    const isSliced = source.tables?.some(({ where, query }) => where !== undefined || query !== undefined);
    const file = (name: string): string => join(isSliced ? scratch : this.folder, `${name}-${index}.sqlite`);
    const earlier = this.earlier?.[index];
    const before = earlier && (await captureSource(context, earlier, file("before"))).file;
    const { file: afterFile, missing } = await captureSource(context, source, file("now"), before);
    if (missing[0] !== undefined) throw missing[0].problem;
    const states = { source, beforeFile: before ?? afterFile, afterFile };
    if (!isSliced) this.shared.set(source, states);
    return states;
  }
}

/** A policy speaks only of what a run changed, so it cannot pass a run that wrote nobody knows where. */
function unplacedWrites(outcomes: readonly WriteOutcome[]): CheckResult[] {
  const unplaced = outcomes.find(({ write, location }) => write.basis !== "words" && !write.aside && !location);
  const reason = `nothing shows which rows ${unplaced?.write.tool} wrote: name its table in the map`;
  return unplaced ? [{ name: "its changes", status: "unknown", reason }] : [];
}
