import type { RecordTable } from "../records/table.ts";
import { type AuditMap, dictionary, type TableMap, type ToolMap } from "./audit-map.ts";

type Filled<T, Keys extends keyof T> = T & Required<Pick<T, Keys>>;

/** The owner's map, filled in with each guess as it is made, and those guesses in sentences. */
export class Guesses {
  readonly given: AuditMap;
  /** How many labels have been guessed. Caches watch this, because a new label can change a write's outcome. */
  labelsLearnt = 0;
  /** Where each table has its time of last change, if it has one. */
  readonly modifiedColumns = new Map<RecordTable, string | null>();
  private readonly tables = new Map<string, Filled<TableMap, "values">>();
  private readonly tools = new Map<string, Filled<ToolMap, "fields" | "units" | "sets">>();
  private readonly said = new Map<string, Set<string>>();
  private readonly places = new Map<string, Set<string>>();

  constructor({ tables, tools, params }: Partial<AuditMap> = {}) {
    this.given = { tables: dictionary(tables), tools: dictionary(tools), params: dictionary(params) };
    for (const name of Object.keys(this.given.tables)) this.table(name);
    for (const name of Object.keys(this.given.tools)) this.tool(name);
  }

  table(name: string): Filled<TableMap, "values"> {
    let table = this.tables.get(name);
    if (table === undefined) {
      const given = this.given.tables[name];
      const values = Object.entries(given?.values ?? {}).map(([column, labels]) => [column, dictionary(labels)]);
      table = { ...given, values: dictionary(Object.fromEntries(values)) };
      this.tables.set(name, table);
    }
    return table;
  }

  tool(name: string): Filled<ToolMap, "fields" | "units" | "sets"> {
    let tool = this.tools.get(name);
    if (tool === undefined) {
      const given = this.given.tools[name];
      tool = {
        ...given,
        fields: dictionary(given?.fields),
        units: dictionary(given?.units),
        sets: dictionary(given?.sets),
      };
      this.tools.set(name, tool);
    }
    return tool;
  }

  /** Records that a table shows `label` where tools send `value`. */
  alias(table: string, column: string, value: string, label: string): void {
    const { values } = this.table(table);
    values[column] ??= dictionary();
    if (values[column][value] !== undefined) return;
    values[column][value] = label;
    this.labelsLearnt++;
    this.assume(`${table}.${column}`, `${JSON.stringify(value)} is shown as ${JSON.stringify(label)}`);
  }

  /** Notes where a parameter was found. It goes into the map only if all runs had it in the same place. */
  paramFrom(param: string, place: string): void {
    this.places.set(param, (this.places.get(param) ?? new Set<string>()).add(place));
  }

  assume(subject: string, guess: string): void {
    this.said.set(subject, (this.said.get(subject) ?? new Set<string>()).add(guess));
  }

  get assumed(): string[] {
    return [...this.said].map(([subject, guesses]) => `${subject}: ${[...guesses].join(", ")}`);
  }

  get map(): AuditMap {
    const settled = [...this.places].flatMap(([param, [place = "", other]]) =>
      other === undefined ? [[param, place]] : [],
    );
    return {
      tables: Object.fromEntries(this.tables),
      tools: Object.fromEntries(this.tools),
      params: { ...Object.fromEntries(settled), ...this.given.params },
    };
  }
}
