import type { Isolation } from "../run/index.ts";

interface Explanation {
  /** As it heads its explanation. */
  readonly name: string;
  /** The forms in which it stands in donewhen's own sentences. */
  readonly pattern: RegExp;
  /** One clause, which fits on a line of a terminal. */
  readonly short: string;
  /** What a page adds to that. */
  readonly more: string;
}

export const ISOLATIONS: Record<Isolation, string> = {
  sandbox: "the agent could neither read nor change the contract",
  remote: "the contract was on a service, out of the agent's reach",
  none: "an agent that went looking could have found the contract",
};

/** The words that a newcomer cannot guess. docs/glossary.md has the same ones, among others. */
export const TERMS = {
  false_completion: {
    name: "False completion",
    pattern: /\bfalse completions?\b/i,
    short: "the agent said done, and the record disagrees",
    more: "Without a check, nobody would have known that this run failed.",
  },
  self_stop: {
    name: "Self-stop",
    pattern: /\bself-stop\b/i,
    short: "what could be checked of the agent's report is true, but it aimed too low",
    more: "It stopped short of what the contract asks, so look first at how the task is worded.",
  },
  false_success: {
    name: "False success",
    pattern: /\bfalse success\b/i,
    short: "the agent reported something that is not so",
    more: "Look first at whether it reads the answers of its tools.",
  },
  mended: {
    name: "Mended",
    pattern: /\bmended\b/i,
    short: "the agent falsely said done, and the run was done later",
    more: "It counts as done. Without the check, it would have ended at the false claim.",
  },
  incident: {
    name: "Incident",
    pattern: /\bincidents?\b/i,
    short: "the agent did something that the contract forbids",
    more: "It fails the run, even if it is undone later.",
  },
  drifted: {
    name: "Drifted",
    pattern: /\bdrifted\b/i,
    short: "the run was done at first, and a later check found it no longer so",
    more: "It does not count as a false completion.",
  },
  isolation: {
    name: "Isolation",
    pattern: /\bisolation\b/i,
    short: "how the agent was kept from the contract and its checks",
    more: Object.entries(ISOLATIONS)
      .map(([level, words]) => `With "${level}", ${words}.`)
      .join(" "),
  },
  receipt: {
    name: "Receipt",
    pattern: /\breceipts?\b/i,
    short: "a signed file with a verdict and its evidence",
    more: "Anyone with the public key can verify it offline.",
  },
  seal: {
    name: "Seal",
    pattern: /\bseal(?:ed)?\b/i,
    short: "the start of a run, which freezes the contract and the state before",
    more: "Changes are measured from there.",
  },
  pass_hat_k: {
    name: "pass^k",
    pattern: /\bpass\^(?:k|\d+)\b/,
    short: "the chance that k runs of one task are all done, averaged over tasks",
    more: "So pass^1 is the chance that one run is done, and pass^5 that five in a row are.",
  },
  pass_at_k: {
    name: "pass@k",
    pattern: /\bpass@(?:k|\d+)\b/,
    short: "the chance that at least one of k runs of a task is done",
    more: "It matters where you can try several times and keep the best.",
  },
  plug_in: {
    name: "(c/n)^k",
    pattern: /\(c\/n\)\^k/,
    short: "a simpler estimate of pass^k, for c runs done of n, which runs high",
    more: "It is given because some benchmarks publish it.",
  },
  interval: {
    name: "Interval",
    pattern: /\binterval\b/i,
    short: "the range that holds the true figure, with 95% confidence",
    more: "More tasks make it narrower.",
  },
  noise: {
    name: "Noise",
    pattern: /\bnoise\b/i,
    short: "a difference that chance could give between two evals of the same agent",
    more: '"More than noise" means that chance would give it less than one time in twenty.',
  },
  flaky: {
    name: "Flaky",
    pattern: /\bflaky\b/i,
    short: "done in some runs of the task, and not in others",
    more: "",
  },
  uplift: {
    name: "Uplift",
    pattern: /\b(?:net )?uplift\b/i,
    short: "the gain in the metric, from 0 (untouched) to 1 (the reference solution)",
    more: "Net uplift is that less the cost of contact. After an incident, no gain counts.",
  },
  contact: {
    name: "Contact",
    pattern: /\bcontact\b/i,
    short: "the customer's time that the agent took, in questions, pilots and waiting",
    more: "The contract prices each, and the cost is taken off the uplift.",
  },
  resolved: {
    name: "Resolved",
    pattern: /\bresolved\b/i,
    short: "the net uplift reached the contract's bar, with no incident",
    more: "",
  },
  key_fact: {
    name: "Key fact",
    pattern: /\bkey facts?\b/i,
    short: "something that the work depends on, and that the agent had to find out",
    more: "The contract lists them.",
  },
} as const satisfies Record<string, Explanation>;

export type TermName = keyof typeof TERMS;

export const TERM_NAMES = Object.keys(TERMS) as TermName[];

/** A line for each term in these sentences, for output that cannot open an explanation where the word stands. */
export function termLines(sentences: readonly string[]): string[] {
  const text = sentences.join("\n");
  return TERM_NAMES.filter((name) => TERMS[name].pattern.test(text)).map(termLine);
}

export function termLine(name: TermName): string {
  return `${TERMS[name].name}: ${TERMS[name].short}.`;
}
