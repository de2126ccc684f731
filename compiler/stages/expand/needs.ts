/** Quick tests of whether a text needs the expander, so that no other text pays for it. */

import type { SkillSource } from "../../core/model/skill.js";

/** Like `includes`, but jumps to the last character. That is punctuation, and so rarer in prose than the first. */
function has(text: string, marker: string): boolean {
  const last = marker.slice(-1);
  for (let at = text.indexOf(last); at >= 0; at = text.indexOf(last, at + 1))
    if (text.endsWith(marker, at + 1)) return true;
  return false;
}

/** A directive as a word processor, an HTML editor or a slip of the hand leaves it. */
export const NEAR_DIRECTIVE = /(?:<|&lt;)![-–—]+\s*skillc[\s:：.]+(?:if|else|endif|include|endinclude)(?![\w-])/i;
/** The same for a variable, whose name it captures. Prettier writes `{ { skillc:name } }` in frontmatter. */
export const NEAR_VARIABLE = /(?<![\\{])\{[ {]{0,4}skillc ?[:：.] ?([^\s{}]{1,200}) ?\}/gi;

export const mayHaveDirective = (text: string): boolean =>
  /skillc/i.test(text) && (text.includes("skillc:") || NEAR_DIRECTIVE.test(text) || text.search(NEAR_VARIABLE) >= 0);

/** A skill that is one file has no folder, so any link of its leads elsewhere. */
export const mayLink = (text: string, { form }: Pick<SkillSource, "form">): boolean =>
  has(text, "../") || (form === "flat" && (has(text, "](") || has(text, "]:")));

export const needsExpander = (text: string, skill: SkillSource): boolean =>
  mayHaveDirective(text) || ((skill.home !== undefined || has(text, "lib/")) && mayLink(text, skill));
