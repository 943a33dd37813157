import { type AuditMap, dictionary } from "./audit-map.ts";

/** The owner's map, and in sentences each guess that was made where it is silent. */
export class Guesses {
  readonly given: AuditMap;
  private readonly said = new Map<string, Set<string>>();
  private readonly places = new Map<string, Set<string>>();

  constructor({ tables, tools, params }: Partial<AuditMap> = {}) {
    this.given = { tables: dictionary(tables), tools: dictionary(tools), params: dictionary(params) };
  }

  assume(subject: string, guess: string): void {
    this.said.set(subject, (this.said.get(subject) ?? new Set<string>()).add(guess));
  }

  get assumed(): string[] {
    return [...this.said].map(([subject, guesses]) => `${subject}: ${[...guesses].join(", ")}`);
  }

  paramFrom(param: string, place: string): void {
    this.places.set(param, (this.places.get(param) ?? new Set<string>()).add(place));
  }

  /** Where each parameter is. A guess counts only if all runs had it in the same place. */
  get params(): AuditMap["params"] {
    const settled = [...this.places].flatMap(([param, [place = "", other]]) =>
      other === undefined ? [[param, place]] : [],
    );
    return { ...Object.fromEntries(settled), ...this.given.params };
  }
}
