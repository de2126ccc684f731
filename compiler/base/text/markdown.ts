/** Finds code and links in Markdown, line by line, so that the lines can be rewritten in place. */

import MarkdownIt from "markdown-it";
import { path } from "../../../runtime/adapters/node-builtins.js";
import { attempt } from "../fs/errors.js";
import { escapeRegExp } from "./text.js";

let parser: InstanceType<typeof MarkdownIt> | undefined;

/** Returns a test of whether the line at an index is in a code block. The text is parsed only if that is in doubt. */
export function codeTestFor(lines: string[]): (index: number) => boolean {
  let hasFence: boolean | undefined;
  let code: Uint8Array | undefined;
  function parse(): Uint8Array {
    // HTML is left off, because authors also mean a fence as one right below a tag such as <example>.
    parser ??= new MarkdownIt().disable("table");
    const tokens: ReturnType<typeof parser.parse> = [];
    parser.block.parse(lines.join("\n"), parser, {}, tokens);
    const found = new Uint8Array(lines.length);
    for (const { type, map } of tokens) if (map && (type === "fence" || type === "code_block")) found.fill(1, ...map);
    return found;
  }
  return (index) => {
    hasFence ??= lines.some((line) => line.includes("```") || line.includes("~~~"));
    if (!hasFence && !/\t| {4}/.test(lines[index] as string)) return false;
    code ??= parse();
    return code[index] === 1;
  };
}

const CODE_SPAN = /(?<!`)(`{1,9})(?!`)(.{1,2000}?)(?<!`)\1(?!`)/g;

/** Blanks out a line's code spans. The other characters keep their places. */
export const withoutCodeSpans = (line: string): string => line.replace(CODE_SPAN, (span) => " ".repeat(span.length));

const DESTINATION =
  /(?:\]\(\s*|^\s*\[[^\]]{1,999}\]:\s*|\b(?:src|href)=(?=["']))(?:<([^<>]+)>|"([^"]+)"|'([^']+)'|((?:[^\s()]|\([^\s()]*\))+))/g;

export interface Link {
  /** The path as the line has it, without a query or an anchor. */
  written: string;
  target: string;
}

/** Lists a line's links to relative paths. A code span that is a path up to a Markdown file counts as one. */
export function linksIn(line: string): Link[] {
  if (!/\]|\.\.\/|=["']/.test(line)) return [];
  const destinations = [...withoutCodeSpans(line).matchAll(DESTINATION)].map((found) => found.slice(1).join(""));
  const spans = [...line.matchAll(CODE_SPAN)].flatMap(([, , span = ""]) =>
    /^\.\.\/\S*\.md(#\S*)?$/i.test(span) ? span : [],
  );
  return [...new Set([...destinations, ...spans].map((each) => each.replace(/[#?].*/, "")))].flatMap((written) => {
    const target = attempt(() => decodeURIComponent(written).normalize());
    return target && !/^([a-z][\w+.-]*:|[/\\~])|\0/i.test(target) ? { written, target } : [];
  });
}

/** Points a link, and a label that repeats its path, from the file `from` to the file `to`. Both are in one skill. */
export function redirect(line: string, { written, target }: Link, from: string, to: string): string {
  if (path.posix.join(from, "..", target) === to) return line;
  const relative = path.posix.relative(`/${path.posix.dirname(from)}`, `/${to}`);
  const escaped = relative.replace(/[\s%#?()<>"'`]/g, (char) =>
    encodeURIComponent(char).replace(/[()']/, `%${char.charCodeAt(0).toString(16)}`),
  );
  return line.replace(
    new RegExp(`(?<=[(\\[<"'\`]|\\]:\\s*|\\(\\s+)${escapeRegExp(written)}(?![^\\s)\\]>"'\`#?])`, "g"),
    () => escaped,
  );
}
