import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { NEWER_THAN_EXPORT, NO_CONTENT, type Surroundings, type WriteOutcome } from "../../claims/index.ts";
import {
  type Check,
  type Contract,
  OUTPUTS,
  type Prohibition,
  resolveParams,
  type Source,
  usesWas,
} from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { type CheckResult, judge, verdictOf } from "../../core/judge/index.ts";
import { trimEvidence } from "../../core/receipt/index.ts";
import type { Fields } from "../../core/values/index.ts";
import { type LoadedContract, located } from "../../io/load-contract.ts";
import { captureSource, gatherEvidence, type RunContext, type SourceStates } from "../../observe/index.ts";
import type { LoggedRun } from "../logged-run.ts";
import type { RecordPlace } from "../records.ts";
import type { AuditedRun } from "../result.ts";
import { excuseLaterEdit, ownChanges } from "./attribution.ts";
import { redirectSources } from "./sources.ts";

interface AuditJudgeOptions {
  readonly now: readonly RecordPlace[];
  readonly before?: readonly RecordPlace[];
  readonly surroundings: Surroundings;
  readonly isSoleRun: boolean;
}

type Judged = Pick<AuditedRun, "verdict" | "params" | "checks">;

const NEEDS_BEFORE = "this needs the state before the run: give --before";
const NEEDS_RUN = "this needs the run's workspace or a reviewer, and an audit has neither";

interface Judgeable {
  /** The contract without the checks that records alone cannot decide. */
  readonly contract: Contract;
  /** What was left out, each as `unknown`. */
  readonly open: readonly CheckResult[];
}

/** Judges past runs by a contract, with the same snapshots and the same judge as `check`. */
export class ContractJudge {
  private readonly folder = mkdtempSync(join(tmpdir(), "donewhen-audit-"));
  private readonly salt = randomBytes(32);
  private readonly loaded: LoadedContract;
  private readonly options: AuditJudgeOptions;
  private plan: Judgeable;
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
    const point = (places: readonly RecordPlace[], name: string): Promise<Source[]> =>
      redirectSources(loaded.contract, places, join(opened.folder, name), options.surroundings.guesses);
    try {
      const sources = await point(options.now, "now");
      opened.plan = { ...opened.plan, contract: { ...opened.plan.contract, sources } };
      opened.earlier = options.before && (await point(options.before, "before"));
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
    const checks = found.filter(({ status }) => status !== "pass");
    const verdict = verdictOf(checks.map(({ status }) => status));
    if (verdict === "unknown") skip(`contract: ${checks[0]?.name}: ${checks[0]?.reason}`);
    return { verdict, params: run.params, checks };
  }

  close(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** The contract's parameters for this run, or a sentence that says why the run cannot be judged. */
  private paramsFor({ params = {}, claim, at }: LoggedRun): Fields | string {
    const { asOf = Number.POSITIVE_INFINITY } = this.options.surroundings;
    if (claim === null) return NO_CONTENT;
    if (at !== undefined && at > asOf) return NEWER_THAN_EXPORT;
    const missing = [...this.loaded.contract.params.keys()].find((name) => !Object.hasOwn(params, name));
    if (missing !== undefined) return `the log gives no single value for ${missing}: set \`params\` in the map`;
    try {
      return resolveParams(this.loaded.contract, params);
    } catch (error) {
      if (error instanceof DonewhenError) return error.message;
      throw error;
    }
  }

  private async checks(run: LoggedRun, params: Fields, outcomes: readonly WriteOutcome[]): Promise<CheckResult[]> {
    const { contract, open } = this.plan;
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
      const all = await gatherEvidence(context, { states, unreadable: [], scratch, hasNoBefore: before === undefined });
      const observed = isSoleRun || before === undefined ? all : ownChanges(contract, all, outcomes);
      if (observed !== all)
        surroundings.guesses.assume(
          "contract",
          "a run answers only for the rows that it wrote or that its parameters select",
        );
      const trimmed = trimEvidence(contract, observed, context.salt);
      const judgement = judge(contract, { ...trimmed, claim: { status: run.claim ?? "done" }, earlierIncidents: [] });
      const isEmptied = contract.done.length === 0 && this.loaded.contract.done.length > 0;
      const results: CheckResult[] = [
        ...(isEmptied ? [] : judgement.checks),
        ...judgement.never,
        ...judgement.unexpected.map(({ record, key, change }): CheckResult => {
          const reason = `${record} ${Object.values(key).join(", ")} was ${change}`;
          return {
            name: "nothing else is changed",
            status: "fail",
            record,
            reason,
            mismatches: [{ key, field: "", expected: "unchanged", observed: change }],
          };
        }),
        ...judgement.unknowns.map(({ record, reason }): CheckResult => ({ name: record, status: "unknown", reason })),
      ];
      return [...results.map((result) => excuseLaterEdit(result, run, observed, surroundings)), ...open];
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

/** Takes out the checks that need a workspace, a reviewer or a missing `--before`, and reports each as `unknown`. */
function judgeable(contract: Contract, hasBefore: boolean): Judgeable {
  const open: CheckResult[] = [];
  const leaveOpen = (name: string, reason: string): void => void open.push({ name, status: "unknown", reason });
  const keeps = (check: Check | Prohibition): boolean => {
    const reason = obstacleTo(check, hasBefore);
    if (reason !== undefined) leaveOpen(check.name, reason);
    return reason === undefined;
  };
  const done = contract.done.filter(keeps);
  const never = contract.never.filter(keeps);
  if (contract.protect.length > 0) leaveOpen("protected files are unchanged", NEEDS_RUN);
  if (!hasBefore && (contract.otherChanges === "forbid" || contract.done.length === 0)) {
    leaveOpen("nothing else is changed", `${NEEDS_BEFORE}, or write other_changes: allow`);
  }
  // If every check was taken out, the empty list must not be read as `done: nothing`, which forbids all change.
  const isEmptied = done.length === 0 && contract.done.length > 0;
  return { contract: { ...contract, done, never, protect: [], ...(isEmptied && { otherChanges: "allow" }) }, open };
}

function obstacleTo(check: Check | Prohibition, hasBefore: boolean): string | undefined {
  if (check.kind !== "record" && check.kind !== "sql") return NEEDS_RUN;
  if (check.kind === "record" ? check.source === OUTPUTS : check.sources.includes(OUTPUTS)) return NEEDS_RUN;
  const conditions = [
    ...(check.kind === "record" ? check.where.flat() : []),
    ...("expect" in check ? check.expect : []),
  ];
  const looksBack =
    check.kind === "record"
      ? check.change !== undefined
      : check.query.names.some((name) =>
          check.sources.some((source) => name.toLowerCase() === `${source.toLowerCase()}_before`),
        );
  return !hasBefore && (looksBack || conditions.some(({ matcher }) => usesWas(matcher))) ? NEEDS_BEFORE : undefined;
}
