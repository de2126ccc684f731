import { fullDescription } from "../../../runtime/catalogue.js";
import type { SkillHeader } from "../../../runtime/manifest.js";
import { wholeTermsOf } from "../../../runtime/search/terms.js";
import { hashText } from "../../base/text/text.js";

/** The share of word pairs that two descriptions must have in common. */
const THRESHOLD = 0.75;
// MinHash: at the threshold, two descriptions share a band with a probability above 99%.
const BANDS = 16;
const ROWS = 4;
/** Capping a bucket keeps the time linear when thousands of descriptions are alike, and still finds a duplicate. */
const MOST_PER_BUCKET = 4;

/** Groups of synonyms. Two descriptions that differ only in these words do not help the model to choose. */
const SYNONYMS = [
  "error mistake fault problem issue bug defect flaw typo",
  "check verify validate inspect examine review audit",
  "create make generate produce build write draft compose",
  "find search locate lookup",
  "fix repair correct resolve mend",
  "remove delete erase",
  "change edit modify update alter",
  "show display view",
  "summarize summarise summary recap",
  "analyze analyse analysis",
  "handle process manage",
  "answer reply respond",
  "customer client",
  "question query inquiry enquiry",
];

const FIRST_SYNONYM = new Map(
  SYNONYMS.map((words) => wholeTermsOf(words)).flatMap((stems) => stems.map((stem) => [stem, stems[0] as string])),
);
const wordsOf = (text: string): string[] => wholeTermsOf(text).map((stem) => FIRST_SYNONYM.get(stem) ?? stem);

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

type Described = Pick<SkillHeader, "name" | "description" | "extra">;

/**
 * Whether two similar descriptions can still be told apart. They can if each has a word that the other lacks, as in
 * "Review for AWS" and "Review for Azure", or if a skill is named after its one extra word.
 */
function areDistinguishable(one: Described, other: Described): boolean {
  function ownWords(item: Described, rival: Described): string[] {
    const theirs = new Set(wordsOf(fullDescription(rival)));
    return wordsOf(fullDescription(item)).filter((word) => !theirs.has(word));
  }
  const [ours, theirs] = [ownWords(one, other), ownWords(other, one)];
  const isNamedFor = (item: Described, words: string[]): boolean =>
    wordsOf(item.name).some((word) => words.includes(word));
  // Negations are counted separately, because search drops "not" as a stop word.
  const negations = (item: Described): number =>
    fullDescription(item).split(/\b(?:not?|never|without|except)\b|n't\b/i).length;
  return (
    negations(one) !== negations(other) ||
    (ours.length > 0 && theirs.length > 0) ||
    isNamedFor(one, ours) ||
    isNamedFor(other, theirs)
  );
}

/** Finds each item whose description nearly duplicates an earlier one's, without comparing every pair. */
export function similarDescriptions<Item extends Described>(items: readonly Item[]): [later: Item, earlier: Item][] {
  const buckets = new Map<number, { item: Item; shingles: Set<number> }[]>();
  return items.flatMap((item) => {
    const shingles = shinglesOf(fullDescription(item));
    const isDuplicate = (other: { item: Item; shingles: Set<number> }): boolean =>
      other.item !== item && overlap(shingles, other.shingles) >= THRESHOLD && !areDistinguishable(item, other.item);
    let duplicate: Item | undefined;
    for (let band = 0; band < BANDS; band++) {
      const key = bandOf(shingles, band);
      const bucket = buckets.get(key) ?? [];
      duplicate ??= bucket.find(isDuplicate)?.item;
      if (bucket.length < MOST_PER_BUCKET) buckets.set(key, [...bucket, { item, shingles }]);
    }
    return duplicate ? [[item, duplicate] as [Item, Item]] : [];
  });
}
