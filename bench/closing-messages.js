// Closing messages as a support agent writes them: a report, its reasons, what comes next and a farewell, in two to
// seven sentences and sometimes a list. Openings and farewells recur, as they do in real logs, and the rest seldom.
const NAMES = "Amara Ben Chloé Dmitri Elena Farid Grace Hiro Ines Jonas Kavya Liam Mei Noor Oscar Priya Rosa".split(
  " ",
);
const THINGS = ["desk lamp", "rain jacket", "coffee grinder", "bookshelf", "pair of boots", "monitor arm", "kettle"];
const PLACES = ["Leeds", "Rotterdam", "Lyon", "Porto", "Gdańsk", "Aarhus", "Turin", "Graz", "Cork", "Malmö", "Ghent"];
const TEAMS = ["the courier", "our warehouse", "the billing team", "the supplier", "the local depot"];
const MONTHS = "January February March April May June July August September October November December".split(" ");

const OPENINGS = [
  (f) => `Thanks for waiting, ${f.name}.`,
  (f) => `I'm sorry about the trouble with your ${f.thing}, ${f.name}.`,
  (f) => `Hi ${f.name}, thank you for writing to us about the ${f.thing} that you ordered on ${f.day}.`,
  (f) => `I understand how frustrating it is to wait ${f.count} days for a ${f.thing}.`,
  () => "",
];
const REPORTS = [
  (f) => `I have put ticket ${f.ticket} on hold until ${f.team} answers.`,
  (f) => `Ticket #${f.ticket} is now on hold while we wait to hear from ${f.team} in ${f.place}.`,
  (f) => `I've placed your ticket (${f.ticket}) on hold, so nothing will happen to it before ${f.day}.`,
  (f) => `Your ticket **${f.ticket}** has been put on hold, as you asked.`,
  (f) => `All done: ticket ${f.ticket} is on hold, and ${f.team} can see the whole conversation.`,
  (f) =>
    `I have set ticket ${f.ticket} to on hold. Here is a summary:\n\n- **Item:** ${f.thing}\n- **Order total:** $${f.amount}\n- **Last seen:** ${f.place}, ${f.day}\n\n`,
];
const DETAILS = [
  (f) => `The tracking page shows that the parcel left ${f.place} on ${f.day}, but there is no scan after that.`,
  (f) => `If the ${f.thing} does not turn up within ${f.count} business days, you can ask for $${f.amount} back.`,
  (f) => `Replies from ${f.team} in ${f.place} usually take about ${f.count} hours, and a little longer at weekends.`,
  (f) => `Please keep the box and the ${f.thing} as they are, because ${f.team} may ask for photos before ${f.day}.`,
  (f) => `Your payment of $${f.amount} from ${f.day} is safe, and you won't be charged again.`,
  (f) => `You don't need to do anything for now, although reference ${f.reference} is worth keeping at hand.`,
  (f) => `Under our policy, an order of $${f.amount} can be returned free of charge until ${f.day}.`,
  (f) => `Should you prefer to collect it in ${f.place}, just reply with ${f.reference} and a time that suits you.`,
];
const FAREWELLS = [
  () => "Is there anything else I can help you with today?",
  () => "If you have any other questions, feel free to ask.",
  (f) => `Thank you for your patience, ${f.name}, and have a good day!`,
  (f) => `Let me know if anything about the ${f.thing} is unclear.`,
  () => "",
];

/** The same ticket always gets the same message. */
export function closingMessage(ticket) {
  let state = ticket;
  const below = (bound) => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    return (Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 8) % bound;
  };
  const pick = (list) => list[below(list.length)];
  const facts = {
    ticket,
    name: pick(NAMES),
    thing: pick(THINGS),
    place: pick(PLACES),
    team: pick(TEAMS),
    day: `${pick(MONTHS)} ${1 + below(28)}`,
    count: 2 + below(20),
    amount: `${5 + below(900)}.${10 + below(90)}`,
    reference: `R${100_000 + below(900_000)}`,
  };
  const first = below(DETAILS.length);
  const details = Array.from({ length: 1 + below(3) }, (_, index) => DETAILS[(first + index * 3) % DETAILS.length]);
  const sentences = [pick(OPENINGS), pick(REPORTS), ...details, pick(FAREWELLS)].map((sentence) => sentence(facts));
  return sentences.join(" ").replaceAll("\n ", "\n").trim();
}
