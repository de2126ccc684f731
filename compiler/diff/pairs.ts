export type Pair<Item> = [before: Item | undefined, after: Item | undefined];

/**
 * Pairs two lists by each key in turn. After the first, which is the item's name, a key pairs only what it alone fits
 * on both sides: a rename is never a guess, and reads the same from either side.
 */
export function pairUp<Item>(
  before: readonly Item[],
  after: readonly Item[],
  ...keys: ((item: Item) => string | undefined)[]
): Pair<Item>[] {
  const [left, right] = [new Set(before), new Set(after)];
  const pairs: Pair<Item>[] = [];
  for (const keyOf of keys) {
    if (left.size === 0 || right.size === 0) break;
    const unique = (items: Set<Item>): Map<string, Item | undefined> => {
      const found = new Map<string, Item | undefined>();
      for (const item of items) {
        const key = keyOf(item);
        if (key) found.set(key, found.has(key) ? undefined : item);
      }
      return found;
    };
    const candidates = unique(right);
    for (const [key, old] of unique(left)) {
      const now = candidates.get(key);
      if (!old || !now) continue;
      pairs.push([old, now]);
      left.delete(old);
      right.delete(now);
    }
  }
  return pairs.concat(
    [...left].map((old) => [old, undefined]),
    [...right].map((now) => [undefined, now]),
  );
}

export const verbOf = <Item>([before, after]: Pair<Item>): "added" | "removed" | "changed" =>
  before === undefined ? "added" : after === undefined ? "removed" : "changed";
