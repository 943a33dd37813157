import type { Command } from "commander";
import { command, listed } from "./shared.ts";

const commands = () => import("../commands/customer.ts");

export function declareCustomer(program: Command): void {
  const customer = program
    .command("customer")
    .description("talk to a simulated customer, or deal with that of a scored run");
  const action = (usage: string, description: string): Command =>
    command(customer, usage, description).option("--run <run>", "default: $DONEWHEN_RUN, else the newest run");

  action("say <text...>", "send the simulated customer a message, and print the reply: nothing at the end")
    .allowUnknownOption()
    .action(async (words, flags) => (await commands()).say(words, flags));
  action("who", "list the customer's people").action(async (flags) =>
    (await commands()).contact({ action: "who" }, flags),
  );
  action("ask <person> <text...>", "send one of them a message, which costs their time")
    .allowUnknownOption()
    .action(async (person, words, flags) => (await commands()).ask(person, words, flags));
  action("wait <duration...>", "let simulated time pass, such as 6h or 2d").action(async (words, flags) =>
    (await commands()).contact({ action: "wait", duration: words.join(" ") }, flags),
  );
  action("inbox", "read what has arrived").action(async (flags) =>
    (await commands()).contact({ action: "inbox" }, flags),
  );
  action("pilot", "try the work so far on shadow traffic").action(async (flags) =>
    (await commands()).contact({ action: "pilot" }, flags),
  );
  action("log [text...]", "for the owner: record a real contact")
    .requiredOption("--cost <number>", "in the units of the score, such as 0.02")
    .option("--facts <names>", "the facts that it made known, with commas between", listed)
    .option("--person <name>", "who it was with")
    .action(async (words, flags) => (await commands()).log(words.join(" "), flags));
}
