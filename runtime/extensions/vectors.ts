/** Gets the vectors of texts from memory, the host's cache or its embedder, in that order. */

import { withDeadline } from "../deadline.js";
import { type KeyOf, keysFor, type VectorCache } from "./vector-cache.js";
import { toUnit } from "./vector-math.js";

export type Embed = (texts: string[]) => Promise<ArrayLike<number>[]>;

export interface Embedder {
  embed: Embed;
  cache: VectorCache | undefined;
  timeoutMs: number;
  report(error: unknown): void;
}

const BATCH_TEXTS = 64;
/** The most vectors to keep in memory. Skills that differ for each tenant would otherwise fill it. */
const MOST_KEPT = 50_000;

/** The vectors in memory, keyed by embedder, so that sessions share them even if each creates its own extension. */
const memories = new WeakMap<Embed, Map<string, Promise<Float32Array>>>();

const cacheKeys = new WeakMap<Embed, WeakMap<VectorCache, KeyOf>>();

export const inTime = <Value>(timeoutMs: number, work: () => Promise<Value>): Promise<Value> =>
  withDeadline(AbortSignal.timeout(timeoutMs), (limit) => limit(work));

export async function embedAll(embed: Embed, texts: string[]): Promise<Float32Array[]> {
  const vectors = await embed(texts);
  if (vectors?.length !== texts.length) throw new Error("the embedder did not give one vector for each text");
  return vectors.map(toUnit);
}

async function embedBatch({ embed, cache, report }: Embedder, texts: string[]): Promise<Float32Array[]> {
  if (!cache) return embedAll(embed, texts);
  const known = cacheKeys.get(embed) ?? new WeakMap<VectorCache, KeyOf>();
  const keyOf =
    known.get(cache) ?? (await keysFor(cache, (probes) => embedAll(embed, probes), texts[0] as string, report));
  cacheKeys.set(embed, known.set(cache, keyOf));
  const keys = await Promise.all(texts.map(keyOf));
  const cached = await Promise.all(keys.map(async (key) => cache.get(key))).catch((error) => void report(error));
  const vectors = keys.map((_, index) => (cached?.[index] ? toUnit(cached[index]) : undefined));
  const missing = [...keys.keys()].filter((index) => !vectors[index]);
  const unknown = missing.map((index) => texts[index] as string);
  const fresh = unknown.length > 0 ? await embedAll(embed, unknown) : [];
  for (const [position, index] of missing.entries()) vectors[index] = fresh[position];
  const saving = missing.map(async (index) => cache.set(keys[index] as string, [...(vectors[index] as Float32Array)]));
  Promise.all(saving).catch(report);
  return vectors as Float32Array[];
}

/** Embeds each text once, in batches. The work goes on if the caller stops waiting, and failures are not cached. */
export function vectorsOf(embedder: Embedder, texts: string[]): Promise<Float32Array[]> {
  const memory = memories.get(embedder.embed) ?? new Map<string, Promise<Float32Array>>();
  memories.set(embedder.embed, memory);
  const missing = [...new Set(texts.filter((text) => !memory.has(text)))];
  let previous: Promise<Float32Array[]> = Promise.resolve([]);
  for (let start = 0; start < missing.length; start += BATCH_TEXTS) {
    const batch = missing.slice(start, start + BATCH_TEXTS);
    const embedAndKeep = async (): Promise<Float32Array[]> => {
      const vectors = await embedBatch(embedder, batch);
      // Store the vectors here too, so that a batch that finishes after its timeout is not wasted.
      for (const [index, text] of batch.entries()) memory.set(text, Promise.resolve(vectors[index] as Float32Array));
      return vectors;
    };
    previous = previous.then(() => inTime(embedder.timeoutMs, embedAndKeep));
    for (const [index, text] of batch.entries())
      memory.set(
        text,
        previous.then((vectors) => vectors[index] as Float32Array),
      );
    previous.catch(() => {
      for (const text of batch) memory.delete(text);
    });
  }
  const all = Promise.all(texts.map((text) => memory.get(text) as Promise<Float32Array>));
  for (const oldest of memory.keys()) {
    if (memory.size <= Math.max(MOST_KEPT, texts.length)) break;
    memory.delete(oldest);
  }
  return all;
}
