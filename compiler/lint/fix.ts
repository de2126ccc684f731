/** Applies the edits that findings carry, to the bytes that the author saved. */

import type { Finding } from "../diagnostics/codes.js";
import { escapeRegExp, lineStartsOf } from "../util/text.js";

/** A line break in `from` stands for any kind of line end. */
function lengthAt(text: string, offset: number, from: string): number | undefined {
  const pattern = new RegExp(from.split("\n").map(escapeRegExp).join("(?:\\r\\n?|\\n)"), "y");
  pattern.lastIndex = offset;
  return pattern.exec(text)?.[0].length;
}

/** `raw` has its byte-order mark and line ends. An edit is skipped unless its text is where it says. */
export function applyEdits(raw: string, findings: readonly Finding[]): { text: string; applied: number } {
  const lineStarts = lineStartsOf(raw).with(0, Number(raw.startsWith("\ufeff")));
  const edits = findings
    .flatMap(({ line = 0, column, edit }) => {
      const start = lineStarts[line - 1];
      return edit && column && start !== undefined ? [{ ...edit, offset: start + column - 1 }] : [];
    })
    .sort((a, b) => b.offset - a.offset);
  let [text, applied, editedFrom] = [raw, 0, Number.POSITIVE_INFINITY];
  for (const { offset, from, to } of edits) {
    const length = lengthAt(raw, offset, from);
    if (length === undefined || offset + length > editedFrom) continue;
    text = text.slice(0, offset) + to + text.slice(offset + length);
    editedFrom = offset;
    applied++;
  }
  return { text, applied };
}
