import { stringify } from "yaml";
import { compileSource, type SourceKind } from "../../core/contract/index.ts";
import { DonewhenError, messageOf } from "../../core/errors.ts";
import { foldName } from "../../core/values/index.ts";
import { Database } from "../../io/index.ts";
import { firstFields, ownKey } from "../../observe/index.ts";
import { isServer, locationOf, openSource, type StructurePart } from "../../sources/index.ts";
import { isClockField, isIdField, isNamedAfter } from "../fields.ts";

export interface InitSource {
  readonly kind: SourceKind;
  readonly location: string;
}

/** What a contract to start from knows of its source. */
export interface Starter extends InitSource {
  readonly tables: readonly StarterTable[];
}

export interface StarterTable {
  readonly name: string;
  readonly key: readonly string[];
  readonly fields: readonly string[];
  readonly links: readonly TableLink[];
}

/** A foreign key. `fields[i]` holds the value of `to[i]` in the other table. */
export interface TableLink {
  readonly fields: readonly string[];
  readonly table: string;
  readonly to: readonly string[];
}

type Unlinked = Omit<StarterTable, "links">;

const STATE_FIELD = /status|state|stage|^text$/;
const FOREIGN_KEY = /^FOREIGN KEY ?\((.+?)\) REFERENCES ((?:"[^"]*"|`[^`]*`|[^\s("`])+)(?: ?\((.+?)\))?/i;

export async function readStarter(from: InitSource): Promise<Starter> {
  // A URL may hold a password, which has no place in a file that will be committed.
  const isUrl = isServer(from) && !from.location.startsWith("${env.");
  return { kind: from.kind, location: isUrl ? "${env.DATABASE_URL}" : from.location, tables: await tablesOf(from) };
}

async function tablesOf({ kind, location }: InitSource): Promise<StarterTable[]> {
  const source = compileSource("app", { [kind]: location }, { params: [] });
  const { target, scrub } = locationOf(source, { run: "", params: {} }, process.cwd());
  const database = new Database(":memory:");
  const tables: Unlinked[] = [];
  let parts: readonly StructurePart[];
  try {
    const reader = await openSource(source, { target, database, skipPaths: [], settingsFor: () => ({}) });
    try {
      for (const { name, alias } of reader.catalog.filter(({ view }) => !view)) {
        const scan = await reader.scan(name);
        const fields = scan.naming === "none" ? await firstFields(scan) : scan.fields;
        tables.push({ name: alias ?? name, fields, key: ownKey(source, { primaryKey: scan.primaryKey, fields }) });
      }
      parts = (await reader.structure?.())?.parts() ?? [];
    } finally {
      await reader.close();
    }
  } catch (error) {
    throw new DonewhenError("source_unreadable", `Cannot read the source: ${scrub(messageOf(error))}`);
  } finally {
    database.close();
  }
  if (tables.length === 0) throw new DonewhenError("source_unreadable", "The source has no tables to watch.");
  return tables.map((table) => ({ ...table, links: linksOf(table, tables, parts) }));
}

/** The keys that the table declares, and the fields that are named as if they were one. */
function linksOf(table: Unlinked, tables: readonly Unlinked[], parts: readonly StructurePart[]): TableLink[] {
  const bare = (spelt: string): string => foldName(spelt.replace(/["`]/g, ""));
  const among = (names: readonly string[], list: string): string[] =>
    list.split(",").flatMap((spelt) => names.find((name) => foldName(name) === bare(spelt)) ?? []);
  const declared = parts.flatMap((part): TableLink | [] => {
    const [, own = "", target = "", theirs] =
      (part.table === table.name && FOREIGN_KEY.exec(part.definition ?? "")) || [];
    const other = tables.find(({ name }) =>
      [target, target.replace(/^public\./, "")].map(bare).includes(foldName(name)),
    );
    if (other === undefined) return [];
    const fields = among(table.fields, own);
    const to = theirs === undefined ? other.key : among(other.fields, theirs);
    return fields.length > 0 && fields.length === to.length ? { fields, table: other.name, to } : [];
  });
  const named = table.fields.flatMap((field): TableLink | [] => {
    if (!isIdField(field) || declared.some(({ fields }) => fields.includes(field))) return [];
    const other = tables.find(({ name, key }) => name !== table.name && key.length === 1 && isNamedAfter(field, name));
    return other === undefined ? [] : { fields: [field], table: other.name, to: other.key };
  });
  return [...declared, ...named];
}

export function stateOf({ fields }: StarterTable): string | undefined {
  return fields.find((field) => STATE_FIELD.test(foldName(field)));
}

export function clockFields({ fields }: StarterTable): string[] {
  return fields.filter(isClockField);
}

export function tableLine(table: StarterTable): string {
  const { name, key } = table;
  const ignore = clockFields(table);
  const settings = { key: key.length === 1 ? key[0] : key, ...(ignore.length > 0 && { ignore }) };
  return `      ${inline(name)}: ${inline(settings)}${key.length === 0 ? "   # no key found: name one if it has one" : ""}`;
}

/** YAML on one line, quoted wherever a name from the source needs it. */
export function inline(value: unknown): string {
  if (typeof value === "string")
    return /^[\w./][\w./-]*$/.test(value) ? stringify(value).trim() : JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  const members = Object.entries(value as object).map(([key, member]) => `${inline(key)}: ${inline(member)}`);
  return `{ ${members.join(", ")} }`;
}
