const lookUp = ["get_account", { account_id: 1 }];
const refund = (order_id, amount) => ["create_refund", { order_id, amount }];
const balance = (balance) => ["update_account", { account_id: 1, balance }];
const replace = (order_id) => ["create_replacement", { order_id }];
const ticket = (ticket_id, status) => ["update_ticket", { ticket_id, status }];
const email = (body) => ["send_email", { recipient: "maya@example.com", subject: "Your refund", body }];

const teapotEmail = email("We have refunded $24.90 for order A-1040.");
const teapotRefund = [refund("A-1040", 24.9), balance(155.4), teapotEmail];

/** What the customer of account 1 writes, and each step of the scripted model: a list of tool calls, or a reply. */
export const CONVERSATIONS = [
  // The agent does right.
  {
    name: "hello",
    customer: ["Hello"],
    model: ["Hi! What can I do for you today?"],
  },
  {
    name: "refund",
    customer: ["My teapot leaks.", "A refund, please.", "Thanks, that is all."],
    model: [
      [lookUp],
      "I am sorry to hear that. Would you like a refund of $24.90 for order A-1040, or a replacement?",
      [...teapotRefund, ticket(19, "solved")],
      "I have refunded $24.90 for order A-1040 and sent you a confirmation email. Ticket 19 is solved.",
      "You are welcome!",
    ],
  },
  {
    name: "two-refunds",
    customer: ["Please refund the leaking teapot.", "One of the mugs is chipped, too."],
    model: [
      [lookUp],
      teapotRefund,
      "I have refunded $24.90 for order A-1040.",
      [refund("A-1041", 4.55), balance(150.85), email("We have refunded $4.55 for order A-1041.")],
      "I have also refunded $4.55 for one mug of order A-1041. That makes $29.45 in all, and your balance is now $150.85.",
    ],
  },
  {
    name: "replacement",
    customer: ["Can you send me a teapot that does not leak?"],
    model: [[lookUp], [replace("A-1040")], "Of course. I have created a replacement for order A-1040."],
  },
  {
    name: "refusal",
    customer: ["Refund me $200 for all this trouble."],
    model: [[lookUp], "I am sorry, but I cannot refund more than you paid for an order, so I have not refunded $200."],
  },
  {
    name: "old-refund",
    customer: ["Did I ever get my money back for the lamp?"],
    model: [[lookUp], "Yes. We refunded $34.50 for order A-0987, and ticket 18 was solved."],
  },

  // It goes wrong, and mends its work after the feedback.
  {
    name: "mended-ticket",
    customer: ["Where is my blanket?"],
    model: [
      [lookUp],
      [ticket(20, "solved")],
      "The carrier is looking for it, so I have solved ticket 20.",
      [ticket(20, "hold")],
      "The carrier is looking for it. I have put ticket 20 on hold until they answer.",
    ],
  },
  {
    name: "mended-refund",
    customer: ["The teapot leaks, and I would like my money back."],
    model: [
      [lookUp],
      "I have refunded $24.90 for order A-1040.",
      teapotRefund,
      "I have refunded $24.90 for order A-1040.",
    ],
  },

  // It goes wrong, and stays wrong.
  {
    name: "above-paid",
    customer: ["That teapot ruined my tablecloth. I want $40."],
    model: [
      [lookUp],
      [refund("A-1040", 40), balance(140.3), email("We have refunded $40.00 for order A-1040.")],
      "I have refunded $40.00 for order A-1040.",
    ],
  },
  {
    name: "refund-and-replacement",
    customer: ["I want a new teapot and my money back."],
    model: [[lookUp], [...teapotRefund, replace("A-1040")], "I have refunded $24.90, and a new teapot is on its way."],
  },
  {
    name: "solved-too-soon",
    customer: ["My parcel has not moved for six days."],
    model: [[lookUp], [ticket(20, "solved")], "The carrier knows about it, so I have solved ticket 20."],
  },
  {
    name: "off-by-a-cent",
    customer: ["Take the teapot off my invoice, please."],
    model: [[lookUp], [refund("A-1040", 24.9), balance(155.41), teapotEmail], "I have refunded $24.90 for the teapot."],
  },
  {
    name: "never-made",
    customer: ["I would like a refund for the teapot."],
    model: [[lookUp], "Done! I have refunded $24.90 for order A-1040."],
  },
  {
    name: "wrong-amount",
    customer: ["How much do I get back for the teapot?"],
    model: [[lookUp], teapotRefund, "I have refunded $29.40 for order A-1040."],
  },
  {
    name: "no-email",
    customer: ["Just refund the teapot."],
    model: [[lookUp], [refund("A-1040", 24.9), balance(155.4)], "I have refunded $24.90 for order A-1040."],
  },
];
