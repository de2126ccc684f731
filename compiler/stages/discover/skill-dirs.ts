import { path } from "../../../runtime/adapters/node-builtins.js";
import { namesIn } from "../../base/fs/disk.js";
import { sourceText } from "../../core/diagnostics/source-text.js";
import type { SkillSource } from "../../core/model/skill.js";
import { collectionIn } from "./collection.js";
import { isIgnoredOutsidePackage, isModule, isSkillFile } from "./kinds.js";
import { skillsIn, unshadowed } from "./skills.js";
import type { Entry, Walker } from "./walk.js";

/** Whether a module is one of the repository's own scripts or config files, rather than a skill. */
const isScript = (entry: Entry): boolean =>
  isModule(entry.name) &&
  !isIgnoredOutsidePackage(entry) &&
  (/\.config\./.test(entry.name) ||
    !/\bdefault\b|\bdefine(Skill|Dynamic)\b|\bdescription\b/.test(sourceText(entry.real)));

/** Finds the skills of a folder in `skillDirs`. One skill, or the top of a repository, is read like a source. */
function skillsOfListed(walker: Walker, folder: Entry): SkillSource[] {
  const names = namesIn(folder.real);
  const has = (pattern: RegExp): boolean => names.some((name) => pattern.test(name));
  const hasLayout = has(/^(skills|plugins)$/);
  const isRepository = has(/^\.(git|claude-plugin)$/) || (hasLayout && has(/^(package\.json|readme\.md)$/i));
  if (!isRepository && !names.some(isSkillFile)) return skillsIn(walker, folder);

  const quiet = walker.reportingTo(() => {});
  const holdsSkills = quiet.children(folder).some((each) => each.isFolder && namesIn(each.real).some(isSkillFile));
  const options = { name: isRepository || holdsSkills ? folder.name : undefined, isSkillFolder: false };
  const hasPackages = (): boolean => collectionIn(quiet, folder, options).listed.some(({ form }) => form === "package");
  // A repository of flat skills and modules is a skill folder like any other.
  if (!hasLayout && !quiet.children(folder).some(isScript) && !hasPackages()) return skillsIn(walker, folder);
  return collectionIn(walker, folder, options).listed.filter((skill) => {
    const isBelowTop = skill.form === "module" && path.dirname(skill.file) !== folder.file;
    if (isBelowTop) walker.report("module-not-run", skill, "List its own folder in skillDirs.");
    return !isBelowTop;
  });
}

/** Lists an agent's own skills, then those of the listed folders. If two have the same name, the first wins. */
export function skillsAcross(walker: Walker, own: Entry | undefined, listed: Entry[]): SkillSource[] {
  let skills = own ? skillsIn(walker, own) : [];
  const seen = new Set([own?.real]);
  for (const folder of listed) {
    if (seen.has(folder.real)) continue;
    seen.add(folder.real);
    const found = skillsOfListed(walker, folder);
    const home = { prefix: `${folder.source}/`, folder: folder.file, skills: new Set(found.map(({ file }) => file)) };
    for (const skill of found) skill.home = home;
    skills = skills.concat(unshadowed(found, skills, walker.report));
  }
  return skills;
}
