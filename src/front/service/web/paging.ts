import { DonewhenError } from "../../../core/errors.ts";
import { type Content, count, html } from "../../../report/index.ts";
import { readRun, type ServedRun } from "../served-run.ts";
import { link, type PageRequest, type UrlQuery } from "./page.ts";
import type { IndexedRun } from "./run-index.ts";

interface ListPaging {
  readonly size: number;
  readonly isOldestFirst?: boolean;
  readonly query: UrlQuery;
}

/** Cuts one page out of a list. `?at=` names the first run and not an offset, so new runs do not shift the pages. */
export async function pageOf(
  { context, service }: PageRequest,
  all: readonly IndexedRun[],
  { size, isOldestFirst, query }: ListPaging,
): Promise<{ runs: ServedRun[]; pager: Content }> {
  const at = context.req.query("at");
  if (at !== undefined && !/^\d+$/.test(at)) throw new DonewhenError("usage", `There is no page "${at}".`);
  const found = at === undefined ? 0 : all.findIndex(({ seq }) => (isOldestFirst ? seq >= +at : seq <= +at));
  const start = found < 0 ? Math.max(0, all.length - size) : found;
  const runs = await Promise.all(all.slice(start, start + size).map(({ id }) => readRun(service.home.ledger, id)));

  const to = (place: number): string =>
    link(context.req.path, { ...query, at: place > 0 ? all[place]?.seq : undefined });
  const [back, on] = isOldestFirst ? ["Older", "Newer"] : ["Newer", "Older"];
  const pager = html`<nav class="pager" aria-label="Pages"><small>${count(start + 1)} to ${count(start + runs.length)} of ${count(all.length)}</small>
    ${start > 0 && html`<a class="button" rel="prev" href="${to(start - size)}">${back}</a>`}
    ${start + size < all.length && html`<a class="button" rel="next" href="${to(start + size)}">${on}</a>`}</nav>`;
  return { runs, pager: runs.length < all.length && pager };
}
