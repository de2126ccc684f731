import { unixLines } from "../../runtime/definition.js";

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** UTF-8, less a byte-order mark, with line feeds. Throws on anything else. */
export const decodeText = (bytes: Uint8Array): string => unixLines(utf8.decode(bytes));

export const reasonOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? String(error);

/** Both count from 1. */
export function positionAt(text: string, offset: number): { line: number; column: number } {
  const lines = text.slice(0, offset).split("\n");
  return { line: lines.length, column: (lines.at(-1) as string).length + 1 };
}

/** The offset of each line, whatever the line ends. */
export const lineStartsOf = (text: string): number[] => [
  0,
  ...[...text.matchAll(/\r\n?|\n/g)].map((end) => end.index + end[0].length),
];

/** For a regular expression without the `u` flag. */
export const escapeRegExp = (text: string): string => text.replace(/\W/g, "\\$&");

export const plural = (count: number, noun: string): string =>
  `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${count === 1 ? "" : "s"}`;

/** The first few, and how many more there are. */
export const someOf = (items: readonly string[]): string =>
  `${items.slice(0, 5).join(", ")}${items.length > 5 ? ` and ${items.length - 5} more` : ""}`;

/**
 * Where a key is written, in YAML or JavaScript. Parsed values carry no positions, so this goes by the text: a key at
 * the outermost level wins over a nested one, and that over one in the middle of a line.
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

/** FNV-1a, in 32 bits. For indexes, not for telling texts apart. */
export function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}
