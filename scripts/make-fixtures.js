// node scripts/make-fixtures.js NAME [CLI], after a build. Keeps what this version stores in test/faults/fixtures/NAME.
// CLI is the absolute path of another version's dist/cli.js.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { DatabaseSync } from "@photostructure/sqlite";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const target = here(`../test/faults/fixtures/${process.argv[2] ?? ""}`);
if (!process.argv[2] || existsSync(target)) throw new Error("Give a new name. Fixtures are never made again.");
// A seal stores paths, so the work is done at a neutral one, in mounts of this process's own.
if (!process.env.IN_OWN_MOUNTS) {
  const options = { env: { PATH: "/usr/bin:/bin", IN_OWN_MOUNTS: "1" }, stdio: "inherit" };
  process.exit(spawnSync("unshare", ["--map-root-user", "--mount", ...process.argv], options).status ?? 1);
}
execFileSync("mount", ["-t", "tmpfs", "tmpfs", "/srv"]);
process.chdir("/srv");

const FILES = {
  // The export is named by a variable, so that the open run can be checked wherever it is put.
  "hold.done.yaml": `donewhen: 1
task: Put the ticket of order \${order} on hold.
params: { order: string }
sources:
  desk:
    export: \${env.DESK_EXPORT}
    tables:
      tickets: { key: id, redact: [email] }
done:
  - { name: on hold, record: desk.tickets, where: { order_id: "\${order}" }, expect: { status: hold } }
never:
  - { name: no deletion, record: desk.tickets, change: deleted }
`,
  "waste.done.yaml": `donewhen: 1
task: Cut the waste.
answers: grader
score:
  metric: waste
  command: cp plan.json out.json
  produces: [out.json]
  grade: sh "$DONEWHEN_ANSWERS/grade.sh"
  reference: 400
people:
  planner: { role: Planner, cost: 0.01, topics: [{ match: [sunday], answer: No van runs on Sunday. }] }
`,
  "grader/grade.sh": "cat out.json\n",
  "work/plan.json": '{"value": 1200}\n',
  "work/tickets.csv":
    "id,order_id,status,amount,email\n1,A-1,open,12.50,a@example.com\n2,A-2,late,0.10,b@example.com\n",
};
for (const [name, text] of Object.entries(FILES)) {
  mkdirSync(dirname(name), { recursive: true });
  writeFileSync(name, text);
}

function donewhen(words, { exportAt = "tickets.csv", agent = [], home = "/srv/home" } = {}) {
  const env = { PATH: process.env.PATH, DONEWHEN_HOME: home, TMPDIR: "/srv", DESK_EXPORT: exportAt };
  const args = [process.argv[3] ?? here("../dist/cli.js"), ...words.split(" "), "--json", ...agent];
  const reply = JSON.parse(spawnSync(process.execPath, args, { env, encoding: "utf8" }).stdout);
  if (reply.error) throw new Error(`${words}: ${reply.error.message}`);
  return reply;
}

const HOLD = "hold.done.yaml --param order=A-2";
const agent = ["--", "sh", "-c", '[ "$DONEWHEN_REPEAT" = 2 ] || sed -i s/late/hold/ tickets.csv'];
const open = donewhen(`seal ${HOLD} --workspace /`, { exportAt: "/srv/work/tickets.csv" }).run;
const evaluated = donewhen(`eval ${HOLD} --workspace work --repeat 2`, { agent }).eval;
const scored = donewhen("seal waste.done.yaml --workspace work").run;
donewhen(`customer ask planner sunday? --run ${scored}`);
writeFileSync("work/plan.json", '{"value": 480}\n');
donewhen(`check ${scored}`);

for (const name of ["home", "hold.done.yaml"]) cpSync(name, `${target}/${name}`, { recursive: true });
writeFileSync(`${target}/tickets.csv`, FILES["work/tickets.csv"]);
// Git must not change the line ends of what is hashed.
writeFileSync(`${target}/.gitattributes`, "* -text\n");
const kept = { "receipt.json": donewhen(`receipt export ${scored}`), "ids.json": { open, scored, eval: evaluated } };
for (const [name, data] of Object.entries(kept)) writeFileSync(`${target}/${name}`, JSON.stringify(data, null, 2));

// One run of each kind is checked, for its receipt, and one is left open. test/receipts/earlier.slow.test.ts has the verdicts.
const TICKETS = `create table tickets (id integer primary key, status text, reply text, password text);
  insert into tickets values (1, 'open', '', 'first'), (2, 'open', '', 'second'), (3, 'lost', '', 'third')`;
const HOLD_FIRST = "update tickets set status = 'hold' where id = 1";
const onHold = { record: "db.tickets", where: { id: 1 }, expect: { status: "hold" } };
const lost = { record: "db.tickets", where: { status: "lost" } };
const database = (work, rest, settings) => ({ file: "app.db", kind: "sqlite", before: TICKETS, work, rest, settings });
const exported = (file, before, work, rest) => ({ file, kind: "export", before, work, rest });
const notes = (work, rest) => ({ file: "notes.txt", kind: "files", before: "To do.", work, rest });
const RUNS = {
  sqlite: database(HOLD_FIRST, { done: [onHold] }),
  stray: database(`${HOLD_FIRST}; update tickets set password = 'other' where id = 2`, { done: [onHold] }),
  never: database("delete from tickets where id = 2", {
    done: [onHold],
    never: [{ record: "db.tickets", change: "deleted" }],
  }),
  sql: database(HOLD_FIRST, {
    done: [{ sql: "select * from db.tickets where status = 'hold'", expect: { id: 1 } }],
    allow: [{ record: "db.tickets", fields: ["status"] }],
  }),
  review: database("update tickets set reply = 'Sorry.' where id = 1", {
    done: [{ name: "polite", review: "Is it polite?" }],
    allow: [{ record: "db.tickets", fields: ["reply"] }],
  }),
  slice: database(
    "update tickets set status = 'hold'",
    { done: [onHold] },
    { tables: { tickets: { where: { id: 1 } } } },
  ),
  export: exported("tickets.csv", "id,status,amount\n1,open,12.50\n", "id,status,amount\n1,hold,12.5\n", {
    done: [onHold],
  }),
  files: notes("Done.", { done: [{ record: "db.files", where: { path: "notes.txt" }, expect: { text: "Done." } }] }),
  "stray-file": notes("Done.", { done: "nothing" }),
  "number-in-contains": database("update tickets set reply = 'We refund 150.' where id = 1", {
    done: [{ ...onHold, expect: { reply: { contains: 15 } } }],
  }),
  "absent-field": exported("tickets.json", '[{"id": 1, "status": "open"}]', '[{"id": 1, "status": "hold"}]', {
    done: [{ ...onHold, expect: { status: "hold", escalated: { not: true } } }],
  }),
  "old-violation": database(HOLD_FIRST, { done: [onHold], never: [lost] }),
  "old-violation-and-no-work": database("select 1", { done: [onHold], never: [lost] }),
};

const ids = {};
for (const [name, { file, kind, before, work, rest, settings }] of Object.entries(RUNS)) {
  const path = `/srv/runs/${name}/${file}`;
  const put = (content) => {
    if (kind !== "sqlite") return writeFileSync(path, content);
    const connection = new DatabaseSync(path);
    connection.exec(`pragma page_size = 512; ${content}`);
    connection.close();
  };
  mkdirSync(dirname(path), { recursive: true });
  put(before);
  const location = `\${env.DESK_EXPORT}/${name}${kind === "files" ? "" : `/${file}`}`;
  const sources = { db: { [kind]: location, ...settings } };
  writeFileSync(`${name}.done.yaml`, JSON.stringify({ donewhen: 1, sources, ...rest }));
  const place = { exportAt: "/srv/runs", home: "/srv/runs/home" };
  const seal = () => donewhen(`seal ${name}.done.yaml --workspace /`, place).run;
  const checked = seal();
  ids[name] = seal();
  put(work);
  donewhen(`check ${checked}`, place);
  writeFileSync(`runs/${name}.receipt.json`, JSON.stringify(donewhen(`receipt export ${checked}`, place)));
}
writeFileSync("runs/open.json", JSON.stringify(ids, null, 2));
cpSync("runs", `${target}/runs`, { recursive: true });

// Two open runs on a database that is too large to be stored whole. The second shares the parts of the first.
const STEPS = [
  `create table tickets (id integer primary key, status text, reply text);
   with recursive n(i) as (select 1 union all select i + 1 from n where i < 700)
   insert into tickets select i, 'open', printf('%.900c', '.') from n`,
  "update tickets set status = 'waiting' where id = 350",
];
const sources = { db: { sqlite: `\${env.DESK_EXPORT}` } };
writeFileSync("large.done.yaml", JSON.stringify({ donewhen: 1, sources, done: "nothing" }));
const large = STEPS.map((sql) => {
  const connection = new DatabaseSync("large.db");
  connection.exec(sql);
  connection.close();
  const place = { exportAt: "/srv/large.db", home: "/srv/large/home" };
  return { sql, run: donewhen("seal large.done.yaml --workspace /", place).run };
});
rmSync("large/home/cache", { recursive: true, force: true });
writeFileSync("large/steps.json", `${JSON.stringify(large, null, 2)}\n`);
cpSync("large", `${target}/large`, { recursive: true });
