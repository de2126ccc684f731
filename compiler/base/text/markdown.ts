/** Finds code and links in Markdown, line by line, so that the lines can be rewritten in place. */

import MarkdownIt from "markdown-it";
import { path } from "../../../runtime/adapters/node-builtins.js";
import { attempt } from "../fs/errors.js";

let parser: InstanceType<typeof MarkdownIt> | undefined;

export type CodeBlock = "fenced" | "indented";

/** Returns a function that tells which kind of code block a line is in, if any. The text is parsed only if that is in doubt. */
export function codeTestFor(lines: string[]): (index: number) => CodeBlock | undefined {
  let hasFence: boolean | undefined;
  let code: CodeBlock[] | undefined;
  function parse(): CodeBlock[] {
    // HTML is left off, because authors also mean a fence as one right below a tag such as <example>.
    parser ??= new MarkdownIt().disable("table");
    const tokens: ReturnType<typeof parser.parse> = [];
    parser.block.parse(lines.join("\n"), parser, {}, tokens);
    const found = new Array<CodeBlock>(lines.length);
    for (const { type, map } of tokens)
      if (map && (type === "fence" || type === "code_block"))
        found.fill(type === "fence" ? "fenced" : "indented", ...map);
    return found;
  }
  return (index) => {
    hasFence ??= lines.some((line) => line.includes("```") || line.includes("~~~"));
    if (!hasFence && !/\t| {4}/.test(lines[index] as string)) return undefined;
    code ??= parse();
    return code[index];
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

/** Returns how the file `from` of a skill writes a link to its file `to`, or `undefined` if `link` leads there already. */
export function pathFor({ target }: Link, from: string, to: string): string | undefined {
  if (path.posix.join(from, "..", target) === to) return undefined;
  const relative = path.posix.relative(`/${path.posix.dirname(from)}`, `/${to}`);
  return relative.replace(
    /[ \t\n%#?()<>"'`]/g,
    (char) => `%${char.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`,
  );
}

/** Rewrites a line's links, and the labels that repeat their paths. One pass keeps a new path from being taken for an old one. */
export function redirectLinks(line: string, newPathOf: (link: Link) => string | undefined): string {
  const edits: { start: number; end: number; to: string }[] = [];
  for (const link of linksIn(line)) {
    const to = newPathOf(link);
    for (let start = to ? line.indexOf(link.written) : -1; start >= 0; start = line.indexOf(link.written, start + 1)) {
      const end = start + link.written.length;
      if (/[\s(:[<"'`]/.test(line.charAt(start - 1)) && /^[\s)\]>"'`#?]?$/.test(line.charAt(end)))
        edits.push({ start, end, to: to as string });
    }
  }
  let [text, done] = ["", 0];
  for (const { start, end, to } of edits.sort((a, b) => a.start - b.start || b.end - a.end))
    if (start >= done) [text, done] = [text + line.slice(done, start) + to, end];
  return text + line.slice(done);
}
