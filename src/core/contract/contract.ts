import type { Matcher } from "../values/matcher.ts";
import type { Fields } from "../values/value.ts";
import type { CommandCheck, CommandSettings, Step } from "./command.ts";
import type { MachineSettings } from "./machine.ts";
import type { Place } from "./problem.ts";
import type { Rule } from "./rule.ts";
import { GRADE_ID, type ScoreCheck, SYSTEM_ID } from "./score.ts";
import type { Condition, RecordSelector, Selector, SqlSelector } from "./selector.ts";
import type { Source } from "./source.ts";
import type { UrlCheck } from "./url.ts";
import type { User } from "./user.ts";
export const LEVELS = ["L0", "L1", "L2", "L3"] as const;
type Level = (typeof LEVELS)[number];
export type Feedback = "hints" | "names" | "full";
export type ParamType = "string" | "number" | "boolean";

/** A contract that has been checked for sense. Its strings may still hold `${references}`. Durations are in ms. */
export interface Contract extends CommandSettings {
  readonly name: string;
  readonly task: string | Partial<Record<Level, string>>;
  readonly params: ReadonlyMap<string, ParamType>;
  readonly variants: ReadonlyMap<string, Fields>;
  readonly workspace?: string;
  readonly machine?: MachineSettings;
  readonly sources: readonly Source[];
  /** The tables that commands produce, where a check reads one. */
  readonly outputs?: Source;
  /** Empty for a policy, and for `done: nothing`. */
  readonly done: readonly Check[];
  /** It has no `done`: it says only what may change, and what must then be true. */
  readonly isPolicy: boolean;
  readonly rules: readonly Rule[];
  /** Whether a change that the agent reported, and that the record lacks, fails the run. */
  readonly checksReported: boolean;
  readonly user?: User;
  readonly never: readonly Prohibition[];
  readonly allow: readonly Allowance[];
  readonly otherChanges: "forbid" | "allow";
  readonly settle: number;
  readonly retryFor: number;
  /** Only the service uses `holdsFor` and `notify`. */
  readonly holdsFor: number;
  readonly notify: readonly string[];
  readonly timeout?: number;
  /** What a launched agent leaves running is ended after the verdict, and not before the check. */
  readonly keepsRunning: boolean;
  /** Absent where the front end chooses. */
  readonly attempts?: number;
  readonly feedback: Feedback;
}

export type Prohibition = Selector & { readonly name: string; readonly hint?: string };

export type RowCheck = Prohibition & {
  readonly count: Matcher;
  readonly expect: readonly Condition[];
  readonly as?: string;
};

export interface ReviewCheck {
  readonly kind: "review";
  readonly name: string;
  readonly question: string;
  readonly hint?: string;
  readonly at: Place;
}

export type Check = RowCheck | CommandCheck | UrlCheck | ReviewCheck | ScoreCheck;

export type Allowance = RecordSelector & { readonly fields?: readonly string[] };

export function scoreOf({ done }: Contract): ScoreCheck | undefined {
  return done.find((check) => check.kind === "score");
}

export function isRowCheck(check: Check): check is RowCheck {
  return check.kind === "record" || check.kind === "sql";
}

export function rowChecks(contract: Contract): RowCheck[] {
  return contract.done.filter(isRowCheck);
}

export function commandChecks(contract: Contract): CommandCheck[] {
  return contract.done.filter((check) => check.kind === "command");
}

export function urlChecks(contract: Contract): UrlCheck[] {
  return contract.done.filter((check) => check.kind === "url");
}

/** The commands that judge a delivery, each with the name of its result in the evidence. */
export function stepsOf({ done }: Pick<Contract, "done">): (Step & { readonly id: string })[] {
  return done.flatMap((check) => {
    if (check.kind !== "score") return check.kind === "command" ? check : [];
    const { system, grade } = check;
    return [...(system ? [{ ...system, id: SYSTEM_ID }] : []), ...(grade ? [{ ...grade, id: GRADE_ID }] : [])];
  });
}

export function runsCommands(contract: Contract): boolean {
  return stepsOf(contract).length > 0 || scoreOf(contract)?.customer.pilot !== undefined;
}

/** What selects rows for `done`, in the contract's order. */
export function doneSelectors({ done }: Contract): Selector[] {
  return done.flatMap((check): Selector | [] =>
    check.kind === "score" ? (check.query ?? []) : isRowCheck(check) ? check : [],
  );
}

/** A system of record, or the tables that commands produce. */
export function sourceNamed({ sources, outputs }: Contract, name: string): Source | undefined {
  return [...sources, outputs].find((source) => source?.name === name);
}

export function recordSelectors(contract: Contract): RecordSelector[] {
  const { done, never, allow, rules } = contract;
  const ofRules = rules.flatMap((rule) => [...(rule.each ? [rule.each] : []), ...rule.with]);
  return [...done, ...never, ...allow, ...ofRules].filter((selector) => selector.kind === "record");
}

/**
 * Whether the owner has said that rows may gain this field, by letting the agent set it. Were it misspelt there too, setting
 * the real one would be a stray change.
 */
export function mayGainField({ allow }: Contract, record: string, path: string): boolean {
  return allow.some((allowance) => allowance.record === record && allowance.fields?.includes(path));
}

export function sqlSelectors(contract: Contract): SqlSelector[] {
  return [...doneSelectors(contract), ...contract.never].filter((selector) => selector.kind === "sql");
}
