/** Runs in the browser: the runtime's own search, on the skills that the page holds. */

import type { SkillEntry } from "../../../runtime/manifest.js";
import { type BodyTerms, indexSkills } from "../../../runtime/search/postings.js";
import { rank, type SearchResult } from "../../../runtime/search/rank.js";
import type { Skill } from "../../../runtime/skill.js";
import { createView } from "../../../runtime/view.js";

export function searchIn(entries: SkillEntry[], bodies?: BodyTerms): (request: string) => SearchResult[] {
  // Search reads no file.
  const skills = entries.map(({ files, ...header }) => ({ header, files }) as unknown as Skill);
  const [view, postings] = [createView(skills), indexSkills(skills, bodies)];
  return (request) => rank(view, postings, request, 10);
}
