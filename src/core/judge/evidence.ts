import type { RunValues } from "../contract/template.ts";
import type { CommandEvidence } from "./command-result.ts";
import type { Finding, Incident, Judgement, Note, Reported, RowChange } from "./judgement.ts";
import type { ReviewEvidence } from "./review.ts";
import type { Contact, ScoreBounds } from "./score.ts";
import type { Answers, ListEvidence, QueryEvidence, TableEvidence } from "./table-evidence.ts";
import type { UrlEvidence } from "./url.ts";

/** An agent has `stopped` if it ended its turn in words that say nothing readable of the work. */
export const CLAIM_STATUSES = ["done", "partial", "gave_up", "crashed", "timed_out", "stopped"] as const;
export type ClaimStatus = (typeof CLAIM_STATUSES)[number];

/** How the agent ended, and in what words. */
export interface Claim {
  readonly status: ClaimStatus;
  readonly message?: string;
}

export type Contest = "overwritten" | "helped" | "hindered" | "interrupted";

/** Changes of the run that nothing explains, and that another writer has kept out of its net change. */
export interface MaskedChanges {
  readonly unexpected: readonly RowChange[];
  readonly unknowns: readonly Note[];
}

/** What the agent told its customer. */
export interface Words {
  /** Its last message. */
  readonly reply?: string;
  /** All of its messages, with an empty line between them. */
  readonly said?: string;
}

/** Where the agent's latest conversation with the simulated customer stands. */
export interface ConversationEvidence {
  /** How many messages the customer has sent. */
  readonly messages: number;
  /**
   * `open`: the customer has more to say. `waiting`: the agent waits for a reply. `said_all`: the customer's last
   * message has no answer. `ended`: it has one.
   */
  readonly state: "open" | "waiting" | "said_all" | "ended" | "failed";
  /** Why it failed. */
  readonly reason?: string;
}

/** All that `judge` is given. It is plain data, so a verdict can be repeated anywhere. */
export interface Evidence extends Observation {
  /** Null where the owner checks a run that nobody has claimed. */
  readonly claim: Claim | null;
  /**
   * The finding of an earlier read for this claim. It is kept, because later changes to the record are not the agent's.
   */
  readonly atClaim?: Pick<Judgement, "finding" | "cause" | "reported">;
  /** An incident stays one for the rest of the run, even after its row is put right. */
  readonly earlierIncidents: readonly Incident[];
  /** The answers given for this attempt, oldest first. */
  readonly reviews?: readonly ReviewEvidence[];
  /** Oldest first. */
  readonly contacts?: readonly Contact[];
  /** Where the contract has a `user`, and an agent has had the chance to talk to it. */
  readonly conversation?: ConversationEvidence;
  /** The changes that the agent reported, each held against the record. They can lose it a pass, and never earn one. */
  readonly statements?: readonly Reported[];
  /** The agent's own checks, run again to explain a failure. In older receipts, its reported changes too. */
  readonly reported?: readonly Reported[];
  /** On a re-check under `holds_for`: other changes do not count, and this finding is kept. */
  readonly held?: { readonly finding: Finding | null };
}

/** The evidence that comes from the workspace. */
export interface Delivery {
  readonly commands?: readonly CommandEvidence[];
  /** Why what the commands produced does not hold the tables that checks read. */
  readonly outputsFault?: string;
  /** What became of the files under `protect`, or why that could not be seen. */
  readonly protection?: { readonly changes: readonly RowChange[] } | { readonly error: string };
  /** Whether any file of the workspace differs from the seal. Absent if the workspace was not compared. */
  readonly workspaceChanged?: boolean;
}

/** The evidence that comes from the sources and the workspace. */
export interface Observation extends RunValues, Delivery {
  readonly yardstick?: ScoreBounds;
  readonly tables: readonly TableEvidence[];
  readonly queries: readonly QueryEvidence[];
  readonly urls?: readonly UrlEvidence[];
  /** The rows of each `with` that names no `change`. Rows that changed are in `tables`. */
  readonly lists?: readonly ListEvidence[];
  /** How each rule without `each` came out, by its id, where it read something that was then hidden. */
  readonly answers?: Answers;
  /** The time of the claim or the turn, where a rule reads it. */
  readonly now?: string;
  /** Where a rule reads them, and somebody handed them in. */
  readonly words?: Words;
  /** Where those hold a secret: what trimming puts in their place. */
  readonly maskedWords?: Words;
  /** From a journal: single writes of the run that `never` may select, and that `tables` need not show. */
  readonly writes?: readonly TableEvidence[];
  /** From a journal: by the place of a check or a rule in the contract, how another writer has decided it. */
  readonly contests?: Readonly<Record<string, Contest>>;
  /** From a journal. */
  readonly masked?: MaskedChanges;
  /** Sources ("desk") and tables ("desk.tickets") that could not be read. */
  readonly unreadable: readonly Note[];
  /**
   * There is no snapshot from before the run, so the current state serves as both. No row can then be shown to predate
   * the run.
   */
  readonly hasNoBefore?: true;
  /** A salted hash of all the changes, however many, where a person is to review them. */
  readonly fingerprint?: string;
  /** Set once the rows hold only what a verdict rests on. */
  readonly trimmed?: true;
}
