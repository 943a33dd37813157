import type { RecordTable } from "../../claims/index.ts";
import type { CheckResult, RowKey } from "../../core/judge/index.ts";
import { textOf } from "../../core/values/index.ts";
import type { AuditedCheck } from "../result.ts";
import type { AvailableTable } from "./sources.ts";

/** Adds to a check the export that it read, and the line of each row that it names. */
export function withPlaces(check: CheckResult, table: RecordTable): AuditedCheck {
  const placed = <Fault extends { key: RowKey }>(fault: Fault) => ({ ...fault, row: lineOf(table, fault.key) });
  const { mismatches, violations } = check;
  return {
    ...check,
    file: table.contents.file,
    mismatches: mismatches?.map(placed),
    violations: violations?.map(placed),
  };
}

export function tableAt({ place, table }: AvailableTable, tables: readonly RecordTable[]): RecordTable | undefined {
  const inFile = tables.filter(({ contents }) => contents.file?.startsWith(place.location));
  return inFile.find(({ name }) => name === table) ?? (inFile.length === 1 ? inFile[0] : undefined);
}

/** Undefined for a row that is gone, and for one whose key is hidden. */
function lineOf(table: RecordTable, key: RowKey): number | undefined {
  const parts = Object.entries(key).map(([name, text]) => [table.columnNamed(name)?.path ?? name, text] as const);
  for (const [field, text] of parts) {
    const found = (text === null ? [] : table.find(field, text))
      .map((number) => table.row(number))
      .find((row) => parts.every(([name, part]) => textOf(row.at(name).value ?? "") === (part ?? "")));
    if (found !== undefined) return found.position;
  }
  return undefined;
}
