/** Decides which of a source's skills are the user's own, and which of the others the user trusts. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { reportTo } from "../../core/diagnostics/report.js";
import { rootOf, type SkillSource } from "../../core/model/skill.js";
import type { OpenedSource } from "../../core/model/source.js";
import { ownFolderTest } from "../../core/project/source-places.js";
import { namedBy } from "../discover/choose.js";
import { ignoredAmong } from "../discover/ignored.js";
import { type Context, placeOfSource } from "./open.js";

/** Returns the skills that are not, in every file, a part of the project's own repository. */
async function outsideSkills(source: OpenedSource, skills: SkillSource[], context: Context): Promise<SkillSource[]> {
  if (source.kind === "git") return skills;
  const { project, gitFiles } = context;
  const isOwn = ownFolderTest(project.root);
  const inside = skills.filter((skill) => [skill, ...skill.siblings].every(({ real }) => isOwn(path.dirname(real))));
  const hiddenAt = await ignoredAmong(inside, project, gitFiles);
  const own = new Set(inside.filter(({ real }) => !hiddenAt?.(real)));
  return skills.filter((skill) => !own.has(skill));
}

/** Sets `ownPlaces` and `untrusted` on the source, and `isUntrusted` on its skills. */
export async function judgeTrust(source: OpenedSource, skills: SkillSource[], context: Context): Promise<void> {
  const outside = new Set(await outsideSkills(source, skills, context));
  for (const skill of skills) Object.assign(skill, { home: source.home, isOutside: outside.has(skill) });
  const own = skills.filter((skill) => !outside.has(skill));
  source.ownPlaces = own.length > 0 && outside.size === 0 ? [source.folder] : own.map(rootOf);

  for (const pattern of source.trust) {
    const trusted = skills.filter(await namedBy(pattern));
    if (trusted.length === 0 && !source.isPerProfile)
      reportTo(context.findings)("unused-pattern", placeOfSource(source, context.project), "trust", pattern);
    for (const skill of trusted) outside.delete(skill);
  }
  for (const skill of outside) skill.isUntrusted = true;
  source.untrusted = new Set([...outside].map((skill) => skill.source));
}
