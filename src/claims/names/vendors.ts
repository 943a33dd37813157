import { type Fields, isTimezone } from "../../core/values/index.ts";
import { stemSet } from "./stems.ts";

interface IdPrefix {
  readonly prefix: string;
  readonly kind: string;
  /** The vendor's API takes amounts in the currency's smallest unit. */
  readonly takesMinorUnits?: boolean;
}

/** Words in the names of tools and files that say whose they are, and not what they are about. */
export const VENDORS = stemSet(`mcp api tool function crm batch bulk many zendesk salesforce sf sfdc stripe jira
  atlassian hubspot servicenow snow github gitlab linear shopify freshdesk intercom`);

/** Stripe's ids and ServiceNow's numbers. */
const ID_PREFIXES: readonly IdPrefix[] = [
  { prefix: "ch_", kind: "charge", takesMinorUnits: true },
  { prefix: "pi_", kind: "payment", takesMinorUnits: true },
  { prefix: "re_", kind: "refund", takesMinorUnits: true },
  { prefix: "in_", kind: "invoice", takesMinorUnits: true },
  { prefix: "sub_", kind: "subscription", takesMinorUnits: true },
  { prefix: "cus_", kind: "customer", takesMinorUnits: true },
  { prefix: "INC0", kind: "incident" },
];

/** What an export with no telling name holds, if it has a column for each pattern. */
export const KINDS_BY_COLUMNS = [
  {
    kind: "ticket",
    columns: [/^(?:subject|summary|shortdescription)$/, /^(?:status|state)$/, /^(?:requester|assigne|priority)/],
  },
  { kind: "contact", columns: [/^firstname$/, /^lastname$/, /^email/] },
];

/** Codes that an API takes and its exports show as words: ServiceNow's incident states. */
export const STATUS_CODES: ReadonlyMap<string, Readonly<Record<string, string>>> = new Map([
  ["incident", { 1: "New", 2: "In Progress", 3: "On Hold", 6: "Resolved", 7: "Closed", 8: "Canceled" }],
]);

/** ServiceNow and others cut an export off at this many rows. */
export const EXPORT_LIMIT = 10_000;

export function vendorOfId(id: string): IdPrefix | undefined {
  return ID_PREFIXES.find(({ prefix }) => id.startsWith(prefix));
}

/** Google's and Microsoft's calendars write a time as `{ dateTime, timeZone }`. */
export function zoneBeside({ dateTime, timeZone }: Fields): string | undefined {
  return typeof dateTime === "string" && typeof timeZone === "string" && isTimezone(timeZone) ? timeZone : undefined;
}
