import { type CelValue, is, labelOf } from "./operand.ts";
import { showOperand } from "./show.ts";
import type { Term } from "./term.ts";

/** A part of an expression, and what it came to. */
export interface Traced {
  readonly term: Term;
  readonly value: CelValue;
  readonly isInLoop: boolean;
}

const MOST_VALUES = 12;
const LONGEST_LABEL = 80;
const RECKONED = ["+", "-", "*", "/", "%"];
const TOTALS = ["sum", "size", "min", "max", "round"];

/** The cells, lists and totals that expressions read, by name. Where there are too many, those of loops give way. */
export function valuesRead(traces: readonly { text: string; trace: readonly Traced[] }[]): Record<string, string> {
  const all = new Map<string, Traced>();
  for (const { text, trace } of traces) {
    const sums = trace.filter(({ term, isInLoop }) => !isInLoop && RECKONED.includes(term.op)).map(({ term }) => term);
    let inLoops = 0;
    for (const traced of trace) {
      const label = traced.isInLoop && inLoops > MOST_VALUES ? undefined : labelFor(traced, text, sums);
      if (label === undefined || all.has(label)) continue;
      all.set(label, traced);
      if (traced.isInLoop) inLoops++;
    }
  }
  const entries = [...all];
  const kept = new Set(
    entries.toSorted(([, a], [, b]) => Number(a.isInLoop) - Number(b.isInLoop)).slice(0, MOST_VALUES),
  );
  return Object.fromEntries(
    entries.filter((entry) => kept.has(entry)).map(([label, { value }]) => [label, showOperand(value)]),
  );
}

function labelFor({ term, value, isInLoop }: Traced, text: string, sums: readonly Term[]): string | undefined {
  if (is(value, "unknown")) return undefined;
  if (is(value, "cell")) return labelOf(value);
  if (term.op === "name") return isInLoop && !isShared(term.name, value) ? undefined : term.name;
  const isPart = sums.some((sum) => sum !== term && sum.start <= term.start && sum.end >= term.end);
  const isTotal = term.op === "call" ? TOTALS.includes(term.name) : sums.includes(term) && !isPart;
  if (isInLoop || !isTotal) return undefined;
  const spelt = balanced(text.slice(term.start, term.end).replace(/\s+/g, " "));
  return spelt.length > LONGEST_LABEL
    ? `${spelt.slice(0, LONGEST_LABEL / 2)}…${spelt.slice(-LONGEST_LABEL / 2)}`
    : spelt;
}

/** Whether a name that is read inside a loop is the same for all its items. */
function isShared(name: string, value: CelValue): boolean {
  return ["now", "reply", "said"].includes(name) || (is(value, "list") && value.items.length === 0);
}

/** The parser leaves the outer brackets of `(a + b) * c` out of a term's place. */
function balanced(spelt: string): string {
  let depth = 0;
  let least = 0;
  for (const mark of spelt.replace(/"[^"]*"|'[^']*'/g, "")) {
    depth += mark === "(" ? 1 : mark === ")" ? -1 : 0;
    least = Math.min(least, depth);
  }
  return "(".repeat(-least) + spelt + ")".repeat(depth - least);
}
