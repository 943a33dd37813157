import { type VerifiedReceipt, verifyReceipt } from "../../receipts/verify-receipt.ts";
import { resultText } from "../../report/result-text.ts";
import { type Palette, printable } from "../../report/terminal-text.ts";
import type { Result } from "../../runs/result.ts";
import { EXIT_CODES, type Printing, print } from "../output.ts";
import { readPublicKeys, readReceipt } from "../receipt-files.ts";

interface VerifyFlags extends Printing {
  readonly key: readonly string[];
  readonly seal?: string;
}

export function receiptVerify(file: string, flags: VerifyFlags): void {
  const seal = flags.seal === undefined ? undefined : readReceipt(flags.seal);
  const verified = verifyReceipt(readReceipt(file), readPublicKeys(flags.key), seal);
  print(flags, verified, (palette) => verifiedText(verified, palette));
  // A seal is made before any work, so it must not open a gate that waits for exit code 0.
  process.exitCode = EXIT_CODES[verified.verdict ?? "unknown"];
}

function verifiedText({ run, at, key, abridged, result }: VerifiedReceipt, palette: Palette): string {
  const signed = palette.dim(printable(`  ${run}, signed ${at} with ${key}`));
  if (result === undefined) return `${palette.bold("SEALED")}  an authentic seal, which holds no verdict\n\n${signed}`;
  const follows = `  The receipt is authentic, and its verdict follows from its ${abridged ? "abridged " : ""}evidence.`;
  return [resultText(result as Result, palette), "", follows, signed].join("\n");
}
