import type { Stats } from "node:fs";

/** A 53-bit hash of what is known about some files without reading them. `undefined` vouches for nothing. */
export type Stamp = number | undefined;

/** Numbers, not text: a rebuild makes tens of thousands of these, and would otherwise spend its time on strings. */
export function mix(stamp: number, value: number): number {
  let low = Math.imul((stamp | 0) ^ (value | 0), 0x9e3779b1);
  let high = Math.imul(((stamp / 2 ** 32) | 0) ^ ((value / 2 ** 32) | 0) ^ (low >>> 15), 0x85ebca6b);
  low = Math.imul(low ^ (high >>> 13), 0xc2b2ae35);
  high = (high ^ (low >>> 16)) & 0x1fffff;
  return high * 2 ** 32 + (low >>> 0);
}

export function mixText(stamp: number, text: string): number {
  let mixed = mix(stamp, text.length);
  for (let index = 0; index < text.length; index++) mixed = mix(mixed, text.charCodeAt(index));
  return mixed;
}

/**
 * Differs after any change to the file, since no program can set `ctime`. A file that changed within the last tick of
 * the file system's clock could change again unseen, and gets none.
 */
export function stampOf({ ino, size, ctimeMs }: Stats): Stamp {
  const tickMs = ctimeMs % 1000 === 0 ? 2000 : 20;
  return Date.now() - ctimeMs < tickMs ? undefined : mix(mix(mix(1, ino), size), ctimeMs * 1000);
}
