import type { HonoRequest } from "hono";
import { etag } from "hono/etag";
import type { App } from "../api/route.ts";
import { findingsDownload, findingsPage } from "./findings-page.ts";
import { overviewPage } from "./overview-page.ts";
import { openPage, page, unknownPage } from "./page.ts";
import { answering } from "./review-answer.ts";
import { reviewsPage } from "./reviews-page.ts";
import type { RunIndex } from "./run-index.ts";
import { runListPage } from "./run-list-page.ts";
import { keyDownload, receiptDownload, runPage } from "./run-page.ts";
import { signInPage, takeSignIn, takeSignOut } from "./sign-in-page.ts";
import { ICON, WEB_STYLE } from "./style.ts";

const ASSETS = [
  ["/style.css", "text/css; charset=utf-8", WEB_STYLE],
  ["/icon.svg", "image/svg+xml", ICON],
] as const;

/** The pages for people. They take a session's cookie and never a bearer token, and the API the reverse. */
export function webRoutes(app: App, index: RunIndex): void {
  for (const [path, type, text] of ASSETS)
    app.get(path, etag(), (context) => context.body(text, 200, { "content-type": type, "cache-control": "no-cache" }));
  app.get("/sign-in", openPage(signInPage));
  app.post("/sign-in", openPage(takeSignIn));
  app.post("/sign-out", page(index, takeSignOut));
  app.get("/", page(index, overviewPage));
  app.get("/runs", page(index, runListPage));
  app.get("/findings", page(index, findingsPage));
  app.get("/findings.csv", page(index, findingsDownload));
  app.get("/runs/:id", page(index, runPage));
  app.get("/runs/:id/receipt", page(index, receiptDownload));
  app.post("/runs/:id", answering(index, runPage));
  app.get("/key.pem", page(index, keyDownload));
  app.post("/reviews", answering(index, reviewsPage));
  app.get("/reviews", page(index, reviewsPage));
  const unknown = unknownPage(index);
  app.get("*", (context, next) => (isOfProgram(context.req) ? next() : unknown(context, next)));
}

/** These go on to the API's routes, and to its answer for an unknown one. */
function isOfProgram(request: HonoRequest): boolean {
  const wantsJson =
    request.header("accept")?.includes("json") || request.header("authorization")?.startsWith("Bearer ");
  return wantsJson === true || /^\/(?:v\d+|mcp|openapi\.json)(?:\/|$)/.test(request.path);
}
