// Every Node process of a command loads this first, however old, so it holds nothing that an old Node cannot parse.
if (parseInt(process.versions.node, 10) >= 16 && require("node:worker_threads").isMainThread) require("./watch.cjs");
