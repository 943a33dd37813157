import { describeKey, type Evidence, keyOf, plainRow, type RowChange } from "../../../core/judge/index.ts";
import { type Fields, stepsOf, textOf } from "../../../core/values/index.ts";
import { badgeView, type Content, everyChange, everyCheck, html, type Markup } from "../../../report/index.ts";
import { endingOfResult, latestEvidence, type Result } from "../../../run/index.ts";
import type { LedgerReader } from "../../../store/index.ts";
import { listedRun, type ServedRun } from "../served-run.ts";
import { OUTCOMES } from "./run-index.ts";

const MAX_GIST = 160;

const MAX_TEXTS = 10;
const MAX_LENGTH = 20_000;

export function outcomeBadge(result: Result | undefined): Markup {
  return badgeView(OUTCOMES[endingOfResult(result)]);
}

/** The values that tell this run from the contract's others. */
export function paramsText(run: ServedRun): string {
  const pairs = Object.entries(listedRun(run).params).map(([name, value]) => `${name} ${value}`);
  return clipped(pairs.join(", "));
}

/** The first thing that is wrong or open, or else the agent's words. */
export function gistOf({ standing, seal }: ServedRun): string {
  const result = standing?.body;
  if (result === undefined) return clipped(seal.body.task);
  const checks = everyCheck(result);
  const first = checks.find(({ status }) => status === "fail") ?? checks.find(({ status }) => status !== "pass");
  if (first === undefined) return clipped(result.message ?? "");
  return clipped(
    first.status === "pending" ? (first.question ?? first.name) : [first.name, first.reason].filter(Boolean).join(": "),
  );
}

function clipped(text: string): string {
  return text.length <= MAX_GIST ? text : `${[...text.slice(0, MAX_GIST + 1)].slice(0, -1).join("")}…`;
}

/** A result cuts long values short, and a reviewer must read the whole reply. The receipt's evidence has it. */
export async function fullTextsView(ledger: LedgerReader, { id, standing }: ServedRun): Promise<Content> {
  const result = standing?.body;
  const cut = (result ? everyChange(result) : []).flatMap(({ change }) =>
    (change.fields ?? []).flatMap(({ field, after }) => (after.endsWith("…") ? { change, field } : [])),
  );
  const evidence = cut.length === 0 ? undefined : await latestEvidence(ledger, id);
  if (evidence === undefined) return false;
  return cut.slice(0, MAX_TEXTS).map(({ change, field }) => {
    const found = stepsOf(rowAfter(evidence, change) ?? null, field);
    if (found === undefined) return false;
    const text = textOf(found.value);
    return html`<div class="full"><p class="small">In full: ${field} of ${change.record} ${describeKey(change.key)}</p>
      <blockquote class="words">${text.slice(0, MAX_LENGTH)}${text.length > MAX_LENGTH && "… The receipt has the rest."}</blockquote></div>`;
  });
}

function rowAfter({ tables }: Evidence, { record, key }: RowChange): Fields | null | undefined {
  const table = tables.find(({ source, table }) => `${source}.${table}` === record);
  const isWanted = (fields: Fields): boolean =>
    JSON.stringify(keyOf(plainRow(fields), table?.key)) === JSON.stringify(key);
  return table?.rows.find(({ after }) => after !== null && isWanted(after))?.after;
}
