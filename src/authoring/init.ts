import { writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { stringify } from "yaml";
import { compileSource, hasStructure, type SourceKind, STRUCTURE_TABLE } from "../core/contract/index.ts";
import { DonewhenError, messageOf, suggest, systemCodeOf } from "../core/errors.ts";
import { foldName } from "../core/values/index.ts";
import { Database } from "../io/index.ts";
import { firstFields, ownKey } from "../observe/index.ts";
import { packageRoot } from "../sandbox/index.ts";
import { isServer, locationOf, openSource } from "../sources/index.ts";
import { anyApi, hubspot, jira, salesforce, servicenow, stripe, zendesk } from "./vendors.ts";

interface InitSource {
  readonly kind: SourceKind;
  readonly location: string;
}

interface Starter {
  readonly kind: SourceKind;
  readonly location: string;
  readonly tables: readonly StarterTable[];
}

interface StarterTable {
  readonly name: string;
  readonly key: readonly string[];
  readonly fields: readonly string[];
}

const CLOCK_FIELD = /^(?:last|sys)?(?:updated?|modified)(?:at|on|date|time)?$|^systemmodstamp$/;
const STATE_FIELD = /status|state|stage|^text$/;

const EXAMPLE_TABLES: readonly StarterTable[] = [
  { name: "tickets", key: ["id"], fields: ["id", "status", "updated_at"] },
  { name: "refunds", key: ["id"], fields: ["id"] },
];

const VENDORS = new Map(Object.entries({ hubspot, jira, salesforce, servicenow, stripe, zendesk }));

/** A commented contract from its task on, with the tables and keys of `from` if given. */
export async function sourceContract(from: InitSource | undefined, vendor?: string): Promise<string> {
  return vendor !== undefined || from?.kind === "http" ? apiContract(vendor, from?.location) : starterFor(from);
}

/** Writes a contract to start from, and gives its file. It never overwrites. */
export function writeStarter(nameOrFile: string, body: string): string {
  const file = /\.ya?ml$/i.test(nameOrFile) ? nameOrFile : `${nameOrFile}.done.yaml`;
  const text = contractHead(basename(file).replace(/(\.done)?\.ya?ml$/i, ""), schemaFor(file)) + body;
  try {
    writeFileSync(file, text, { flag: "wx" });
  } catch (error) {
    const cause = systemCodeOf(error) === "EEXIST" ? "it exists already. Choose another name" : messageOf(error);
    throw new DonewhenError("usage", `Cannot write ${file}: ${cause}.`);
  }
  return file;
}

async function starterFor(from: InitSource | undefined): Promise<string> {
  // A URL may hold a password, which has no place in a file that will be committed.
  const isUrl = from !== undefined && isServer(from) && !from.location.startsWith("${env.");
  return starterContract({
    kind: from?.kind ?? "sqlite",
    location: isUrl ? "${env.DATABASE_URL}" : (from?.location ?? "app.db"),
    tables: from === undefined ? EXAMPLE_TABLES : await tablesOf(from),
  });
}

/** A relative path where donewhen is installed in this project, so that the line also works for the rest of a team. */
function schemaFor(contract: string): string {
  const schema = join(packageRoot(), "schema", "contract.schema.json");
  const isLocal = schema.startsWith(resolve("node_modules"));
  return isLocal ? relative(dirname(contract), schema).replaceAll(sep, "/") : pathToFileURL(schema).href;
}

async function tablesOf({ kind, location }: InitSource): Promise<StarterTable[]> {
  const source = compileSource("app", { [kind]: location }, { params: [] });
  const { target, scrub } = locationOf(source, { run: "", params: {} }, process.cwd());
  const database = new Database(":memory:");
  const tables: StarterTable[] = [];
  try {
    const reader = await openSource(source, { target, database, skipPaths: [], settingsFor: () => ({}) });
    try {
      for (const { name, alias } of reader.catalog.filter(({ view }) => !view)) {
        const scan = await reader.scan(name);
        const fields = scan.naming === "none" ? await firstFields(scan) : scan.fields;
        tables.push({ name: alias ?? name, fields, key: ownKey(source, { primaryKey: scan.primaryKey, fields }) });
      }
    } finally {
      await reader.close();
    }
  } catch (error) {
    throw new DonewhenError("source_unreadable", `Cannot read the source: ${scrub(messageOf(error))}`);
  } finally {
    database.close();
  }
  if (tables.length === 0) throw new DonewhenError("source_unreadable", "The source has no tables to watch.");
  return tables;
}

/** `schema` is the schema file, as the contract's editor will find it. */
function contractHead(name: string, schema: string): string {
  return `# yaml-language-server: $schema=${schema}\ndonewhen: 1\nname: ${inline(name)}\n`;
}

/** A commented contract, from its task on, that is valid as it stands, for the owner to make their own. */
function starterContract({ kind, location, tables }: Starter): string {
  const stateOf = ({ fields }: StarterTable): string | undefined =>
    fields.find((field) => STATE_FIELD.test(foldName(field)));
  const main =
    tables.find((table) => table.key.length > 0 && stateOf(table)) ?? tables.find(({ key }) => key.length > 0);
  const target = main ?? tables[0] ?? { name: "TABLE", key: [], fields: [] };
  const [id = target.fields[0] ?? "id"] = target.key;
  const state = stateOf(target) ?? target.fields.find((field) => field !== id) ?? id;
  const record = inline(`app.${target.name}`);
  return `task: Say here what the agent must do for \${id}.   # all that the agent is shown
params: { id: string }   # given as --param id=…

sources:
  app:
    ${kind}: ${inline(location)}   # or one of: sqlite, postgres, mysql, export, files, http
    tables:   # only these are watched. Leave the list out to watch all
${tables.map(tableLine).join("\n")}

# What must be true afterwards. Any change that no check explains fails the run.
done:
  - name: the record is in its new state
    record: ${record}
    where: ${inline({ [id]: "${id}" })}
    expect: ${inline({ [state]: "the new value" })}

# What must never happen. Once a check has seen it, the run stays failed.
never:
  - name: nothing is deleted
    record: ${record}
    change: deleted

# What else may change.
# allow:
#   - { record: ${record}, fields: [a_field, another] }
${hasStructure({ kind }) ? `#   - { record: app.${STRUCTURE_TABLE}, where: { kind: index } }   # columns, indexes, triggers and the like\n` : ""}`;
}

function tableLine({ name, key, fields }: StarterTable): string {
  const ignore = fields.filter((field) => CLOCK_FIELD.test(foldName(field)));
  const settings = { key: key.length === 1 ? key[0] : key, ...(ignore.length > 0 && { ignore }) };
  return `      ${inline(name)}: ${inline(settings)}${key.length === 0 ? "   # no key found: name one if it has one" : ""}`;
}

/** YAML on one line, quoted wherever a name from the source needs it. */
function inline(value: unknown): string {
  if (typeof value === "string")
    return /^[\w./][\w./-]*$/.test(value) ? stringify(value).trim() : JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  const members = Object.entries(value as object).map(([key, member]) => `${inline(key)}: ${inline(member)}`);
  return `{ ${members.join(", ")} }`;
}

/** A commented contract from its task on: a vendor's, or one for any API. */
function apiContract(vendor: string | undefined, url: string | undefined): string {
  const write = vendor === undefined ? anyApi : VENDORS.get(vendor.toLowerCase());
  if (write === undefined) {
    throw new DonewhenError(
      "usage",
      `There is no ready contract for "${vendor}".${suggest(vendor ?? "", [...VENDORS.keys()])}`,
    );
  }
  if (url?.trim() === "") throw new DonewhenError("usage", "--http takes a URL, such as https://api.example.com.");
  if (url !== undefined && /[@?]/.test(url)) {
    throw new DonewhenError(
      "usage",
      "--http takes a URL without a login or a query. Credentials go under auth in the file.",
    );
  }
  return write(url && JSON.stringify(url));
}
