import { Database, type Statement } from "../../io/index.ts";

const CACHE_KILOBYTES = 32 * 1024;
/** A statement costs as much as copying a few kilobytes, so items go in and out several at a time. */
const ITEMS_IN_PAGE = 16;

/**
 * Room for runs and rows. SQLite keeps temporary tables in its cache, and moves what does not fit to a file that only
 * its owner can read and that it unlinks at once.
 */
export class ScratchStore {
  private readonly database = new Database(":memory:");
  private tables = 0;

  constructor() {
    this.database.exec(`PRAGMA temp_store = FILE; PRAGMA temp.page_size = 32768; PRAGMA temp.journal_mode = OFF;
      PRAGMA temp.cache_size = -${CACHE_KILOBYTES}; BEGIN`);
  }

  list(): StoredList {
    return new StoredList(this.database, `list${this.tables++}`);
  }

  close(): void {
    this.database.close();
  }
}

/** JSON texts without line ends, numbered from 0. */
export class StoredList {
  length = 0;
  private readonly insert: Statement;
  private readonly select: Statement;
  /** The last page, until it is full. */
  private unstored: string[] = [];
  /** The page that was read last. */
  private open = { number: -1, items: this.unstored };

  constructor(database: Database, name: string) {
    database.exec(`CREATE TEMP TABLE ${name} (number INTEGER PRIMARY KEY, items TEXT)`);
    this.insert = database.prepare(`INSERT INTO ${name} VALUES (?, ?)`);
    this.select = database.prepare(`SELECT items FROM ${name} WHERE number = ?`);
  }

  push(json: string): void {
    if (this.unstored.push(json) === ITEMS_IN_PAGE) {
      this.insert.run([pageOf(this.length), this.unstored.join("\n")]);
      this.unstored = [];
    }
    this.length++;
  }

  get(number: number): string {
    if (pageOf(number) !== this.open.number) this.open = { number: pageOf(number), items: this.page(pageOf(number)) };
    return this.open.items[number % ITEMS_IN_PAGE] ?? "";
  }

  *pages(): Generator<readonly string[]> {
    for (let from = 0; from < this.length; from += ITEMS_IN_PAGE) yield this.page(pageOf(from));
  }

  private page(number: number): string[] {
    return number === pageOf(this.length) ? this.unstored : String(this.select.get([number])?.[0]).split("\n");
  }
}

function pageOf(item: number): number {
  return Math.floor(item / ITEMS_IN_PAGE);
}
