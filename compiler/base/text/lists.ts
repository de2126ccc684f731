/** Like `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** Returns the largest size, and at least 1. Spreading a long list into `Math.max` would overflow the stack. */
export const largest = <Item>(items: readonly Item[], size: (item: Item) => number): number =>
  items.reduce((most, item) => Math.max(most, size(item)), 1);

export const without = (these: readonly string[] = [], others: readonly string[] = []): string[] =>
  these.filter((each) => !others.includes(each));
