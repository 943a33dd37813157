import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, extname } from "node:path";
import { DonewhenError, messageOf } from "../errors/donewhen-error.ts";
import { formatReport } from "../report/format-report.ts";
import type { Format, Report } from "../report/report.ts";
import { paletteFor } from "../report/terminal-text.ts";
import { type Printing, tell } from "./output.ts";

export interface FormatFlags extends Printing {
  readonly format?: Format;
  readonly output?: string;
}

const BY_EXTENSION: Record<string, Format> = {
  ".html": "html",
  ".htm": "html",
  ".md": "markdown",
  ".xml": "junit",
  ".csv": "csv",
  ".json": "json",
  ".txt": "text",
};

export function deliverReport(report: Report, flags: FormatFlags): void {
  const format = formatOf(flags);
  if (flags.output === undefined) process.stdout.write(formatReport(report, format, paletteFor(process.stdout)));
  else writeReport(report, flags.output, format);
}

export function formatOf({ json, format, output }: FormatFlags): Format {
  if (json && (format ?? "json") !== "json")
    throw new DonewhenError("usage", `Give --json or --format ${format}, not both.`);
  if (json) return "json";
  return format ?? (output === undefined ? "text" : formatOfFile(output));
}

export function formatOfFile(file: string): Format {
  const format = BY_EXTENSION[extname(file).toLowerCase()];
  if (format !== undefined) return format;
  throw new DonewhenError(
    "usage",
    `The name ${file} tells no format. End it in ${Object.keys(BY_EXTENSION).join(", ")}.`,
  );
}

export function writeReport(report: Report, file: string, format: Format): void {
  const text = formatReport(report, format);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  } catch (error) {
    const kept = report.kind === "eval" ? ` The eval is kept: donewhen report ${report.summary.eval}` : "";
    throw new DonewhenError("usage", `Cannot write ${file}: ${messageOf(error)}.${kept}`);
  }
  tell(`Wrote ${file}`);
}
