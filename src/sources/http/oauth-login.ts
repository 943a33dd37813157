import type { HttpSettings, OAuth } from "../../contract/http.ts";
import { fillText } from "../../contract/template.ts";
import { isFields } from "../../values/value.ts";
import { unreadable } from "../unreadable.ts";
import type { Credentials } from "./credentials.ts";
import { exchange } from "./exchange.ts";
import { explained } from "./explained.ts";
import { jsonOf, refusalOf } from "./read-reply.ts";
import { urlUnder } from "./request-url.ts";
import type { SharedState } from "./shared-state.ts";
import type { TokenShelf } from "./token-shelf.ts";
import { TokenStore, type Tokens } from "./token-store.ts";
import { withRetries } from "./with-retries.ts";

const [EXPIRY_MARGIN, UNSTATED_LIFE, MAX_ANSWER] = [30_000, 600_000, 1e6];

/** Gives the Authorization header. */
export interface Login {
  header(): Promise<string>;
  /** Present where a header that the server has refused can be replaced. */
  forget?(): void;
}

export interface LoginContext {
  readonly base: URL;
  readonly settings: HttpSettings;
  readonly credentials: Credentials;
  readonly state: SharedState;
  readonly shelf: TokenShelf;
}

export function oauthLogin(written: OAuth, context: LoginContext): Login {
  const { credentials, settings, shelf } = context;
  const client: OAuth = {
    ...written,
    tokenUrl: urlUnder(context.base, fillText(written.tokenUrl, credentials.lookup)).href,
    clientId: fillText(written.clientId, credentials.lookup),
    clientSecret: written.clientSecret && credentials.secret(written.clientSecret),
    refreshToken: written.refreshToken && credentials.secret(written.refreshToken),
    scope: written.scope && fillText(written.scope, credentials.lookup),
  };
  const store = new TokenStore(shelf, JSON.stringify(client));
  let [current, refused]: [Tokens?, string?] = [];
  const isGood = ({ access, expiresAt }: Tokens): boolean => access !== refused && expiresAt > Date.now();
  const renew = (old?: Tokens): Promise<Tokens> =>
    explained("the OAuth token request", () => requestTokens(client, old?.refresh ?? client.refreshToken, context));
  return {
    async header() {
      if (current === undefined || !isGood(current)) current = await store.get(isGood, renew, settings.timeout * 3);
      credentials.hide(current.refresh ?? "");
      return `Bearer ${credentials.hide(current.access)}`;
    },
    forget() {
      refused = current?.access;
    },
  };
}

async function requestTokens(client: OAuth, refresh: string | undefined, context: LoginContext): Promise<Tokens> {
  const { credentials, settings } = context;
  const { clientId, clientSecret, scope, clientAuth } = client;
  const form = new URLSearchParams({
    grant_type: refresh === undefined ? "client_credentials" : "refresh_token",
    ...(refresh && { refresh_token: credentials.hide(refresh) }),
    ...(scope && { scope }),
    ...(clientAuth === "body" && { client_id: clientId, ...(clientSecret && { client_secret: clientSecret }) }),
  });
  const headers = {
    accept: "application/json",
    "content-type": "application/x-www-form-urlencoded",
    ...(clientAuth === "basic" && {
      authorization: credentials.basic(encodeURIComponent(clientId), encodeURIComponent(clientSecret ?? "")),
    }),
  };
  let received = 0;
  const count = (bytes: number): void => {
    received += bytes;
    if (received > MAX_ANSWER) throw unreadable("the answer is far too large for a token. Check token_url.");
  };
  const outgoing = { url: new URL(client.tokenUrl), headers, body: form.toString() };
  const reply = await withRetries(() => exchange(outgoing, { timeout: settings.timeout, count }), settings.retries);
  if (reply.status < 200 || reply.status > 299) throw unreadable(refusalOf(reply, credentials));
  const answer = jsonOf(reply);
  if (!isFields(answer) || typeof answer.access_token !== "string" || !/^[!-~]+$/.test(answer.access_token)) {
    throw unreadable("the answer has no access_token. Check token_url and the client's credentials.");
  }
  const life = Number(answer.expires_in) * 1000 || UNSTATED_LIFE;
  return {
    access: answer.access_token,
    expiresAt: Date.now() + life - Math.min(EXPIRY_MARGIN, life / 2),
    refresh: refresh !== undefined && typeof answer.refresh_token === "string" ? answer.refresh_token : refresh,
  };
}
