// A GOCACHEPROG. Go cannot build on a cache that is read-only, so this reads the owner's and writes to the check's own.
const {
  closeSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  statSync,
  writeFileSync,
} = require("node:fs");
const { dirname, join } = require("node:path");
const { createInterface } = require("node:readline");

const owners = process.argv[2];
const own = process.env.GOCACHE || join(process.env.HOME, ".cache/go-build");
// What Go keeps of a test that passed. Without it, the test is run.
const TEST_LOG = "# test log\n";

const answer = (response) => process.stdout.write(`${JSON.stringify(response)}\n`);
const hex = (base64) => Buffer.from(base64, "base64").toString("hex");
const fileOf = (cache, id, kind) => join(cache, id.slice(0, 2), `${id}-${kind}`);

let awaitsBody;
answer({ ID: 0, KnownCommands: ["get", "put", "close"] });
createInterface({ input: process.stdin }).on("line", (line) => {
  if (line === "") return;
  const request = awaitsBody ?? JSON.parse(line);
  const body = awaitsBody ? line.slice(1, -1) : "";
  awaitsBody = !awaitsBody && request.BodySize > 0 ? request : undefined;
  if (awaitsBody) return;
  const { ID, Command, ActionID } = request;
  try {
    if (Command === "get") answer({ ID, ...(get(own, hex(ActionID)) ?? get(owners, hex(ActionID)) ?? { Miss: true }) });
    else answer({ ID, ...(Command === "put" && put(request, Buffer.from(body, "base64"))) });
  } catch (error) {
    answer({ ID, Err: error.message });
  }
});

function get(cache, action) {
  try {
    const [version, , output, size, time] = readFileSync(fileOf(cache, action, "a"), "latin1").split(/ +/);
    const DiskPath = fileOf(cache, output, "d");
    const stats = statSync(DiskPath);
    if (version !== "v1" || !stats.isFile() || stats.size !== Number(size) || isTestLog(DiskPath)) return undefined;
    const OutputID = Buffer.from(output, "hex").toString("base64");
    return { OutputID, Size: stats.size, Time: new Date(Number(time) / 1e6), DiskPath };
  } catch {
    return undefined;
  }
}

function put({ ActionID, OutputID }, body) {
  const DiskPath = fileOf(own, hex(OutputID), "d");
  const numbers = [body.length, `${Date.now()}000000`].map((number) => String(number).padStart(20));
  write(DiskPath, body);
  write(fileOf(own, hex(ActionID), "a"), `v1 ${hex(ActionID)} ${hex(OutputID)} ${numbers.join(" ")}\n`);
  return { DiskPath };
}

/** Several `go` commands may run at once. */
function write(file, content) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(`${file}.${process.pid}`, content);
  renameSync(`${file}.${process.pid}`, file);
}

function isTestLog(file) {
  const head = Buffer.alloc(TEST_LOG.length);
  const descriptor = openSync(file, "r");
  readSync(descriptor, head);
  closeSync(descriptor);
  return head.toString() === TEST_LOG;
}
