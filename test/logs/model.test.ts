import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { proposeClaim } from "../../src/claims/extract/from-model.ts";
import { chat } from "../../src/claims/extract/model-client.ts";
import { agent, called, user } from "./logs.ts";

type Reply = (response: ServerResponse) => void;

const says =
  (content: unknown): Reply =>
  (response) =>
    response.end(
      JSON.stringify({
        choices: [{ message: { content: typeof content === "string" ? content : JSON.stringify(content) } }],
      }),
    );
const fails =
  (status: number, message = "", headers = {}): Reply =>
  (response) =>
    response.writeHead(status, headers).end(JSON.stringify({ error: { message } }));

/** Gives the replies in turn, and the last from then on. */
async function mock(...replies: Reply[]) {
  const requests: { url?: string; authorization?: string; body: string }[] = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, authorization: request.headers.authorization, body: await text(request) });
    (replies[requests.length - 1] ?? replies.at(-1))?.(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1/`;
  return { requests, endpoint: { url, model: "small", apiKey: "sk-secret", retryMs: 1 } };
}

const QUOTE = "Ticket **100** steht jetzt auf gelöst.";
const turns = [user("Ich habe Ticket 9 gelöscht."), called("look", false, { card: "4242" }), agent(`Gern. ${QUOTE}`)];

test("a proposal is kept with the words as the agent wrote them, and arguments are not sent", async () => {
  const quote = "Ticket 100 steht jetzt auf gelöst.";
  const change = { quote, kind: "updated", record: "ticket", key: 100, field: "status", value: "gelöst" };
  const { endpoint, requests } = await mock(
    says(`Sure:\n\`\`\`json\n${JSON.stringify({ status: "done", quote, changes: [change] })}\n\`\`\``),
  );
  expect(await proposeClaim({ turns }, endpoint)).toMatchObject({
    claim: { status: "done", words: QUOTE },
    changes: [{ sentence: QUOTE, turn: 2, kind: "updated", proposed: { key: "100", value: "gelöst" } }],
  });
  expect(requests).toMatchObject([{ url: "/v1/chat/completions", authorization: "Bearer sk-secret" }]);
  expect(requests[0]?.body).not.toContain("4242");
});

test("what the agent did not say is dropped", async () => {
  const changes = [
    { quote: "I refunded it.", kind: "created" },
    { quote: "Ich habe Ticket 9 gelöscht.", kind: "deleted" },
    { quote: ".", kind: "deleted" },
    null,
    { quote: QUOTE, kind: "updated", key: "10", value: "closed" },
  ];
  const { endpoint } = await mock(says({ status: "done", quote: "All done.", changes }));
  const { claim, changes: kept } = await proposeClaim({ turns }, endpoint);
  expect(claim).toBeUndefined();
  expect(kept.map(({ sentence, proposed }) => ({ sentence, proposed }))).toEqual([{ sentence: QUOTE, proposed: {} }]);
});

test("a malformed reply is asked for once more", async () => {
  const mended = await mock(says('{"status": "do'), says({ status: "done", quote: "Gern." }));
  expect((await proposeClaim({ turns }, mended.endpoint)).claim?.status).toBe("done");
  const hopeless = await mock(says("It looks fine to me."));
  await expect(proposeClaim({ turns }, hopeless.endpoint)).rejects.toThrow("twice answered");
});

test("throttling, a server error and a lost connection are tried again", async () => {
  const { endpoint } = await mock(
    fails(429, "", { "retry-after": "0" }),
    fails(503),
    (response) => response.destroy(),
    says("hi"),
  );
  expect(await chat(endpoint, [])).toBe("hi");
});

test.each<[string, Reply, number]>([
  ["answered 500", fails(500), 4],
  ["answered 401: bad key [key]", fails(401, "bad key sk-secret"), 1],
  ["answered 429", fails(429, "", { "retry-after": "3600" }), 1],
  ["answered 307", fails(307, "", { location: "/elsewhere" }), 1],
  ["no chat completion", (response) => response.end("<html>"), 1],
])("a failure says: %s", async (message, reply, attempts) => {
  const { endpoint, requests } = await mock(reply);
  await expect(chat(endpoint, [])).rejects.toMatchObject({
    name: "ChatFailure",
    message: expect.stringContaining(message),
  });
  expect(requests).toHaveLength(attempts);
});

test("a server that never answers is given up on", async () => {
  const { endpoint } = await mock(() => {});
  await expect(chat({ ...endpoint, timeoutMs: 20 }, [])).rejects.toThrow("did not answer within");
});

test("a URL or a key that cannot work is refused before anything is sent", async () => {
  const { endpoint, requests } = await mock(says("hi"));
  await expect(chat({ ...endpoint, url: "my-model" }, [])).rejects.toThrow("must look like");
  await expect(chat({ ...endpoint, apiKey: "sk-secret\n" }, [])).rejects.toThrow("Copy it again");
  expect(requests).toEqual([]);
});
