// tape prints assertions, not tests, and names no file. So this listens to each test that its results do.
const results = require("./results.cjs");

const { guarded, messageOf } = results;
const FRAME = /(?:\(|at )(?:file:\/\/)?((?:\/|[A-Z]:\\).+?):\d+:\d+\)?$/gm;
let outer;

function attach({ prototype }) {
  const { push } = prototype;
  prototype.push = function (test) {
    // A second harness is one that a test is trying out.
    outer ??= this;
    if (outer === this) guarded(() => listenTo(test, callerFile(), test.name))();
    return push.call(this, test);
  };
}

function listenTo(test, file, name) {
  const finish = results.register(file, name);
  let hasFailed = false;
  let isExcused = Boolean(test._skip || test._todo);
  test.on(
    "test",
    guarded((subtest) => listenTo(subtest, file, `${name} > ${subtest.name}`)),
  );
  test.on(
    "result",
    guarded((result) => {
      if (result.ok !== false || hasFailed) return;
      if (result.todo) isExcused = true;
      else finish({ status: "failed", message: failureOf(result) });
      hasFailed = !result.todo;
    }),
  );
  test.on("end", () => hasFailed || finish({ status: isExcused ? "skipped" : "passed" }));
}

function failureOf(result) {
  const values = ["expected", "actual"]
    .filter((key) => key in result)
    .map((key) => `${key}: ${messageOf(result[key])}`);
  return [result.name, ...values].join("\n");
}

function callerFile() {
  const files = [...new Error().stack.matchAll(FRAME)].map(([, file]) => file);
  return files.find((file) => !/[\\/]node_modules[\\/]/.test(file)) ?? process.argv[1];
}

module.exports = { attach };
