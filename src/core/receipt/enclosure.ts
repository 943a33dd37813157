import { gunzipSync, gzipSync } from "node:zlib";
import type { Contract } from "../contract/contract.ts";
import { keyOf } from "../judge/describe.ts";
import type { Evidence } from "../judge/evidence.ts";
import { judge } from "../judge/judge.ts";
import type { Judgement } from "../judge/judgement.ts";
import { irrelevanceTest } from "../judge/other-changes.ts";
import type { RowVersions, TableEvidence } from "../judge/table-evidence.ts";
import { WatchedTable } from "../judge/watched-table.ts";
import { unboundLookup } from "../judge/world.ts";
import { firstDisagreement } from "./disagreement.ts";
import { fromEvidenceJson, textWithin, toEvidenceTree } from "./evidence-json.ts";
import { refusal } from "./signing.ts";

/** How a receipt carries its evidence: readable, or compressed, or not at all where it is beyond every limit. */
export interface Enclosure {
  readonly evidence?: unknown;
  readonly evidence_gzip?: string;
  /** Rows that the verdict does not need have been left out. */
  readonly abridged?: true;
}

// In characters of JSON.
const READABLE_UP_TO = 1_000_000;
const WHOLE_UP_TO = 8_000_000;
const AT_MOST = 128_000_000;

const ROWS_KEPT = 1000;

/** `abridge` gives less evidence for the same verdict, where there is such a thing. */
export function enclose(evidence: Evidence, abridge: () => Evidence | undefined): Enclosure {
  const whole = encoded(evidence, WHOLE_UP_TO);
  if (whole !== undefined) return whole;
  const less = abridge();
  const enclosure = encoded(less ?? evidence, AT_MOST);
  return enclosure !== undefined && less !== undefined ? { ...enclosure, abridged: true } : (enclosure ?? {});
}

export function enclosedEvidence({ evidence, evidence_gzip }: Enclosure): Evidence {
  if (evidence === undefined && evidence_gzip === undefined) {
    throw refusal("it holds no evidence, as when a verdict rests on over 128 MB of it, so it cannot be judged again");
  }
  const decompressed = (): string =>
    gunzipSync(Buffer.from(evidence_gzip ?? "", "base64"), { maxOutputLength: AT_MOST * 3 }).toString();
  return fromEvidenceJson(evidence ?? JSON.parse(decompressed())) as Evidence;
}

function encoded(evidence: Evidence, limit: number): Enclosure | undefined {
  const tagged = toEvidenceTree(evidence, limit);
  if (tagged === undefined) return undefined;
  if (tagged.atMost <= READABLE_UP_TO) return { evidence: tagged.tree };
  const text = textWithin(tagged.tree, limit);
  if (text === undefined) return undefined;
  return text.length > READABLE_UP_TO
    ? { evidence_gzip: gzipSync(text, { level: 4 }).toString("base64") }
    : { evidence: tagged.tree };
}

/**
 * Less evidence from which the same verdict follows, or `undefined`. A thousand stray changes prove a failure as well
 * as a million. A table that loses rows that may matter is marked truncated, so nothing on it can pass by their loss.
 */
export function abridgeEvidence(contract: Contract, evidence: Evidence, judgement: Judgement): Evidence | undefined {
  const cited = citedRows(judgement);
  const sorted = evidence.tables.map((table) => ({ table, ...byRelevance(contract, evidence, table, cited) }));
  if (sorted.every(({ table, named }) => named.length === table.rows.length)) return undefined;
  for (const limit of judgement.verdict === "done" ? [Infinity] : [ROWS_KEPT, Infinity]) {
    const tables = sorted.map(({ table, named, relevant }): TableEvidence => {
      const rows = [...named, ...relevant.slice(0, Math.max(0, limit - named.length))];
      const needed = named.length + relevant.length;
      const omitted = table.omitted + table.rows.length - needed;
      return { ...table, rows, omitted, truncated: table.truncated || rows.length < needed };
    });
    if (tables.every(({ rows }, index) => rows.length === evidence.tables[index]?.rows.length)) continue;
    const less = { ...evidence, tables };
    if (firstDisagreement(judgement, judge(contract, less), { abridged: true }) === undefined) return less;
  }
  return undefined;
}

function citedRows({ incidents, unexpected, checks }: Judgement): Set<string> {
  const mismatches = checks.flatMap(({ record, mismatches = [], violations = [] }) =>
    [...mismatches, ...violations].map(({ key }) => ({ record, key })),
  );
  return new Set([...incidents, ...unexpected, ...mismatches].map(({ record, key }) => JSON.stringify([record, key])));
}

/** The rows that the judgement names, and the others that it may depend on. */
function byRelevance(
  contract: Contract,
  evidence: Evidence,
  table: TableEvidence,
  cited: ReadonlySet<string>,
): { named: RowVersions[]; relevant: RowVersions[] } {
  const watched = new WatchedTable(contract, { ...table, rows: [] }, evidence);
  const isIrrelevant = irrelevanceTest(contract, watched, unboundLookup(evidence));
  const named: RowVersions[] = [];
  const relevant: RowVersions[] = [];
  for (const row of table.rows) {
    const history = watched.historyOf(row);
    if (cited.has(JSON.stringify([watched.record, keyOf(history.now, table.key)]))) named.push(row);
    else if (history.change === "unchanged" || !isIrrelevant(history)) relevant.push(row);
  }
  return { named, relevant };
}
