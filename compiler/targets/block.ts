/** The part of a Markdown file that is skillc's: the instructions, between two marker comments. */

import { trimLines, unixLines } from "../../runtime/definition.js";
import { textDigest } from "../model/file-list.js";
import { attempt } from "../util/attempt.js";
import { versionsOf } from "../util/conflicts.js";
import { positionAt } from "../util/text.js";

const MARKER = /(?<=^\ufeff?)<!-- skillc:(begin|end)\b.*/gm;

const FENCED = /^(`{3,}|~{3,}).*$[\s\S]*?^\1/gm;
const GENERATED = /<!-- skillc:begin ([0-9a-f]+) Generated from (\S+) /;

/** Blanks the code blocks that show markers as an example. Offsets stay as they are. */
const withoutExamples = (file: string): string =>
  file.replace(FENCED, (code) =>
    code.includes("<!-- skillc:begin") && !GENERATED.test(code) ? " ".repeat(code.length) : code,
  );

export interface Block {
  /** From the start of the first marker to the end of the second. */
  start: number;
  end: number;
  line: number;
  text: string;
  /** Whether the text is other than what the first marker records. */
  isEdited: boolean;
  /** The way from the file's folder to the agent folder. */
  agent: string | undefined;
}

export const hasMarker = (text: string): boolean => withoutExamples(text).search(MARKER) !== -1;

/** The file's block, if it has one, or what is wrong with its markers. */
export function findBlock(file: string): { block?: Block; problem?: { line: number; text: string; fix?: string } } {
  const markers = [...withoutExamples(file).matchAll(MARKER)];
  const lineOf = ({ index }: RegExpExecArray): number => positionAt(file, index).line;
  const [begin, end] = markers;
  if (!begin) return {};
  const repeat = markers.find((marker, index) => markers.findIndex((each) => each[1] === marker[1]) < index);
  if (repeat) return { problem: { line: lineOf(repeat), text: `This is a second skillc:${repeat[1]} marker` } };
  if (!end || begin[1] === "end") {
    const lacking = begin[1] === "end" ? "skillc:begin marker before it" : "skillc:end marker after it";
    return { problem: { line: lineOf(begin), text: `This marker has no ${lacking}` } };
  }
  const text = trimLines(unixLines(file.slice(begin.index + begin[0].length, end.index)));
  const [, digest, agent] = GENERATED.exec(begin[0]) ?? [];
  if (text && !digest)
    return {
      problem: {
        line: lineOf(begin),
        text: "skillc did not write the text between these markers",
        fix: "Move it above or below them.",
      },
    };
  // What the user has put after the second marker, on its line, stays theirs.
  const closing = /^.*?-->/.exec(end[0])?.[0] ?? end[0];
  return {
    block: {
      start: begin.index,
      end: end.index + closing.length,
      line: lineOf(begin),
      text,
      // Two markers with nothing between them say where the block is to go.
      isEdited: text !== "" && digest !== textDigest(text),
      agent: agent && attempt(() => decodeURIComponent(agent)),
    },
  };
}

/** One side of a merge conflict that lies wholly in the block, which is about to be written anew. */
export function withoutConflict(file: string): string | undefined {
  const sides = versionsOf(file);
  const [ours, theirs] = sides.map((side) => {
    const { block } = findBlock(side);
    return block && `${side.slice(0, block.start)}\0${side.slice(block.end)}`;
  });
  return ours !== undefined && ours === theirs ? sides[0] : undefined;
}

function render(instructions: string, agent: string): string {
  // Escaped, so that no folder's name can end the comment.
  const from = encodeURI(agent).replaceAll("--", "-%2D");
  const begin = `<!-- skillc:begin ${textDigest(instructions)} Generated from ${from} by skillc. Do not edit up to skillc:end. -->`;
  return [begin, instructions, "<!-- skillc:end -->"].filter(Boolean).join("\n\n");
}

/** The file with the instructions in it, in its own line ends. A file without a block gets one at its end. */
export function withBlock(file: string, block: Block | undefined, instructions: string, agent: string): string {
  const eol = /\r?\n/.exec(file.slice(block?.start))?.[0] ?? "\n";
  const rendered = render(instructions, agent).replaceAll("\n", eol);
  if (block) return file.slice(0, block.start) + rendered + file.slice(block.end);
  const own = trimLines(unixLines(file.replace(/^\ufeff/, "")));
  // A file that the instructions were copied from would otherwise say everything twice.
  if (own === "" || own === instructions) return rendered + eol;
  return `${file}${file.endsWith("\n") ? "" : eol}${eol}${rendered}${eol}`;
}
