import { unixLines } from "../../../runtime/definition.js";

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Decodes UTF-8, drops a byte-order mark, and converts line endings to LF. Throws on invalid UTF-8. */
export const decodeText = (bytes: Uint8Array): string => unixLines(utf8.decode(bytes));

/** Returns the line and column of an offset. Both count from 1. */
export function positionAt(text: string, offset: number): { line: number; column: number } {
  const lines = text.slice(0, offset).split("\n");
  return { line: lines.length, column: (lines.at(-1) as string).length + 1 };
}

/** Returns the offset at which each line starts, for any kind of line ending. */
export const lineStartsOf = (text: string): number[] => [
  0,
  ...[...text.matchAll(/\r\n?|\n/g)].map((end) => end.index + end[0].length),
];

/** For a regular expression without the `u` flag. */
export const escapeRegExp = (text: string): string => text.replace(/\W/g, "\\$&");

export const quoteForShell = (word: string): string =>
  /^[\w./][\w./:@-]*$/.test(word) ? word : `'${word.replace(/^-/, "./-").replaceAll("'", "'\\''")}'`;

export const plural = (count: number, noun: string): string =>
  `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${count === 1 ? "" : "s"}`;

/** Joins the first five items, and says how many more there are. */
export const someOf = (items: readonly string[]): string =>
  `${items.slice(0, 5).join(", ")}${items.length > 5 ? ` and ${items.length - 5} more` : ""}`;

/**
 * Finds a key in YAML or JavaScript by searching the text, because parsed values have no positions. It prefers a
 * top-level key, then a nested one, then one in the middle of a line.
 */
export function offsetOfKey(text: string, key: string): number | undefined {
  const written = `["']?${escapeRegExp(key)}["']?[ \\t]*[:,}]`;
  const outermost = /^([ -]*)["']?\w[\w-]*["']?:/m.exec(text)?.[1]?.length ?? 0;
  for (const lead of [`^[ -]{${outermost}}`, "^[ \\t-]*", "(?<![\\w-])"]) {
    const found = new RegExp(`(${lead})${written}`, "m").exec(text);
    if (found) return found.index + (found[1] as string).length;
  }
  return undefined;
}

/** Computes 32-bit FNV-1a. It suits indexes, but collides too often to identify a text. */
export function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}

/** Collects every string in nested data. */
export function textsIn(data: unknown, texts: string[] = []): string[] {
  if (typeof data === "string") texts.push(data);
  else if (typeof data === "object" && data) for (const each of Object.values(data)) textsIn(each, texts);
  return texts;
}
