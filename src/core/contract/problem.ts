import { DonewhenError, type ErrorCode } from "../errors.ts";

/** The way to a spot in a contract: ["done", 0, "expect", "status"]. */
export type Place = readonly (string | number)[];

/** A fault in a contract, raised where it is noticed. Whoever holds the file turns its place into a line. */
export class ContractProblem extends DonewhenError {
  readonly at: Place;

  constructor(at: Place, message: string, code: ErrorCode = "invalid_contract") {
    super(code, message);
    this.at = at;
  }
}

/** A spot inside the text that stands at `at`, such as an expression. */
export function placeInText(at: Place, offset: number): Place {
  return [...at, `\0${offset}`];
}

export function offsetInText(step: Place[number] | undefined): number | undefined {
  return typeof step === "string" && step.startsWith("\0") ? Number(step.slice(1)) : undefined;
}

export function describePlace(at: Place): string {
  const offset = offsetInText(at.at(-1));
  if (offset !== undefined) return `${describePlace(at.slice(0, -1))}, character ${offset + 1}`;
  return at.map((step, index) => (typeof step === "number" ? `[${step}]` : index === 0 ? step : `.${step}`)).join("");
}
