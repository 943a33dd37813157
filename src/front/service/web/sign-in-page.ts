import type { Context } from "hono";
import { type Content, html } from "../../../report/index.ts";
import type { Env } from "../api/callers.ts";
import { faultOf } from "../http.ts";
import type { PageContent, PageRequest } from "./page.ts";
import { readForm, requireProof, sessionOf, signIn, signOut } from "./session.ts";

const OWN_PAGE = /^\/(?:runs(?:\/run-[0-9a-f]+)?|reviews|findings)?(?:\?[!-~]*)?$/;

export async function signInPage(context: Context<Env>): Promise<PageContent | Response> {
  const next = ownPage(context.req.query("next"));
  return (await sessionOf(context)) ? context.redirect(next, 303) : signInForm(next, false);
}

export async function takeSignIn(context: Context<Env>): Promise<PageContent | Response> {
  const form = await readForm(context);
  const next = ownPage(form.get("next"));
  try {
    await signIn(context, form.get("token")?.trim() ?? "");
    return context.redirect(next, 303);
  } catch (error) {
    const { status, message } = faultOf(error);
    if (status >= 500) throw error;
    return { ...signInForm(next, html`<p class="notice bad" role="alert">${message}</p>`), status };
  }
}

export async function takeSignOut({ context, session }: PageRequest): Promise<Response> {
  requireProof(await readForm(context), session);
  await signOut(context, session);
  return context.redirect("/sign-in", 303);
}

/** Where to go next. A link must not be able to send someone from here to another site. */
function ownPage(given: string | null | undefined): string {
  return given && OWN_PAGE.test(given) ? given : "/";
}

function signInForm(next: string, refusal: Content): PageContent {
  const body = html`<form class="panel narrow" method="post" action="/sign-in"><h1>Sign in</h1>${refusal}
    <input type="hidden" name="next" value="${next}">
    <label>Token <input name="token" type="password" autocomplete="current-password" required autofocus></label>
    <button class="primary">Sign in</button>
    <p class="small">The owner makes one with <code>donewhen token create --role reviewer</code></p></form>`;
  return { title: "Sign in", body };
}
