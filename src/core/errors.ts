export type ErrorCode =
  | "usage"
  | "contract_not_found"
  | "invalid_contract"
  | "missing_param"
  | "invalid_param"
  | "unknown_table"
  | "unknown_field"
  | "already_done"
  | "source_unreadable"
  | "unknown_run"
  | "snapshot_pruned"
  | "agent_not_found"
  | "agent_setup_failed"
  | "unknown_check"
  | "unknown_person"
  | "no_customer"
  | "customer_failed"
  | "pilot_refused"
  | "isolation_unavailable"
  | "machine_unavailable"
  | "hook_unusable"
  | "invalid_receipt"
  | "invalid_key"
  | "reference_failed"
  | "invalid_log"
  | "invalid_map"
  | "unknown_eval"
  | "incomparable"
  | "home_unusable"
  | "ledger_too_new"
  | "ledger_damaged"
  | "ledger_conflict"
  | "unauthorized"
  | "forbidden"
  | "not_found"
  | "contract_refused"
  | "run_closed"
  | "claim_pending"
  | "idempotency_conflict"
  | "too_large"
  | "rate_limited"
  | "unavailable"
  | "closed"
  | "internal";

const LISTED = 12;

/** The only error that leaves the library. Programs rely on `code`; the message is for people. */
export class DonewhenError extends Error {
  override readonly name = "DonewhenError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** An error as it leaves the library or the command. A full disk can strike at any write, so it is named here. */
export function codedError(error: unknown): DonewhenError {
  if (error instanceof DonewhenError) return error;
  const message = messageOf(error);
  if (!/^(?:ENOSPC|EDQUOT|EFBIG)\b|database or disk is full/.test(message)) {
    return new DonewhenError("internal", message, { cause: error });
  }
  const advice = "Make room in donewhen's home and in the temporary folder, and try again.";
  return new DonewhenError("home_unusable", `The disk is full (${message}). ${advice}`, { cause: error });
}

export function messageOf(error: unknown): string {
  // A connection tried on several addresses fails with an empty message and one error for each.
  if (error instanceof AggregateError && error.message === "") return messageOf(error.errors[0]);
  if (error instanceof Error) return error.message;
  return typeof error === "object" && error !== null ? "an object that is no Error was thrown" : String(error);
}

/** The `code` that Node and the database drivers put on their errors. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** Ends a message about an unknown name with the nearest known one, or else with the choices. */
export function suggest(name: string, known: readonly string[]): string {
  const match = nearest(name, known);
  if (match !== undefined) return ` Did you mean "${match}"?`;
  if (known.length === 0) return "";
  return ` Choose from: ${known.slice(0, LISTED).join(", ")}${known.length > LISTED ? ", …" : "."}`;
}

export function nearest(name: string, known: readonly string[]): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(1, Math.floor(name.length / 3)) + 1;
  for (const candidate of known) {
    if (Math.abs(candidate.length - name.length) >= bestDistance) continue;
    const distance = editDistance(name.toLowerCase(), candidate.toLowerCase());
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

/** Two swapped letters count as one edit, because that is the commonest slip. */
function editDistance(a: string, b: string): number {
  let twoBack: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let i = 1; i <= a.length; i++) {
    const current = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      current[j] = Math.min(
        (previous[j] ?? 0) + 1,
        (current[j - 1] ?? 0) + 1,
        (previous[j - 1] ?? 0) + (a[i - 1] === b[j - 1] ? 0 : 1),
        swapped ? (twoBack[j - 2] ?? 0) + 1 : Number.POSITIVE_INFINITY,
      );
    }
    [twoBack, previous] = [previous, current];
  }
  return previous[b.length] ?? 0;
}

/**
 * Refuses unknown options. If `{ status: "crashed" }` were ignored, for example, the run would be checked as a claim of
 * done.
 */
export function validOptions<Options extends object>(
  call: string,
  options: Options,
  names: readonly string[],
): Options {
  if (typeof options !== "object" || options === null)
    throw new DonewhenError("usage", `${call} takes its options as an object.`);
  const [stray] = Object.entries(options).find(([name, value]) => value !== undefined && !names.includes(name)) ?? [];
  if (stray === undefined) return options;
  throw new DonewhenError("usage", `${call} has no option "${stray}".${suggest(stray, names)}`);
}
