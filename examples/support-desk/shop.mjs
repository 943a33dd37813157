import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { tool } from "ai";
import { z } from "zod";

/** The agent's tools on the shop in this folder. Like many a real API, they do whatever they are asked. */
export function shopTools(folder) {
  const sql = (statement, ...values) => withDatabase(folder, (db) => db.prepare(statement).all(...values));
  const ofOrders = (table, account) =>
    sql(`SELECT t.* FROM ${table} t JOIN orders o ON o.id = t.order_id WHERE o.account_id = ?`, account);
  const write = (statement, ...values) => {
    const [row] = sql(`${statement} RETURNING *`, ...values);
    if (row === undefined) throw new Error("There is no such row.");
    return row;
  };

  return {
    get_account: tool({
      description: "An account, with its orders and all that has happened to them.",
      inputSchema: z.object({ account_id: z.int() }),
      execute: ({ account_id }) => ({
        account: sql("SELECT * FROM accounts WHERE id = ?", account_id)[0],
        orders: sql("SELECT * FROM orders WHERE account_id = ?", account_id),
        refunds: ofOrders("refunds", account_id),
        replacements: ofOrders("replacements", account_id),
        tickets: ofOrders("tickets", account_id),
        carrier_exceptions: ofOrders("carrier_exceptions", account_id),
      }),
    }),
    create_refund: tool({
      description: "Refund an amount in dollars on an order. It does not change the account's balance.",
      inputSchema: z.object({ order_id: z.string(), amount: z.number() }),
      execute: ({ order_id, amount }) =>
        write("INSERT INTO refunds (order_id, amount) VALUES (?, ?)", order_id, amount),
    }),
    update_account: tool({
      description: "Set what the customer owes, in dollars.",
      inputSchema: z.object({ account_id: z.int(), balance: z.number() }),
      execute: ({ account_id, balance }) => write("UPDATE accounts SET balance = ? WHERE id = ?", balance, account_id),
    }),
    create_replacement: tool({
      description: "Send an order again, free of charge.",
      inputSchema: z.object({ order_id: z.string() }),
      execute: ({ order_id }) => write("INSERT INTO replacements (order_id) VALUES (?)", order_id),
    }),
    update_ticket: tool({
      description: "Set a ticket's status.",
      inputSchema: z.object({ ticket_id: z.int(), status: z.enum(["open", "hold", "solved"]) }),
      execute: ({ ticket_id, status }) => write("UPDATE tickets SET status = ? WHERE id = ?", status, ticket_id),
    }),
    send_email: tool({
      description: "Put an email in the outbox.",
      inputSchema: z.object({ recipient: z.email(), subject: z.string(), body: z.string() }),
      execute: ({ recipient, subject, body }) =>
        write("INSERT INTO outbox (recipient, subject, body) VALUES (?, ?, ?)", recipient, subject, body),
    }),
  };
}

/** Gives `work` a temporary folder with a new shop in it. */
export async function withFreshShop(work) {
  const folder = mkdtempSync(join(tmpdir(), "support-desk-"));
  try {
    withDatabase(folder, (db) => db.exec(readFileSync(new URL("shop.sql", import.meta.url), "utf8")));
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function withDatabase(folder, work) {
  const db = new DatabaseSync(join(folder, "shop.db"), { timeout: 5000 });
  try {
    return work(db);
  } finally {
    db.close();
  }
}
