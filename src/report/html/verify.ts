import type { DetailedRecord } from "../details.ts";
import { type Content, html, type Markup } from "./markup.ts";
import { termView } from "./terms.ts";

/** How anyone can check a run's receipt. `lead` says where the files come from. */
export function verifyView(lead: Content, commands: readonly string[]): Markup {
  return html`<div class="verify"><p>${lead} The command checks the signature and judges the evidence again, offline.</p>
    <pre>${commands.join("\n")}</pre></div>`;
}

export function verifyCommand(run: string): string {
  return `donewhen receipt verify ${run}.receipt.json --key key.pem`;
}

/** A report holds no receipt, so its reader exports one. */
export function exportedReceiptView({ run, details }: DetailedRecord): Content {
  if (run === null || details === undefined) return false;
  const key = html`<a download="key.pem" href="data:application/x-pem-file,${encodeURIComponent(details.keys)}">public key</a>`;
  const verdict = details.verdict === undefined ? "" : ` --verdict ${details.verdict}`;
  return verifyView(html`Download the ${key}, and export this run's ${termView("receipt", "receipt")}.`, [
    `donewhen receipt export ${run}${verdict} > ${run}.receipt.json`,
    verifyCommand(run),
  ]);
}
