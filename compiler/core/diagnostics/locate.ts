import { positionAt } from "../../base/text/text.js";
import type { Place } from "./report.js";
import { sourceText } from "./source-text.js";

/** Compiled text, with a function that maps an offset in it to a place in the author's file. */
export interface LocatedText {
  text: string;
  at(offset: number): Place;
}

/** From the line `start` of an expanded text up to the next span, the lines are those of `file`, from its `line` on. */
export interface Span {
  start: number;
  file: string;
  line: number;
}

export function originOf(spans: Span[], line: number): { file: string; line: number } | undefined {
  const span = spans.findLast(({ start }) => start <= line);
  return span && { file: span.file, line: span.line + line - span.start };
}

function placeInSpans(text: string, offset: number, spans: Span[]): Place | undefined {
  const { line, column } = positionAt(text, offset);
  const origin = originOf(spans, line);
  if (!origin) return undefined;
  const written = sourceText(origin.file).split("\n")[origin.line - 1] ?? "";
  const rest = /.{0,12}/.exec(text.slice(offset, offset + 12))?.[0] ?? "";
  const at = written.startsWith(rest, column - 1) ? column - 1 : written.indexOf(rest);
  return { ...origin, ...(at >= 0 && { column: at + 1 }) };
}

/** Each rule reports at most this many findings in one file. */
export const MOST_PER_FILE = 20;

/**
 * Maps offsets in compiled text back to the source file, by searching for the text of the line. Repeated lines are
 * counted from the end, because a body is the end of its Markdown file. A line that a module computed gets no line
 * number. An expanded text has `spans`, and needs no search.
 */
export function locateText(text: string, file: string, spans?: Span[]): LocatedText {
  if (spans) return { text, at: (offset) => placeInSpans(text, offset, spans) ?? { file } };
  let source: string[] | undefined;
  let compiled: string[] | undefined;
  return {
    text,
    at(offset): Place {
      source ??= sourceText(file).split("\n");
      compiled ??= text.split("\n").map((each) => each.trim());
      const { line, column = 1 } = positionAt(text, offset);
      const wanted = compiled[line - 1] as string;
      const later = compiled.slice(line).filter((each) => each === wanted).length;
      const lines = source.map((each, index) => ({ each, index }));
      const found =
        lines.filter(({ each }) => each.trim() === wanted).at(-1 - later) ??
        lines.find(({ each }) => each.includes(wanted)) ??
        lines.find(({ each }) => each.includes(text.slice(offset, offset + 12).split("\n")[0] as string));
      if (!wanted || !found) return { file };
      const rest = text.slice(offset, offset + 12).split(/[\r\n]/)[0] as string;
      const at = found.each.startsWith(rest, column - 1) ? column - 1 : found.each.indexOf(rest);
      return { file, line: found.index + 1, ...(at >= 0 && { column: at + 1 }) };
    },
  };
}
