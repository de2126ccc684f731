import { PARTIAL, termsOf } from "../../runtime/search/terms.js";
import { hashText } from "../util/text.js";

/** The share of word pairs that two descriptions must have in common. */
const THRESHOLD = 0.75;
// MinHash: at the threshold, two descriptions share a band with a probability above 99%.
const BANDS = 16;
const ROWS = 4;
/** Enough to find a twin, and what keeps the time linear when thousands are alike. */
const MOST_PER_BUCKET = 4;

const wordsOf = (text: string): string[] => termsOf(text).filter((term) => !term.startsWith(PARTIAL));

function shinglesOf(description: string): Set<number> {
  const words = wordsOf(description);
  if (words.length === 0) return new Set([hashText(description)]);
  return new Set(words.map((word, index) => hashText(`${words[index - 1]} ${word}`)));
}

function bandOf(shingles: Set<number>, band: number): number {
  let key = band;
  for (let row = 0; row < ROWS; row++) {
    const seed = Math.imul(band * ROWS + row + 1, 0x9e3779b9);
    let least = 2 ** 31;
    for (const shingle of shingles) {
      const mixed = Math.imul(shingle ^ seed, 0x85ebca6b);
      least = Math.min(least, Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35));
    }
    key = Math.imul(key, 31) ^ least;
  }
  return key;
}

function overlap(a: Set<number>, b: Set<number>): number {
  const shared = [...a].filter((shingle) => b.has(shingle)).length;
  return shared / (a.size + b.size - shared);
}

interface Described {
  name: string;
  description: string;
}

/** "Review for AWS" and "Review for Azure" leave no doubt: a word of the name is in one description only. */
function standsApart(item: Described, other: Described): boolean {
  const [own, theirs] = [new Set(wordsOf(item.description)), new Set(wordsOf(other.description))];
  return wordsOf(item.name).some((word) => own.has(word) && !theirs.has(word));
}

/** Each item whose description is all but the same as an earlier one's, without comparing every pair. */
export function lookAlikes<Item extends Described>(items: readonly Item[]): [later: Item, earlier: Item][] {
  const buckets = new Map<number, { item: Item; shingles: Set<number> }[]>();
  return items.flatMap((item) => {
    const shingles = shinglesOf(item.description);
    const isTwin = (other: { item: Item; shingles: Set<number> }): boolean =>
      other.item !== item &&
      overlap(shingles, other.shingles) >= THRESHOLD &&
      !(standsApart(item, other.item) && standsApart(other.item, item));
    let twin: Item | undefined;
    for (let band = 0; band < BANDS; band++) {
      const key = bandOf(shingles, band);
      const bucket = buckets.get(key) ?? [];
      twin ??= bucket.find(isTwin)?.item;
      if (bucket.length < MOST_PER_BUCKET) buckets.set(key, [...bucket, { item, shingles }]);
    }
    return twin ? [[item, twin] as [Item, Item]] : [];
  });
}
