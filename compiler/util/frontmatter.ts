import matter from "gray-matter";
import { LIMITS } from "./limits.js";

export interface Frontmatter {
  /** The word after the opening fence, or "". */
  language: string;
  /** The offset of the opening fence. */
  fence: number;
  /** The offset of `yaml`. */
  start: number;
  /** The lines between the fences, each with its line break. */
  yaml: string;
  /** `undefined` when the block is not closed within the size limit. */
  body: string | undefined;
}

const FENCE = "---";
const CLOSING = `\n${FENCE}\n`;

/** Splits a file that opens with a fence, and parses nothing. */
export function splitFrontmatter(text: string): Frontmatter | undefined {
  const fenced = text.trimStart();
  if (!fenced.startsWith(FENCE)) return undefined;
  // gray-matter wants a bare closing fence with a line break after it. People leave blanks there, or end the file.
  const tidy = fenced.replace(/\n---[^\S\n]*(?:\n|$)/, CLOSING);
  // It also copies and hashes all that it is given, so it is spared the body.
  const reach = tidy.includes(CLOSING) ? tidy.indexOf(CLOSING) + CLOSING.length : tidy.length;
  const head = `${tidy.slice(0, Math.min(reach, LIMITS.frontmatterBytes + 100))}\n`;
  const { raw, name: language } = matter.language(head);
  if (!/^[a-z]*$/i.test(language)) return undefined;
  // An empty engine stands in for every language, so `---js` is never evaluated. Options also turn off the cache.
  const engines = { [language || "yaml"]: () => ({}) };
  const inner = matter(head, { delimiters: [FENCE, `${FENCE}\n`], engines }).matter;
  const end = FENCE.length + (language && raw).length + inner.length;
  const [fence, start] = [text.length - fenced.length, FENCE.length + raw.length + 1];
  const body = end < head.length ? tidy.slice(end + CLOSING.length) : undefined;
  return { language, fence, start: fence + start, yaml: head.slice(start, end + 1), body };
}
