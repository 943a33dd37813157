import { createHmac } from "node:crypto";
import { chmodSync, mkdirSync, mkdtempSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { DonewhenError, messageOf } from "../core/errors.ts";
import { removeTree } from "../sandbox/index.ts";
import { localTokenStore, type TokenStore } from "../sources/index.ts";
import type { Ledger } from "./ledger.ts";
import { openLocalStore } from "./local/local-store.ts";
import type { Snapshots } from "./snapshots.ts";
import type { Keys, Store } from "./store.ts";

/** Everything donewhen keeps: the ledger, the snapshots, the keys and one secret, in a folder or in PostgreSQL. */
export class Home {
  readonly path: string;
  readonly scratch: string;
  /**
   * Set where the home is in PostgreSQL, and the folder holds only scratch files and a cache. It may hold a password.
   */
  readonly databaseUrl: string | undefined;
  readonly ledger: Ledger;
  readonly snapshots: Snapshots;
  readonly keys: Keys;
  readonly tokenStore: TokenStore | undefined;
  /** Made on first use. It salts redacted fields and encrypts connection URLs. */
  readonly secret: () => Buffer;

  private constructor(
    path: string,
    databaseUrl: string | undefined,
    { ledger, snapshots, keys, tokenStore, secret }: Store,
  ) {
    this.path = path;
    this.scratch = join(path, "tmp");
    this.databaseUrl = databaseUrl;
    this.ledger = ledger;
    this.snapshots = snapshots;
    this.keys = keys;
    this.tokenStore = tokenStore;
    this.secret = secret;
  }

  /** A `databaseUrl` of null keeps everything in the folder, whatever the environment says. */
  static async open(
    folder: string = defaultHome(),
    signingKey?: string,
    databaseUrl: string | null = process.env.DONEWHEN_DATABASE_URL ?? null,
  ): Promise<Home> {
    const path = resolve(folder);
    try {
      mkdirSync(path, { recursive: true, mode: 0o700 });
      // A folder that already holds other things keeps its permissions. The files that we put in it are private anyway.
      if (readdirSync(path).length === 0) chmodSync(path, 0o700);
      for (const name of ["snapshots", "tmp"]) mkdirSync(join(path, name), { recursive: true, mode: 0o700 });
    } catch (error) {
      const message = `Cannot keep state in ${path}: ${messageOf(error)}. Set DONEWHEN_HOME to a folder you can write.`;
      throw new DonewhenError("home_unusable", message);
    }
    const url = databaseUrl?.trim();
    if (url)
      return new Home(
        path,
        url,
        await (await import("./postgres/shared-store.ts")).openSharedStore(path, signingKey, url),
      );
    return new Home(path, undefined, await openLocalStore(path, signingKey));
  }

  /**
   * A throwaway home in `folder`. It shares this home's API tokens, because renewing a refresh token invalidates the
   * old one.
   */
  async temporary(folder: string): Promise<Home> {
    const home = await Home.open(folder, undefined, null);
    return new Home(home.path, undefined, { ...home, tokenStore: this.tokenStore ?? localTokenStore(this.path) });
  }

  /** Gives `work` a private folder, and removes it afterwards. */
  async withScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
    const folder = mkdtempSync(join(this.scratch, "work-"));
    try {
      return await work(folder);
    } finally {
      this.snapshots.release(folder);
      removeTree(folder);
    }
  }

  close(): Promise<void> {
    return this.ledger.close();
  }
}

export function defaultHome(): string {
  const { DONEWHEN_HOME, XDG_DATA_HOME, LOCALAPPDATA } = process.env;
  if (DONEWHEN_HOME) return DONEWHEN_HOME;
  if (XDG_DATA_HOME) return join(XDG_DATA_HOME, "donewhen");
  if (process.platform === "win32" && LOCALAPPDATA) return join(LOCALAPPDATA, "donewhen");
  return join(homedir(), process.platform === "darwin" ? "Library/Application Support" : ".local/share", "donewhen");
}

/** A key for one purpose, derived from the home's secret. Never rename a purpose: stored data depends on its key. */
export function derivedKey(home: Home, purpose: string): Buffer {
  return createHmac("sha256", home.secret()).update(purpose).digest();
}
