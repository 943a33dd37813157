import { type ClaimStatus, failsOnlyForStoppedServers, type Judgement, type Note } from "../core/judge/index.ts";

/** How well the agent was kept from the verifier. With `none`, it shared the owner's account. */
export type Isolation = "sandbox" | "remote" | "none";

/** A verdict, as `--json` prints it and the library returns it. */
export interface Result extends Judgement {
  readonly run: string;
  readonly contract: string;
  /** What the work was compared with, under `verify` and a hook without a contract. */
  readonly base?: string;
  /** Null under `verify`, and where the owner has checked a run on the service before its agent claimed. */
  readonly claim: ClaimStatus | null;
  /** The agent's own words. */
  readonly message?: string;
  readonly attempt: number;
  readonly isolation: Isolation;
  /** The id of the image that the run's machine was started from. */
  readonly image?: string;
  /** What the verdict says nothing about. */
  readonly unwatched: readonly Note[];
}

export const FAILURES = ["false_completion", "admitted", "crashed", "drifted", "unclaimed", "server_stopped"] as const;
export type Failure = (typeof FAILURES)[number];

/** How a run that is not done came to be so. */
export function failureOf(result: Result | undefined): Failure {
  if (result === undefined || result.claim === null) return "unclaimed";
  const { claim, finding, drifted } = result;
  if (claim === "stopped" && finding === null) return "unclaimed";
  if (finding === null && !drifted && failsOnlyForStoppedServers(result.checks)) return "server_stopped";
  const failedAtClaim = finding === "false_completion" || finding === "admitted" || finding === "crashed";
  return failedAtClaim && !drifted ? finding : "drifted";
}

/** The name under which stray changes stand among the checks. */
export const NOTHING_ELSE = "nothing else changed";
