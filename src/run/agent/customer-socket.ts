import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { text } from "node:stream/consumers";
import { DonewhenError, type ErrorCode, messageOf } from "../../core/errors.ts";
import { MAX_MESSAGE, wordsToSend } from "../claim.ts";
import type { CustomerReply, CustomerRequest } from "../score/customer-request.ts";
import { spokenIn, type TurnAnswer, type TurnRequest } from "../turn/turn.ts";

type CustomerHandler = (request: unknown) => Promise<unknown>;

type Answer<Reply> = { readonly reply: Reply } | { readonly error: { code: ErrorCode; message: string } };

const MAX_REQUEST = 2 ** 21;

/** Serves a launched agent's `donewhen customer` and `donewhen turn` requests on a Unix socket. Returns a function that closes it. */
export async function serveCustomer(path: string, handler: CustomerHandler): Promise<() => Promise<void>> {
  const sockets = new Set<Socket>();
  let queue = Promise.resolve();
  let isOpen = true;
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    let request = "";
    sockets.add(
      socket
        .setEncoding("utf8")
        .on("error", () => {})
        .on("close", () => sockets.delete(socket)),
    );
    socket.on("data", (chunk: string) => {
      request += chunk;
      if (request.length > MAX_REQUEST) socket.destroy();
    });
    socket.on("end", () => {
      queue = queue.then(async () => {
        if (isOpen) socket.end(JSON.stringify(await answer(handler, request)));
      });
    });
  });
  await once(server.listen(path), "listening");
  return async () => {
    isOpen = false;
    server.close();
    for (const socket of sockets) socket.destroy();
    await queue;
  };
}

export function askThroughSocket(path: string, request: CustomerRequest): Promise<CustomerReply> {
  return send(path, request);
}

export function sayThroughSocket(path: string, text: unknown): Promise<string | null> {
  // One character too many is refused as such, where a request that is too long would only be cut off.
  return send(path, { action: "say", text: typeof text === "string" ? text.slice(0, MAX_MESSAGE + 1) : text });
}

export async function turnThroughSocket(path: string, request: TurnRequest): Promise<TurnAnswer> {
  return send(path, { action: "turn", ...(await wordsToSend(await spokenIn(request))) });
}

async function send<Reply>(path: string, request: object): Promise<Reply> {
  const printed = await text(connect({ path, allowHalfOpen: true }).end(JSON.stringify(request))).catch(() => "");
  if (printed === "") throw new DonewhenError("no_customer", "The run cannot be reached. Has it ended?");
  const answered: Answer<Reply> = JSON.parse(printed);
  if ("error" in answered) throw new DonewhenError(answered.error.code, answered.error.message);
  return answered.reply;
}

async function answer(handler: CustomerHandler, request: string): Promise<Answer<unknown>> {
  try {
    return { reply: await handler(JSON.parse(request)) };
  } catch (error) {
    return { error: { code: error instanceof DonewhenError ? error.code : "internal", message: messageOf(error) } };
  }
}
