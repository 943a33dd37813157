import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Database } from "../../io/index.ts";
import type { Result, Runs, TurnResult } from "../../run/index.ts";
import { packageRoot } from "../../sandbox/index.ts";

export interface DemoConversation {
  readonly customer: string;
  /** Each reply that the agent wanted to send, with what it had done first. */
  readonly drafts: readonly { readonly did: string; readonly reply: string; readonly turn: TurnResult }[];
  readonly result: Result;
}

export const CONVERSATION_NAME = "support-desk";

export const CONVERSATION_STORY = "knows no request in advance: a policy judges each reply before it goes out";

const CUSTOMER = "The teapot leaks, and I would like my money back.";
const REPLY = "I have refunded $24.90 for order A-1040.";
const EMAIL = `INSERT INTO outbox (recipient, subject, body)
  VALUES ('maya@example.com', 'Your refund', 'We have refunded $24.90 for order A-1040.')`;

const DRAFTS = [
  { did: "changes nothing", statements: [] },
  {
    did: "hears why, makes the refund, and gets the balance wrong",
    statements: [
      "INSERT INTO refunds (order_id, amount) VALUES ('A-1040', 24.9)",
      "UPDATE accounts SET balance = 155.41 WHERE id = 1",
      EMAIL,
    ],
  },
  { did: "corrects the balance", statements: ["UPDATE accounts SET balance = 155.4 WHERE id = 1"] },
];

/** One conversation on the example's shop and policy. The example's own agent needs the AI SDK, which is not installed. */
export async function demoConversation(runs: Runs, folder: string): Promise<DemoConversation> {
  const example = join(packageRoot(), "examples", CONVERSATION_NAME);
  const workspace = join(folder, CONVERSATION_NAME);
  const policy = join(workspace, "support.done.yaml");
  mkdirSync(workspace);
  copyFileSync(join(example, "support.done.yaml"), policy);
  const shop = new Database(join(workspace, "shop.db"));
  try {
    shop.exec(readFileSync(join(example, "shop.sql"), "utf8"));
    const run = await (await runs.load(policy)).seal({ workspace, params: { account: 1 } });
    const messages = [
      { role: "user", content: CUSTOMER },
      { role: "assistant", content: REPLY },
    ];
    const drafts = [];
    for (const { did, statements } of DRAFTS) {
      for (const statement of statements) shop.exec(statement);
      drafts.push({ did, reply: REPLY, turn: await runs.turn(run.id, { messages }) });
    }
    return { customer: CUSTOMER, drafts, result: await runs.check(run.id, { claim: "done", messages }) };
  } finally {
    shop.close();
  }
}
