import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";

const SOURCE = fileURLToPath(new URL("../../src", import.meta.url));
const SHORTEST_PHRASE = 3;

const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file));
const plain = (text) => text.toLowerCase().replace(/\s+/g, " ");

/**
 * Checks that the source holds no name or phrase of a corpus: a tool or a table whose name has several words, or a
 * sentence that a tool answers with. Single words, such as "orders", are those of any trade.
 */
export function run(root) {
  const terms = new Set();
  for (const file of [...filesIn(join(root, "audit")), ...filesIn(join(root, "tau"))]) {
    if (/(?:logs|runs)\.jsonl\.gz$/.test(file)) for (const term of termsIn(file)) terms.add(term);
    else if (/[\\/]records[\\/].*\./.test(file)) terms.add(basename(file).replace(/\..*/, ""));
  }
  const sought = [...terms].filter((term) => /\w[_ ]\w/.test(term));
  const found = filesIn(SOURCE)
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) => {
      const text = plain(readFileSync(file, "utf8"));
      return sought.filter((term) => hasWhole(text, term)).map((term) => `${file}: ${term}`);
    });
  console.log(`Names and phrases of the corpora: ${sought.length}, of which in src/: ${found.length}`);
  for (const line of found) console.log(`  ${line}`);
  return found.length === 0;
}

function* termsIn(file) {
  for (const line of gunzipSync(readFileSync(file)).toString().trim().split("\n")) {
    for (const { role, content, tool_calls } of JSON.parse(line).messages) {
      for (const call of tool_calls ?? []) yield plain(call.function.name.split(".").at(-1));
      const sentence = role === "tool" && /^[\p{L} ]{1,80}\.?$/u.test(content) ? plain(content).replace(/\.$/, "") : "";
      if (sentence.split(" ").length >= SHORTEST_PHRASE) yield sentence;
    }
  }
}

function hasWhole(text, term) {
  for (let at = text.indexOf(term); at !== -1; at = text.indexOf(term, at + 1)) {
    if (!/\w/.test(text.charAt(at - 1) + text.charAt(at + term.length))) return true;
  }
  return false;
}
