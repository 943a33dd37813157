import { chmodSync, lstatSync, mkdirSync, mkdtempSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { PYTEST_REWARD } from "../../core/contract/index.ts";
import type { NotedTest, Reward, RewardEvidence, TestReport } from "../../core/judge/index.ts";
import { readAtMost } from "../../io/index.ts";
import type { Mount } from "../sandbox.ts";
import { type ReportedTest, VerifierLog } from "./verifier-log.ts";

export interface RewardWatch {
  readonly mounts: readonly Mount[];
  onOutput(chunk: Buffer, stream: "stdout" | "stderr"): void;
  /** Call it once nothing of the command is running. */
  collect(): RewardEvidence;
}

const LARGEST_REWARD = 2 ** 20;
const LARGEST_REPORT = 32 * 2 ** 20;
const MOST_NUMBERS = 1000;
const MOST_REPORTS = 20;
const LISTED_TESTS = 50;
const MESSAGE_LENGTH = 500;
const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** Gives a command a folder for its reward that nothing else has seen, or reads the reward from pytest's summary. */
export function watchReward(source: string, scratch: string): RewardWatch {
  const log = new VerifierLog();
  const folder = source === PYTEST_REWARD ? undefined : openFolder(scratch);
  return {
    mounts: folder === undefined ? [] : [{ path: source, access: "write", from: folder, variable: "DONEWHEN_REWARD" }],
    onOutput: (chunk, stream) => log.add(chunk, stream),
    collect() {
      const { tests: printed, ranTests, isInterrupted, toolFailure } = log.end();
      const reported = folder === undefined ? [] : ctrfTests(folder);
      const tests = reported.length > 0 ? reported : printed;
      const hasRun = ranTests || reported.length > 0;
      return {
        ...(folder === undefined ? pytestReward(printed, isInterrupted) : writtenReward(folder, source)),
        tests: tests.length > 0 ? reportOf(tests) : undefined,
        toolFailure: hasRun ? undefined : toolFailure,
      };
    },
  };
}

/** The command may run as any user. The folder around this one keeps the host's other users out. */
function openFolder(scratch: string): string {
  const folder = join(mkdtempSync(join(scratch, "reward-")), "logs");
  mkdirSync(folder);
  chmodSync(folder, 0o777);
  return folder;
}

/** reward.json wins, as in Harbor. The number in reward.txt is kept beside it, for the judge to compare. */
function writtenReward(folder: string, shownAs: string): RewardEvidence {
  const [first, second] = ["reward.json", "reward.txt"]
    .filter((name) => readdirSync(folder).includes(name))
    .map((name): RewardEvidence => {
      const values = numbersIn(regularText(join(folder, name), LARGEST_REWARD)?.trim(), name);
      return typeof values === "string" ? { fault: `${shownAs}/${name} ${values}` } : { values };
    });
  if (first === undefined) return { fault: `it wrote neither reward.txt nor reward.json in ${shownAs}` };
  return second !== undefined && "values" in second ? { ...first, inText: second.values.reward } : first;
}

/** Gives what is wrong with the file, if it holds no reward. */
function numbersIn(text: string | undefined, file: string): Reward | string {
  if (text === undefined) return "is not a readable file of at most 1 MB";
  if (text === "") return "is empty";
  if (file === "reward.txt")
    return NUMBER.test(text) && Number.isFinite(Number(text)) ? { reward: Number(text) } : "is not one number";
  const entries = Object.entries(objectOf(jsonOf(text))).map(([name, value]) => [
    name,
    typeof value === "boolean" ? Number(value) : value,
  ]);
  if (entries.length > MOST_NUMBERS) return "holds more than 1,000 numbers";
  const isFlat = entries.length > 0 && entries.every(([, value]) => Number.isFinite(value));
  return isFlat ? Object.fromEntries(entries) : 'is not an object of numbers, such as {"reward": 1}';
}

function pytestReward(tests: readonly ReportedTest[], isInterrupted: boolean): RewardEvidence {
  if (tests.some(({ status }) => status === "failed")) return { values: { reward: 0 } };
  if (isInterrupted) return { fault: "pytest stopped before its last test" };
  if (tests.some(({ status }) => status === "passed")) return { values: { reward: 1 } };
  return { fault: "no test passed or failed in a summary of pytest's, which -rA prints" };
}

/** The tests of the Common Test Report Format's files. They only explain a reward, so a faulty one is passed over. */
function ctrfTests(folder: string): ReportedTest[] {
  const names = readdirSync(folder).filter((name) => /ctrf.*\.json$/i.test(name));
  return names
    .sort()
    .slice(0, MOST_REPORTS)
    .flatMap((file) => {
      const { tests } = objectOf(objectOf(jsonOf(regularText(join(folder, file), LARGEST_REPORT) ?? "")).results);
      return (Array.isArray(tests) ? tests : []).map(objectOf).flatMap(({ name, status, message, trace }) => {
        if (typeof name !== "string" || (status !== "passed" && status !== "failed")) return [];
        // pytest's plugin gives every failure the same message, and the assertion in the trace.
        const assertion = typeof trace === "string" ? /^E +(.+)/m.exec(trace)?.[1] : undefined;
        return { name, status, message: assertion ?? (typeof message === "string" ? message : undefined) };
      });
    });
}

function reportOf(tests: readonly ReportedTest[]): TestReport {
  const failed = tests.filter(({ status }) => status === "failed");
  const noted = failed.slice(0, LISTED_TESTS).map(({ name: whole, message }): NotedTest => {
    const [first = "", ...rest] = whole.slice(0, MESSAGE_LENGTH).split("::");
    const place =
      rest.length === 0 ? { name: first } : { name: rest.join(" > "), file: first.replace(/^(?:\.\.\/)+/, "") };
    return { ...place, state: "failed", message: message?.slice(0, MESSAGE_LENGTH) };
  });
  const more = failed.length - noted.length;
  return { passed: tests.length - failed.length, noted, ...(more > 0 && { more }) };
}

/** These files are read outside the sandbox, where a link could lead anywhere and a pipe would never end. */
function regularText(file: string, limit: number): string | undefined {
  try {
    return lstatSync(file).isFile() ? readAtMost(file, limit).toString() : undefined;
  } catch {
    return undefined;
  }
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function objectOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" && !Array.isArray(value) ? { ...value } : {};
}
