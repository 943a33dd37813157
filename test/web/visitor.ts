import { CONTRACT } from "../service/served.ts";

export const TONE = { name: "the tone is right", review: "Is the note fit to send?" };
export const REVIEWED = { done: [...CONTRACT.done, TONE] };

/** A browser's part, without a browser: it keeps the cookie, and sends forms with their hidden fields. */
export function visitor(url, cookie = "") {
  async function send(path, form?, headers = {}) {
    const response = await fetch(url + path, {
      redirect: "manual",
      headers: { cookie, ...headers },
      ...(form && { method: "POST", body: new URLSearchParams(form) }),
    });
    const set = response.headers.getSetCookie().at(-1);
    if (set !== undefined) cookie = set.split(";")[0];
    const { status, headers: got } = response;
    return { status, headers: got, set, to: got.get("location"), text: await response.text() };
  }
  async function fields(path) {
    const hidden = (await send(path)).text.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g);
    return Object.fromEntries([...hidden].map(([, name, value]) => [name, value]));
  }
  /** What the first button of this name on a page would send. */
  async function answer(path, button, reason = "") {
    const { text } = await send(path);
    const [, value] = new RegExp(`name="answer" value="(${button}[^"]*)"`).exec(text);
    return { ...(await fields(path)), answer: value, [/<textarea name="([^"]+)"/.exec(text)[1]]: reason };
  }
  return { send, fields, answer, cookie: () => cookie };
}

export async function signedIn(url, token) {
  const person = visitor(url);
  await person.send("/sign-in", { token });
  return person;
}
