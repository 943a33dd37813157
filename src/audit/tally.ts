import { withoutQuote } from "../claims/index.ts";
import type { Verdict } from "../core/judge/index.ts";
import type { Audit, AuditedChange, AuditedRun, Ranked, RunResult } from "./result.ts";

type Counts = { -readonly [Key in keyof Ranked]: Ranked[Key] };

export const WORDS_ALONE = "(words, with no call)";
const MOST_WARNINGS = 200;
const NO_RUNS = "the logs hold no run of an agent.";
const NO_CONTENT_AT_ALL =
  "the traces hold no message content. Turn on the capture of messages and tool calls where they are recorded.";
export const UNNAMED = "(unnamed)";

/** Counts runs as they are decided. */
export class AuditTally {
  private runs = 0;
  private claimedDone = 0;
  private readonly results: Record<RunResult, number> = {
    confirmed: 0,
    false_completion: 0,
    changed_since: 0,
    unknown: 0,
    no_claim: 0,
  };
  private verdicts?: Record<Verdict, number>;
  private readonly agents = new Map<string, Counts>();
  private readonly tools = new Map<string, Counts>();
  private readonly reasons = new Map<string, { reason: string; count: number }>();

  private withContent = 0;
  private readonly warnings: string[] = [];
  private warned = 0;

  readonly warn = (message: string): void => {
    if (++this.warned <= MOST_WARNINGS) this.warnings.push(message);
  };
  readonly skip = (reason: string): void => {
    const kind = withoutQuote(reason);
    const known = this.reasons.get(kind);
    // One sentence cannot be quoted for runs that said others.
    this.reasons.set(kind, {
      reason: !known || known.reason === reason ? reason : kind,
      count: (known?.count ?? 0) + 1,
    });
  };

  add({ claim, result, agent = UNNAMED, changes, verdict }: AuditedRun): void {
    this.runs++;
    if (claim !== null || result === "no_claim") this.withContent++;
    this.results[result]++;
    if (claim === "done") this.claimedDone++;
    if (verdict !== undefined) {
      this.verdicts ??= { done: 0, not_done: 0, needs_review: 0, unknown: 0 };
      this.verdicts[verdict]++;
    }
    if (result === "no_claim") return;
    count(this.agents, agent, result === "false_completion", result === "unknown");
    changes.forEach(({ tool }, index) => {
      if (index > 0 && changes.findIndex((change) => change.tool === tool) < index) return;
      const isAbsent = result === "false_completion" && has(changes, tool, "absent");
      count(this.tools, tool ?? WORDS_ALONE, isAbsent, !isAbsent && has(changes, tool, "unknown"));
    });
  }

  get head(): Pick<Audit, "summary" | "nothing_to_audit"> {
    const { confirmed, false_completion: false_completions, ...rest } = this.results;
    const verdicts = this.verdicts && { verdicts: this.verdicts };
    const summary = {
      runs: this.runs,
      claimed_done: this.claimedDone,
      confirmed,
      false_completions,
      ...rest,
      ...verdicts,
    };
    return this.withContent > 0
      ? { summary }
      : { summary, nothing_to_audit: this.runs === 0 ? NO_RUNS : NO_CONTENT_AT_ALL };
  }

  get lists(): Pick<Audit, "unchecked" | "warnings" | "agents" | "tools"> {
    const unchecked = [...this.reasons.values()].sort((a, b) => b.count - a.count);
    const more = this.warned > MOST_WARNINGS ? [`${this.warned - MOST_WARNINGS} more warnings are left out.`] : [];
    return { unchecked, warnings: [...this.warnings, ...more], agents: ranked(this.agents), tools: ranked(this.tools) };
  }
}

function has(changes: readonly AuditedChange[], tool: string | undefined, status: AuditedChange["status"]): boolean {
  return changes.some((change) => change.tool === tool && change.status === status);
}

function count(all: Map<string, Counts>, name: string, isFalse: boolean, isUnknown: boolean): void {
  let counts = all.get(name);
  if (counts === undefined) {
    counts = { name, runs: 0, false_completions: 0, unknown: 0 };
    all.set(name, counts);
  }
  counts.runs++;
  if (isFalse) counts.false_completions++;
  if (isUnknown) counts.unknown++;
}

function ranked(all: ReadonlyMap<string, Counts>): Ranked[] {
  return [...all.values()].sort(
    (a, b) => b.false_completions - a.false_completions || b.unknown - a.unknown || b.runs - a.runs,
  );
}
