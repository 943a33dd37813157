import type { Block } from "../../sources/index.ts";
import type { TableLoad } from "./capture-state.ts";
import { NOW, SEALED, type StoredTable } from "./format.ts";
import { rowPreparer } from "./row-preparer.ts";
import { hasSameShape } from "./writer.ts";

type Listed = Pick<StoredTable, "blocks">;
type Rowids = readonly [first: number, last: number];

/**
 * Stores a whole table that arrives in blocks of rows, each with a digest of its bytes. The seal lists its blocks. A
 * check starts from the sealed rows, decodes only the blocks that are not listed, and removes the rows of the listed blocks
 * that did not come again.
 */
export async function loadBlocks(
  load: TableLoad,
  blocks: AsyncIterable<Block>,
  report: (rows: number) => void,
): Promise<Listed> {
  const { capture, sealed, fields, key, writer } = load;
  const prepare = rowPreparer(load, false);
  const store = (block: Block): void => writer.insert(block.rows().map((values) => prepare(values)));
  if (sealed?.blocks === undefined || !hasSameShape(sealed, { fields, key, native: false })) {
    writer.widenTo(fields.length);
    return noteBlocks(load, blocks, store, report);
  }

  const listed = capture.database.prepare(`SELECT digest, first, last FROM ${SEALED}.${sealed.storage}_blocks`);
  const unseen = new Map<unknown, Rowids[]>();
  for (const [digest, first, last] of listed.iterate()) {
    const ranges = unseen.get(digest ?? first) ?? [];
    ranges.push([Number(first), Number(last)]);
    unseen.set(digest ?? first, ranges);
  }
  writer.inherit(sealed);
  let kept = 0;
  for await (const block of blocks) {
    const ranges = unseen.get(block.digest);
    if (ranges === undefined) store(block);
    for (const [first, last] of ranges ?? []) kept += last - first + 1;
    unseen.delete(block.digest);
    report(kept + writer.rows - sealed.rows);
  }
  for (const [first, last] of [...unseen.values()].flat()) writer.remove(first, last);
  return {};
}

/** Stores every block, and lists its digest with the rowids that it covers. */
async function noteBlocks(
  { capture: { database }, writer }: TableLoad,
  blocks: AsyncIterable<Block>,
  store: (block: Block) => void,
  report: (rows: number) => void,
): Promise<Listed> {
  database.exec(`CREATE TABLE ${NOW}.${writer.storage}_blocks (digest, first, last)`);
  const note = database.prepare(`INSERT INTO ${NOW}.${writer.storage}_blocks VALUES (?, ?, ?)`);
  for await (const block of blocks) {
    const first = writer.rows + 1;
    store(block);
    note.run([block.digest ?? null, first, writer.rows]);
    report(writer.rows);
  }
  return { blocks: true };
}
