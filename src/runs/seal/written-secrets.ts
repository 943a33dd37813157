import type { Contract } from "../../contract/contract.ts";
import type { Source } from "../../contract/source.ts";
import { isServer } from "../../sources/location.ts";
import { namesCredential } from "../../sources/secrets.ts";
import { textOf } from "../../values/json.ts";
import { type Fields, isFields, type Value } from "../../values/value.ts";

interface WrittenSecret {
  /** The keys and list indexes that lead to it, from the top of the contract. */
  readonly steps: readonly string[];
  readonly value: string;
  /** What stands in its place. The contract stays valid with it. */
  readonly mask: string;
}

const MASK = "(encrypted)";
const ONLY_A_VARIABLE = /^(?:Bearer |Basic |token )?\$\{env\.[^{}]+\}$/;
const HAS_LOGIN = /:\/\/[^/]+@/;
const IN_URL = /(?<=[?&])([^=&?#]+)=([^&#]+)|(?<=\/\/)[^/]+(?=@)/g;

/** The settings of a contract, as written, that may hold a credential. */
export function writtenSecrets({ sources }: Contract, document: Fields): WrittenSecret[] {
  return leavesOf(document, []).flatMap(({ steps, written }) => {
    const [section, name, ...rest] = steps;
    if (section === "notify") return webhookSecret(steps, textOf(written));
    const source = section === "sources" ? sources.find((candidate) => candidate.name === name) : undefined;
    const isGranted = section === "sandbox" && rest[0] === "env" && rest.length === 2;
    const takesNumbers = isGranted || rest[0] === "headers" || rest[0] === "auth";
    if (written === null || (typeof written !== "string" && !takesNumbers)) return [];
    const value = textOf(written);
    if (isGranted) return namesCredential(rest[1] ?? "") || HAS_LOGIN.test(value) ? { steps, value, mask: MASK } : [];
    const mask = source === undefined || ONLY_A_VARIABLE.test(value) ? value : maskOf(source, rest, value);
    return mask === value ? [] : { steps, value, mask };
  });
}

/** The path of a webhook's URL is often all that is needed to post to it. */
function webhookSecret(steps: readonly string[], url: string): WrittenSecret | [] {
  const mask = `${new URL(url).origin}/${MASK}`;
  return mask === url ? [] : { steps, value: url, mask };
}

function maskOf(source: Source, steps: readonly string[], value: string): string {
  const [key, name = ""] = [steps[0], steps.at(-1)];
  if (key === source.kind) return isServer(source) ? MASK : value;
  if (key === "headers" || key === "auth" || key === "refresh") return name === "client_auth" ? value : MASK;
  // What was asked for is part of the evidence, so a request keeps all but its credentials.
  const request = key === "tables" ? steps.slice(2) : steps;
  if (!["probe", "get", "search", "body", "by_key"].includes(request[0] ?? "") || request[1] === "expect") return value;
  if (request.includes("body")) return request.some(namesCredential) ? MASK : value;
  return value.replace(IN_URL, (found, param?: string, given = "") => {
    if (param === undefined) return MASK;
    return namesCredential(param) && !ONLY_A_VARIABLE.test(given) ? `${param}=${MASK}` : found;
  });
}

function leavesOf(value: Value, steps: readonly string[]): { steps: readonly string[]; written: Value }[] {
  if (!isFields(value) && !Array.isArray(value)) return [{ steps, written: value }];
  return Object.entries(value).flatMap(([key, member]) => leavesOf(member, [...steps, key]));
}
