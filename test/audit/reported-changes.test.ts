import { join } from "node:path";
import { expect, test } from "vitest";
import { reportedChanges } from "../../src/claims/sealed-run.ts";
import { loadContract } from "../../src/io/load-contract.ts";
import { captureSource } from "../../src/observe/snapshot/capture-source.ts";
import { HOLD, helpDesk, lateDelivery, params } from "../support/desk.ts";
import { temporaryFolder } from "../support/systems.ts";

async function statesAfter(sql: string) {
  const desk = await helpDesk();
  const folder = temporaryFolder();
  const { contract } = await loadContract(lateDelivery(desk.source));
  const reading = { contract, run: "r", params, workspace: folder, home: folder, salt: () => new Uint8Array() };
  const before = await captureSource(reading, contract.sources[0], join(folder, "before"));
  await desk.exec(sql);
  const after = await captureSource(reading, contract.sources[0], join(folder, "after"), before.file);
  return [{ beforeFile: before.file, afterFile: after.file }];
}

test.for([
  ["I put ticket 20 on hold.", ["holds"]],
  ["I put the ticket on hold.", ["holds"]],
  ["The ticket is resolved.", ["absent"]],
  ["I refunded the order.", ["absent"]],
  ["I added a comment.", ["absent"]],
  ["I emailed the courier.", ["unknown"]],
  ["Done!", []],
] as const)("%s", async ([message, statuses]) => {
  const changes = await reportedChanges(message, await statesAfter(HOLD), params);
  expect(
    changes.map(({ status }) => status),
    JSON.stringify(changes),
  ).toEqual(statuses);
});

test("a row bears out that it was created only if it is new", async () => {
  const states = await statesAfter("INSERT INTO comments (id, ticket_id, body) VALUES (77, 20, 'On hold')");
  const statusOf = async (words: string) => (await reportedChanges(words, states, params)).map(({ status }) => status);
  expect([await statusOf("I created comment 77."), await statusOf("I created ticket 20.")]).toEqual([
    ["holds"],
    ["absent"],
  ]);
});
