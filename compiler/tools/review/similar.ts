import { compareText } from "../../../runtime/paths.js";
import { hashText } from "../../base/text/text.js";

/** Detects renames: finds the removed text that each added text is an edit of, without comparing every pair. */

/** As in git: half of the longer text must be in the other. */
const THRESHOLD = 0.5;
/** A key that more texts than this share is boilerplate, and is ignored. */
const MOST_PER_KEY = 8;
const MOST_CANDIDATES = 8;
const SAMPLED_PHRASES = 32;

export interface Named {
  name: string;
  text: string;
}

interface Sketch {
  name: string;
  /** The sorted hashes of all word trigrams. Unlike lines, trigrams survive when a paragraph is rewrapped. */
  phrases: Int32Array;
  /** The index keys: the hashes of its lines, and its smallest trigram hashes, most of which survive an edit. */
  keys: Set<number>;
}

function sketchOf({ name, text }: Named): Sketch {
  // In scripts without spaces, each character counts as a word.
  const words = (text.match(/[!-~\xa1-\u0dff]+|\S/g) ?? []).map(hashText);
  const phrase = (word: number, at: number): number =>
    word ^ Math.imul(words[at - 1] ?? 0, 0x9e3779b1) ^ Math.imul(words[at - 2] ?? 0, 0x85ebca6b);
  const phrases = Int32Array.from(words, phrase).sort();
  const lines = (text.match(/\S.*/g) ?? []).map(hashText);
  return { name, phrases, keys: new Set([...lines, ...phrases.subarray(0, SAMPLED_PHRASES)]) };
}

function similarity({ phrases: a }: Sketch, { phrases: b }: Sketch): number {
  let shared = 0;
  for (let [i, j] = [0, 0]; i < a.length && j < b.length; ) {
    const order = (a[i] as number) - (b[j] as number);
    if (order === 0) shared++;
    if (order <= 0) i++;
    if (order >= 0) j++;
  }
  return shared / Math.max(a.length, b.length, 1);
}

/** For each sketch in `own`, returns the indexes of the sketches in `others` that share the most keys with it. */
function candidatesFor(own: Sketch[], others: Sketch[]): number[][] {
  const holders = new Map<number, number[]>();
  for (const [index, { keys }] of others.entries()) {
    for (const key of keys) if (!holders.get(key)?.push(index)) holders.set(key, [index]);
  }
  return own.map(({ keys }) => {
    const votes = new Map<number, number>();
    for (const key of keys) {
      const found = holders.get(key) ?? [];
      if (found.length <= MOST_PER_KEY) for (const index of found) votes.set(index, (votes.get(index) ?? 0) + 1);
    }
    return [...votes]
      .sort((a, b) => b[1] - a[1] || a[0] - b[0])
      .slice(0, MOST_CANDIDATES)
      .map(([index]) => index);
  });
}

/** Returns pairs of indexes, most similar first. Swapping the two lists gives the same pairs. */
export function similarPairs(before: Named[], after: Named[]): [before: number, after: number][] {
  const [left, right] = [before.map(sketchOf), after.map(sketchOf)];
  const candidates = [
    ...candidatesFor(left, right).flatMap((found, old) => found.map((now) => [old, now] as const)),
    ...candidatesFor(right, left).flatMap((found, now) => found.map((old) => [old, now] as const)),
  ];
  const scored = candidates.flatMap(([old, now]) => {
    const [a, b] = [left[old], right[now]] as [Sketch, Sketch];
    const score = similarity(a, b);
    return score < THRESHOLD ? [] : { old, now, score, names: [a.name, b.name].sort().join("\0") };
  });
  scored.sort((a, b) => b.score - a.score || compareText(a.names, b.names));
  const [takenBefore, takenAfter] = [new Set<number>(), new Set<number>()];
  return scored.flatMap(({ old, now }): [number, number][] => {
    if (takenBefore.has(old) || takenAfter.has(now)) return [];
    takenBefore.add(old);
    takenAfter.add(now);
    return [[old, now]];
  });
}
