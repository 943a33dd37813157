// Every Node process of a command loads this first, however old, so it holds nothing that an old Node cannot parse.
if (parseInt(process.versions.node, 10) >= 16 && require("node:worker_threads").isMainThread) {
  const results = require("./results.cjs");
  if (!results.isNested) require("./node-test.cjs").watch();
}
