import { readdirSync, readFileSync } from "node:fs";
import { posix, resolve } from "node:path";
import ts from "typescript";

// A folder imports only from those above it, and only through their entry files. An index.ts lists the names that
// the rest may use. Any other entry file is loaded only when it is needed. docs/architecture.md describes each folder.
const FOLDERS = {
  core: ["errors.ts", "values/index.ts", "contract/index.ts", "judge/index.ts", "receipt/index.ts"],
  io: ["index.ts", "load-contract.ts", "xml-reader.ts"],
  sources: ["index.ts"],
  observe: ["index.ts"],
  sandbox: ["index.ts"],
  store: ["index.ts"],
  claims: ["index.ts", "logs/claim-from-log.ts", "live/reported-changes.ts"],
  run: ["index.ts", "remote.ts"],
  authoring: ["index.ts"],
  audit: ["index.ts"],
  eval: ["index.ts"],
  report: ["index.ts"],
  front: ["library/index.ts"],
};
const LAYERS = [...Object.keys(FOLDERS), "index.ts"];
const PURE = /^(?:core\/(?:values|judge)\/|run\/state\.ts)/;
const PURE_PACKAGES = ["@noble/hashes/sha2.js", "big.js", "re2js"];
const IMPURE_GLOBAL =
  /\b(?:process\.\w|Date\.now\(|new Date\(\)|Math\.random\(|performance\.|fetch\(|console\.|set(?:Timeout|Interval)\()/;
const DRIVER = { name: "@photostructure/sqlite", folder: "io/" };

const root = resolve(process.argv[2] ?? "src");
const files = readdirSync(root, { recursive: true })
  .map((file) => file.replaceAll("\\", "/"))
  .filter((file) => file.endsWith(".ts"))
  .sort();
const texts = new Map(files.map((file) => [file, readFileSync(resolve(root, file), "utf8")]));
const layerOf = (file) => file.split("/")[0];

/** A package is `name`, and a file of ours is `file`. */
function importsOf(file, text = texts.get(file)) {
  return ts
    .preProcessFile(text, true, true)
    .importedFiles.map(({ fileName }) =>
      fileName.startsWith(".") ? { file: posix.join(posix.dirname(file), fileName) } : { name: fileName },
    )
    .filter((imported) => imported.name !== undefined || texts.has(imported.file));
}

function* layerFaults(file) {
  const rank = LAYERS.indexOf(layerOf(file));
  if (rank < 0) yield `${file}: ${layerOf(file)} is not one of the layers`;
  for (const imported of importsOf(file)) {
    if (imported.name === DRIVER.name && !file.startsWith(DRIVER.folder))
      yield `${file}: only ${DRIVER.folder} may import the driver`;
    const layer = imported.file && layerOf(imported.file);
    if (rank < 0 || layer === undefined || layer === layerOf(file)) continue;
    if (LAYERS.indexOf(layer) > rank) yield `${file}: imports ${imported.file}, which is in a later layer`;
    else if (!FOLDERS[layer]?.includes(imported.file.slice(layer.length + 1)))
      yield `${file}: imports ${imported.file}, which is no entry file of ${layer}`;
  }
}

/** Follows imports, so that I/O cannot reach the judge by way of another folder. `import type` is gone at run time. */
function* purityFaults() {
  const reached = new Set(files.filter((file) => PURE.test(file)));
  for (const file of reached) {
    const [impure] = IMPURE_GLOBAL.exec(texts.get(file)) ?? [];
    if (impure) yield `${file}: must be pure, and uses ${impure}`;
    for (const imported of importsOf(file, texts.get(file).replace(/^import type [^;]+;/gm, ""))) {
      if (imported.file) reached.add(imported.file);
      else if (!PURE_PACKAGES.includes(imported.name)) yield `${file}: must be pure, and imports ${imported.name}`;
    }
  }
}

/** Imports of types and lazy ones count too: either way, neither file can be read first. */
function* circleFaults(file, path, finished) {
  if (path.includes(file)) yield `a circle of imports: ${[...path.slice(path.indexOf(file)), file].join(" -> ")}`;
  if (path.includes(file) || finished.has(file)) return;
  for (const next of new Set(importsOf(file).flatMap((imported) => imported.file ?? [])))
    yield* circleFaults(next, [...path, file], finished);
  finished.add(file);
}

function* sharedTypeNames() {
  const owners = new Map();
  for (const file of files) {
    for (const [, name] of texts.get(file).matchAll(/^export (?:interface|type|(?:abstract )?class) (\w+)/gm)) {
      if (owners.has(name)) yield `${file}: ${owners.get(name)} also exports a type ${name}`;
      owners.set(name, file);
    }
  }
}

const finished = new Set();
const faults = [
  ...files.flatMap((file) => [...layerFaults(file)]),
  ...purityFaults(),
  ...files.flatMap((file) => [...circleFaults(file, [], finished)]),
  ...sharedTypeNames(),
];
console.log(faults.length === 0 ? `The imports of ${files.length} files keep to the layers.` : faults.join("\n"));
process.exitCode = faults.length === 0 ? 0 : 1;
