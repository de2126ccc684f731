const CONFLICT = /^<{7}.*\r?\n([\s\S]*?)(?:^\|{7}[\s\S]*?)?^={7}\r?\n([\s\S]*?)^>{7}.*(?:\r?\n)?/gm;

/** Both sides of a text with git's conflict markers, or else the text alone. */
export function versionsOf(text: string): string[] {
  const sides = text.includes("<<<<<<<") ? ["$1", "$2"].map((side) => text.replace(CONFLICT, side)) : [];
  return sides[0] === undefined || sides[0] === text ? [text] : sides;
}

const FENCE_OR_MARKER =
  /^(?:[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`\n]*$)|~{3,})(.*)|(?:<{7}|>{7})(?: .*)?|={7}[ \t]*)$/gm;
/** Prompts that teach a model to edit files borrow git's markers, with labels of their own. */
const EDIT_FORMAT = /^<{7} (SEARCH|ORIGINAL)\b/;

/** The offset of the first unresolved merge conflict. One whose markers are all in Markdown code fences is an example. */
export function conflictIn(text: string): number | undefined {
  if (!text.includes("<<<<<<<")) return undefined;
  let openFence: string | undefined;
  let conflict: { start: number; hasMiddle: boolean; isFenced: boolean } | undefined;
  for (const { 0: line, 1: fence, 2: info = "", index } of text.matchAll(FENCE_OR_MARKER)) {
    if (fence) openFence = !openFence ? fence : fence.startsWith(openFence) && !info.trim() ? undefined : openFence;
    else if (line[0] === "<")
      conflict = EDIT_FORMAT.test(line) ? undefined : { start: index, hasMiddle: false, isFenced: true };
    if (fence || !conflict) continue;
    conflict.isFenced &&= openFence !== undefined;
    conflict.hasMiddle ||= line[0] === "=";
    if (line[0] !== ">") continue;
    if (conflict.hasMiddle && !conflict.isFenced) return conflict.start;
    conflict = undefined;
  }
  return undefined;
}
