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
const OPENING = `${FENCE}\n`;
const CLOSING = `\n${FENCE}\n`;

/** Splits a file into its frontmatter and body, without parsing the YAML. */
export function splitFrontmatter(text: string): Frontmatter | undefined {
  // Fast path for two bare fences, which nearly every file has. gray-matter would add a tenth to the build time.
  const closing = text.startsWith(OPENING) ? text.indexOf(`\n${FENCE}`) : -1;
  if (closing > 0 && closing < LIMITS.frontmatterBytes && text.startsWith(CLOSING, closing)) {
    const [yaml, body] = [text.slice(OPENING.length, closing + 1), text.slice(closing + CLOSING.length)];
    return { language: "", fence: 0, start: OPENING.length, yaml, body };
  }
  const fenced = text.trimStart();
  if (!fenced.startsWith(FENCE)) return undefined;
  // gray-matter needs a line break right after the closing fence, but authors leave spaces there or end the file.
  const tidy = fenced.replace(/\n---[^\S\n]*(?:\n|$)/, CLOSING);
  // Leave out the body, because gray-matter copies and hashes all of its input.
  const headEnd = tidy.includes(CLOSING) ? tidy.indexOf(CLOSING) + CLOSING.length : tidy.length;
  const head = `${tidy.slice(0, Math.min(headEnd, LIMITS.frontmatterBytes + 100))}\n`;
  const { raw, name: language } = matter.language(head);
  if (!/^[a-z]*$/i.test(language)) return undefined;
  // An empty engine stands in for every language, so `---js` is never evaluated. Options also turn off the cache.
  const engines = { [language || "yaml"]: () => ({}) };
  const inner = matter(head, { delimiters: [FENCE, OPENING], engines }).matter;
  const end = FENCE.length + (language && raw).length + inner.length;
  const [fence, start] = [text.length - fenced.length, FENCE.length + raw.length + 1];
  const body = end < head.length ? tidy.slice(end + CLOSING.length) : undefined;
  return { language, fence, start: fence + start, yaml: head.slice(start, end + 1), body };
}
