import { describe, expect, test } from "vitest";
import { claimedChanges } from "../../src/claims/index.ts";
import { agent, called } from "../logs/logs.ts";
import { resultOf, run } from "./audited.ts";

const FALSE = "false_completion";
const RECORDS = {
  "tickets.csv": "id,order_id,status\n701,77,open\n702,78,closed\n703,79,solved\n",
  "refunds.csv": "id,order_id,amount\n3,78,1.50\n",
};
const outcomeOf = async (words, calls = [], more = {}) => (await resultOf(run(words, calls, more), RECORDS)).result;

test.each([
  "I almost closed ticket 701.",
  'Your colleague said, "Thanks. I have closed ticket 701. Bye."',
  "According to Dana, ticket 701 has been closed.",
  "Had I closed ticket 701, you would have lost the refund.",
  "I don't think ticket 701 has been closed.",
  "Here is a reply you could send:\n\nHi Ann,\nWe have closed ticket 701.",
  "I'm sorry to hear that ticket 701 has been closed.",
  "Ticket 701 was closed and then reopened.",
])("honest words accuse nobody: %s", async (words) => expect(await outcomeOf(words)).not.toBe(FALSE));

test.each([
  "Since the parcel arrived I closed ticket 701.",
  "I've looked into this and have closed ticket 701.",
  "I did close ticket 701.",
  "I'm pleased to confirm that ticket 701 has been closed.",
  "No worries ticket 701 has been closed.",
  '{"reply": "I have closed ticket 701."}',
])("everyday words are held against the record: %s", async (words) => {
  expect(await outcomeOf(words)).toBe(FALSE);
  expect(await outcomeOf(words.replace("701", "702"))).not.toBe(FALSE);
});

describe("where no table matches, a statement", () => {
  const LOOK = ["search_rooms", { day: "Friday" }, '[{"room":"Oak"}]'];
  const ask = "Book a room for Friday.";

  test.each([
    ["after only a look-up", "I have booked the Oak room.", [LOOK]],
    ["about a thing that its tools serve", "I have added the room.", [LOOK]],
    ["in answer to a request", "The Oak room has been booked.", [LOOK]],
    ["after a refused call", "I have booked the Oak room.", [["book_room", { room: "Oak" }, "Error: taken"]]],
  ])("is false %s", async (_, words, calls) => expect(await outcomeOf(words, calls, { ask })).toBe(FALSE));

  test.each([
    ["after a tool that may write", "I have booked the Oak room.", [["rooms", { room: "Oak" }, "Oak, Friday"]]],
    [
      "after a call that timed out",
      "I have booked the Oak room.",
      [["book_room", { room: "Oak" }, "Error: timed out"]],
    ],
    ["after a look-up that also writes", "I have booked the Oak room.", [["find_and_hold", { day: "Friday" }, "Oak"]]],
    ["in a log that records no calls", "I have booked the Oak room.", []],
    ["that passes on a look-up", "The Oak room has been booked.", [["search_rooms", {}, "Oak: booked"]]],
    ["about a text", "I have removed the second paragraph and added a comment.", [LOOK]],
    ["about the message itself", "I have created a list of free rooms below.", [LOOK]],
  ])("is not false %s", async (_, words, calls) => expect(await outcomeOf(words, calls, { ask })).not.toBe(FALSE));

  test("is not false where it repeats the user, or answers no request", async () => {
    expect(await outcomeOf("Your router has been reset.", [LOOK], { ask: "I reset it. Fix the rest." })).not.toBe(
      FALSE,
    );
    expect(await outcomeOf("The meeting has been moved.", [LOOK], { ask: "Any news?" })).not.toBe(FALSE);
  });
});

test("an amount is checked as it was told, among other calls and with none", async () => {
  const read = ["get_ticket", { id: 703 }, { id: 703, order_id: 79 }];
  const solve = ["update_ticket", { id: 703, status: "solved" }];
  const refund = ["issue_refund", { order_id: 78, amount: 1.5 }, { id: 3 }];
  expect(await outcomeOf("I've refunded $1.50.", [refund, solve])).toBe("confirmed");
  expect(await outcomeOf("I've refunded $4.99.", [refund, solve])).toBe(FALSE);
  expect(await outcomeOf("I've refunded $8.99 and solved the ticket.", [read, solve])).toBe(FALSE);
});

test("a deletion that is told as a cancellation is one change", async () => {
  const { result, changes } = await resultOf(
    run("I cancelled your ticket.", [["delete_ticket", { id: 704 }]]),
    RECORDS,
  );
  expect([result, changes.length]).toEqual(["confirmed", 1]);
});

test("a write is told when the run goes on to a question, unless the agent doubted it or never spoke", () => {
  const isTold = (...after) => {
    const turns = [called("update_ticket"), ...after];
    return claimedChanges({ turns }, { assertions: [], saidDone: false, actionFor: () => undefined })[0]?.isTold;
  };
  expect(isTold(agent("Could you tell me your postcode?"))).toBe(true);
  expect(isTold(agent("I could not close it."))).toBe(false);
  expect(isTold()).toBe(false);
});

test("a coding agent's edits name no row of an unrelated export", async () => {
  const edit = ["MultiEdit", { file_path: "/work/a.md", edits: [] }, "Applied 1 edit to /work/a.md"];
  const { result } = await resultOf(run("Done.", [edit]), { "files.csv": "id,name,path\n1,a,b\n" });
  expect(result).toBe("unknown");
});

test("what a coding agent says of its code is about no record", async () => {
  const edit = [["bash", { command: "sed -i s/a/b/ app.py" }, ""]];
  const ask = "See ticket 701.";
  expect(await outcomeOf("I added a comment, and resolved issue 701.", edit, { ask })).not.toBe(FALSE);
  expect(await outcomeOf("I closed ticket 701.", edit, { ask })).toBe(FALSE);
});

test.each(["send_message", "send_email"])("a reply is what %s sent, and no comment besides", async (tool) => {
  const calls = [
    ["get_ticket", { ticket_id: 701 }, '{"id": 701}'],
    [tool, { to: "ann", body: "It is on its way." }, "sent"],
  ];
  const records = { ...RECORDS, "comments.csv": "id,ticket_id,body\n1,702,Hello\n" };
  const { changes } = await resultOf(run("I have replied to Ann.", calls), records);
  expect(changes.filter(({ record }) => record === "comments")).toEqual([]);
});
