import { readdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import {
  type Contract,
  ownersVariable,
  partsOf,
  type Source,
  splitReference,
  urlChecks,
} from "../core/contract/index.ts";
import { isFields, mapFields, type Value } from "../core/values/index.ts";
import { realPaths } from "../sandbox/index.ts";
import {
  decoded,
  environment,
  holdsCredential,
  replaceInBody,
  Secrets,
  sendsCredential,
  variablesOf,
} from "../sources/index.ts";

const URL_PASSWORD = /:\/\/[^:/\s]*:(\S+)@/;
// Anything shorter, such as "1" or "true", turns up by chance in text and in files that hold no credential.
const SHORTEST = 6;

interface OwnersCredentials {
  readonly variables: readonly string[];
  readonly files: readonly string[];
  /** The environment files, such as .env, that hold one of these credentials. */
  readonly envFiles: readonly string[];
}

const SIGNING_KEY = "DONEWHEN_SIGNING_KEY";
/** With these, an agent could sign, write the history of runs, forge a verdict's webhook or use the owner's model. */
const OWNERS_VARIABLES = [
  SIGNING_KEY,
  "DONEWHEN_DATABASE_URL",
  "DONEWHEN_TOKEN",
  "DONEWHEN_WEBHOOK_SECRET",
  "DONEWHEN_MODEL_KEY",
];
// A source's location may well name these, and an agent can hardly work without them.
const NO_CREDENTIAL = /^(?:HOME|PWD|USER|TMPDIR|DONEWHEN_(?:SLOT|REPEAT))$/;
// Where each driver looks for a password that the URL lacks.
const DRIVERS: Partial<Record<Source["kind"], { variables: string[]; files: string[] }>> = {
  postgres: { variables: ["PGPASSWORD", "PGPASSFILE"], files: [".pgpass"] },
  mysql: { variables: ["MYSQL_PWD"], files: [".my.cnf"] },
};
const LARGEST_ENV_FILE = 2 ** 20;

/**
 * Masks known credentials in what an agent said or a command printed, before it is judged and kept for ever: those that
 * the contract writes out, and those in the variables that it names.
 */
export function withoutCredentials<Data>(contract: Contract, data: Data): Data {
  const { sandbox, machine, notify } = contract;
  const sources = [...contract.sources, ...urlChecks(contract).map(({ server }) => server)];
  const own = environment();
  const named = [...OWNERS_VARIABLES, "PGPASSWORD", "MYSQL_PWD", ...sources.flatMap(variablesOf)];
  const granted = [...sandbox.agent.env, ...sandbox.checks.env, ...(machine?.env ?? [])];
  const inVariables = [...named.map((name) => [name, null] as const), ...granted].flatMap(([name, written]) => {
    const owners = ownersVariable(name, written);
    const value = (owners === undefined ? written : own[owners]) ?? "";
    const isSecret = holdsCredential(name) || holdsCredential(owners ?? name);
    const password = URL_PASSWORD.exec(value)?.[1] ?? "";
    return [isSecret ? value : "", password, decoded(password), ...credentialsIn(value)];
  });
  const inSources = sources.flatMap(writtenCredentials).flatMap((template) => {
    const parts = partsOf(template);
    const references = parts.flatMap((part) => ("reference" in part ? splitReference(part.reference) : []));
    if (references.length === 0) return template;
    return references.map(({ name, path }) => (name === "env" && own[path]?.trim()) || "");
  });
  const secrets = new Secrets();
  for (const secret of [...inVariables, ...inSources, ...notify]) if (secret.length >= SHORTEST) secrets.add(secret);
  return scrubbed(data as Value, secrets) as Data;
}

/** As written, so each may hold references. */
function writtenCredentials({ location, http, tables = [] }: Source): string[] {
  const requests = [http?.probe, ...tables.flatMap(({ endpoint }) => [endpoint, endpoint?.byKey])];
  const headers = Object.entries(http?.headers ?? {}).filter(([name]) => sendsCredential(name));
  const auth = http?.auth;
  return [
    ...credentialsIn([
      location,
      ...requests.flatMap((request) => (request ? [request.path, request.body ?? null] : [])),
    ]),
    ...headers.map(([, value]) => value.replace(/^\w+ +/, "")),
    ...(auth?.kind === "bearer" ? [auth.token] : []),
    ...(auth?.kind === "basic" ? [auth.password.length > 1 ? auth.password : auth.user] : []),
    ...(auth?.kind === "oauth2" ? [auth.clientSecret ?? "", auth.refreshToken ?? ""] : []),
  ];
}

function credentialsIn(value: Value): string[] {
  const found: string[] = [];
  replaceInBody(value, (text, isSure) => {
    if (isSure || /\d/.test(text)) found.push(text);
    return text;
  });
  return found;
}

/** Masks values only: the keys are donewhen's own field names. */
function scrubbed(value: Value, secrets: Secrets): Value {
  if (typeof value === "string") return secrets.scrub(value);
  if (Array.isArray(value)) return value.map((item) => scrubbed(item, secrets));
  return isFields(value) ? mapFields(value, (field) => scrubbed(field, secrets)) : value;
}

/** What lets donewhen into the sources and the ledger, and sign. `folders` are searched for files of variables. */
export function credentialsOf(sources: readonly Source[], folders: readonly string[]): OwnersCredentials {
  const kinds = [
    ...sources.map(({ kind }) => kind),
    ...(process.env.DONEWHEN_DATABASE_URL ? ["postgres" as const] : []),
  ];
  const drivers = kinds.flatMap((kind) => DRIVERS[kind] ?? []);
  const own = (source: Source): string[] => variablesOf(source).filter((name) => !NO_CREDENTIAL.test(name));
  const ofDrivers = [...OWNERS_VARIABLES, ...drivers.flatMap(({ variables }) => variables)];
  const secret = [...ofDrivers, ...sources.filter(({ kind }) => kind !== "sqlite" && kind !== "files").flatMap(own)];
  const values = secret.map((name) => process.env[name] ?? "").filter(({ length }) => length >= SHORTEST);
  const named = [SIGNING_KEY, ...(kinds.includes("postgres") ? ["PGPASSFILE"] : [])];
  return {
    variables: [...ofDrivers, ...sources.flatMap(own)],
    files: realPaths([
      ...named.map((name) => process.env[name] || undefined),
      ...drivers.flatMap(({ files }) => files.map((name) => join(homedir(), name))),
    ]),
    envFiles: values.length === 0 ? [] : realPaths(folders.flatMap((folder) => envFilesHolding(folder, values))),
  };
}

/** For a command that needs the sources' credentials, but runs code that an agent may have written. */
export function withoutOwnersKeys(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !OWNERS_VARIABLES.includes(name)));
}

function envFilesHolding(folder: string, values: readonly string[]): string[] {
  const holdsOne = (file: string): boolean => {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > LARGEST_ENV_FILE) return false;
    const bytes = readFileSync(file);
    // PowerShell's `>` writes UTF-16.
    return values.some((value) => bytes.includes(value) || bytes.includes(value, 0, "utf16le"));
  };
  return (ifReadable(() => readdirSync(folder)) ?? [])
    .filter((name) => /^\.env|\.env$/.test(name))
    .map((name) => join(folder, name))
    .filter((file) => ifReadable(() => holdsOne(file)));
}

/** An unreadable file gives no text. The agent runs as the same user, so it cannot read it either. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
