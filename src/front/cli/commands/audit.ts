import {
  type Audit,
  type AuditedRun,
  type AuditOptions,
  auditExitCode,
  auditLogs,
  mapText,
} from "../../../audit/index.ts";
import { ScratchStore } from "../../../claims/index.ts";
import { DonewhenError } from "../../../core/errors.ts";
import { auditCsv, isFinding, MOST_UNDECIDED, printableLines, runCsv } from "../../../report/index.ts";
import { print, warn } from "../output.ts";
import { refuseInputAsOutput } from "../output-file.ts";
import { deliverReport, type FormatFlags, formatOf } from "../report-output.ts";

interface AuditFlags extends FormatFlags, Omit<AuditOptions, "model"> {
  readonly printMap?: boolean;
  readonly model?: string;
  readonly modelUrl?: string;
}

const MOST_WARNINGS = 20;

export async function audit(flags: AuditFlags): Promise<void> {
  refuseInputAsOutput(flags.output, flags);
  const options = { ...flags, model: modelOf(flags) };
  if (flags.printMap) {
    if (flags.records === undefined) throw new DonewhenError("usage", "--print-map needs --records.");
    const { audit, map } = await auditLogs(options, () => false);
    tellWarnings(audit);
    return print(flags, map, () => printableLines(mapText(map)));
  }
  const format = formatOf(flags);
  const isStreamed = (format === "json" || format === "csv") && flags.output === undefined;
  const audit = isStreamed ? await streamAudit(options, format) : await deliverAudit(options, flags);
  tellWarnings(audit);
  process.exitCode = auditExitCode(audit);
}

async function deliverAudit(options: AuditOptions, flags: FormatFlags): Promise<Audit> {
  const listsOnlyFindings = ["text", "markdown"].includes(formatOf(flags));
  let undecided = 0;
  const isListed = (run: AuditedRun): boolean =>
    isFinding(run) || (run.result === "unknown" && undecided++ < MOST_UNDECIDED);
  const { audit } = await auditLogs(options, (run) => !listsOnlyFindings || isListed(run));
  deliverReport({ kind: "audit", audit }, flags);
  return audit;
}

function tellWarnings({ warnings }: Audit): void {
  warnings.slice(0, MOST_WARNINGS).forEach(warn);
  if (warnings.length > MOST_WARNINGS) warn("there are more warnings, which --json lists.");
}

/** `--model` has no default endpoint, so that logs are sent only to an address that the user gave. */
function modelOf({ model, modelUrl: url }: AuditFlags): AuditOptions["model"] {
  if (model === undefined && url === undefined) return undefined;
  if (model === undefined || url === undefined) throw new DonewhenError("usage", "Give both --model and --model-url.");
  return { model, url, apiKey: process.env.DONEWHEN_MODEL_KEY || undefined };
}

/**
 * Prints an audit of any size in flat memory. The totals come first in the output but are known last, so the runs wait
 * in a store until then.
 */
async function streamAudit(options: AuditOptions, format: "json" | "csv"): Promise<Audit> {
  const store = new ScratchStore();
  const waiting = store.list();
  try {
    const { audit } = await auditLogs(options, (run) => {
      if (format === "csv" && isFinding(run)) return true;
      waiting.push(JSON.stringify(format === "csv" ? runCsv(run) : run));
      return false;
    });
    await write(format === "csv" ? auditCsv(audit) : JSON.stringify(audit, null, 2).replace(/\]\n\}$/, ""));
    let comma = "";
    for (const page of waiting.pages()) {
      await write(
        format === "csv" ? page.map((line) => JSON.parse(line)).join("") : `${comma}\n    ${page.join(",\n    ")}`,
      );
      comma = ",";
    }
    if (format === "json") await write("\n  ]\n}\n");
    return audit;
  } finally {
    store.close();
  }
}

/** Resolves once stdout has taken the text. A closed pipe is no error here: the exit code still tells the result. */
function write(text: string): Promise<void> {
  return new Promise((resolve) => process.stdout.write(printableLines(text), () => resolve()));
}
