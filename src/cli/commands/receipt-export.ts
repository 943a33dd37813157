import type { ServiceLink } from "../../client/service-link.ts";
import { readHistory } from "../../runs/run-history.ts";
import { type ExportOptions, exportReceipt, sealedText } from "../../runs/run-receipts.ts";
import { type Printing, tell } from "../output.ts";
import { serviceNamed } from "../service-named.ts";
import { withHome } from "../with-home.ts";

interface ExportFlags extends Printing {
  readonly seal?: boolean;
  readonly verdict?: string;
  readonly subject?: boolean;
}

interface Exported {
  readonly subject?: string;
  readonly receipt?: object;
  readonly isOpen?: boolean;
}

export async function receiptExport(run: string, flags: ExportFlags): Promise<void> {
  const options = { seal: flags.seal, verdict: flags.verdict === undefined ? undefined : Number(flags.verdict) };
  const link = await serviceNamed();
  const { subject, receipt, isOpen } = link
    ? await onService(link, run, options, flags)
    : await inHome(run, options, flags);
  if (isOpen && !flags.seal) tell(`${run} has no verdict yet. This is the receipt of its seal.`);
  // The subject has no line end, because these exact bytes are hashed.
  process.stdout.write(subject ?? `${JSON.stringify(receipt)}\n`);
}

function inHome(run: string, options: ExportOptions, flags: ExportFlags): Promise<Exported> {
  return withHome(async ({ ledger }) => {
    const { seal, verdicts } = await readHistory(ledger, run);
    if (flags.subject) return { subject: sealedText(run, seal.body) };
    return { receipt: await exportReceipt(ledger, run, options), isOpen: verdicts.length === 0 };
  });
}

async function onService(
  link: ServiceLink,
  run: string,
  options: ExportOptions,
  flags: ExportFlags,
): Promise<Exported> {
  const { receiptRemote, showRemote, subjectRemote } = await import("../../client/read-remote.ts");
  if (flags.subject) return { subject: await subjectRemote(link, run) };
  const { verdicts } = await showRemote(link, run);
  return { receipt: await receiptRemote(link, run, options), isOpen: verdicts.length === 0 };
}
