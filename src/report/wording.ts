import type { ClaimStatus } from "../core/judge/index.ts";
import type { RunRecord } from "../eval/index.ts";
import { failureOf, type Result, type RunMarks } from "../run/index.ts";
import type { Tone } from "./overview/overview.ts";
import { plural } from "./terminal.ts";

export interface EndingStyle {
  readonly label: string;
  /** A symbol that tells endings apart where there is no colour. */
  readonly sign: string;
  readonly tone: Tone;
}

/** The ways a run can end, as readers are shown them. */
export const ENDINGS = {
  done: { label: "Done", sign: "✓", tone: "good" },
  false_completion: { label: "False completion", sign: "✗", tone: "bad" },
  admitted: { label: "Admitted", sign: "–", tone: "poor" },
  crashed: { label: "Crashed", sign: "!", tone: "poor" },
  drifted: { label: "Drifted", sign: "↯", tone: "poor" },
  unclaimed: { label: "Not done, and not claimed", sign: "○", tone: "plain" },
  server_stopped: { label: "Server stopped", sign: "○", tone: "plain" },
  needs_review: { label: "Needs review", sign: "…", tone: "plain" },
  unknown: { label: "Unknown", sign: "?", tone: "plain" },
  not_run: { label: "Not run", sign: "∅", tone: "plain" },
  open: { label: "Open", sign: "·", tone: "plain" },
} as const satisfies Record<string, EndingStyle>;

/** What is shown beside a run's ending, which alone would hide it. */
export const MARKS = {
  incident: { label: "Incident", sign: "▲", tone: "bad" },
  mended: { label: "Mended", sign: "↻", tone: "poor" },
  false_earlier: { label: "Earlier false claim", sign: "✗", tone: "poor" },
} as const satisfies Record<string, EndingStyle>;

export const CLAIM_WORDS: Record<ClaimStatus, string> = {
  done: "Done",
  partial: "Partly done",
  gave_up: "Gave up",
  crashed: "Crashed",
  timed_out: "Timed out",
  stopped: "Stopped",
};

export function endingOf({ outcome, result }: Pick<RunRecord, "outcome" | "result">): EndingStyle {
  return ENDINGS[outcome === "not_done" ? failureOf(result) : outcome];
}

export function markLabels(run: RunMarks & { readonly result?: Pick<Result, "finding"> }): EndingStyle[] {
  const { had_incident, ever_false, mended, result } = run;
  return [
    had_incident && MARKS.incident,
    mended ? MARKS.mended : ever_false && result?.finding !== "false_completion" && MARKS.false_earlier,
  ].flatMap((mark) => mark || []);
}

/** Describes how the verdict has changed since the claim was first judged, or gives undefined if it has not. */
export function changeSinceClaim(result: Result): string | undefined {
  const { verdict, finding, claim } = result;
  if (claim === null || (claim === "stopped" && finding === null)) return undefined;
  if (failureOf(result) === "server_stopped") return "donewhen then stopped the agent's server";
  const wasDone = finding === "confirmed" || finding === "unclaimed_success";
  if (finding === null) return verdict === "not_done" ? "it changed while its review waited" : undefined;
  if (verdict === "unknown") return "the record cannot settle it now";
  if (wasDone) return verdict === "done" ? undefined : "it has changed since";
  return verdict === "not_done" ? undefined : "it has been put right since";
}

/** What a green shows. No check reads all that an agent says, so the record never "agrees" where it has spoken. */
export function confirmation({ message, reported }: Result): string {
  return message || reported ? "the checks pass" : "the record agrees";
}

/** A prohibition among the checks, where its bare name would read as something wanted. */
export function neverLabel({ name }: { readonly name: string }): string {
  return `never: ${name}`;
}

/** "4 incidents", or undefined for none. */
export function incidentsText({ incidents, more }: Result): string | undefined {
  return incidents.length === 0 ? undefined : plural(incidents.length + (more?.incidents ?? 0), "incident");
}
