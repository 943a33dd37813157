import { AsyncLocalStorage } from "node:async_hooks";
import { lstatSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { treeLimits } from "../../sources/index.ts";
import type { Mount, Sandbox } from "../sandbox.ts";
import { entriesOf, listTree } from "../workspace/listing.ts";
import { isWithin } from "../workspace/paths.ts";
import { type FileSelection, fillLayers, type Original } from "./overlay-layers.ts";
import { hasPath } from "./produced-files.ts";

type Setting = Original & { readonly sandbox: Sandbox };

/** One try at some work on overlays. */
interface Trial {
  /** By workspace, as it was before the first overlay of it. */
  readonly listings: Map<string, string>;
  isSpoilt: boolean;
}

// Up to here a copy is as quick as an overlay.
const SMALL = { entries: 200, bytes: 4 * 2 ** 20 };

// An overlay cannot rename a folder that was there before, nor write to a file whose owner the sandbox does not know.
const SYMPTOM = /\bEXDEV\b|[Cc]ross-device link|\bEOVERFLOW\b|[Vv]alue too large for defined data type/;

// As `clearPath` does it.
export const CLEAR = `for path do
  way=. rest=$path/
  while [ -n "$rest" ] && [ ! -L "$way" ]; do way=$way/\${rest%%/*} rest=\${rest#*/}; done
  rm -rf "$way" || exit
done`;

const trials = new AsyncLocalStorage<Trial>();

/**
 * Lets the copies that `work` makes be overlays. All of `work` is done again on real copies if an overlay got in a
 * command's way, or if the workspace changed meanwhile, since an overlay shows such changes to a running command.
 * Repeating only the command would let an agent edit a protected file after it was compared.
 */
export async function withOverlays<T>(work: () => Promise<T>): Promise<T> {
  const trial: Trial = { listings: new Map(), isSpoilt: false };
  const tried = trials.run(trial, work);
  await Promise.allSettled([tried]);
  const stands = !trial.isSpoilt && [...trial.listings].every(([root, listing]) => listTree(root) === listing);
  return stands ? tried : work();
}

/** The workspace, with layers over it that hide and replace files, and one that gets the commands' writes. */
export class Overlay {
  private readonly environment: Setting;
  private readonly trial: Trial;
  private readonly folder: string;
  private readonly upper: string;
  private lower: string[] = [];
  private saved: string[] = [];
  private made = 0;

  private constructor(environment: Setting, trial: Trial, folder: string, upper: string) {
    this.environment = environment;
    this.trial = trial;
    this.folder = folder;
    this.upper = upper;
  }

  /**
   * Shows what a copy would hold. The layers go in `folder`. Undefined where a real copy is
   * needed, or is as quick.
   */
  static open(
    environment: Setting,
    { folder, upper }: { folder: string; upper: string },
    selection: FileSelection,
  ): Overlay | undefined {
    const { sandbox, workspace } = environment;
    const trial = trials.getStore();
    if (trial === undefined || sandbox.runInOverlay === undefined || isWithin(folder, workspace)) return undefined;
    const listing = trial.listings.get(workspace) ?? listTree(workspace);
    if (listing === undefined) return undefined;
    const entries = entriesOf(listing);
    const admit = treeLimits(workspace);
    for (const { path, size } of entries) admit(path, size);
    if (entries.length <= SMALL.entries && entries.reduce((sum, { size }) => sum + size, 0) <= SMALL.bytes)
      return undefined;

    const overlay = new Overlay(environment, trial, folder, upper);
    const whiteout = overlay.makeWhiteout();
    if (whiteout === undefined) return undefined;
    trial.listings.set(workspace, listing);
    const masks = overlay.newFolder();
    const files = overlay.newFolder();
    overlay.lower = [masks, files];
    try {
      fillLayers(environment, entries, selection, { masks, files, whiteout });
    } catch {
      // If the fault is not the overlay's, the real copy meets it too and reports it.
      overlay.spoil();
    }
    return overlay;
  }

  get mount(): Mount {
    const { workspace } = this.environment;
    const layers = { lower: this.lower, upper: this.upper, work: join(this.folder, "work") };
    return { path: workspace, access: "overlay", from: workspace, layers };
  }

  /** The host's folders that the overlay is made of. */
  get folders(): string[] {
    return [this.environment.workspace, ...this.lower, this.upper];
  }

  /** True once the work will be done again on real copies, so that no command need run here. */
  get isSpoilt(): boolean {
    return this.trial.isSpoilt;
  }

  spoil(): void {
    this.trial.isSpoilt = true;
  }

  /** Looks for signs that the overlay got in a command's way. */
  inspect(printed: string): void {
    if (SYMPTOM.test(printed)) this.spoil();
  }

  /** Gives an empty folder whose files lie over all that is there now. */
  addLayer(): string {
    this.freeze();
    const layer = this.newFolder();
    this.lower = [...this.lower, layer];
    return layer;
  }

  /** Only the kernel knows which layers show at a path, so this is done from inside. */
  clear(paths: readonly string[]): void {
    const there = paths.filter((path) => this.folders.some((folder) => hasPath(folder, path)));
    if (there.length > 0 && !this.environment.sandbox.runInOverlay?.(this.mount, CLEAR, there)) this.spoil();
  }

  save(): void {
    this.freeze();
    this.saved = this.lower;
  }

  /** The caller empties the upper folder. */
  restore(): void {
    this.lower = this.saved;
  }

  /**
   * A whiteout in a layer hides that path in the layers below. It is a device, which Node cannot make, so the kernel is
   * made to leave one. That also tells whether these file systems can be layers.
   */
  private makeWhiteout(): string | undefined {
    const seed = this.newFolder();
    const upper = this.newFolder();
    const work = join(this.folder, "work");
    mkdirSync(work);
    writeFileSync(join(seed, "whiteout"), "");
    const mount = { ...this.mount, layers: { lower: [seed], upper, work } };
    const whiteout = join(upper, "whiteout");
    const works = this.environment.sandbox.runInOverlay?.(mount, "rm whiteout");
    return works && lstatSync(whiteout, { throwIfNoEntry: false })?.isCharacterDevice() ? whiteout : undefined;
  }

  /** Makes a lower layer of what has been written. */
  private freeze(): void {
    if (readdirSync(this.upper).length === 0) return;
    const layer = this.newFolder();
    renameSync(this.upper, layer);
    mkdirSync(this.upper);
    this.lower = [...this.lower, layer];
  }

  private newFolder(): string {
    const folder = join(this.folder, `${this.made++}`);
    mkdirSync(folder, { recursive: true });
    return folder;
  }
}
