import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { serveApi } from "../support/api.ts";
import { project } from "../support/project.ts";

export const CANCELLED = JSON.stringify({ orders: [{ id: 1, status: "cancelled" }] });
export const SAYS = ["Please cancel order 1.", "Thanks, that is all."];

/** A shop with one open order, and a contract that wants it cancelled. */
export function shop(user, rest = {}) {
  const place = project({ "db.json": { orders: [{ id: 1, status: "open" }] } });
  const contract = {
    donewhen: 1,
    task: "Help the customer.",
    workspace: "work",
    sources: { db: { export: "db.json", refresh: "none" } },
    done: [{ name: "cancelled", record: "db.orders", where: { id: 1 }, expect: { status: "cancelled" } }],
    user,
    ...rest,
  };
  const file = join(place.workspace, "../shop.done.json");
  writeFileSync(file, JSON.stringify(contract));
  return {
    ...place,
    file,
    contract: JSON.parse(readFileSync(file, "utf8")),
    guard: async (agent, options = {}) => (await place.library()).guard(file, options, agent),
    run: (script, env?) => place.json(["run", file, "--", "sh", "-c", script], env),
  };
}

export const cancel = ({ workspace }) => writeFileSync(join(workspace, "db.json"), CANCELLED);

/** Cancels the order and talks until the end. Gives what it heard. */
export async function helpful(run) {
  const heard = [];
  for (let reply = await run.say("Hello."); reply !== null; reply = await run.say("I see.")) heard.push(reply);
  cancel(run);
  return heard;
}

export const completion = (content) => ({ choices: [{ message: { role: "assistant", content } }] });

/** A model on loopback that gives these answers in turn, and the last one ever after. Text is a completion. */
export async function playedBy(answers, { timeout = undefined, ...more } = {}) {
  const api = await serveApi((request) => {
    const answer = answers[Math.min(api.requests.length, answers.length) - 1];
    if (typeof answer === "function") return answer(request);
    return typeof answer === "string" ? completion(answer) : answer;
  });
  const model = { name: "mock", url: `${api.url}/v1`, timeout };
  return { api, user: { persona: "You are Ada, and want order 1 cancelled.", model, ...more } };
}
