import {
  fillText,
  type Lookup,
  partsOf,
  type RunValues,
  runLookup,
  splitReference,
} from "../../core/contract/index.ts";
import type { Fields } from "../../core/values/index.ts";
import { readVariable } from "../environment.ts";
import { holdsCredential, replaceInBody, replaceInText, Secrets } from "../secrets.ts";

// Shorter text turns up in records by chance.
const SHORTEST_IN_ROWS = 6;
const EVERYDAY_HEADER = /^(?:accept|content-|user-agent|cache-control|prefer|.*version$)/;
const PLAIN_WORD = /^[a-z]{1,11}$/i;
const KEY_IN_URL = /(?<=[/=])(?=[\w:.~%-]*\d)[\w:.~%-]{16,}/g;

/** Fills in a source's settings, and remembers what must be kept out of messages and rows. */
export class Credentials {
  private readonly inMessages = new Secrets();
  private readonly inRows = new Secrets();
  private readonly fromRows = new Set<string>();
  private readonly values: RunValues;
  private readonly compared: string;

  /**
   * Text in `compared` is never masked in rows. That would change verdicts, and hide nothing, as the contract is stored
   * too.
   */
  constructor(values: RunValues, compared: string) {
    this.values = values;
    this.compared = compared;
  }

  /** Fills in a reference. A variable's value is masked in messages, and also in rows if it is a credential or a URL. */
  readonly lookup: Lookup = (reference, inText) => {
    const { name, path } = splitReference(reference);
    if (name !== "env") return runLookup(this.values)(reference, inText);
    // A token read from a file usually brings the file's last newline.
    const value = readVariable(path).replace(/[\r\n]+$/, "");
    const mask = `\${${reference}}`;
    if (holdsCredential(path)) this.hide(value);
    else if (value.includes("://")) this.hide(value, mask);
    else this.inMessages.add(value, mask);
    return value;
  };

  hide(secret: string, mask?: string): string {
    this.inMessages.add(secret, mask);
    if (secret.length >= SHORTEST_IN_ROWS && !this.compared.includes(secret)) this.inRows.add(secret, mask);
    return secret;
  }

  secret(template: string): string {
    for (const part of partsOf(template)) {
      if ("reference" in part && part.reference.startsWith("env."))
        this.hide(String(this.lookup(part.reference, true)));
    }
    return this.hide(fillText(template, this.lookup));
  }

  header(name: string, template: string): string {
    if (EVERYDAY_HEADER.test(name)) return fillText(template, this.lookup).trim();
    const value = this.secret(template).trim();
    // A server may repeat a part alone: the token without "Bearer", one cookie, or a basic login decoded.
    const [, scheme = "", token = ""] = /^(\w+) +(\S+)$/.exec(value) ?? [];
    this.hide(token);
    for (const [, part = ""] of value.matchAll(/="?([^\s;,"=]+)/g)) this.hide(part);
    if (scheme.toLowerCase() === "basic") {
      const [user = "", ...password] = Buffer.from(token, "base64").toString().split(":");
      this.basic(user, password.join(":"));
    }
    return value;
  }

  /** The header for a user and a password. Some APIs take their key as the user, with next to no password. */
  basic(user: string, password: string): string {
    this.hide(password.length > 1 ? password : user);
    return `Basic ${this.hide(Buffer.from(this.hide(`${user}:${password}`)).toString("base64"))}`;
  }

  /** Learns the variables of a setting that was filled in elsewhere. */
  learnVariables(template: string): void {
    fillText(template, this.lookup);
  }

  /** Learns the credentials in the source's URL or the token's, where a key may stand in the path or under any name. */
  hideInAddress({ pathname, search }: URL): void {
    this.hideInRequest(pathname + search);
    for (const [key] of (pathname + search).matchAll(KEY_IN_URL)) this.inMessages.add(key);
  }

  hideInRequest(path: string, body: Fields = {}): void {
    const learn = (text: string, isSure: boolean): string => {
      if (this.fromRows.has(text) || /\$\{(?:env|row|parent|where)\./.test(text)) return text;
      // Such as the "bearer" of { auth: { type: bearer } }, which rows may hold for reasons of their own.
      if (!isSure && PLAIN_WORD.test(text)) this.inMessages.add(text);
      else this.hide(text);
      return text;
    };
    replaceInText(path, learn);
    replaceInBody(body, learn);
  }

  /**
   * Marks text that came from a row as no credential, even where it is sent back under a name such as `session_id` or
   * `key`.
   */
  markAsData(text: string): void {
    this.fromRows.add(text);
  }

  message(text: string): string {
    return this.inMessages.scrub(text);
  }

  row(fields: Fields): Fields {
    return this.inRows.scrubValue(fields) as Fields;
  }
}
