/** Follows the links between the skills of one source. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { foldersUpTo, isInside } from "../../base/fs/paths.js";
import { codeTestFor, linksIn } from "../../base/text/markdown.js";
import { LINKED_FOLDER } from "../../core/model/expansion.js";
import { type BuiltSkill, skillsFrom, textIn } from "../../core/model/exposure.js";
import type { Plan } from "../../core/model/plan.js";
import { isMarkdown, isSkillFile } from "../../stages/discover/kinds.js";

const skillsIn = ({ files, manifest }: Plan): BuiltSkill[] => skillsFrom(files)(manifest, "");

/** A packaged skill's folder, or the file of any other. */
function placeOf({ files }: BuiltSkill): string {
  const main = [...files.values()][0]?.origin as string;
  return isSkillFile(path.basename(main)) ? path.dirname(main) : main;
}

/** Lists where the links in a skill's own Markdown lead, as absolute paths in its source. */
const targetsOf = ({ files }: BuiltSkill): string[] =>
  [...files].flatMap(([name, file]) => {
    const lines = isMarkdown(name) && !name.startsWith(`${LINKED_FOLDER}/`) ? (textIn(file)?.split("\n") ?? []) : [];
    const isCode = codeTestFor(lines);
    const links = lines.flatMap((line, index) => linksIn(line).filter(() => !isCode(index)));
    return links.map(({ target }) => path.join(file.origin as string, "..", target));
  });

export const linksOut = (plan: Plan): boolean =>
  skillsIn(plan).some((skill) => targetsOf(skill).some((target) => !isInside(target, placeOf(skill))));

/** Lists the `offered` skills that the `chosen` link to, directly or through one another. */
export function skillsLinkedFrom(chosen: Plan, offered: Plan): { name: string; from: string }[] {
  const byPlace = new Map(skillsIn(offered).map((skill) => [placeOf(skill), skill]));
  const taken = new Map(skillsIn(chosen).map((skill) => [placeOf(skill), skill]));
  const linked: { name: string; from: string }[] = [];
  for (const skill of taken.values()) {
    for (const target of targetsOf(skill)) {
      const place = foldersUpTo(target.replace(/[/\\]$/, ""), path.parse(target).root).find(
        (each) => taken.has(each) || byPlace.has(each),
      );
      const other = place === undefined || taken.has(place) ? undefined : byPlace.get(place);
      if (!other) continue;
      taken.set(place as string, other);
      linked.push({ name: other.entry.name, from: skill.entry.name });
    }
  }
  return linked;
}
