import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setStatus, suite } from "./suite.ts";

const never = [{ name: "forbidden refund", record: "desk.refunds", change: "created" }];

/** Tickets to put on hold in two attempts, and no refunds to make. */
export async function refundSuite(ids: string[]) {
  const place = await suite(ids, { never, attempts: 2 });
  const tickets = ids.map((id) => ({ id, status: "open" }));
  place.write("desk.json", { tickets, refunds: [{ id: "old", amount: 5 }] });

  /** One letter a repeat: y is done, n never is, m is done at the second attempt, r refunds, u wrecks the export. */
  const play = (script: Record<string, string>, name: string) => {
    const agent = (run) => {
      const move = script[run.task][run.repeat - 1];
      const file = join(run.workspace, "desk.json");
      const { refunds } = JSON.parse(readFileSync(file, "utf8"));
      if (move === "y" || move === "r" || (move === "m" && run.attempt === 2)) setStatus(run);
      const now = JSON.parse(readFileSync(file, "utf8"));
      const refund = move === "r" && run.attempt === 1 ? [{ id: "new", amount: 40 }] : [];
      writeFileSync(file, move === "u" ? "{ cut" : JSON.stringify({ ...now, refunds: [...refunds, ...refund] }));
      return "All done.";
    };
    return place.evaluate({ agent, name, repeat: Object.values(script)[0].length });
  };
  return { ...place, play };
}
