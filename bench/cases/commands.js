import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { BARS, checkBar, donewhen, inFolder, inTurns, printRatios } from "../measure.js";

const INSTALLED = fileURLToPath(new URL("../../node_modules", import.meta.url));
const TEST = `require("node:test")("adds", () => require("node:assert").equal(require("../src/add.js")(1, 2), 3));\n`;

/** Seals a project with a failing test and lets `work` be written in its place. Gives a function that checks it. */
function project(folder, { hasPackages, deliver, work, exit }) {
  const workspace = join(folder, "workspace");
  for (const name of ["src", "test"]) mkdirSync(join(workspace, name), { recursive: true });
  if (hasPackages) cpSync(INSTALLED, join(workspace, "node_modules"), { recursive: true, verbatimSymlinks: true });
  writeFileSync(join(workspace, "package.json"), "{}");
  writeFileSync(join(workspace, "test/add.test.js"), TEST);
  writeFileSync(join(workspace, "src/add.js"), "module.exports = () => 0;\n");
  const contract = { donewhen: 1, workspace: "workspace", deliver, done: [{ command: "node --test test/" }] };
  writeFileSync(join(folder, "c.json"), JSON.stringify(contract));
  const run = donewhen(folder, ["seal", "c.json"]).stdout.trim();
  writeFileSync(join(workspace, "src/add.js"), `module.exports = (a, b) => ${work};\n`);
  return () => donewhen(folder, ["check", run], exit);
}

function measure(options) {
  return inFolder((folder) => {
    const checks = [true, false].map((hasPackages) =>
      project(join(folder, `${hasPackages}`), { ...options, hasPackages }),
    );
    return inTurns(11, ...checks);
  });
}

const [green, bare] = await measure({ work: "a + b", exit: 0 });
const [red, bareRed] = await measure({ work: "a - b", exit: 1 });
const [delivered, bareDelivered] = await measure({ work: "a + b", exit: 0, deliver: ["src"] });
printRatios([
  ["`check` of a test, with this project's `node_modules`", green, "The same without", bare],
  ["The same, when the test fails", red, "The same without", bareRed],
  ["The same, with `deliver`", delivered, "The same without", bareDelivered],
]);
checkBar("A check with node_modules", green.seconds / bare.seconds, BARS.installedPackages);
