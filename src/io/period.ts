import { DonewhenError } from "../core/errors.ts";
import { parseDuration } from "../core/values/index.ts";

export interface PeriodFlags {
  /** A duration before now such as "7d", a day in UTC, or an ISO 8601 time. */
  readonly since?: string;
  /** The same. A day is included. */
  readonly until?: string;
}

const DAY = 86_400_000;
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

/** The two ends in ISO 8601. Null stands for an open one. */
export function periodOf(options: PeriodFlags): { since: string | null; until: string | null } {
  const since = momentOf("since", options.since);
  const until = momentOf("until", options.until);
  if (since !== null && until !== null && since > until) throw new DonewhenError("usage", "--since is after --until.");
  return { since, until };
}

function momentOf(flag: "since" | "until", text: string | undefined): string | null {
  if (text === undefined) return null;
  const ago = parseDuration(text);
  if (ago !== undefined) return new Date(Math.max(0, Date.now() - ago)).toISOString();
  const [, day, time, zone = "Z"] = MOMENT.exec(text) ?? [];
  const millis = Date.parse(`${day}T${time ?? "00:00"}${zone}`);
  // Date.parse takes 30 February for a day in March.
  if (Number.isNaN(millis) || !new Date(`${day}T00:00Z`).toISOString().startsWith(String(day))) {
    throw new DonewhenError("usage", `--${flag} takes 7d, 2026-03-01 or 2026-03-01T09:00Z, not "${text}".`);
  }
  return new Date(flag === "until" && time === undefined ? millis + DAY - 1 : millis).toISOString();
}
