import type { Stats } from "node:fs";

/** A 53-bit hash of file metadata, which detects changes without reading the files. `undefined` means unknown. */
export type Stamp = number | undefined;

/** Mixes a value into a stamp. Stamps are numbers because a rebuild makes tens of thousands, and strings are slow. */
export function mix(stamp: number, value: number): number {
  let low = Math.imul((stamp | 0) ^ (value | 0), 0x9e3779b1);
  let high = Math.imul(((stamp / 2 ** 32) | 0) ^ ((value / 2 ** 32) | 0) ^ (low >>> 15), 0x85ebca6b);
  low = Math.imul(low ^ (high >>> 13), 0xc2b2ae35);
  high = (high ^ (low >>> 16)) & 0x1fffff;
  return high * 2 ** 32 + (low >>> 0);
}

export function mixText(stamp: number, text: string): number {
  let [low, high] = [text.length, 0x9e3779b1 | 0];
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x85ebca6b);
    low ^= low >>> 15;
    high = Math.imul(high ^ low, 0xc2b2ae35);
  }
  return mix(mix(stamp, low), high);
}

/**
 * Returns a stamp that differs after any change to the file, since no program can set `ctime`. A file that changed
 * within the last tick of the file system's clock gets no stamp, because it could change again with the same `ctime`.
 */
export function stampOf({ ino, size, ctimeMs }: Stats): Stamp {
  const tickMs = ctimeMs % 1000 === 0 ? 2000 : 20;
  return Date.now() - ctimeMs < tickMs ? undefined : mix(mix(mix(1, ino), size), ctimeMs * 1000);
}

/** The stamp of some files together. It is unknown if one of them is missing or has none. */
export function stampOfAll(all: readonly (Stats | undefined)[]): Stamp {
  let stamp = 1;
  for (const stats of all) {
    const own = stats && stampOf(stats);
    if (own === undefined) return undefined;
    stamp = mix(stamp, own);
  }
  return stamp;
}
