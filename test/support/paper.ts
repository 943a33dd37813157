import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import Papa from "papaparse";

/** The text of a page as Chromium prints it, on one line. */
export async function printed(page): Promise<string> {
  await page.waitForLoadState();
  const input = await page.pdf({ format: "A4" });
  const text = execFileSync("pdftotext", ["-raw", "-", "-"], { input, encoding: "utf8", maxBuffer: 2 ** 28 });
  return text.normalize("NFKC").replace(/\s+/g, " ");
}

/** The rows of the CSV file that a click on `name` downloads. */
export async function downloaded(page, name: string): Promise<Record<string, string>[]> {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.locator("#download, a[download]").filter({ hasText: name }).click(),
  ]);
  const text = readFileSync(await download.path(), "utf8");
  return Papa.parse<Record<string, string>>(text, { header: true, skipEmptyLines: true }).data;
}
