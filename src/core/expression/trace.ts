import { type CelValue, is, labelOf } from "./operand.ts";
import { showOperand } from "./show.ts";
import type { Term } from "./term.ts";

/** A part of an expression, and what it came to. */
export interface Traced {
  readonly term: Term;
  readonly value: CelValue;
  readonly isInLoop: boolean;
}

/** One expression, and the trace of one evaluation. */
interface Evaluation {
  readonly text: string;
  readonly term: Term;
  readonly trace: readonly Traced[];
}

const MOST_VALUES = 12;
const MOST_ROWS = 3;
const LONGEST_LABEL = 80;
const RECKONED = ["+", "-", "*", "/", "%"];
const TOTALS = ["sum", "size", "min", "max", "round"];

/**
 * What expressions read, by name: first the part of an `&&` that was false, then cells, lists and totals. Where there are
 * too many, those of loops give way.
 */
export function valuesRead(evaluations: readonly Evaluation[]): Record<string, string> {
  const all = new Map<string, Traced>();
  for (const { text, term, trace } of evaluations) {
    const parts = term.op === "&&" ? conjuncts(term) : [];
    const fault = trace.find((traced) => traced.value === false && parts.includes(traced.term));
    if (fault !== undefined) all.set(spelling(fault.term, text), fault);
  }
  for (const { text, trace } of evaluations) {
    const sums = trace.filter(({ term, isInLoop }) => !isInLoop && RECKONED.includes(term.op)).map(({ term }) => term);
    let inLoops = 0;
    for (const traced of trace) {
      const label = traced.isInLoop && inLoops > MOST_VALUES ? undefined : labelFor(traced, text, sums, all);
      if (label === undefined || all.has(label)) continue;
      all.set(label, traced);
      if (traced.isInLoop) inLoops++;
    }
  }
  const entries = [...all];
  const ranked = entries.toSorted(([, a], [, b]) => Number(a.isInLoop) - Number(b.isInLoop));
  const kept = new Set(ranked.slice(0, MOST_VALUES));
  return Object.fromEntries(
    entries.filter((entry) => kept.has(entry)).map(([label, { value }]) => [label, shown(value)]),
  );
}

function conjuncts(term: Term): Term[] {
  return term.op === "&&" ? [...conjuncts(term.left), ...conjuncts(term.right)] : [term];
}

function labelFor(
  traced: Traced,
  text: string,
  sums: readonly Term[],
  known: ReadonlyMap<string, Traced>,
): string | undefined {
  const { term, value, isInLoop } = traced;
  if (is(value, "unknown") || is(value, "row")) return undefined;
  if (is(value, "cell")) return labelOf(value);
  if (term.op === "name") return isInLoop && !isShared(term.name, value) ? undefined : term.name;
  if (isInLoop) return undefined;
  if (term.op !== "call") {
    const isPart = sums.some((sum) => sum !== term && sum.start <= term.start && sum.end >= term.end);
    return sums.includes(term) && !isPart ? spelling(term, text) : undefined;
  }
  const [first] = term.args;
  const isCounted = term.name === "size" && first?.op === "name" && is(known.get(first.name)?.value, "list");
  return TOTALS.includes(term.name) && !isCounted ? spelling(term, text) : undefined;
}

/** Whether a name that is read inside a loop is the same for all its items. */
function isShared(name: string, value: CelValue): boolean {
  return ["now", "reply", "said"].includes(name) || (is(value, "list") && value.items.length === 0);
}

/** A list of rows reads `2 rows (id=1, id=4)`. */
function shown(value: CelValue): string {
  if (!is(value, "list") || !value.items.every((item) => is(item, "row"))) return showOperand(value);
  const { length } = value.items;
  const keys = value.items.slice(0, MOST_ROWS).map((row) => showOperand(row).replace(/^\w+\[(.*)\]$/s, "$1"));
  return length === 0
    ? "empty"
    : `${length} ${length > 1 ? "rows" : "row"} (${keys.join(", ")}${length > MOST_ROWS ? ", …" : ""})`;
}

function spelling({ start, end }: Term, text: string): string {
  const spelt = balanced(text.slice(start, end).replace(/\s+/g, " "));
  const half = LONGEST_LABEL / 2;
  return spelt.length > LONGEST_LABEL ? `${spelt.slice(0, half)}…${spelt.slice(-half)}` : spelt;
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
