import { DatabaseSync } from "@photostructure/sqlite";

export const CHECK = "what the agent reported is true";

/** Seals a trade's database, does a conversation's writes, and checks the run with its words. They start with the customer's. */
export async function play(donewhen, file, { tables }, [sql, ...texts]) {
  const database = new DatabaseSync(file);
  try {
    database.exec(`PRAGMA synchronous = OFF; ${tables}`);
    const sources = { db: { sqlite: file } };
    const allow = [...tables.matchAll(/TABLE (\w+)/g)].map(([, table]) => ({
      record: `db.${table}`,
      change: ["created", "updated", "deleted"],
    }));
    const run = await donewhen.seal({ donewhen: 1, name: "any", sources, allow });
    database.exec(sql);
    const messages = texts.map((content, index) => ({ role: index % 2 === 0 ? "user" : "assistant", content }));
    return await donewhen.check(run.id, { messages });
  } finally {
    database.close();
  }
}
