import { SKILL_FILE } from "../../../runtime/manifest.js";
import { splitFrontmatter } from "../../base/text/frontmatter.js";
import type { Report } from "../../core/diagnostics/report.js";
import { readText } from "../../core/diagnostics/source-text.js";
import { checkStandInAt } from "../../core/model/damage.js";
import type { SkillSource } from "../../core/model/skill.js";
import { isDocument, isIgnoredOutsidePackage, isMarkdown, isModule, isSkillFile, stemOf, toName } from "./kinds.js";
import { asTop, type Entry, type Walker } from "./walk.js";

const SKILL_HINT = "Add a SKILL.md to its folder, move it to lib/, or list it under `exclude`.";

/** Returns the folder as a packaged skill, if `entries` include a SKILL.md. */
export function packageIn(walker: Walker, folder: Entry, entries: Entry[], category?: string): SkillSource | undefined {
  const main = entries.find((entry) => !entry.isFolder && isSkillFile(entry.name));
  if (!main) return undefined;
  if (main.name !== SKILL_FILE) walker.report("skill-file-case", main, main.name);
  const name = toName(folder.name);
  const siblings: SkillSource["siblings"] = [];
  const collect = (found: Entry[], prefix: string): void => {
    for (const entry of found) {
      if (entry.isFolder) collect(walker.children(entry), `${prefix}${entry.name}/`);
      else if (entry !== main) siblings.push({ path: prefix + entry.name, file: entry.file, real: entry.real });
      if (prefix && entry.name === SKILL_FILE) walker.report("nested-skill", entry, name);
    }
  };
  collect(entries, "");
  return { name, form: "package", file: main.file, real: main.real, source: main.source, category, siblings };
}

/** Whether the frontmatter has a description. True for an unreadable file, so that the parser reports the problem. */
export function hasDescription(entry: Entry): boolean {
  const text = readText(entry, () => {});
  return text === undefined || /\bdescription["']?[ \t]*:/i.test(splitFrontmatter(text)?.yaml ?? "");
}

/** Whether a file that is named like a document has a description. license.md may be a skill about licences. */
const isDescribedDocument = (entry: Entry): boolean =>
  /^[a-z]+\.md$/.test(entry.name) && !entry.isFolder && hasDescription(entry);

export function oneFileSkill({ name, file, real, source }: Entry, category?: string): SkillSource {
  const form = isMarkdown(name) ? "flat" : "module";
  return { name: toName(stemOf(name)), form, file, real, source, category, siblings: [] };
}

interface Scan {
  skills: SkillSource[];
  /** Files that are not skills, and folders that hold only such files. */
  strays: Entry[];
}

function scan(walker: Walker, entries: Entry[], category: string | undefined): Scan {
  const found: Scan = { skills: [], strays: [] };
  for (const entry of entries.filter((each) => !isIgnoredOutsidePackage(each) || isDescribedDocument(each))) {
    const { name } = entry;
    if (entry.isFolder) {
      const inner = walker.children(entry);
      const skill = packageIn(walker, entry, inner, category);
      const below = skill
        ? { skills: [skill], strays: [] }
        : scan(walker, inner, category ? `${category}/${name}` : name);
      for (const each of below.skills) found.skills.push(each);
      if (below.skills.length > 0) for (const each of below.strays) found.strays.push(each);
      // A dot folder without skills, such as .claude-plugin, is some tool's settings.
      else if (name.startsWith(".")) continue;
      else if (below.strays.length > 0 || inner.some((each) => isDocument(each.name))) found.strays.push(entry);
    } else if (
      isMarkdown(name) ? !isSkillFile(name) && (!category || hasDescription(entry)) : isModule(name) && !category
    ) {
      found.skills.push(oneFileSkill(entry, category));
    } else found.strays.push(entry);
  }
  return found;
}

function explainStray({ name, isFolder }: Entry): [why: string, fix: string] {
  if (isFolder) return ["This folder has files but no skill", "Add a SKILL.md, or list the folder under `exclude`."];
  if (isSkillFile(name)) return ["This SKILL.md is not in a folder of its own", "Move it to <skill name>/SKILL.md."];
  if (isModule(name)) return ["This module is below the top of the skill folder", "Move it up, or to lib/."];
  if (isMarkdown(name))
    return ["This file is in a category and has no description", "Add one, or a SKILL.md beside it."];
  if (/\.(zip|skill|tgz|tar|gz)$/i.test(name)) return ["This is an archive", "Unpack it here."];
  return ["This file is not a skill and not in a package", SKILL_HINT];
}

/** Drops symlinks to skills that were already found. Authors add them for clients that do not read categories. */
function withoutLinkedDuplicates(skills: SkillSource[], folder: Entry, report: Report): SkillSource[] {
  const isLink = ({ file, real }: SkillSource): boolean => real !== folder.real + file.slice(folder.file.length);
  const links = skills.filter(isLink);
  if (links.length === 0) return skills;
  const keyOf = ({ name, real }: SkillSource): string => `${name}/${real}`;
  const kept = new Map(skills.filter((skill) => !isLink(skill)).map((skill) => [keyOf(skill), skill]));
  for (const link of links) {
    const original = kept.get(keyOf(link));
    if (original) report("linked-twice", link, link.name, original.source);
    else kept.set(keyOf(link), link);
  }
  return skills.filter((skill) => kept.get(keyOf(skill)) === skill);
}

export function skillsIn(walker: Walker, folder: Entry): SkillSource[] {
  const { skills, strays } = scan(walker, walker.children(asTop(folder)), undefined);
  for (const stray of strays) {
    if (!checkStandInAt(stray, walker.report)) walker.report("not-compiled", stray, ...explainStray(stray));
  }
  return withoutLinkedDuplicates(skills, folder, walker.report);
}

/** Drops and reports each skill whose name is taken by one in `earlier`. */
export function unshadowed(
  skills: SkillSource[],
  earlier: SkillSource[],
  report: Report,
  onShadowed?: (skill: SkillSource, winner: SkillSource) => void,
): SkillSource[] {
  const winners = new Map(earlier.map((skill) => [skill.name.toLowerCase(), skill]));
  return skills.filter((skill) => {
    const winner = winners.get(skill.name.toLowerCase());
    if (!winner) return true;
    report("shadowed", skill, skill.name, winner.source);
    onShadowed?.(skill, winner);
    return false;
  });
}
