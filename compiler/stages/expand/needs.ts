/** Quick tests of whether a text needs the expander, so that no other text pays for it. */

import type { SkillSource } from "../../core/model/skill.js";

type Text = string | Buffer;

export const mayHaveDirective = (text: Text): boolean => text.includes("skillc:");

/** A skill that is one file has no folder, so any link of its leads elsewhere. */
export const mayLink = (text: Text, { form }: Pick<SkillSource, "form">): boolean =>
  text.includes("../") || (form === "flat" && (text.includes("](") || text.includes("]:")));

export const needsExpander = (text: Text, skill: SkillSource): boolean =>
  mayHaveDirective(text) || ((skill.home !== undefined || text.includes("lib/")) && mayLink(text, skill));
