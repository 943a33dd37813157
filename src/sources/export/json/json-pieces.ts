import { type JsonCursor, type Piece, parsePiece } from "./json-cursor.ts";

export interface RowPiece extends Piece {
  /** The name of the property, where an object holds rows by their ids. */
  readonly key?: string;
}

export interface PieceBatch {
  readonly pieces: readonly RowPiece[];
  readonly progress: number;
}

const BATCH_LENGTH = 64 * 1024;

/** The elements of the array at the cursor. */
export async function* elements(cursor: JsonCursor): AsyncGenerator<PieceBatch> {
  await cursor.expect("[");
  if ((await cursor.peek()) === "]") await cursor.expect("]");
  else
    yield* inBatches(
      cursor,
      () => cursor.value(),
      async () => (await cursor.expect(",]")) === ",",
      () => cursor.elementAtHand(),
    );
}

/** The rows of a file that is an array, several arrays as paging leaves them, or one value after another. */
export async function* topLevelRows(cursor: JsonCursor): AsyncGenerator<PieceBatch> {
  if ((await cursor.peek()) !== "[") {
    yield* inBatches(
      cursor,
      () => cursor.value(),
      async () => (await cursor.peek()) !== "",
    );
  }
  while ((await cursor.peek()) !== "") yield* elements(cursor);
}

/** The names in the object at the cursor. The caller steps over each one's value before it asks for the next. */
export async function* properties(cursor: JsonCursor): AsyncGenerator<string> {
  await cursor.expect("{");
  if ((await cursor.peek()) === "}") await cursor.expect("}");
  else {
    do yield await propertyName(cursor);
    while ((await cursor.expect(",}")) === ",");
  }
}

/** The rows of an object that holds at least one, each under its id. */
export async function* keyedRows(cursor: JsonCursor): AsyncGenerator<PieceBatch> {
  await cursor.expect("{");
  const next = async () => ({ key: await propertyName(cursor), ...(await cursor.value()) });
  yield* inBatches(cursor, next, async () => (await cursor.expect(",}")) === ",");
  if ((await cursor.peek()) !== "") throw cursor.unexpected("the end of the file");
}

async function propertyName(cursor: JsonCursor): Promise<string> {
  if ((await cursor.peek()) !== '"') throw cursor.unexpected("a name in double quotes");
  const name = String(parsePiece(cursor.file, await cursor.value()));
  await cursor.expect(":");
  return name;
}

/** `atHand` gives the next row only where another is sure to follow. */
async function* inBatches(
  cursor: JsonCursor,
  next: () => Promise<RowPiece>,
  hasMore: () => Promise<boolean>,
  atHand?: () => RowPiece | undefined,
): AsyncGenerator<PieceBatch> {
  let pieces: RowPiece[] = [];
  let length = 0;
  try {
    let ready: RowPiece | undefined;
    do {
      ready = atHand?.();
      const piece = ready ?? (await next());
      pieces.push(piece);
      length += piece.text.length;
      if (length < BATCH_LENGTH) continue;
      yield { pieces, progress: cursor.progress };
      [pieces, length] = [[], 0];
    } while (ready !== undefined || (await hasMore()));
  } catch (error) {
    // A missing quote or bracket shifts all that follows. The first value that does not parse is the real fault.
    for (const piece of pieces) parsePiece(cursor.file, piece);
    throw error;
  }
  if (pieces.length > 0) yield { pieces, progress: cursor.progress };
}
