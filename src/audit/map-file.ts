import { Document, visit } from "yaml";
import { z } from "zod";
import { ACTIONS, type AuditMap, type RecordTable, UNITS } from "../claims/index.ts";
import { describePlace, LARGEST_YAML_FILE, type Place, readYaml } from "../core/contract/index.ts";
import { DonewhenError, messageOf, suggest, systemCodeOf } from "../core/errors.ts";
import { isTimezone, stringifyJson } from "../core/values/index.ts";
import { decodeText, EncodingFault, isEncoding, readAtMost } from "../io/index.ts";

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);

const list = z.union([text.transform((one) => [one]), z.array(text)]);
const byName = <Entry extends z.ZodType>(entry: Entry) => z.record(z.string(), entry);

const table = z.strictObject({
  key: list,
  modified: text.nullable(),
  timezone: z.string().refine(isTimezone, "this is not a time zone such as Europe/Berlin"),
  partial: z.boolean(),
  values: byName(byName(text)),
  dates: z.enum(["day-first", "month-first", "serial"]),
  decimal: z.enum([".", ","]),
  encoding: z.string().refine(isEncoding, "this is not an encoding such as windows-1252"),
  delimiter: z.string(),
  header_row: z.int().min(1),
  footer_rows: z.int().min(0),
  empty: list,
});
const tool = z.strictObject({
  action: z.enum(ACTIONS),
  table: list.nullable(),
  id: text,
  fields: byName(text.nullable()),
  units: byName(z.enum(UNITS)),
  sets: byName(text),
});
const whole = z.strictObject({ tables: byName(table.partial()), tools: byName(tool.partial()), params: byName(text) });

const HEADING = `# What the audit guessed. Correct it, and pass it back with --map. Whatever you leave out is guessed again.
# tables: key, modified, timezone, dates, decimal, partial, values (by column, what tools send: what is shown)
# tools: action (${ACTIONS.join(", ")}), table, id, fields (argument: column), units, sets
#   A name such as "create ticket" is no tool and no quote: it stands for all words that report this without a call.
# params: metadata.NAME, arguments.NAME or text.NOUN
`;

/** As 0.1.0 printed them, in maps that users keep. */
const CLIPPED_PHRASES = new Map([
  ["create repli", "create reply"],
  ["create charg", "create charge"],
  ["create invoic", "create invoice"],
]);

export interface LoadedMap {
  readonly map: Partial<AuditMap>;
  /** Throws if the map names a table or a column that the records lack. */
  validate(tables: readonly RecordTable[]): void;
}

/** Makes the error for a place in the map. */
type MapFault = (at: Place, problem: string) => DonewhenError;

export async function loadMap(input: string | object): Promise<LoadedMap> {
  const yaml = typeof input === "string" ? await readMapFile(input) : undefined;
  const locate = yaml?.locate ?? ((at: Place): string => describePlace(["map", ...at]));
  const fault: MapFault = (at, problem) => new DonewhenError("invalid_map", `${locate(at)}: ${problem}`);
  const parsed = whole
    .partial()
    .safeParse(yaml === undefined ? input : (JSON.parse(stringifyJson(yaml.document)) ?? {}));
  if (parsed.success)
    return { map: withWholeWords(parsed.data), validate: (tables) => validateMap(parsed.data, tables, fault) };
  const [issue] = parsed.error.issues;
  const at = (issue?.path ?? []) as Place;
  if (issue?.code !== "unrecognized_keys") throw fault(at, `${String(at.at(-1) ?? "the map")}: ${issue?.message}.`);
  const [key = ""] = issue.keys;
  const { shape } = at.length === 0 ? whole : at[0] === "tables" ? table : tool;
  throw fault([...at, key], `a map has no key "${key}" here.${suggest(key, Object.keys(shape))}`);
}

function withWholeWords(map: Partial<AuditMap>): Partial<AuditMap> {
  const tools = Object.entries(map.tools ?? {}).map(([name, entry]) => [CLIPPED_PHRASES.get(name) ?? name, entry]);
  return { ...map, tools: Object.fromEntries(tools) };
}

async function readMapFile(file: string): Promise<ReturnType<typeof readYaml>> {
  try {
    return readYaml(decodeText(readAtMost(file, LARGEST_YAML_FILE)), file);
  } catch (error) {
    if (error instanceof EncodingFault)
      throw new DonewhenError("invalid_map", `${file}:${error.line}: ${error.message}. Save the file as UTF-8.`);
    if (error instanceof DonewhenError)
      throw new DonewhenError("invalid_map", error.message.replaceAll("contract", "map"));
    const cause = systemCodeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error);
    throw new DonewhenError("invalid_map", `Cannot read the map ${file}: ${cause}.`);
  }
}

export function mapText(map: AuditMap): string {
  const isEmpty = (value: unknown): boolean =>
    typeof value === "object" && value !== null && !Array.isArray(value) && Object.keys(value).length === 0;
  const plain = JSON.parse(JSON.stringify(map, (key, value) => (key !== "" && isEmpty(value) ? undefined : value)));
  const document = new Document(plain);
  // YAML escapes control characters only between double quotes. Unescaped, they could act on the user's terminal.
  visit(document, {
    Scalar(_, node) {
      if (/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u.test(String(node.value))) node.type = "QUOTE_DOUBLE";
    },
  });
  return HEADING + document.toString({ lineWidth: 0 }).trimEnd();
}

/** Refuses unknown names, because a misspelt one would silently bring back the guess that it was meant to correct. */
function validateMap(map: Partial<AuditMap>, tables: readonly RecordTable[], fault: MapFault): void {
  const requireTable = (name: string, at: Place): RecordTable[] => {
    const found = tables.filter((table) => table.name === name);
    if (found.length > 0) return found;
    throw fault(
      at,
      `the records have no table "${name}".${suggest(
        name,
        tables.map((table) => table.name),
      )}`,
    );
  };
  const requireColumn = (among: readonly RecordTable[], path: string | null | undefined, at: Place): void => {
    const known = among.flatMap(({ columns }) => columns.map((column) => column.path));
    if (path === null || path === undefined || known.length === 0 || known.includes(path)) return;
    throw fault(at, `${among[0]?.place} has no column "${path}".${suggest(path, known)}`);
  };
  for (const [name, { key = [], modified, values = {} }] of Object.entries(map.tables ?? {})) {
    const among = requireTable(name, ["tables", name]);
    for (const path of key) requireColumn(among, path, ["tables", name, "key"]);
    requireColumn(among, modified, ["tables", name, "modified"]);
    for (const path of Object.keys(values)) requireColumn(among, path, ["tables", name, "values", path]);
  }
  for (const [name, { table, fields = {}, sets = {} }] of Object.entries(map.tools ?? {})) {
    const named = [table ?? []].flat().flatMap((one) => requireTable(one, ["tools", name, "table"]));
    const among = named.length > 0 ? named : tables;
    for (const [argument, path] of Object.entries(fields))
      requireColumn(among, path, ["tools", name, "fields", argument]);
    for (const path of Object.keys(sets)) requireColumn(among, path, ["tools", name, "sets", path]);
  }
}
