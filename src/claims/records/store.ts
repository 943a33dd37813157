import { Database, type Statement } from "../../io/index.ts";

const CACHE_KILOBYTES = 64 * 1024;
const PAGE = 500;

/**
 * Room for runs and rows. SQLite keeps temporary tables in its cache, and moves what does not fit to a file that only
 * its owner can read and that it unlinks at once.
 */
export class Store {
  private readonly database = new Database(":memory:");
  private tables = 0;

  constructor() {
    this.database.exec(`PRAGMA temp_store = FILE; PRAGMA temp.journal_mode = OFF;
      PRAGMA temp.cache_size = -${CACHE_KILOBYTES}; BEGIN`);
  }

  list(): StoredList {
    return new StoredList(this.database, `list${this.tables++}`);
  }

  index(): StoredIndex {
    return new StoredIndex(this.database, `index${this.tables++}`);
  }

  close(): void {
    this.database.close();
  }
}

/** JSON texts, numbered from 0. */
export class StoredList {
  length = 0;
  private readonly insert: Statement;
  private readonly select: Statement;

  constructor(database: Database, name: string) {
    database.exec(`CREATE TEMP TABLE ${name} (number INTEGER PRIMARY KEY, item TEXT)`);
    this.insert = database.prepare(`INSERT INTO ${name} VALUES (?, ?)`);
    this.select = database.prepare(`SELECT item FROM ${name} WHERE number BETWEEN ? AND ?`);
  }

  push(json: string): void {
    this.insert.run([this.length++, json]);
  }

  get(number: number): string {
    return String(this.select.get([number, number])?.[0]);
  }

  *pages(): Generator<string[]> {
    for (let from = 0; from < this.length; from += PAGE) {
      yield this.select.all([from, from + PAGE - 1]).map(([item]) => String(item));
    }
  }
}

/** The numbers of the items that hold each token. It is sorted when it is first asked. */
export class StoredIndex {
  private readonly database: Database;
  private readonly name: string;
  private readonly insert: Statement;
  private pending: (string | number)[][] = [];
  private select?: Statement;

  constructor(database: Database, name: string) {
    this.database = database;
    this.name = name;
    database.exec(`CREATE TEMP TABLE ${name} (token TEXT, number INTEGER)`);
    this.insert = database.prepare(`INSERT INTO ${name} SELECT value ->> 0, value ->> 1 FROM json_each(?)`);
  }

  add(token: string, number: number): void {
    if (this.pending.push([token, number]) === PAGE) this.flush();
  }

  /** The last `most` numbers, in rising order. */
  find(token: string, most: number): number[] {
    this.flush();
    this.select ??= this.sorted();
    return this.select
      .all([token, most])
      .map(([number]) => Number(number))
      .reverse();
  }

  private flush(): void {
    if (this.pending.length === 0) return;
    this.insert.run([JSON.stringify(this.pending)]);
    this.pending = [];
  }

  private sorted(): Statement {
    const { database, name } = this;
    database.exec(`CREATE INDEX ${name}_sorted ON ${name} (token, number)`);
    return database.prepare(`SELECT number FROM ${name} WHERE token = ? ORDER BY number DESC LIMIT ?`);
  }
}
