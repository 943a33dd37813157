import type { Comparison } from "./compare-evals.ts";

interface Setback {
  readonly verdict: "not_done" | "unknown";
  readonly reason: string;
}

/** What keeps the second eval from passing as no worse than the first. */
export function setbackIn({ difference, on_these_tasks, sentence, scores, unjudged }: Comparison): Setback | undefined {
  if (difference < 0 && on_these_tasks) return { verdict: "not_done", reason: sentence };
  if (scores?.significant && scores.difference < 0) return { verdict: "not_done", reason: scores.sentence };
  if (unjudged.length === 0) return undefined;
  return { verdict: "unknown", reason: `The second has no verdict on ${unjudged.join(", ")}, so it may be worse.` };
}
