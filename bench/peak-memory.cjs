// CommonJS, so that measuring does not start the loader of ES modules, which the baseline is spared.
const { existsSync, readFileSync, writeFileSync } = require("node:fs");

const STATUS = "/proc/self/status";

// On Linux, maxRSS starts from the size of the process that started this one.
const kilobytes = () =>
  existsSync(STATUS) ? /VmHWM:\s*(\d+)/.exec(readFileSync(STATUS, "utf8"))[1] : String(process.resourceUsage().maxRSS);

process.on("exit", () => writeFileSync(process.env.PEAK_MEMORY_FILE, kilobytes()));
