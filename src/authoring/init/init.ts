import { writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { hasStructure, STRUCTURE_TABLE } from "../../core/contract/index.ts";
import { DonewhenError, messageOf, suggest, systemCodeOf } from "../../core/errors.ts";
import { packageRoot } from "../../sandbox/index.ts";
import {
  type InitSource,
  inline,
  readStarter,
  type Starter,
  type StarterTable,
  stateOf,
  tableLine,
} from "./starter.ts";
import { anyApi, hubspot, jira, salesforce, servicenow, stripe, zendesk } from "./vendors.ts";

const EXAMPLE_TABLES: readonly StarterTable[] = [
  { name: "tickets", key: ["id"], fields: ["id", "status", "updated_at"], links: [] },
  { name: "refunds", key: ["id"], fields: ["id"], links: [] },
];

const VENDORS = new Map(Object.entries({ hubspot, jira, salesforce, servicenow, stripe, zendesk }));

/** A commented contract from its task on, with the tables and keys of `from` if given. */
export async function sourceContract(from: InitSource | undefined, vendor?: string): Promise<string> {
  if (vendor !== undefined || from?.kind === "http") return apiContract(vendor, from?.location);
  return starterContract(
    from ? await readStarter(from) : { kind: "sqlite", location: "app.db", tables: EXAMPLE_TABLES },
  );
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

/** A relative path where donewhen is installed in this project, so that the line also works for the rest of a team. */
function schemaFor(contract: string): string {
  const schema = join(packageRoot(), "schema", "contract.schema.json");
  const isLocal = schema.startsWith(resolve("node_modules"));
  return isLocal ? relative(dirname(contract), schema).replaceAll(sep, "/") : pathToFileURL(schema).href;
}

/** `schema` is the schema file, as the contract's editor will find it. */
function contractHead(name: string, schema: string): string {
  return `# yaml-language-server: $schema=${schema}\ndonewhen: 1\nname: ${inline(name)}\n`;
}

/** A commented contract, from its task on, that is valid as it stands, for the owner to make their own. */
function starterContract({ kind, location, tables }: Starter): string {
  const main =
    tables.find((table) => table.key.length > 0 && stateOf(table)) ?? tables.find(({ key }) => key.length > 0);
  const target = main ?? tables[0] ?? { name: "TABLE", key: [], fields: [], links: [] };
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
