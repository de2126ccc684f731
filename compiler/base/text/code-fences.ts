/** A line that opens or closes a fenced code block, also inside a quote or a list item. */
const FENCE = /^[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`\n]*$)|~{3,})(.*)$/gm;

/** The offsets of a fenced code block, fences included. A block that is never closed ends with the text. */
export interface CodeBlock {
  start: number;
  end: number;
  isClosed: boolean;
}

/** Finds the fenced code blocks of a Markdown text, in order, without loading a Markdown parser. */
export function codeBlocksIn(text: string): CodeBlock[] {
  const blocks: CodeBlock[] = [];
  let open: { fence: string; start: number } | undefined;
  for (const { 0: line, 1: fence = "", 2: info = "", index } of text.matchAll(FENCE)) {
    if (!open) open = { fence, start: index };
    else if (fence.startsWith(open.fence) && !info.trim()) {
      blocks.push({ start: open.start, end: index + line.length, isClosed: true });
      open = undefined;
    }
  }
  return open ? [...blocks, { start: open.start, end: text.length, isClosed: false }] : blocks;
}
