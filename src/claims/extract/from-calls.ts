import { asContainer, type Fields, isFields, stringifyJson, type Value } from "../../core/values/index.ts";
import { readsAsFailure } from "../logs/formats/tool-calls.ts";
import type { ToolCall, ToolDefinition, Trajectory } from "../logs/trajectory.ts";
import { memoizeName, stemsOf, wordsOf } from "../names/stems.ts";
import { readsAround, showsChange, whatAnswerShows } from "./answers.ts";
import type { ClaimedChange } from "./claimed-change.ts";
import { type PlainCall, statementsIn } from "./from-sql.ts";
import { type Action, meaningOf } from "./tool-meaning.ts";

type Run = Pick<Trajectory, "turns"> & Partial<Pick<Trajectory, "tools">>;

const NAMES_KIND = /^(?:table|s?object|entity|resource|collection|module|record(?=_?type))_?(?:type|name|api_?name)?$/i;
const NAMES_ACTION = /^(?:action|operation|op|method)$/i;
const BATCH = /^(?:inputs|records|rows|updates|objects)$/i;
const DRY_RUN = /^(?:dry_?run|preview|simulate|(?:validate|check|preview)_?only)$/i;
const MINOR_UNITS = /\bin cents\b|\b(?:smallest|minor)(?: currency)? unit/i;

const HTTP_VERBS = new Map([
  ["GET", "get"],
  ["POST", "create"],
  ["PUT", "update"],
  ["PATCH", "update"],
  ["DELETE", "delete"],
]);
const ROUTING = /^(?:api|rest|now|table|services|data|sobjects|objects|v\d[\d.]*|latest)$/i;

const isLookUp = memoizeName(
  (name: string) => /^(?:get|list|search|find|read)[_A-Z]/.test(name) && !/or_?create/i.test(name),
);
const isSelector = memoizeName((name: string) => NAMES_KIND.test(name) || NAMES_ACTION.test(name));

/** The changes that a call asks for: none for one that reads, and several for a batch. */
export function callWrites(
  call: ToolCall,
  actionFor: (tool: string) => Action | undefined,
  run: Run = { turns: [] },
): ClaimedChange[] {
  const stated = actionFor(call.name);
  const definition = run.tools?.get(call.name);
  const onlyReads = definition?.readOnly ?? isLookUp(call.name);
  if (stated === "ignore" || (stated === undefined && onlyReads)) return [];
  const uses = statementsIn(call) ?? [requestIn(call) ?? generalToolCall(call)];
  return uses.flatMap(({ phrase: named, kind, arguments: given }) => {
    const tool = kind === undefined ? call.name : `${call.name}:${kind}`;
    const phrase = withDescribedVerb(named, definition);
    const action = (kind === undefined ? stated : actionFor(tool)) ?? meaningOf(phrase).action;
    if (action === "ignore") return [];
    const isDeclared = action !== undefined || definition?.readOnly === false || definition?.destructive === true;
    const shown = isDeclared ? "write" : whatAnswerShows(call);
    if (shown === "read") return [];
    for (const name in given) if (given[name] === true && DRY_RUN.test(name)) return [];
    const parts = batchOf(withoutOmitted(given, definition), phrase);
    const results = parts.length > 1 || isBatch(given, parts) ? resultsOf(call.result, parts.length) : undefined;
    return parts.map((part, index): ClaimedChange => {
      const result = results === undefined ? call.result : results[index];
      const failed = call.failed || (results !== undefined && readsAsFailure(result ?? "", part));
      const reads = failed ? undefined : readsAround(call, part, run);
      return {
        tool,
        phrase,
        arguments: part,
        result: failed ? undefined : result,
        error: failed ? result : undefined,
        at: call.at,
        basis: failed ? "failed" : "call",
        mayRead: (shown === "either" && !(reads && showsChange(part, result, reads))) || undefined,
        inMinorUnits: definition && Object.keys(part).filter((name) => isInMinorUnits(name, definition)),
        reads,
        // Set here because a later `{ ...write, quote }` is several times slower if it adds a property.
        quote: undefined,
        isTold: undefined,
      };
    });
  });
}

/** Where a name has no verb that is known, the description may begin with one: "Deletes a booking." */
function withDescribedVerb(phrase: string, definition: ToolDefinition | undefined): string {
  if (definition?.description === undefined || meaningOf(phrase).action !== undefined) return phrase;
  const verb = (wordsOf(definition.description.slice(0, 40))[0] ?? "").replace(/(?<=ch|sh|x)es$|s$/, "");
  // "Returns the balance" describes an answer.
  return verb === "return" || meaningOf(verb).action === undefined ? phrase : `${verb} ${phrase}`;
}

/** A strict schema requires every argument, so there a null is the only way to leave one out. */
function withoutOmitted(given: Fields, definition: ToolDefinition | undefined): Fields {
  const required = definition?.schema?.required;
  if (!Array.isArray(required) || Object.values(given).filter((value) => value !== null).length < 2) return given;
  return Object.fromEntries(
    Object.entries(given).filter(([name, value]) => value !== null || !required.includes(name)),
  );
}

function isInMinorUnits(name: string, { schema }: ToolDefinition): boolean {
  const properties = schema?.properties as Readonly<Record<string, unknown>> | null | undefined;
  return MINOR_UNITS.test(JSON.stringify(properties?.[name]) ?? "");
}

function isBatch(given: Fields, [part = {}]: readonly Fields[]): boolean {
  return part !== given && Object.keys(given).some((name) => Array.isArray(given[name]) && !(name in part));
}

/** General tools take the kind of record, or the verb, as an argument. */
function generalToolCall({ name, arguments: given }: ToolCall): PlainCall {
  const selectors = Object.keys(given).filter((key) => isSelector(key) && typeof given[key] === "string");
  if (selectors.length === 0) return { phrase: name, arguments: given };
  const isGeneral = meaningOf(name).action === undefined || /manage|write/i.test(name);
  const verb = selectors.find((key) => isGeneral && NAMES_ACTION.test(key) && meaningOf(String(given[key])).action);
  const noun = selectors.find((key) => NAMES_KIND.test(key) && /^[a-z][\w .]*$/i.test(String(given[key])));
  const said = verb && given[verb];
  const named = noun && given[noun];
  return {
    phrase: [said, named && said ? "" : name.replace(said ? /manage|write/i : /items?$/i, ""), named].join(" "),
    kind: [said, named].filter(Boolean).join(" ") || undefined,
    arguments: Object.fromEntries(Object.entries(given).filter(([key]) => key !== verb && key !== noun)),
  };
}

function batchOf(given: Fields, phrase: string): Fields[] {
  for (const name in given) {
    const list = given[name];
    if (!Array.isArray(list) || list.length === 0) continue;
    const { [name]: _, ...rest } = given;
    const stems = stemsOf(name);
    const { nouns } = meaningOf(phrase);
    const isOnlyId = !Object.keys(rest).some((other) => stemsOf(other).at(-1) === "id" && stems.length > 1);
    const namesObject = stems.length === 1 || (stems.length === 2 && nouns.at(-1) === stems[0]);
    if (/(?:id|key)s$/i.test(name) && namesObject && isOnlyId) {
      return list.map((id) => ({ ...rest, [name.slice(0, -1)]: id }));
    }
    const holdsRecords = BATCH.test(name) || (Object.keys(rest).length === 0 && nouns.at(-1) === stems[0]);
    if (holdsRecords && list.every(isFields)) return list.map((part) => ({ ...rest, ...part }));
  }
  return [given];
}

/** A batch's results are in the order of its inputs, where there are as many. */
function resultsOf(result: string | undefined, count: number): string[] {
  const container = asContainer(result ?? null);
  const lists: Value[] = isFields(container) ? Object.values(container) : [container ?? null];
  const list = lists.find((candidate) => Array.isArray(candidate) && candidate.length === count);
  return Array.isArray(list) ? list.map(stringifyJson) : [];
}

/** Reads a call to a general HTTP tool by the conventions of REST: `PUT /tickets/7` updates ticket 7. */
function requestIn({ arguments: given }: ToolCall): PlainCall | undefined {
  const { method } = given;
  if (typeof method !== "string") return undefined;
  const url = given.url ?? given.path ?? given.endpoint;
  if (typeof url !== "string") return undefined;
  let verb = HTTP_VERBS.get(method.toUpperCase());
  if (verb === undefined) return undefined;
  const path = url.replace(/^\w+:\/\/[^/]*|(?:\.json)?(?:[?#].*)?$/g, "");
  const ids: Fields = {};
  let noun = "";
  let endsInId = false;
  for (const step of path.split("/").filter((part) => part !== "" && !ROUTING.test(part))) {
    endsInId = /\d/.test(step) && noun !== "";
    if (endsInId) ids[`${noun}_id`] = step;
    else if (!step.endsWith("s") && noun !== "" && meaningOf(step).action !== undefined) verb = step;
    else if (step === "search" || step === "query") verb = "get";
    else if (!/\d/.test(step)) noun = step;
  }
  const phrase = `${verb === "create" && endsInId ? "update" : verb} ${noun}`;
  const body = asContainer(given.body ?? given.json ?? given.data ?? given.payload ?? null);
  return { phrase, kind: phrase, arguments: { ...ids, ...(isFields(body) && body) } };
}
