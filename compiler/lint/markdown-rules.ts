import MarkdownIt from "markdown-it";
import { path } from "../../runtime/adapters/node-builtins.js";
import { suggest } from "../../runtime/nearest.js";
import type { Report } from "../diagnostics/codes.js";
import { attempt } from "../util/attempt.js";
import { MOST_PER_FILE, type Subject } from "./text-rules.js";

type Token = ReturnType<typeof parser.parse>[number];

/** The file being checked, among the files that it may refer to. */
export interface Package {
  self: string;
  paths: string[];
  /** Whether another skill of the agent has this file, given as `skill/path`. */
  isElsewhere(path: string): boolean;
}

/** In characters. A parse tree can take several hundred times the room of its text. */
const LONGEST_PARSED = 500_000;

const parser = new MarkdownIt({ html: true });

function isUnclosed({ type, map, content }: Token, lineCount: number): boolean {
  if (type !== "fence" || !map || map[1] < lineCount) return false;
  // A closed block spans its content and two fences.
  return map[1] - map[0] < content.split("\n").length + 1;
}

const placesOf = (target: string, self: string): string[] => [
  path.posix.join(path.posix.dirname(self), target).replace(/\/$/, ""),
  path.posix.normalize(target).replace(/\/$/, ""),
];

const has = (paths: string[], place: string): boolean =>
  place === "." || paths.some((each) => each === place || each.startsWith(`${place}/`));

/** The folders in which the specification keeps a skill's own files. */
const OWN_FOLDER = /^(\.\/)?(references?|scripts|assets)\//;

/** What is wrong with a link's target or a mention in prose: nothing, or `meant`, which may be unknown. */
function faultOf(
  target: string,
  isLink: boolean,
  { self, paths, isElsewhere }: Package,
): { meant?: string } | undefined {
  const places = placesOf(target, self);
  if (places.some((place) => has(paths, place))) return undefined;
  const sameButCase = paths.find((each) => places.some((place) => place.toLowerCase() === each.toLowerCase()));
  // A lower-case README.md or SKILL.md is usually some other file of that name.
  if (sameButCase) return isLink || !/^(skill|readme)\.md$/i.test(target) ? { meant: sameButCase } : undefined;
  // Other mentions are too often examples, or files of another skill.
  if (!isLink) return undefined;
  const [place = ""] = places;
  if (place.startsWith("../") && isElsewhere(place.slice(3))) return undefined;
  // Other files are often templates, whose links are for the project that they will be copied into.
  const isOwn =
    self === "SKILL.md"
      ? /\.\w+$|\/$/.test(target)
      : OWN_FOLDER.test(place) && /^references?\/.*\.md$/.test(self) && place.endsWith(".md");
  return isOwn ? { meant: suggest(place, paths, 2) } : undefined;
}

function targetsIn(inline: Token): { target: string; isLink: boolean }[] {
  let linkDepth = 0;
  return (inline.children ?? []).flatMap((token): ReturnType<typeof targetsIn> => {
    linkDepth += token.type === "link_open" ? 1 : token.type === "link_close" ? -1 : 0;
    const href = token.attrGet("href") ?? token.attrGet("src");
    if (typeof href === "string") {
      const target = attempt(() => decodeURIComponent(href.replace(/[#?].*/, "")).normalize());
      const isRelative = target && !/^([a-z][\w+.-]*:|[/~]|www\.)|[<>{}$*[\]]|\.\.\./i.test(target);
      return isRelative ? [{ target, isLink: true }] : [];
    }
    if (linkDepth > 0 || (token.type !== "text" && token.type !== "code_inline")) return [];
    const mentions = token.content.match(/(?<![\w./-])[\w./-]{1,200}\.[A-Za-z]{1,5}(?![\w/])/g) ?? [];
    return mentions.map((target) => ({ target, isLink: false }));
  });
}

/** Fences always; references where the text belongs to a package. */
export function checkMarkdown({ text, at }: Subject, within: Package | undefined, report: Report): void {
  if (text.length > LONGEST_PARSED) return;
  const lines = text.replace(/\r\n?/g, "\n").trimEnd().split("\n");
  const starts = [0, ...[...text.matchAll(/\r\n?|\n/g)].map((end) => end.index + end[0].length)];
  let blockStart = 0;
  let count = 0;
  for (const token of parser.parse(`${lines.join("\n")}\n`, {})) {
    // A table's cells have no line of their own, only their row has.
    if (token.map) blockStart = starts[token.map[0]] ?? 0;
    if (isUnclosed(token, lines.length)) report("unclosed-fence", at(blockStart));
    if (token.type !== "inline" || !within) continue;
    for (const { target, isLink } of targetsIn(token)) {
      const fault = count < MOST_PER_FILE && faultOf(target, isLink, within);
      if (!fault) continue;
      count++;
      const found = text.slice(blockStart, blockStart + token.content.length + 2000).indexOf(target);
      report("missing-reference", at(blockStart + Math.max(0, found)), target, fault.meant);
    }
  }
}
