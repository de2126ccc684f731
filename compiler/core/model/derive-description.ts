import { LIMITS } from "../../base/text/limits.js";

/** Derives a description from the body's first line of text, without its Markdown markers. */
export function deriveDescription(body: string, name: string): string {
  for (const [line] of body.matchAll(/\S.*/g)) {
    if (/^(```|~~~|<!--.*-->\s*$)/.test(line)) continue;
    // The caller rejects a line this long, so skip the clean-up.
    if (line.length > LIMITS.frontmatterBytes) return line;
    const text = line
      .trim()
      .replace(/^(?:(?:#{1,6}|[-*+]|\d+[.)])(?:\s+|$)|>\s*)+|\s#+$|^[-*_= ]+$/g, "")
      .replace(/(?<![\p{L}\p{N}])(\*{1,3}|_{1,3})(\S(?:.{0,500}?\S)??)\1(?![\p{L}\p{N}])/gu, "$2")
      .trim();
    if (text) return text;
  }
  return `Instructions for the ${name} skill.`;
}
