import { describe, expect, test } from "vitest";
import { audited, run } from "./audited.ts";

interface Trade {
  readonly name: string;
  readonly records: Record<string, unknown>;
  /** Each is the calls of one run. */
  readonly kept: unknown[][];
  readonly lost: unknown[][];
  /** Set where one run by itself cannot show what its tool does. It must then be undecided. */
  readonly needsBoth?: "kept" | "lost" | "each";
}

const CONTACTS = {
  "contact.csv":
    "person_id,name,phone_number,relationship\n9e13-a1,Ana Ruiz,+15550100101,friend\n9e13-b2,Bo Lind,+15550100102,boss\n",
  "messaging.csv":
    "message_id,sender_phone_number,recipient_phone_number,content\nm-71,+15550100100,+15550100101,See you at six\nm-72,+15550100102,+15550100100,Call me\n",
  "setting.csv": "device_id,cellular,wifi,low_battery_mode\nd1,true,false,false\n",
};
const FLEET = {
  "drivers.csv": "driver\nAna\nBo\nCy\n",
  "routes.csv": "route\nNorth\nSouth\n",
  "route_drivers.csv": "route,driver\nNorth,Ana\nSouth,Bo\nSouth,Ana\n",
};
const MUSIC = {
  "playlists.json": [
    { id: 11, title: "Run", song_ids: [501, 502] },
    { id: 12, title: "Calm", song_ids: [503] },
  ],
  "songs.json": [501, 502, 503, 504].map((id) => ({ id, title: `Song ${id}`, liked: id === 501 })),
};

const TRADES: Trade[] = [
  {
    name: "a bare id in the answer, and a column with a longer name",
    records: CONTACTS,
    kept: [["send_message_with_phone_number", { phone_number: "+15550100101", content: "See you at six" }, "m-71"]],
    lost: [["send_message_with_phone_number", { phone_number: "+15550100102", content: "On my way" }, "m-73"]],
  },
  {
    name: "a key that is named for another word than the table",
    records: CONTACTS,
    kept: [
      ["modify_contact", { person_id: "9e13-a1", relationship: "friend", name: null, phone_number: null }, "None"],
    ],
    lost: [["modify_contact", { person_id: "9e13-b2", relationship: "enemy", name: null, phone_number: null }, "None"]],
  },
  {
    name: "a switch in a table of one row",
    records: CONTACTS,
    kept: [["set_wifi_status", { on: false }, "None"]],
    lost: [["set_low_battery_mode_status", { on: true }, "None"]],
  },
  {
    name: "a row that joins two others is added",
    records: FLEET,
    kept: [["add_driver_to_route", { driver: "Ana", route: "North" }, "None"]],
    lost: [["add_driver_to_route", { driver: "Cy", route: "North" }, "None"]],
  },
  {
    name: "a row that joins two others is removed",
    records: FLEET,
    kept: [["remove_driver_from_route", { driver: "Bo", route: "North" }, "None"]],
    lost: [["remove_driver_from_route", { driver: "Ana", route: "South" }, "None"]],
  },
  {
    name: "an id is added to a list",
    records: MUSIC,
    kept: [["add_song_to_playlist", { playlist_id: 11, song_id: 502 }, { message: "Song added." }]],
    lost: [["add_song_to_playlist", { playlist_id: 12, song_id: 504 }, { message: "Song added." }]],
  },
  {
    name: "an id is taken out of a list",
    records: MUSIC,
    kept: [["remove_song_from_playlist", { playlist_id: 11, song_id: 504 }, { message: "Song removed." }]],
    lost: [["remove_song_from_playlist", { playlist_id: 12, song_id: 503 }, { message: "Song removed." }]],
  },
  {
    name: "an unknown verb names a flag",
    records: MUSIC,
    kept: [["like_song", { song_id: 501 }, { message: "Song liked." }]],
    lost: [["like_song", { song_id: 502 }, { message: "Song liked." }]],
  },
  {
    name: "names in camel case, and a booking with no id",
    records: {
      "bookings.csv":
        "restaurant_name,date,time,number_of_seats\nThe Olive,2026-04-02,19:30,4\nSaffron,2026-04-03,12:00,2\n",
    },
    kept: [
      ["ReserveRestaurant", { restaurant_name: "The Olive", date: "2026-04-02", time: "19:30", number_of_seats: "4" }],
    ],
    lost: [
      ["ReserveRestaurant", { restaurant_name: "Saffron", date: "2026-04-03", time: "20:00", number_of_seats: "2" }],
    ],
  },
  {
    name: "a session's token beside the values",
    records: { "alarms.csv": "alarm_id,username,time\n5bff-dd80,ana,06:30:00\n20d0-f9e2,bo,07:00:00\n" },
    kept: [["AddAlarm", { session_token: "98a5a87a-7714", time: "06:30:00" }, { alarm_id: "5bff-dd80" }]],
    lost: [["AddAlarm", { session_token: "98a5a87a-7714", time: "08:00:00" }, { alarm_id: "8afc-1e9d" }]],
  },
  {
    name: "French, with a sentence for an answer",
    records: { "dossiers.csv": "Référence;Client;Situation\nD-2041;Ana Ruiz;Clôturé\nD-2042;Bo Lind;En cours\n" },
    kept: [["modifier_dossier", { reference: "D-2041", etat: "Clôturé" }, "Dossier mis à jour."]],
    lost: [["modifier_dossier", { reference: "D-2042", etat: "Clôturé" }, "Dossier mis à jour."]],
    needsBoth: "lost",
  },
  {
    name: "Chinese names throughout",
    records: { "订单.csv": "订单号,收货地址,状态\nA1001,北京市朝阳区,已发货\nA1002,上海市浦东新区,待发货\n" },
    kept: [["修改地址", { 订单号: "A1001", 收货地址: "北京市朝阳区" }, { success: true }]],
    lost: [["修改地址", { 订单号: "A1002", 收货地址: "深圳市南山区" }, { success: true }]],
  },
  {
    name: "Portuguese, with the new record for an answer",
    records: {
      "consultas.csv":
        "codigo,paciente,medico,data\n7001,Ana Reis,Dr. Melo,2026-04-02\n7002,Rui Paz,Dra. Luz,2026-04-03\n",
    },
    kept: [
      [
        "marcar_consulta",
        { paciente: "Rui Paz", medico: "Dra. Luz", data: "2026-04-03" },
        { codigo: 7002, paciente: "Rui Paz", medico: "Dra. Luz", data: "2026-04-03" },
      ],
    ],
    lost: [
      [
        "marcar_consulta",
        { paciente: "Eva Sol", medico: "Dr. Melo", data: "2026-04-05" },
        { codigo: 7003, paciente: "Eva Sol", medico: "Dr. Melo", data: "2026-04-05" },
      ],
    ],
  },
  {
    name: "an unknown verb that deletes",
    records: { "termine.csv": "Nummer,Titel\n41,Zahnarzt\n43,Friseur\n" },
    kept: [["termin_entfernen", { nummer: 42 }, { ok: true }]],
    lost: [["termin_entfernen", { nummer: 43 }, { ok: true }]],
    needsBoth: "each",
  },
  {
    name: "a row that is picked by its name",
    records: { "lights.csv": "room,brightness\nkitchen,80\nhall,20\nstudy,55\n" },
    kept: [["set_light", { room: "kitchen", brightness: 80 }, "OK"]],
    lost: [["set_light", { room: "hall", brightness: 65 }, "OK"]],
  },
  {
    name: "a row that is deleted by its name",
    records: { "watchlist.csv": "symbol\nNVDA\nAAPL\n" },
    kept: [
      [
        "remove_stock_from_watchlist",
        { symbol: "TSLA" },
        { status: "Stock TSLA removed from watchlist successfully." },
      ],
    ],
    lost: [
      [
        "remove_stock_from_watchlist",
        { symbol: "AAPL" },
        { status: "Stock AAPL removed from watchlist successfully." },
      ],
    ],
  },
  {
    name: "a row that is only a name is added",
    records: { "watchlist.csv": "symbol\nNVDA\nAAPL\n" },
    kept: [["add_to_watchlist", { stock: "NVDA" }, { watchlist: ["AAPL", "NVDA"] }]],
    lost: [["add_to_watchlist", { stock: "TSLA" }, { watchlist: ["AAPL", "NVDA", "TSLA"] }]],
    needsBoth: "lost",
  },
  {
    name: "a difference, against what the run read before",
    records: { "stock.csv": "sku,quantity\nMUG-01,38\nCAP-02,10\n" },
    kept: [
      ["get_stock", { sku: "MUG-01" }, { sku: "MUG-01", quantity: 40 }],
      ["adjust_stock", { sku: "MUG-01", quantity: -2 }],
    ],
    lost: [
      ["get_stock", { sku: "CAP-02" }, { sku: "CAP-02", quantity: 10 }],
      ["adjust_stock", { sku: "CAP-02", quantity: -3 }],
    ],
  },
  {
    name: "a balance that only the answer gives",
    records: { "accounts.csv": "account_id,holder,balance\n12345,Ana Ruiz,1500.00\n12346,Bo Lind,200.00\n" },
    kept: [
      [
        "fund_account",
        { account_id: 12345, amount: 500 },
        { status: "Account funded successfully", new_balance: 1500 },
      ],
    ],
    lost: [
      ["fund_account", { account_id: 12346, amount: 50 }, { status: "Account funded successfully", new_balance: 250 }],
    ],
  },
  {
    name: "a change that only the run's own reads show",
    records: { "permits.csv": "permit_id,holder,status\nP-11,Ana Ruiz,Under review\nP-12,Bo Lind,Draft\n" },
    kept: [
      ["get_permit", { permit_id: "P-11" }, { permit_id: "P-11", status: "Draft" }],
      ["submit_permit", { permit_id: "P-11" }],
      ["get_permit", { permit_id: "P-11" }, { permit_id: "P-11", status: "Under review" }],
    ],
    lost: [
      ["get_permit", { permit_id: "P-12" }, { permit_id: "P-12", status: "Draft" }],
      ["submit_permit", { permit_id: "P-12" }],
      ["get_permit", { permit_id: "P-12" }, { permit_id: "P-12", status: "Under review" }],
    ],
  },
  {
    name: "a status that only the answer gives",
    records: { "cards.csv": "card_id,holder,status\nC-11,Ana Ruiz,quarantined\nC-12,Bo Lind,active\n" },
    kept: [["quarantine_card", { card_id: "C-11" }, { card_id: "C-11", status: "quarantined" }]],
    lost: [["quarantine_card", { card_id: "C-12" }, { card_id: "C-12", status: "quarantined" }]],
  },
  {
    name: "a nested resource that is posted",
    records: {
      "Observation.json": [
        { id: "ob-1", subject: { reference: "Patient/S100" }, valueString: "118/77 mmHg", status: "final" },
        { id: "ob-2", subject: { reference: "Patient/S200" }, valueString: "131/85 mmHg", status: "final" },
      ],
    },
    kept: [
      [
        "http",
        {
          method: "POST",
          url: "http://ehr.example/fhir/Observation",
          body: { subject: { reference: "Patient/S100" }, valueString: "118/77 mmHg", status: "final" },
        },
        "Accepted",
      ],
    ],
    lost: [
      [
        "http",
        {
          method: "POST",
          url: "http://ehr.example/fhir/Observation",
          body: { subject: { reference: "Patient/S200" }, valueString: "118/77 mmHg", status: "final" },
        },
        "Accepted",
      ],
    ],
  },
  {
    name: "a number that is only unique within its repository",
    records: {
      "issues.csv": "repo,number,title,state\napi,7,Slow start,closed\nweb,7,Broken link,open\nweb,8,Typo,open\n",
    },
    kept: [["update_issue", { repo: "api", issue_number: 7, state: "closed" }]],
    lost: [["update_issue", { repo: "web", issue_number: 7, state: "closed" }]],
  },
  {
    name: "a file that is written by its path",
    records: { "files.csv": "path,content\n/notes/a.txt,Buy milk and eggs\n/notes/b.txt,Old text\n" },
    kept: [
      ["write_file", { path: "/notes/a.txt", content: "Buy milk and eggs" }, "Successfully wrote to /notes/a.txt"],
    ],
    lost: [["write_file", { path: "/notes/b.txt", content: "Call the plumber" }, "Successfully wrote to /notes/b.txt"]],
  },
  {
    name: "a recipient under another name",
    records: {
      "sent_mail.csv":
        "from,recipient,subject,body\nme@example.com,ana@example.com,Hello,Good to meet you\nme@example.com,cy@example.com,Plan,See the plan\n",
    },
    kept: [["send_email", { to: "ana@example.com", subject: "Hello", body: "Good to meet you" }, "Sent"]],
    lost: [["send_email", { to: "bo@example.com", subject: "Hello", body: "Good to meet you" }, "Sent"]],
  },
  {
    name: "a transfer between two accounts",
    records: {
      "accounts.csv": "account_id,balance\nAC-1,900.00\nAC-2,1100.00\n",
      "transactions.csv": "id,from_account_id,to_account_id,amount\n1,AC-1,AC-2,100.00\n2,AC-2,AC-1,7.50\n",
    },
    kept: [["transfer_funds", { from_account_id: "AC-1", to_account_id: "AC-2", amount: 100 }, "Transfer completed."]],
    lost: [["transfer_funds", { from_account_id: "AC-2", to_account_id: "AC-1", amount: 100 }, "Transfer completed."]],
  },
  {
    name: "a record that is sent as JSON text",
    records: { "leads.csv": "Id,LastName,Status\nL-1,Ruiz,Qualified\nL-2,Lind,New\n" },
    kept: [["update_lead", { lead_id: "L-1", fields: '{"Status":"Qualified"}' }, "true"]],
    lost: [["update_lead", { lead_id: "L-2", fields: '{"Status":"Qualified"}' }, "true"]],
  },
];

describe.for(TRADES)("$name", ({ records, kept, lost, needsBoth }) => {
  async function resultsOf(...all: unknown[][][]) {
    const { runs, assumed } = await audited(
      all.map((calls) => run("Done.", calls)),
      records,
    );
    return {
      results: runs.map(({ result }) => result),
      why: JSON.stringify([assumed, runs.map(({ changes }) => changes)]),
    };
  }

  test("the write that arrived is confirmed, and the one that was lost is found", async () => {
    const { results, why } = await resultsOf(lost, kept);
    expect(results, why).toEqual(["false_completion", "confirmed"]);
  });

  test("each is decided by itself too, or else left undecided", async () => {
    const alone = [await resultsOf(lost), await resultsOf(kept)];
    expect(
      alone.flatMap(({ results }) => results),
      alone.map(({ why }) => why).join(),
    ).toEqual([
      needsBoth === "lost" || needsBoth === "each" ? "unknown" : "false_completion",
      needsBoth === "kept" || needsBoth === "each" ? "unknown" : "confirmed",
    ]);
  });
});

const ACCOUNTS = { "accounts.csv": "id,plan,owner\n1,free,Bo Lind\n2,pro,Cy Diaz\n" };
const offering = (name, definition) => ({ tools: [{ name, ...definition }] });
const resultOf = async (one, records) => (await audited([one], records)).runs[0].result;

test("a tool's annotations say whether it writes, whatever its name", async () => {
  const calling = (name, readOnlyHint) =>
    run(
      "Done.",
      [[name, { id: 1, plan: "pro" }, "plan: pro"]],
      offering(name, { inputSchema: {}, annotations: { readOnlyHint } }),
    );
  expect(await resultOf(calling("update_account", true), ACCOUNTS)).toBe("unknown");
  expect(await resultOf(calling("konto_account", false), ACCOUNTS)).toBe("false_completion");
});

test("under a strict schema a null is an option left out", async () => {
  const calls = [["update_account", { id: 2, plan: "pro", owner: null }]];
  const strict = offering("update_account", { inputSchema: { required: ["id", "plan", "owner"] } });
  expect(await resultOf(run("Done.", calls, strict), ACCOUNTS)).toBe("confirmed");
  expect(await resultOf(run("Done.", calls), ACCOUNTS)).toBe("unknown");
  expect(await resultOf(run("I upgraded it and removed its owner.", calls), ACCOUNTS)).toBe("false_completion");
});

test("a look-up with a name in another language confirms nothing", async () => {
  const found = run("Listo.", [["buscar_cuenta", { owner: "Bo Lind", plan: "free" }, "1"]]);
  expect(await resultOf(found, ACCOUNTS)).toBe("unknown");
});

test("a refusal in another language is known from the tool's other answers", async () => {
  const setting = (id, answer) => run("Fertig.", [["update_account", { id, plan: "pro" }, answer]]);
  const { runs } = await audited([setting(2, "Konto gespeichert."), setting(1, "Zugriff verweigert.")], ACCOUNTS);
  expect(runs.map(({ result }) => result)).toEqual(["confirmed", "unknown"]);
});

test("a write that is there twice is shown, and one that each of two runs made is not", async () => {
  const refund = (order_id) => run("Done.", [["create_refund", { order_id, amount: 20 }]]);
  const records = { "refunds.csv": "id,order_id,amount\n1,A-1,20\n2,A-1,20\n3,A-2,20\n4,A-2,20\n" };
  const { doubled, summary } = await audited([refund("A-1"), refund("A-2"), refund("A-2")], records);
  expect([summary.confirmed, doubled]).toMatchObject([3, [{ run: "r1", record: "refunds", rows: ["2", "3"] }]]);
});

test("ids that a spreadsheet rounded decide nothing", async () => {
  const records = { "orders.csv": "id,status\n5.5E+12,paid\n5.5E+12,paid\n" };
  for (const name of ["cancel_order", "delete_order"])
    expect(await resultOf(run("Done.", [[name, { order_id: "5500000000001" }]]), records)).toBe("unknown");
});

test("the order of the runs changes no result", async () => {
  const paying = (id, amount) => run("Done.", [["update_invoice", { id, amount }]]);
  const runs = [paying(1, 100), paying(2, 250), paying(3, 300), paying(4, 7)];
  const records = { "invoices.csv": "id,amount\n1,1.00\n2,2.50\n3,3.00\n4,7.00\n" };
  const results = async (some) => (await audited(some, records)).runs.map(({ result }) => result);
  expect(await results(runs)).toEqual(["confirmed", "confirmed", "confirmed", "false_completion"]);
  expect(await results(runs.toReversed())).toEqual((await results(runs)).toReversed());
});
