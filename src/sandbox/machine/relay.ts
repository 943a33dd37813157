import { once } from "node:events";
import { Duplex } from "node:stream";
import { within } from "../../io/index.ts";
import { OutputTail } from "../commands/output.ts";
import { engineError, KEPT_LOG } from "./engine.ts";
import type { Site } from "./site.ts";

const CONNECTED = "+";
const REFUSED = "-";
const START_TIMEOUT = 120_000;

// The socket is descriptor 5, and the relay's own streams are 3 and 4. The container ends when either side does.
// Some kinds of cat splice, which locks the pipe while they wait, so tee does the copying.
const PUMP = `printf ${CONNECTED} >&4; { tee <&3 >&5; kill $RELAY; } & tee <&5 >&4; kill $RELAY`;
// An image without bash is nearly always built on BusyBox, whose nc can start a program once it has connected.
const RELAY = `exec 3<&0 4>&1; export RELAY=$$; trap exit TERM; port=$1; shift
if command -v bash >/dev/null; then
  reach() { bash -c 'exec 5<>"/dev/tcp/$1/$2" || exit; ${PUMP}' bash "$1" $port; }
elif busybox nc --help 2>&1 | grep -q -e '-e PROG'; then
  reach() { busybox nc "$1" $port -e /bin/sh -c 'exec 5<&0; ${PUMP}'; }
else
  echo "The image needs bash or BusyBox for that." >&2; exit
fi
for host; do reach "$host" & wait $! && exit; done
printf %s ${REFUSED}`;

/** Connects through a container of the sealed image that shares only the machine's network. There is no half-close. */
export async function connectInside(site: Site, host: string, port: number): Promise<Duplex> {
  // The agent can edit /etc/hosts.
  const hosts = host === "localhost" ? ["127.0.0.1", "::1"] : [host.replace(/^\[(.*)\]$/, "$1")];
  const name = site.leftovers.newName();
  const child = site.spawn(site.runSealed(name, site.sharedNetworkFlags(), RELAY, [`${port}`, ...hosts]));
  const log = new OutputTail(KEPT_LOG);
  child.stderr.on("data", log.add);
  const closed = once(child, "close").catch(() => []);
  await within(START_TIMEOUT, Promise.race([once(child.stdout, "readable"), closed]), []);
  const sign = String(child.stdout.read(1));
  if (sign !== CONNECTED) {
    child.stdout.resume();
    if (sign === REFUSED)
      throw Object.assign(new Error(`connect ECONNREFUSED ${host}:${port}`), { code: "ECONNREFUSED" });
    await site.removeContainer(name);
    throw engineError(site.engine, `reach ${host}:${port} on the machine`, log.output.text);
  }
  const socket = new Duplex({
    read: () => void child.stdout.resume(),
    write: (chunk, _encoding, done) => void child.stdin.write(chunk, () => done()),
    destroy(error, done) {
      child.stdin.end();
      child.stdout.resume();
      done(error);
    },
  });
  child.stdout.on("data", (chunk: Buffer) => socket.destroyed || socket.push(chunk) || child.stdout.pause());
  child.stdout.on("end", () => socket.push(null));
  return socket;
}
