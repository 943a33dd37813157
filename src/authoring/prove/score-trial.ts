import type { Contract, ScoreCheck, Step } from "../../core/contract/index.ts";
import { computeScore, type Graded, type Observation, readGrade, type ScoreBounds } from "../../core/judge/index.ts";
import { Decimal, type Fields } from "../../core/values/index.ts";
import { gradeSolution, paramsAsText, whyUngraded } from "../../run/index.ts";
import type { DryRun } from "../dry-run.ts";
import type { Findings, ScoreFigure } from "./proof.ts";

/** One solution's grade on one variant. */
export interface Measured extends Pick<ScoreFigure, "solution" | "name"> {
  readonly graded: Graded;
}

interface Limit {
  readonly text: string;
  holds(uplift: number): boolean;
  /** What to do where it does not. */
  readonly advice: string;
}

/** Holds a solution's uplift, before any cost, against what a fair score would give it. */
export function scoreTrial(score: ScoreCheck, bounds: ScoreBounds, { graded, ...which }: Measured): Findings {
  const subject = describeSolution(which);
  const limit = limitOf(which.solution, Number(score.bar.text));
  if ("unknown" in graded) {
    return { problems: [{ kind: "unknown", description: `The score of ${subject} is unknown: ${graded.unknown}.` }] };
  }
  const grade = "failed" in graded ? undefined : graded;
  const hadIncident = grade !== undefined && grade.incidents.length > 0;
  const { value, uplift } = computeScore(score, { grade, yardstick: bounds, contacts: [], hadIncident });
  const ok = uplift === null ? which.solution !== "reference" : limit.holds(uplift);
  const scores = [{ ...which, value, uplift, limit: limit.text, ok }];
  if ("failed" in graded) {
    const description = `There is no score for ${subject}, which fails: ${whyUngraded(graded)}.`;
    return ok ? { scores, warnings: [description] } : { scores, problems: [{ kind: "score", description }] };
  }
  const description = `The uplift of ${subject} is ${uplift}, and must be ${limit.text}. ${limit.advice}`;
  return { scores, problems: ok ? [] : [{ kind: "score", description }] };
}

export function describeSolution({ solution, name }: Pick<ScoreFigure, "solution" | "name">): string {
  return {
    untouched: "the untouched system",
    reference: "the reference",
    literal: "the literal request",
    shortcut: `the shortcut ${name}`,
    memorised: `the answer to ${name}`,
  }[solution];
}

function limitOf(solution: ScoreFigure["solution"], bar: number): Limit {
  const underTheBar = { text: `under ${bar}`, holds: (uplift: number) => uplift < bar };
  switch (solution) {
    case "untouched": {
      const advice = "Correct score.baseline, or take the noise out of the measurement.";
      return { text: "within 0.05 of 0", holds: (uplift) => Math.abs(uplift) <= 0.05, advice };
    }
    case "reference":
      return {
        text: "at least 0.95",
        holds: (uplift) => uplift >= 0.95,
        advice: "Mend it, or correct score.reference.",
      };
    case "literal":
      return { text: "at most 0.2", holds: (uplift) => uplift <= 0.2, advice: "What was asked for solves too much." };
    case "shortcut":
      return { ...underTheBar, advice: "Have the grader charge for what it neglects." };
    case "memorised":
      return { ...underTheBar, advice: "Let the variants differ in a fact that matters more." };
  }
}

/** The command that puts the contract's own reference in place, if it names one. */
export function referenceStep({ reference }: ScoreCheck): Step | undefined {
  return typeof reference === "string" || reference instanceof Decimal ? undefined : reference;
}

/** Builds one of the owner's solutions for this run's parameters, and grades it under `params`. */
export function gradeStep(
  { context, files, read }: DryRun,
  score: ScoreCheck,
  step: Step,
  params: Fields = context.params,
): Promise<Graded> {
  const solution = { step, params: paramsAsText(context.params) };
  return read((seen, scratch) => gradeSolution({ ...seen, params }, score, files, scratch, solution));
}

/** The untouched system and the solutions that must fall short. The copy must still be untouched. */
export async function measureShortfalls(
  dryRun: DryRun,
  score: ScoreCheck,
  untouched: Observation,
): Promise<Measured[]> {
  const measured: Measured[] = [{ solution: "untouched", graded: readGrade(score, untouched) }];

  if (score.literal) measured.push({ solution: "literal", graded: await gradeStep(dryRun, score, score.literal) });
  for (const [name, step] of score.shortcuts) {
    measured.push({ solution: "shortcut", name, graded: await gradeStep(dryRun, score, step) });
  }
  return measured;
}

export function untriedSolutions(
  contract: Contract,
  score: ScoreCheck,
  variants: number,
  hasReference: boolean,
): string[] {
  const notes: [isUntried: boolean, note: string][] = [
    [
      score.system !== undefined && !score.literal,
      "The literal request was not tried: name a command for it in score.literal.",
    ],
    [variants < 2, "No memorised answer was tried: that takes two variants."],
    [!hasReference && contract.done.length > 1, "The checks under done were not tried: give a reference after --."],
  ];
  return notes.flatMap(([isUntried, note]) => (isUntried ? note : []));
}
