import type { Place } from "./problem.ts";
import type { Condition } from "./selector.ts";
import type { Source } from "./source.ts";

/** A GET request, whose answer must meet `expect`. */
export interface UrlCheck {
  readonly kind: "url";
  /** "done.2": how evidence names the answer. */
  readonly id: string;
  readonly name: string;
  readonly hint?: string;
  /** The URL is its location, so that references are filled in and a service's rules apply as for any API. */
  readonly server: Source;
  readonly expect: readonly Condition[];
  readonly timeout: number;
  readonly at: Place;
}

/** Whether a condition reads `json`, or a path in it. */
export function readsJson({ field }: Condition): boolean {
  return field === "json" || field.startsWith("json.");
}
