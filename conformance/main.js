import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

// Each file of passes/ exports `run(corpora, scratch)`, which prints its figures and says whether they meet its bars.
const known = readdirSync(new URL("passes", import.meta.url)).map((file) => file.replace(/\.js$/, ""));
const [given, ...chosen] = process.argv.slice(2);
const root = given && resolve(process.env.INIT_CWD ?? ".", given);
if (!root || !existsSync(root) || chosen.some((name) => !known.includes(name))) {
  console.error(
    `Usage: npm run conformance -- FOLDER [${known.join("|")}]…, where FOLDER holds thinkingbox/, tau/ and audit/.`,
  );
  process.exit(2);
}

for (const name of chosen.length > 0 ? chosen : known) {
  const scratch = mkdtempSync(join(tmpdir(), "donewhen-conformance-"));
  try {
    const { run } = await import(`./passes/${name}.js`);
    if (await run(root, scratch)) continue;
    console.error(`The pass "${name}" is below its bar.`);
    process.exitCode = 1;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
