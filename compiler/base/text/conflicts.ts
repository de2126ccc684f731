import { codeBlocksIn } from "./code-fences.js";

const CONFLICT = /^<{7}.*\r?\n([\s\S]*?)(?:^\|{7}[\s\S]*?)?^={7}\r?\n([\s\S]*?)^>{7}.*(?:\r?\n)?/gm;

/** Returns both sides of a text with git's conflict markers, or just the text if it has none. */
export function versionsOf(text: string): string[] {
  const sides = text.includes("<<<<<<<") ? ["$1", "$2"].map((side) => text.replace(CONFLICT, side)) : [];
  return sides[0] === undefined || sides[0] === text ? [text] : sides;
}

const MARKER = /^(?:(?:<{7}|>{7})(?: .*)?|={7}[ \t]*)$/gm;
/** Prompts that teach a model to edit files borrow git's markers, with labels of their own. */
const EDIT_FORMAT = /^<{7} (SEARCH|ORIGINAL)\b/;

/** Returns the offset of the first merge conflict. One whose markers are all in code fences is only an example. */
export function conflictIn(text: string): number | undefined {
  if (!text.includes("<<<<<<<")) return undefined;
  const blocks = codeBlocksIn(text).values();
  let block = blocks.next().value;
  let conflict: { start: number; hasMiddle: boolean; isFenced: boolean } | undefined;
  for (const { 0: line, index } of text.matchAll(MARKER)) {
    while (block && block.end <= index) block = blocks.next().value;
    if (line[0] === "<")
      conflict = EDIT_FORMAT.test(line) ? undefined : { start: index, hasMiddle: false, isFenced: true };
    if (!conflict) continue;
    conflict.isFenced &&= block !== undefined && block.start < index;
    conflict.hasMiddle ||= line[0] === "=";
    if (line[0] !== ">") continue;
    if (conflict.hasMiddle && !conflict.isFenced) return conflict.start;
    conflict = undefined;
  }
  return undefined;
}

/**
 * Whether the two sides of a conflict hold only generated text, which can be thrown away. Git also merges the changes
 * that do not conflict into both sides, so a side whose digest is not known may have lines of `wanted`, the new text.
 */
export function isMergeOfKnown(sides: { text: string; isKnown: boolean }[], wanted: string): boolean {
  const linesOf = (text: string): string[] => text.split(/\r?\n/);
  const generated = new Set(
    [wanted, ...sides.filter(({ isKnown }) => isKnown).map(({ text }) => text)].flatMap(linesOf),
  );
  const differ = sides.some(({ text }) => text !== sides[0]?.text);
  return sides.every(({ text, isKnown }) => isKnown || (differ && linesOf(text).every((line) => generated.has(line))));
}
