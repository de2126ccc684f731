import { webSha256 } from "../digest.js";
import { toUnit } from "./vector-math.js";

/** A store for vectors, such as a `Map`. */
export interface VectorCache {
  get(key: string): ArrayLike<number> | null | undefined | Promise<ArrayLike<number> | null | undefined>;
  set(key: string, vector: number[]): unknown;
}

export type KeyOf = (text: string) => Promise<string>;

const PROBE = "Which model turned this sentence into numbers?";
/** Hosted models give slightly different numbers on each call. This distance is a cosine of about 0.999. */
const MOST_DRIFT = 0.045;

const digest = (text: string): Promise<string> => webSha256(new TextEncoder().encode(text));

const keysUnder =
  (stamp: ArrayLike<number>): KeyOf =>
  (text) =>
    digest(`${Array.from(stamp).slice(0, 16)}\n${text}`);

const isClose = (a: Float32Array, b: Float32Array): boolean =>
  a.length === b.length && a.reduce((sum, value, at) => sum + (value - (b[at] as number)) ** 2, 0) < MOST_DRIFT ** 2;

/**
 * Returns the keys under which a cache holds this embedder's vectors. Each key includes a stamp. An embedder has no
 * name, so it keeps the stamp only if it still gives the stored vectors for a fixed text and for `sample`.
 */
export async function keysFor(
  cache: VectorCache,
  embed: (texts: string[]) => Promise<Float32Array[]>,
  sample: string,
  report: (error: unknown) => void,
): Promise<KeyOf> {
  const probes = [PROBE, sample];
  const [fixed, sampled] = (await embed(probes)) as [Float32Array, Float32Array];
  // The stamp has the length of a vector, and small whole numbers, so that any store of vectors keeps it exactly.
  const stamp = Array.from(fixed, () => Math.floor(Math.random() * 256));
  const fresh = keysUnder(stamp);
  try {
    const stampKey = await digest("");
    const stored = keysUnder((await cache.get(stampKey)) ?? []);
    const [lastFixed, lastSampled] = await Promise.all(probes.map(async (text) => cache.get(await stored(text))));
    const isSame = lastFixed && isClose(toUnit(lastFixed), fixed) && isClose(toUnit(lastSampled ?? sampled), sampled);
    if (isSame) return stored;
    const probeKey = await fresh(PROBE);
    Promise.all([cache.set(probeKey, [...fixed]), cache.set(stampKey, stamp)]).catch(report);
  } catch (error) {
    report(error);
  }
  return fresh;
}
