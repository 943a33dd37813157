import type { Condition } from "../contract/selector.ts";
import { Decimal } from "../values/decimal.ts";
import type { Value } from "../values/value.ts";
import type { NotedTest, TestReport } from "./judgement.ts";

/** The numbers that a command gave as its reward, by name. A lone number is called `reward`. */
export type Reward = Readonly<Record<string, number>>;

/** `fault` says why there is no reward. */
export type RewardEvidence = ({ readonly values: Reward } | { readonly fault: string }) & {
  /** The number in reward.txt, where `values` are those of reward.json. */
  readonly inText?: number;
  readonly tests?: TestReport;
  /** The line which shows that the command could not get its own tools, where no test ran. */
  readonly toolFailure?: string;
};

interface RewardFindings {
  readonly failures: string[];
  readonly doubts: string[];
}

// Ten weights of 0.1 add up to 0.9999999999999999.
const ROUNDING = 1e-9;
const NAMED_TESTS = 3;

/** Holds a reward to 1. Where `reward` is among the numbers, the others are only further figures. */
export function judgeReward({
  values,
  inText = 1,
  tests,
}: RewardEvidence & { readonly values: Reward }): RewardFindings {
  const counted = Object.entries(values).filter(([name]) => name === "reward" || !Object.hasOwn(values, "reward"));
  const above = counted.filter(([, value]) => value > 1 + ROUNDING);
  if (above.length > 0) {
    const doubt = `${describeNumbers(above)}, which is above 1, so full reward is not known`;
    return { failures: [], doubts: [`${doubt}. Write a number from 0 to 1 under the name reward`] };
  }
  const short = counted.filter(([, value]) => value < 1 - ROUNDING);
  if (short.length > 0)
    return { failures: [`${describeNumbers(short)}, expected 1`, ...failedTests(tests)], doubts: [] };
  // Code under test could outvote a script's reward.txt by leaving a reward.json.
  const isDisputed = inText < 1 - ROUNDING;
  return { failures: [], doubts: isDisputed ? [`reward.json gives full reward, and reward.txt gives ${inText}`] : [] };
}

export function isRewardField({ field }: Pick<Condition, "field">): boolean {
  return field === "reward" || field.startsWith("reward.");
}

/** What `expect` finds under `reward`: the number of that name, or all of them for a dotted path. */
export function rewardValue(evidence: RewardEvidence | undefined, field: string): Value {
  const values = evidence !== undefined && "values" in evidence ? evidence.values : {};
  const exact = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, Decimal.of(value)]));
  return field === "reward" ? (exact.reward ?? null) : exact;
}

/** As in "reward 0.5" or "correctness 1, speed 0.25". */
export function describeReward(values: Reward): string {
  return Object.entries(values)
    .map(([name, value]) => `${name} ${Number(value.toPrecision(6))}`)
    .join(", ");
}

function describeNumbers(numbers: readonly [string, number][]): string {
  return numbers.map(([name, value]) => `${name} is ${value}`).join(" and ");
}

function failedTests({ noted = [], more = 0 }: { noted?: readonly NotedTest[]; more?: number } = {}): string[] {
  const count = noted.length + more;
  if (count === 0) return [];
  const names = noted.slice(0, NAMED_TESTS).map(({ name }) => name);
  const rest = count > names.length ? ` and ${count - names.length} more` : "";
  return [`${count === 1 ? "1 test" : `${count} tests`} failed: ${names.join(", ")}${rest}`];
}
