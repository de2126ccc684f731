/** Reads and writes skillc's block in a file such as AGENTS.md: the instructions, between two marker comments. */

import { trimLines, unixLines } from "../../../runtime/definition.js";
import { attempt } from "../../base/fs/errors.js";
import { codeBlocksIn } from "../../base/text/code-fences.js";
import { isMergeOfKnown, versionsOf } from "../../base/text/conflicts.js";
import { positionAt } from "../../base/text/text.js";
import { textDigest } from "../../core/model/file-list.js";

const MARKER = /(?<=^\ufeff?)<!-- skillc:(begin|end)\b.*/gm;
const GENERATED = /<!-- skillc:begin ([0-9a-f]+) Generated from (\S+) /;

/** Blanks the code blocks that show markers as an example. Offsets stay as they are. */
function withoutExamples(file: string): string {
  let blanked = file;
  for (const { start, end, isClosed } of codeBlocksIn(file)) {
    const code = file.slice(start, end);
    if (isClosed && code.includes("<!-- skillc:begin") && !GENERATED.test(code))
      blanked = blanked.slice(0, start).padEnd(end) + blanked.slice(end);
  }
  return blanked;
}

interface Block {
  /** From the start of the first marker to the end of the second. */
  start: number;
  end: number;
  line: number;
  text: string;
  /** Whether the text no longer matches the digest in the first marker. */
  isEdited: boolean;
  /** The relative path from the file's folder to the agent folder. */
  agent: string | undefined;
}

export const hasMarker = (text: string): boolean => withoutExamples(text).search(MARKER) !== -1;

/** Finds the file's block, if it has one, or says what is wrong with its markers. */
function findBlock(file: string): { block?: Block; problem?: { line: number; text: string; fix?: string } } {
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
  // Keep any text that the user has added after the second marker, on the same line.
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

/**
 * Like `findBlock`, but resolves a merge conflict that is entirely inside the block, by taking one side: that is the
 * returned `text`. A block that holds the `wanted` instructions does not count as edited.
 */
export function readBlock(file: string, wanted = ""): ReturnType<typeof findBlock> & { text: string } {
  const whole = findBlock(file);
  // Two builds always differ in the first marker. Without that conflict, any conflict markers are a part of the text.
  const versions = whole.problem ? versionsOf(file) : [file];
  const sides = versions.map((text) => ({ text, block: findBlock(text).block }));
  const around = sides.map(({ text, block }) => block && `${text.slice(0, block.start)}\0${text.slice(block.end)}`);
  const [ours] = sides;
  if (!ours?.block || around.some((each) => each !== around[0])) {
    const fix = "Resolve the merge conflict in your own text. The build then rewrites the text between the markers.";
    return { text: file, problem: whole.problem && { ...whole.problem, ...(sides.length > 1 && { fix }) } };
  }
  const texts = sides.map(({ block }) => ({
    text: block?.text ?? "",
    isKnown: !block?.isEdited || block.text === wanted,
  }));
  return { text: ours.text, block: { ...ours.block, isEdited: !isMergeOfKnown(texts, wanted) } };
}

/** Returns the file without its block, or `undefined` if it has nothing else. */
export function withoutBlock(file: string, block: Block | undefined): string | undefined {
  const above = file.slice(0, block?.start).replace(/(?<=\n)\r?\n$/, "");
  const rest = block ? above + file.slice(block.end).replace(/^\r?\n/, "") : file;
  return rest.trim() ? rest : undefined;
}

function render(instructions: string, agent: string): string {
  // Escaped, so that no folder's name can end the comment.
  const from = encodeURI(agent).replaceAll("--", "-%2D");
  const begin = `<!-- skillc:begin ${textDigest(instructions)} Generated from ${from} by skillc. Do not edit up to skillc:end. -->`;
  return [begin, instructions, "<!-- skillc:end -->"].filter(Boolean).join("\n\n");
}

/** Returns the file with the instructions in its block, or in a new one at its end. Line endings are kept. */
export function withBlock(file: string, block: Block | undefined, instructions: string, agent: string): string {
  const eol = /\r?\n/.exec(file.slice(block?.start))?.[0] ?? "\n";
  const rendered = render(instructions, agent).replaceAll("\n", eol);
  if (block) return file.slice(0, block.start) + rendered + file.slice(block.end);
  const own = trimLines(unixLines(file.replace(/^\ufeff/, "")));
  // Replace a file that holds only these same instructions, or it would have them twice.
  if (own === "" || own === instructions) return rendered + eol;
  return `${file}${file.endsWith("\n") ? "" : eol}${eol}${rendered}${eol}`;
}
