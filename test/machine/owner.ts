import { findEngine, provideImage, startMachine, supervise, trustedTools } from "../../src/sandbox/index.ts";
import { passOnInterrupt } from "../../src/sandbox/supervise.ts";

// A program for tests to kill: it leaves a command running on a machine, and runs it again as a check.
const { engine } = await findEngine(trustedTools());
const image = await provideImage(engine, { image: "localhost/donewhen-machine", timeout: 60_000 });
const machine = await startMachine(engine, image, { env: {}, network: "never", mounts: [] });
const run = (place, script) => {
  const job = { command: ["sh", "-c", script], cwd: "/", env: {}, network: false, mounts: [] };
  return supervise(place.sandbox(), job, { stdout: (chunk) => process.stdout.write(chunk), stderr: () => {} });
};
// A stopped first process cannot notice that donewhen has gone.
await run(
  machine,
  `${process.argv[2]} >/dev/null 2>&1 & kill -STOP $(ps -o pid,args | awk '/ \\/bin\\/sh$/ { print $1 }')`,
);
passOnInterrupt(await run(await machine.freeze({ isExact: true }), `echo running; ${process.argv[2]}`));
