import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { formatReport } from "../../src/report/format.ts";
import { auditProject, did, run } from "../audit/audited.ts";
import { suite } from "../eval/suite.ts";
import { downloaded, printed } from "../support/paper.ts";
import { lacks } from "../support/programs.ts";
import { temporaryFolder } from "../support/systems.ts";
import { chromiumPages, linesIn } from "../web/chromium-pages.ts";
import { AUDIT, MARKUP } from "./samples.ts";

const IDS = Array.from({ length: 60 }, (_, index) => 100 + index);
const NOTE = `${"The parcel is late. ".repeat(40)}Signed by Zoë.`;
const FORMULA = '=HYPERLINK("x")';

/** Tickets 100 to 129 stayed open, and 100 has three wrong fields. Order A-2 was not cancelled. */
async function deskAudit() {
  const tickets = IDS.map((id) => `${id},${id < 130 ? "open" : "hold"},low,${id === 100 ? "=1+1" : ""}`);
  const runs = [
    did("update_ticket", { id: 100, status: "hold", priority: "high", note: NOTE }, undefined, { agent: "night" }),
    ...IDS.slice(1).map((id) => did("update_ticket", { id, status: "hold" }, undefined, { agent: "day" })),
    did("cancel_order", { order_id: "A-1" }, undefined, { agent: "day" }),
    did("cancel_order", { order_id: "A-2" }, undefined, { agent: "night", id: FORMULA }),
    did("send_fax", { to: "555" }),
    run("I could not do that."),
  ];
  const { cli } = auditProject(runs, {
    "tickets.csv": ["id,status,priority,note", ...tickets].join("\n"),
    "orders.csv": "order_id,status\nA-1,cancelled\nA-2,paid\n",
  });
  return (await cli(["audit", "--logs", "runs.jsonl", "--records", "records", "--format", "html"])).stdout;
}

const playedEval = async () => {
  const place = await suite(["a", "b", "c"]);
  const summary = await place.play({ a: "ywngc", b: "yyyyy", c: "wwyuy" });
  const pageOf = (subject, options = {}) => place.donewhen.report(subject, { format: "html", ...options });
  return { eval: await pageOf(summary.eval), period: await pageOf(undefined, { since: "1d" }) };
};

describe.skipIf(lacks("chromium", "pdftotext"))("a report's list in Chromium", () => {
  const { open } = chromiumPages();
  let files: Record<"audit" | "eval" | "period", string>;

  async function show(kind, hash = "", options = {}) {
    files ??= { audit: await deskAudit(), ...(await playedEval()) };
    return openFile(files[kind], hash, options);
  }

  function openFile(text, hash = "", options = {}) {
    const file = join(temporaryFolder(), "report.html");
    writeFileSync(file, text);
    return open(pathToFileURL(file).href + hash, options);
  }

  const matches = async (page) =>
    Number(/of ([\d,]+)/.exec(await page.textContent("#shown"))?.[1].replace(",", "") ?? 0);
  const stateOf = async (page) => ({
    hash: new URL(page.url()).hash,
    controls: await page.$$eval("#filters [name]", (all) => all.flatMap(({ value }) => value || [])),
    matches: await matches(page),
    runs: await page.$$eval(".run.shown", (all) => all.map(({ id }) => id)),
  });

  test("an audit is filtered by tool, and shows every wrong field with its file and line", async () => {
    const page = await show("audit");
    expect(await linesIn(page, ".run[open] tbody tr")).toEqual([
      "tickets 100 records/tickets.csv:2 · update_ticket",
      "status hold open",
      "priority high low",
      `note ${NOTE} =1+1`,
    ]);
    await page.getByLabel("Tool").first().selectOption("cancel_order");
    expect(await linesIn(page, ".run .name")).toEqual([`${FORMULA} night`, "r61 day"]);
  });

  test("a run with more wrong fields than fit a screen shows and offers them all", async () => {
    const [wrong] = AUDIT.runs[1].changes;
    const changes = IDS.map((row) => ({ ...wrong, key: String(row), file: "tickets.csv", row }));
    const audit = { ...AUDIT, runs: [{ ...AUDIT.runs[1], changes }] };
    const page = await openFile(formatReport({ kind: "audit", audit }, "html"));
    expect(await linesIn(page, "th small")).toEqual(IDS.map((row) => `tickets.csv:${row}`));
    expect((await downloaded(page, "Download the rows")).map(({ observed }) => observed)).toEqual(
      IDS.map(() => `'${MARKUP}`),
    );
  });

  test("an audit by a contract shows every wrong field, stray change and forbidden row with its file and line", async () => {
    const items = IDS.map((id) => `${id},A-1,open`);
    const { cli, write } = auditProject([did("update_order", { id: "A-1", status: "paid" })], {
      "items-march.csv": ["id,order_id,status", "99,A-0,open", ...items].join("\n"),
      "orders.csv": "id,status,note\nA-0,new,\nA-1,paid,lost",
      "refunds.csv": "id,order_id\n7,A-1",
    });
    write("before/items.csv", ["id,order_id,status", "99,A-0,open", ...items].join("\n"));
    write("before/orders.csv", "id,status,note\nA-0,new,\nA-1,paid,kept");
    write("before/refunds.csv", "id,order_id\n");
    write("c.done.json", {
      donewhen: 1,
      sources: { shop: { export: "none" } },
      done: [{ record: "shop.items", where: { order_id: "A-1" }, count: 60, expect: { status: "sent" } }],
      never: [{ record: "shop.refunds", change: "created" }],
    });
    const flags = [
      "audit",
      "--logs",
      "runs.jsonl",
      "--records",
      "records",
      "--before",
      "before",
      "--contract",
      "c.done.json",
    ];
    const page = await openFile((await cli([...flags, "--format", "html"])).stdout);
    expect(await page.textContent(".lead")).toMatch(/^No false completion.* 1 run broke the contract\.$/);
    await page.getByText("55 more rows").click();
    expect(await linesIn(page, ".repair li")).toEqual([
      ...IDS.map((id) => `shop.items id=${id} records/items-march.csv:${id - 97} status is "open", expected "sent"`),
      "shop.refunds id=7 records/refunds.csv:2 the row is created",
      'shop.orders id=A-1 records/orders.csv:3 note is "lost", expected "kept"',
    ]);
    const rows = await downloaded(page, "Download the rows to repair");
    expect(rows.map(({ file, line }) => `${file}:${line}`).slice(-3)).toEqual([
      "records/items-march.csv:62",
      "records/refunds.csv:2",
      "records/orders.csv:3",
    ]);
    expect((await cli(flags)).stdout).toMatch(/shop\.refunds id=7 created +records\/refunds\.csv:2/);
  });

  test("the rows to repair follow the filters, and hold nothing that a spreadsheet would run", async () => {
    const page = await show("audit");
    const rows = await downloaded(page, "Download the rows to repair");
    expect(rows).toHaveLength(33);
    expect(rows[2]).toMatchObject({
      file: "records/tickets.csv",
      line: "2",
      key: "100",
      expected: NOTE,
      observed: "'=1+1",
    });
    expect(rows.flatMap(Object.values).filter((cell) => /^\s*[=+@-]/.test(cell))).toEqual([]);
    await page.getByRole("link", { name: "cancel_order", exact: true }).click();
    expect(await downloaded(page, "Download the rows to repair")).toMatchObject([
      {
        run: `'${FORMULA}`,
        file: "records/orders.csv",
        line: "3",
        field: "status",
        expected: "cancelled",
        observed: "paid",
      },
    ]);
  });

  test("an eval's download names each row, or else the reason", async () => {
    const rows = await downloaded(await show("eval", "#task=hold+%2F+c"), "Download the findings");
    const wrong = { key: expect.stringContaining("c"), field: "status", expected: '"hold"', observed: '"solved"' };
    expect(rows.filter(({ result }) => result === "False completion")).toMatchObject([wrong, wrong]);
    expect(rows.find(({ result }) => result === "Unknown").problem).toContain("desk.json");
  });

  test.for(["audit", "eval", "period"])("each summary row of the %s links to the runs that it counts", async (kind) => {
    const page = await show(kind);
    const counted = new Set([
      "By agent",
      "By tool",
      "Failures by kind",
      "Checks that fail most",
      "Counted apart",
      "Not checked",
    ]);
    const rows = await page.$$eval(".panel .counts tbody tr", (all) =>
      all.map((row) => ({
        title: row.closest(".panel").querySelector("h2").textContent,
        runs: Number(row.cells[1].textContent),
        links: [...row.querySelectorAll("a")].map(({ hash, textContent }) => ({ hash, text: textContent })),
      })),
    );
    const summaries = rows.filter(({ title }) => !title.startsWith("Done every time"));
    expect(summaries.length).toBeGreaterThan(5);
    for (const { title, runs, links } of summaries) {
      expect(links, title).not.toEqual([]);
      for (const { hash, text } of links) {
        await page.locator(`.counts a[href="${hash}"]`).first().dispatchEvent("click");
        const wanted = /^\d+$/.test(text) ? Number(text) : counted.has(title) ? runs : undefined;
        expect(await matches(page), `${title}: ${text}`).toSatisfy((found) => found === (wanted ?? found) && found > 0);
      }
    }
  });

  test.for(["audit", "eval", "period"])(
    "the filters of the %s agree with its list after Back and reload",
    async (kind) => {
      const page = await show(kind);
      const steps = [await stateOf(page)];
      for (const act of [
        () => page.getByLabel("Result").selectOption("False completion"),
        () => page.getByLabel("Search").pressSequentially(kind === "audit" ? "night" : "solved"),
        () => page.locator(".counts a").last().click(),
        () => page.getByText("Clear the filters").click(),
      ]) {
        await act();
        steps.push(await stateOf(page));
        expect(steps.at(-1).matches).not.toBe(steps.at(-2).matches);
      }
      expect(steps[2].hash).toMatch(/^#result=False\+completion&search=\w+$/);
      expect(steps.pop()).toEqual(steps[0]);
      for (const step of steps.toReversed()) {
        await page.goBack();
        await expect.poll(() => stateOf(page)).toEqual(step);
        await page.reload();
        expect(await stateOf(page)).toEqual(step);
      }
    },
  );

  test("an address with a value that no run has says so, and one of a run opens it", async () => {
    const none = await show("audit", "#tool=gone");
    expect([await none.textContent("#shown"), (await stateOf(none)).controls]).toEqual(["No run matches", ["gone"]]);
    const one = await show("eval");
    await one.locator("#grid a.good").last().click();
    await one.reload();
    expect(await linesIn(one, ".run[open]:has(> :focus) .name")).toEqual(["hold / b repeat 5"]);
  });

  test.for([true, false])("paper has every finding of an audit, whole (script: %s)", async (javaScriptEnabled) => {
    const text = await printed(await show("audit", "", { javaScriptEnabled }));
    for (let line = 2; line <= 31; line++) expect(text).toContain(`tickets.csv:${line} `);
    expect(text).toContain("orders.csv:3");
    expect(text).toContain("Signed by Zoë.");
    expect(text).not.toMatch(/Show more|Download/);
  });

  test("paper names the filter that narrowed it", async () => {
    const page = await show("audit", "#tool=cancel_order");
    const text = await printed(page);
    expect(await page.locator('a[href="#tool=cancel_order"]').count()).toBe(1);
    expect(text).toContain("Filtered by Tool: cancel_order. 2 runs, 1 with a finding.");
    expect(text).not.toContain("tickets.csv:2");
  });

  test.for(["eval", "period"])("paper has each failure of the %s with its record", async (kind) => {
    const text = await printed(await show(kind));
    expect(text).toContain("15 runs, 7 with a finding.");
    expect(text.match(/a false completion\./g)).toHaveLength(4);
    expect(text).toMatch(/Gave up/);
  });

  test("of 20,000 runs any can be found, and every finding is offered", { timeout: 300_000 }, async () => {
    const runs = Array.from({ length: 20_000 }, (_, index) => ({ ...AUDIT.runs[index % 3], run: `r-${index}x` }));
    const page = await openFile(formatReport({ kind: "audit", audit: { ...AUDIT, runs } }, "html"));
    expect(await page.textContent("#shown")).toBe("25 of 20,000 shown");
    expect(await page.textContent("#printed")).toContain("6,667 with a finding.");
    expect(await page.locator(".run.printed[data-repairs]").count()).toBe(6667);
    expect(await downloaded(page, "Download the rows to repair")).toHaveLength(6667);
    await page.fill("[name=search]", "r-19999x");
    expect(await printed(page)).toContain("r-19999x");
  });

  test.for(["audit", "eval", "period"])("the %s fits a phone", async (kind) => {
    const page = await show(kind, "#why=x&result=Done", { viewport: { width: 340, height: 700 } });
    await page.getByText("Clear the filters").click();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(340);
  });
});
