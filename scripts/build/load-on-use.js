import { createRequire } from "node:module";

const PREFIX = "\0on-use:";
const require = createRequire(import.meta.url);

/** A build plugin that puts off loading each of these modules until one of its exports is used. */
export function loadOnUse(names) {
  return {
    name: "load-on-use",
    resolveId: {
      order: "pre",
      handler(name, importer) {
        if (!names.includes(name)) return null;
        return importer.startsWith(PREFIX) ? { id: name, external: true } : PREFIX + name;
      },
    },
    load(id) {
      if (!id.startsWith(PREFIX)) return null;
      const name = id.slice(PREFIX.length);
      const getters = Object.keys(require(name)).map((key) => `get ${key}() { return require("${name}").${key}; }`);
      return `module.exports = { ${getters.join(", ")} };`;
    },
  };
}
