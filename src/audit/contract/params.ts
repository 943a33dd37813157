import {
  type ClaimedChange,
  callsOf,
  coreOf,
  type Guesses,
  idsInText,
  type Leaf,
  meaningOf,
  partsOf,
  type Trajectory,
} from "../../claims/index.ts";
import { type Contract, resolveParams } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { type Fields, isFields, textOf, type Value } from "../../core/values/index.ts";

interface Candidate {
  /** Where the value was found, as a map's `params` would spell it. */
  readonly place: string;
  readonly name: string;
  readonly value: string;
}

/**
 * A contract's parameters for one run. What the run was asked to do outranks what it did, because an agent that
 * works on the wrong record names the wrong one in its calls.
 */
export function paramsOf(
  run: Trajectory,
  writes: readonly ClaimedChange[],
  contract: Contract,
  guesses: Guesses,
): Record<string, string> {
  const asked = run.turns.flatMap(({ role, text }) => (role === "user" ? idsInText(text) : []));
  const calls = callsOf(run).map(
    ({ name, arguments: given }): ClaimedChange => ({ tool: name, phrase: name, arguments: given, basis: "call" }),
  );
  const tiers: Candidate[][] = [
    leavesOf(run.metadata, "").map(({ path, value }) => ({
      place: `metadata.${path}`,
      name: path.split(".").at(-1) ?? "",
      value: textOf(value),
    })),
    asked.map(({ word, id }) => ({ place: `text.${word.toLowerCase()}`, name: word, value: asCalled(id, calls) })),
    writes.filter(({ basis }) => basis !== "words").flatMap(argumentsOf),
    calls.flatMap(argumentsOf),
  ];
  const found = [...contract.params.keys()].flatMap((param) => {
    const stated = guesses.given.params[param];
    const fits = ({ place, name }: Candidate): boolean =>
      stated === undefined ? coreOf(name).join() === coreOf(param).join() && name !== "" : place === stated;
    const candidates = tiers
      .map((tier) => tier.filter(fits))
      .find((tier) => new Set(tier.map(({ value }) => value)).size === 1);
    if (candidates?.[0] === undefined) return [];
    if (stated === undefined) guesses.assume(`parameter ${param}`, `from ${candidates[0].place}`);
    guesses.paramFrom(param, candidates[0].place);
    return [[param, candidates[0].value] as const];
  });
  return Object.fromEntries(found);
}

/** The parameters as values, or a sentence that says why the run cannot be judged. */
export function resolvedParams(contract: Contract, params: Readonly<Record<string, string>>): Fields | string {
  const missing = [...contract.params.keys()].find((name) => !Object.hasOwn(params, name));
  if (missing !== undefined) return `the log gives no single value for ${missing}: set \`params\` in the map`;
  try {
    return resolveParams(contract, params);
  } catch (error) {
    if (error instanceof DonewhenError) return error.message;
    throw error;
  }
}

function argumentsOf(write: ClaimedChange): Candidate[] {
  return partsOf(write).given.flatMap(({ path, value }) => {
    const name =
      coreOf(path).length === 0
        ? (write.phrase
            .match(/[a-z]+|[A-Z][a-z]+/g)
            ?.findLast((word) => coreOf(word)[0] === meaningOf(write.phrase).object) ?? path)
        : path;
    return value === null || Array.isArray(value) ? [] : { place: `arguments.${path}`, name, value: textOf(value) };
  });
}

/** People write "#812" for the ticket that tools call 812, and "A12" for the order that they call "#A12". */
function asCalled(id: string, calls: readonly ClaimedChange[]): string {
  const bare = id.replace(/^#/, "");
  const values = calls.flatMap(argumentsOf).map(({ value }) => value);
  return values.find((value) => value.replace(/^#/, "") === bare) ?? (/^\d+$/.test(bare) ? bare : id);
}

export function leavesOf(value: Value, path: string): Leaf[] {
  if (!isFields(value)) return value === null || Array.isArray(value) ? [] : [{ path, value }];
  return Object.entries(value).flatMap(([name, member]) => leavesOf(member, path === "" ? name : `${path}.${name}`));
}
