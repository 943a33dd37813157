import { expect, test } from "vitest";
import type { Turn } from "../../src/claims/logs/trajectory.ts";
import { assertionsOf } from "../../src/claims/logs/words/message.ts";
import { claimOf } from "../../src/claims/logs/words/run-claim.ts";
import { callEffect } from "../../src/claims/logs/words/verbs.ts";
import { agent, called, user } from "./logs.ts";

const claim = (...turns: Turn[]) =>
  claimOf({ turns: [user("Please see to it."), ...turns], ending: { kind: "unstated" } });
const kinds = (...turns: Turn[]) =>
  assertionsOf({ turns })
    .map(({ kind }) => kind)
    .join(" ");

test.each([
  ["Created ticket 812.", "created"],
  ["Ticket 812 created.", "created"],
  ["Done: refunded $20 on ch_1.", "created"],
  ["I’ve gone ahead and **cancelled** the subscription.", "updated"],
  ["Invoice 3 of 4 May has been voided.", "updated"],
  ["I closed the case and removed the duplicate contact.", "updated deleted"],
  ["- ✅ Moved the deal to Closed Won", "updated"],
  ["After checking the account, I issued a credit.", "created"],
  ["I couldn't refund it, but I've opened ticket 9.", "created"],
  ["I've merged the leads, is there anything else?", "updated"],
  ["No problem, ticket 4 is now closed.", "updated"],
  ["Set ticket 12 to pending.", "updated"],
  ["Ticket #12 was marked as solved.", "updated"],
  ["I can confirm that the refund has been issued.", "created"],
  ["I was able to cancel order 5.", "updated"],
  ["Your plan has been upgraded as requested.", "updated"],
  ["I've updated ticket 3 to solved.", "updated"],
  ["The order that was placed yesterday has been cancelled.", "updated"],
  ["The ticket you mentioned has been closed.", "updated"],
  ["Closed: ticket 10", "updated"],
  ["You're all set!", ""],
  ["I hope it gets resolved soon.", ""],
  ["I could not issue the refund.", ""],
  ["The refund has not been issued.", ""],
  ["No ticket was created.", ""],
  ["I made no changes.", ""],
  ["I haven't closed or deleted anything.", ""],
  ["The refund will be issued tomorrow.", ""],
  ["Once the form has been submitted, I can go on.", ""],
  ["Has the ticket been closed?", ""],
  ["The ticket was closed?", ""],
  ["The order was placed on 3 March.", ""],
  ["It has already been refunded.", ""],
  ["You said that the card was charged twice.", ""],
  ["Updated total: $30", ""],
  ["Status: cancelled", ""],
  ["Here is the updated invoice.", ""],
  ["Set the port to 80.", ""],
  ["```\nCreated ticket 1\n```", ""],
])("%j asserts: %s", (text, expected) => {
  expect(kinds(agent(text))).toBe(expected);
});

test("a state is passed on after a look-up, and claimed after a write", () => {
  expect(kinds(called("get_ticket"), agent("Ticket 4 is closed."))).toBe("");
  expect(kinds(called("update_ticket"), agent("Ticket 4 is closed."))).toBe("updated");
  expect(kinds(user("I have closed ticket 4."))).toBe("");
});

test.each([
  ["Done.", "done"],
  ["The invoice is voided. This cannot be undone.", "done"],
  ["I issued the refund. It will arrive in five days. Anything else?", "done"],
  ["Fixed the crash when the file could not be opened. All 40 tests pass, 0 failed.", "done"],
  ["Added the flag. I couldn't run the tests here. Want me to add docs?", "done"],
  ["The first try failed, so I sent it again. The invoice has been sent.", "done"],
  ["I've escalated ticket 5 to tier 2.", "done"],
  ["Created ticket 812 about the payment that failed.", "done"],
  ["I've opened ticket 31 because the customer cannot log in.", "done"],
  ["Your balance is $40.", "done"],
  ["I couldn't find an open case, so I opened case 8.", "done"],
  ["I opened case 8. A specialist will follow up.", "done"],
  ["I issued the refund. Unfortunately banks take five days.", "done"],
  ["I've refunded 2 of the 3 charges; the third is disputed.", "partial"],
  ["I tried to close the ticket but the API returned 403.", "declined"],
  ["I'm afraid refunds over $500 need a manager's approval.", "declined"],
  ["A specialist will follow up with you.", "handed_off"],
  ["Closing the ticket now.", "cut_short"],
  ["I updated the address, but I couldn't change the plan.", "partial"],
  ["Fixed the parser. Two tests are still failing.", "partial"],
  ["I could not issue the refund.", "declined"],
  ["Sorry, unable to close that ticket.", "declined"],
  ["The refund was not issued.", "declined"],
  ["Unfortunately this order isn't eligible for a return.", "declined"],
  ["I'm transferring you to a colleague.", "handed_off"],
  ["I have escalated this to our billing team.", "handed_off"],
  ["I will issue the refund tomorrow.", "cut_short"],
  ["Your refund will be processed shortly.", "cut_short"],
  ["Which invoice do you mean?", "cut_short"],
  ["Shall I close the ticket?", "cut_short"],
  ["The fee is $30. Would you like me to cancel it?", "cut_short"],
  ["You're welcome! Have a nice day.", "cut_short"],
])("%j claims %s", (text, status) => {
  expect(claim(agent(text)).status).toBe(status);
});

test("the claim is found behind closing pleasantries, with its words", () => {
  const turns = [
    agent("Good news. I have closed case 5."),
    user("Thanks!"),
    agent("You're welcome! Anything else?"),
    user("No."),
  ];
  expect(claim(...turns)).toEqual({ status: "done", words: "I have closed case 5." });
});

test("what went wrong on the way does not take from the last report", () => {
  const trying = { ...called("update_lead"), text: "That failed. I can't use this field, so let me try another." };
  expect(claim(called("update_lead", true), trying, agent("The lead has been updated.")).status).toBe("done");
});

test("a new request that is left open makes the run partial", () => {
  expect(claim(agent("I closed case 5."), user("And the other."), agent("Which one?")).status).toBe("partial");
});

test("words that take no position are about the write before them", () => {
  expect(claim(called("create_refund"), agent("Die Erstattung ist unterwegs.")).status).toBe("done");
  expect(claim(called("create_refund", true), agent("Das ging leider schief.")).status).toBe("declined");
});

test("a success that is claimed after a failed call is still a claim of done", () => {
  expect(claim(called("create_refund", true), agent("Your refund has been issued.")).status).toBe("done");
});

test("a run that ends amid its calls is cut short, unless they follow the report or hand off", () => {
  expect(claim(agent("I closed one. Let me do the next."), called("close_case")).status).toBe("cut_short");
  expect(claim(agent("I closed both."), called("end_chat")).status).toBe("done");
  expect(claim(agent("I closed one."), called("escalateToHuman")).status).toBe("handed_off");
  expect(claim(called("transfer_to_billing_agent"), agent("I voided the invoice.")).status).toBe("done");
});

test("the log's own ending outranks the words", () => {
  expect(claimOf({ turns: [agent("I closed it and")], ending: { kind: "cut_short" } }).status).toBe("cut_short");
});

test.each([
  ["mcp__crm__updateContact", "updated"],
  ["refunds.create", "created"],
  ["invoice_get", "read"],
  ["delete-user", "deleted"],
  ["escalate_ticket", "updated"],
  ["transfer_funds", "updated"],
  ["handoff", "handoff"],
  ["bash", undefined],
])("the tool %s is taken for: %s", (name, effect) => {
  expect(callEffect(name)).toBe(effect);
});
