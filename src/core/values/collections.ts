type Group<Item> = [Item, ...Item[]];

/** Groups come in the order of their first items. */
export function groupBy<Item>(items: readonly Item[], labelOf: (item: Item) => string): Map<string, Group<Item>> {
  const groups = new Map<string, Group<Item>>();
  for (const item of items) {
    const label = labelOf(item);
    const group = groups.get(label);
    if (group === undefined) groups.set(label, [item]);
    else group.push(item);
  }
  return groups;
}

/** Like `groupBy`, without the labels. */
export function groupsOf<Item>(items: readonly Item[], labelOf: (item: Item) => string): Group<Item>[] {
  return [...groupBy(items, labelOf).values()];
}

/** One item for each label: the last that has it, in the place of the first. */
export function distinctBy<Item>(items: readonly Item[], labelOf: (item: Item) => string | undefined): Item[] {
  return [...new Map(items.map((item) => [labelOf(item), item])).values()];
}

/** Adds to `items` those of `more` that it lacks. Equal items count, so two in one read stay two, and in two reads one. */
export function unionOf<Item>(items: readonly Item[], more: readonly Item[], labelOf: (item: Item) => string): Item[] {
  if (items.length === 0 || more.length === 0) return [...items, ...more];
  const had = groupBy(items, labelOf);
  return [...items, ...more.filter((item) => had.get(labelOf(item))?.pop() === undefined)];
}

/** Caches a pure function of text. The cache is emptied when it reaches `most` entries. */
export function memoize<T>(most: number, compute: (text: string) => T): (text: string) => T {
  const kept = new Map<string, T>();
  return (text) => {
    const known = kept.get(text);
    if (known !== undefined || kept.has(text)) return known as T;
    if (kept.size >= most) kept.clear();
    const made = compute(text);
    kept.set(text, made);
    return made;
  };
}

/** How many items at the start pass the test, by binary search. None may pass after one that fails. */
export function countWhile<Item>(sorted: ArrayLike<Item>, passes: (item: Item) => boolean): number {
  let low = 0;
  let high = sorted.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(sorted[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low;
}
