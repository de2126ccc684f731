import { type Named, similarPairs } from "./similar.js";

export type Pair<Item> = [before: Item | undefined, after: Item | undefined];

/** The ways to match an old item with a new one, in the order in which they are tried. */
interface Identity<Item> {
  name(item: Item): string;
  /** A key pairs two items only if it is unique on both sides. */
  keys?: ((item: Item) => string | undefined)[];
  /** The remaining items are paired by the similarity of this text. */
  text?(item: Item): string | undefined;
}

function pairsByKey<Item>(before: Item[], after: Item[], keyOf: (item: Item) => string | undefined): [Item, Item][] {
  const unique = (items: Item[]): Map<string, Item | undefined> => {
    const found = new Map<string, Item | undefined>();
    for (const item of items) {
      const key = keyOf(item);
      if (key) found.set(key, found.has(key) ? undefined : item);
    }
    return found;
  };
  const candidates = unique(after);
  return [...unique(before)].flatMap(([key, old]): [Item, Item][] => {
    const now = candidates.get(key);
    return old && now ? [[old, now]] : [];
  });
}

/** Pairs old items with new ones, or with `undefined`. Swapping the lists gives the same pairs. */
export function pairUp<Item>(
  before: readonly Item[],
  after: readonly Item[],
  { name, keys = [], text }: Identity<Item>,
): Pair<Item>[] {
  const [left, right] = [new Set(before), new Set(after)];
  const pairs: Pair<Item>[] = [];
  function take(find: (olds: Item[], nows: Item[]) => [Item, Item][]): void {
    for (const pair of left.size > 0 && right.size > 0 ? find([...left], [...right]) : []) {
      pairs.push(pair);
      left.delete(pair[0]);
      right.delete(pair[1]);
    }
  }
  for (const keyOf of [name, ...keys]) take((olds, nows) => pairsByKey(olds, nows, keyOf));
  if (text) {
    const named = (item: Item): Named => ({ name: name(item), text: text(item) ?? "" });
    take((olds, nows) =>
      similarPairs(olds.map(named), nows.map(named)).map(([old, now]) => [olds[old] as Item, nows[now] as Item]),
    );
  }
  return pairs.concat(
    [...left].map((old) => [old, undefined]),
    [...right].map((now) => [undefined, now]),
  );
}

export const verbOf = <Item>([before, after]: Pair<Item>): "added" | "removed" | "changed" =>
  before === undefined ? "added" : after === undefined ? "removed" : "changed";
