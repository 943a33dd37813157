import type { Context, Handler } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { DonewhenError } from "../../../core/errors.ts";
import { type Content, count, html, Markup, policyHash, withTerms } from "../../../report/index.ts";
import type { Env } from "../api/callers.ts";
import { faultOf } from "../http.ts";
import type { Service } from "../service.ts";
import { isWaiting, type RunIndex, type RunListing } from "./run-index.ts";
import { type Session, sessionOf } from "./session.ts";

export interface PageRequest {
  readonly context: Context<Env>;
  readonly service: Service;
  readonly session: Session;
  readonly listing: RunListing;
}

// The only script. Back may show a page from memory, with choices in its filters that were made for the next one.
const RESET_FILTERS = `addEventListener("pageshow", (event) => event.persisted && document.querySelector("form.filters").reset());`;

const HEADERS = {
  "content-security-policy": `default-src 'none'; script-src ${policyHash(RESET_FILTERS)}; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'`,
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-frame-options": "DENY",
};
const TITLES: Record<number, string> = { 403: "Not allowed", 404: "Not found", 409: "This has moved on" };

const SECTIONS = { "/": "Overview", "/runs": "Runs", "/reviews": "Reviews" };

/** What a page's handler returns. `documentOf` adds the layout that all pages share. */
export interface PageContent {
  readonly title: string;
  readonly body: Content;
  readonly status?: number;
  readonly section?: keyof typeof SECTIONS;
  readonly signedIn?: { readonly session: Session; readonly listing: RunListing };
}

export type UrlQuery = Readonly<Record<string, string | number | undefined>>;

/** A page that needs no sign-in. */
export function openPage(render: (context: Context<Env>) => Promise<PageContent | Response>): Handler<Env> {
  return async (context) => {
    for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
    const made = await render(context).catch((error: unknown) => errorPage(context, error));
    if (made instanceof Response) return made;
    return context.html(documentOf(made), (made.status ?? 200) as ContentfulStatusCode);
  };
}

/** A page for those who have signed in, with any role. */
export function page(index: RunIndex, render: (request: PageRequest) => Promise<PageContent | Response>): Handler<Env> {
  return openPage(async (context) => {
    const session = await sessionOf(context);
    if (session === undefined) {
      const { pathname, search } = new URL(context.req.url);
      const next = context.req.method === "POST" ? "/" : pathname + search;
      return context.redirect(link("/sign-in", { next: next === "/" ? undefined : next }), 303);
    }
    return pageFor(index, context, session, render);
  });
}

export async function pageFor(
  index: RunIndex,
  context: Context<Env>,
  session: Session,
  render: (request: PageRequest) => Promise<PageContent | Response>,
): Promise<PageContent | Response> {
  const listing = await index.listing();
  const request = { context, session, listing, service: context.var.service };
  const made = await render(request).catch((error: unknown) => errorPage(context, error));
  return made instanceof Response ? made : { ...made, signedIn: { session, listing } };
}

/** It needs no sign-in, which would only lead back to it. */
export function unknownPage(index: RunIndex): Handler<Env> {
  return openPage(async (context) => {
    const session = await sessionOf(context);
    const error = new DonewhenError("not_found", `There is no page at ${context.req.path}.`);
    return session ? pageFor(index, context, session, () => Promise.reject(error)) : errorPage(context, error);
  });
}

function errorPage(context: Context<Env>, error: unknown): PageContent {
  const { status, message } = faultOf(error);
  // For the request's line in the log.
  if (error instanceof Error) context.error = error;
  const title = TITLES[status] ?? "That did not work";
  const onward = context.var.caller
    ? html`Go to the <a href="/">overview</a> or the <a href="/runs">runs</a>.`
    : html`<a href="/sign-in">Sign in</a>`;
  return {
    title,
    status,
    body: html`<section class="panel narrow"><h1>${title}</h1><p>${message}</p><p>${onward}</p></section>`,
  };
}

function documentOf({ title, body, section, signedIn }: PageContent): string {
  const isPartial = signedIn?.listing.isComplete === false;
  const content = withTerms(html`${body}`);
  const script = content.text.includes('<form class="filters"') && new Markup(`<script>${RESET_FILTERS}</script>`);
  return html`<!doctype html>
    <html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title} · donewhen</title><link rel="stylesheet" href="/style.css"><link rel="icon" href="/icon.svg">${script}</head>
    <body><header class="top"><div><a class="brand" href="/">donewhen</a>${signedIn && menuView(signedIn, section)}</div></header>
    <main>${isPartial && html`<p class="notice poor" role="status">The history is still being read, newest first, so older runs are missing from lists and figures. Load the page again in a moment.</p>`}
    ${content}</main></body></html>`.text;
}

export function proofField({ proof }: Session): Markup {
  return html`<input type="hidden" name="proof" value="${proof}">`;
}

function menuView({ session, listing }: NonNullable<PageContent["signedIn"]>, section: PageContent["section"]): Markup {
  const waiting = listing.runs.filter(isWaiting).length;
  const links = Object.entries(SECTIONS).map(
    ([path, name]) =>
      html`<a href="${path}"${path === section && html` aria-current="page"`}>${name}${path === "/reviews" && waiting > 0 && html` <b>${count(waiting)}</b>`}</a>`,
  );
  const { name, id, role } = session.caller;
  return html`<nav aria-label="Sections">${links}</nav>
    <form method="post" action="/sign-out">${proofField(session)}<small>${name ?? id} · ${role}</small><button>Sign out</button></form>`;
}

/** A path with those parts of `query` that have a value. */
export function link(path: string, query: UrlQuery): string {
  const pairs = Object.entries(query).flatMap(([name, value]): [string, string][] =>
    value === undefined || value === "" ? [] : [[name, String(value)]],
  );
  return pairs.length === 0 ? path : `${path}?${new URLSearchParams(pairs)}`;
}
