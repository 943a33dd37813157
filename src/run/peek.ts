import { join } from "node:path";
import {
  fillText,
  pathsRead,
  type Rule,
  type RuleList,
  type RunValues,
  resolveParams,
  runLookup,
  type Source,
} from "../core/contract/index.ts";
import { DonewhenError, messageOf } from "../core/errors.ts";
import { type CheckResult, judge, type Note } from "../core/judge/index.ts";
import { trimEvidence } from "../core/receipt/index.ts";
import { loadContract, located } from "../io/load-contract.ts";
import {
  gatherEvidence,
  type RunContext,
  type SourceStates,
  sampleTables,
  type TableSample,
} from "../observe/index.ts";
import { isServer } from "../sources/index.ts";
import type { Home } from "../store/index.ts";
import { readSource } from "./owner-commands.ts";
import { type SealOptions, workspaceOf } from "./seal/seal.ts";
import { redactionSalt } from "./seal/stored-contract.ts";
import { validateQuery, validateTable, type Warning } from "./seal/validate.ts";

export interface PeekOptions extends Pick<SealOptions, "params" | "variant" | "workspace" | "onProgress"> {
  /** How many rows of each table to show. */
  readonly rows: number;
}

export interface Peek {
  readonly contract: string;
  readonly sources: readonly SourcePeek[];
  /** How each would fare if the agent did nothing. */
  readonly checks: readonly CheckResult[];
  readonly never: readonly CheckResult[];
  /** What each rule will read. How it fares is among `checks`. */
  readonly rules: readonly RulePeek[];
  readonly unwatched: readonly Note[];
  readonly warnings: readonly string[];
}

export interface RulePeek {
  readonly name: string;
  readonly each?: { readonly record: string; readonly change: readonly string[]; readonly fields: readonly string[] };
  readonly with: readonly ListPeek[];
  /** Which of `now`, `reply` and `said`. */
  readonly reads: readonly string[];
}

interface ListPeek {
  readonly name: string;
  readonly record: string;
  /** Where its rows come from. */
  readonly from: "changes" | "seal" | "now";
  readonly fields: readonly string[];
}

export interface SourcePeek extends Pick<Source, "name" | "kind"> {
  readonly tables: readonly TableSample[];
  /** Set for a source with a journal, whose tables' rows are not counted. A fault in the journal is an `error`. */
  readonly journal?: "whole" | "audit table";
  /** Why it could not be read. */
  readonly error?: string;
}

/** Reads a contract's sources and tries its checks on them, and keeps nothing. */
export async function peekContract(home: Home, input: string | object, options: PeekOptions): Promise<Peek> {
  const loaded = await loadContract(input);
  const { contract, locate } = loaded;
  const onMachine = contract.machine && contract.sources.find((source) => !isServer(source));
  if (onMachine !== undefined) {
    const message = `${onMachine.name} is read on the machine, which peek does not start. To see the workspace's own, remove machine.`;
    throw new DonewhenError("machine_unavailable", `${locate(onMachine.at)}: ${message}`);
  }
  const context: RunContext = {
    contract,
    run: "run-peek",
    params: resolveParams(contract, options.params ?? {}, options.variant),
    workspace: workspaceOf(loaded, options.workspace),
    home: home.path,
    tokenStore: home.tokenStore,
    salt: () => redactionSalt(home),
    onProgress: options.onProgress,
  };
  // What would refuse a seal is a warning here, because the rows beside it are what helps to mend it.
  const warnings: string[] = [];
  const validate = (find: () => Warning[]): void => {
    try {
      warnings.push(...find().map(({ at, message }) => `${locate(at)}: ${message}`));
    } catch (error) {
      warnings.push(messageOf(located(error, locate)));
    }
  };

  return home.withScratch(async (scratch) => {
    const sources: SourcePeek[] = [];
    const states: SourceStates[] = [];
    const unwatched: Note[] = [];
    for (const [index, source] of contract.sources.entries()) {
      const { name, kind } = source;
      try {
        const snapshot = await readSource(context, source, join(scratch, `${index}.sqlite`), options.rows);
        const { file, sealed, rowsAt } = snapshot;
        sources.push({
          name,
          kind,
          tables: sampleTables(sealed?.file ?? file, options.rows, source, context),
          journal: sealed && (source.journal && "table" in source.journal ? "audit table" : "whole"),
        });
        states.push({ source, beforeFile: file, afterFile: file, rowsAt });
        unwatched.push(...snapshot.unwatched);
      } catch (error) {
        sources.push({ name, kind, tables: [], error: messageOf(located(error, locate)) });
      }
    }
    const observed = await gatherEvidence(context, {
      states,
      unreadable: sources.flatMap(({ name, error }) => (error === undefined ? [] : { record: name, reason: error })),
      scratch,
      onListProblem: (problem) => warnings.push(messageOf(located(problem, locate))),
      onReply: (selector, reply) => validate(() => validateQuery(contract, selector, reply)),
    });
    for (const table of observed.tables) validate(() => validateTable(contract, table));
    const idle = judge(contract, {
      ...trimEvidence(contract, observed, context.salt),
      claim: { status: "done" },
      earlierIncidents: [],
    });
    if (idle.verdict === "done" && contract.done.length > 0)
      warnings.push("It is already met, so seal would refuse it.");
    const checks = idle.checks.map((result, index) =>
      contract.done[index]?.kind === "command" || result.url ? notRun(result) : result,
    );
    return {
      contract: contract.name,
      sources,
      checks,
      never: idle.never.slice(0, contract.never.length),
      rules: contract.rules.map((rule) => rulePeek(rule, context)),
      unwatched,
      warnings,
    };
  });
}

function rulePeek(rule: Rule, values: RunValues): RulePeek {
  const { each } = rule;
  const fields = (list?: RuleList): string[] => pathsRead(rule, list) ?? ["*"];
  return {
    name: fillText(rule.name, runLookup(values)),
    each: each && { record: each.record, change: each.change ?? [], fields: fields() },
    with: rule.with.map((list) => {
      const from = list.change ? "changes" : list.isAtSeal ? "seal" : "now";
      return { name: list.name, record: list.record, from, fields: fields(list) };
    }),
    reads: ["now", "reply", "said"].filter((name) => rule.reads.some((read) => read.name === name)),
  };
}

function notRun({ name, url }: CheckResult): CheckResult {
  return { name, status: "pending", reason: url ? "peek asks no URL" : "peek runs no command checks" };
}
