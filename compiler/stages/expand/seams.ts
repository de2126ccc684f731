/** Joins lines where directives stood. Authors and formatters put blank lines around those, which must not add up. */

import type { Span } from "../../core/diagnostics/locate.js";

export interface Line {
  text: string;
  file: string;
  line: number;
}

/** Stands for a directive. */
export const SEAM = undefined;

export const isBlank = (text: string): boolean => !/\S/.test(text);

const ITEM = /^\s*([-*+]|\d+[.)])\s/;
const ROW = /^\s*\|/;

/** Prettier adds blank lines around a directive there, which would split the list or end the table. */
const areInOneBlock = (before: string, after: string): boolean =>
  (ITEM.test(after) && (ITEM.test(before) || /^\s/.test(before))) || (ROW.test(before) && ROW.test(after));

/** Of the runs of blank lines at a seam, the longest is kept. At the start and the end of the text, none is. */
export function closeSeams(pieces: (Line | typeof SEAM)[]): Line[] {
  const lines: Line[] = [];
  let runs: Line[][] = [[]];
  function flush(next: Line | undefined): void {
    const last = lines.at(-1);
    const isTight = runs.length > 1 && (!last || !next || areInOneBlock(last.text, next.text));
    for (const blank of isTight ? [] : runs.reduce((a, b) => (b.length > a.length ? b : a))) lines.push(blank);
    runs = [[]];
  }
  for (const piece of pieces) {
    if (piece === SEAM) runs.push([]);
    else if (isBlank(piece.text)) runs.at(-1)?.push(piece);
    else {
      if (runs.length > 1 || runs[0]?.length) flush(piece);
      lines.push(piece);
    }
  }
  flush(undefined);
  return lines;
}

export function spansOf(lines: Line[]): Span[] {
  const spans: Span[] = [];
  let start = 1;
  for (const { text, file, line } of lines) {
    const last = spans.at(-1);
    if (last?.file !== file || last.line + start - last.start !== line) spans.push({ start, file, line });
    // A variable's value may have several lines.
    start += text.includes("\n") ? text.split("\n").length : 1;
  }
  return spans;
}
