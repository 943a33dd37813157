// Every Node process of a command loads this first, however old, so it holds nothing that an old Node cannot parse.
if (parseInt(process.versions.node, 10) >= 16 && require("node:worker_threads").isMainThread) {
  const results = require("./results.cjs");
  // The shim took itself off PATH, and the scripts that npm starts need it too.
  if (process.env.DONEWHEN_NODE_SHIM && !process.env.DONEWHEN_RUNNER) {
    process.env.PATH = `${process.env.DONEWHEN_NODE_SHIM}:${process.env.PATH}`;
  }
  if (!results.isNested) require("./node-test.cjs").watch();
}
