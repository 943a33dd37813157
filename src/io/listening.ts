import { once } from "node:events";
import { connect } from "node:net";

const CONNECT_MILLIS = 1000;

export async function isListening(host: string, port: number): Promise<boolean> {
  const socket = connect({ host, port, autoSelectFamily: true });
  try {
    await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_MILLIS) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
