/** Applies the edits of `lint --fix` to a file's text, keeping its byte-order mark and line endings. */

import { lineStartsOf } from "../../base/text/text.js";
import type { Finding } from "../../core/diagnostics/report.js";

/** Returns the length of `from` at `offset`, if it is there. A line break in `from` matches any line ending. */
function lengthAt(text: string, offset: number, from: string): number | undefined {
  let end = offset;
  for (const [index, line] of from.split("\n").entries()) {
    const lineBreak = index === 0 ? "" : /^(?:\r\n?|\n)/.exec(text.slice(end, end + 2))?.[0];
    if (lineBreak === undefined || !text.startsWith(line, end + lineBreak.length)) return undefined;
    end += lineBreak.length + line.length;
  }
  return end - offset;
}

/** `raw` is the file as saved. An edit is skipped if its `from` is not in its place, or if it overlaps another. */
export function applyEdits(raw: string, findings: readonly Finding[]): { text: string; applied: number } {
  const lineStarts = lineStartsOf(raw).with(0, Number(raw.startsWith("\ufeff")));
  const edits = findings
    .flatMap(({ line = 0, column, edit }) => {
      const start = lineStarts[line - 1];
      return edit && column && start !== undefined ? [{ ...edit, offset: start + column - 1 }] : [];
    })
    .sort((a, b) => b.offset - a.offset);
  const lineEnd = /\r\n?|\n/.exec(raw)?.[0] ?? "\n";
  let [text, applied, editedFrom] = [raw, 0, Number.POSITIVE_INFINITY];
  for (const { offset, from, to } of edits) {
    const length = lengthAt(raw, offset, from);
    if (length === undefined || offset + length > editedFrom) continue;
    text = text.slice(0, offset) + to.replaceAll("\n", lineEnd) + text.slice(offset + length);
    editedFrom = offset;
    applied++;
  }
  return { text, applied };
}
