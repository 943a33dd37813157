import type { Feedback } from "../../core/contract/index.ts";
import type { Entry, LedgerReader, LedgerWriter } from "../../store/index.ts";

export const ROLES = ["reader", "reviewer", "owner"] as const;
export type Role = (typeof ROLES)[number];

/** The rows that a run owns, as digests. A missing `table` or `part` stands for all. */
export interface OwnedSlice {
  readonly place: string;
  readonly record: string;
  readonly table?: string;
  readonly part?: string;
  readonly mine?: string;
}

/** What the service adds to a seal: enough to tell what is due without compiling the contract. */
export interface Served {
  readonly version: number;
  /** The SHA-256 of the run's token. */
  readonly token: string;
  /** The owner's name for the agent. */
  readonly agent?: string;
  /** The owner said that the agent shares the owner's account. */
  readonly isolation?: "none";
  readonly attempts: number;
  readonly feedback: Feedback;
  readonly timeout?: number;
  /** Added to `timeout`, where the client stops the agent and claims for it. */
  readonly grace?: number;
  readonly settle: number;
  readonly retryFor: number;
  readonly holdsFor: number;
  /** How many URLs `notify` lists. */
  readonly targets: number;
  readonly slices: readonly OwnedSlice[];
  readonly warnings: readonly string[];
}

export interface WebhookDelivery {
  /** The `seq` of the verdict's or the turn's entry, and the URL's place in `notify`. */
  readonly verdict: number;
  readonly target: number;
  readonly outcome: "delivered" | "failed" | "abandoned";
  /** The answer's status, or why there was none. */
  readonly detail: string;
}

/** The service's own kinds of ledger entry. These are stored formats: add to them, and change nothing. */
interface Bodies {
  /** `token` and `revocation` are stored with `token:ID` in place of a run's id. */
  token: { readonly role: Role; readonly name?: string; readonly hash: string };
  revocation: Record<string, never>;
  /** Stored under `contract:NAME`. The contract's text is the attachment, encrypted. */
  contract: { readonly name: string; readonly version: number; readonly digest: string; readonly by: string };
  /** Stored under `key:DIGEST`, the digest of a seal's `Idempotency-Key`. */
  idempotency: { readonly run: string; readonly request: string };
  /** No entry up to `seq` has a job left, so recovery can start after it. */
  checkpoint: { readonly seq: number };
  served: Served;
  /** The digest of the `Idempotency-Key` of the claim or recheck before it. */
  claim_key: { readonly key: string };
  held: { readonly readable: boolean; readonly over: boolean };
  delivery: WebhookDelivery;
}

export type ServiceEntry<Kind extends keyof Bodies> = Omit<Entry, "body"> & { readonly body: Bodies[Kind] };

const PAGE = 200;

export function appendEntry<Kind extends keyof Bodies>(
  ledger: LedgerWriter,
  under: string,
  kind: Kind,
  body: Bodies[Kind],
  attachment?: string,
): Promise<Entry> {
  return ledger.append({ run: under, kind, body: JSON.stringify(body) }, attachment);
}

export function ofKind<Kind extends keyof Bodies>(entries: readonly Entry[], kind: Kind): ServiceEntry<Kind>[] {
  return entries.filter((entry) => entry.kind === kind).map((entry) => ({ ...entry, body: JSON.parse(entry.body) }));
}

/** Newest first. */
export async function* everyOfKind<Kind extends keyof Bodies>(
  ledger: LedgerReader,
  kind: Kind,
  beforeSeq?: number,
): AsyncGenerator<ServiceEntry<Kind>> {
  let page = await ledger.latest(kind, PAGE, beforeSeq);
  for (; page.length > 0; page = await ledger.latest(kind, PAGE, page.at(-1)?.seq)) yield* ofKind(page, kind);
}
