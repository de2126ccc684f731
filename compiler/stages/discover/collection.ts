/** Finds the skills of a repository or a package, in the layouts that collections use. */

import { isSafeName } from "../../../runtime/paths.js";
import { attempt } from "../../base/fs/errors.js";
import { splitFrontmatter } from "../../base/text/frontmatter.js";
import { parseYaml } from "../../base/text/yaml.js";
import { sourceText } from "../../core/diagnostics/source-text.js";
import type { SkillSource } from "../../core/model/skill.js";
import { isIgnoredOutsidePackage, isMarkdown, isModule, isSkillFile, toName } from "./kinds.js";
import { declaredSkillEntries, type Plugin, pluginsIn } from "./plugins.js";
import { hasDescription, oneFileSkill, packageIn, skillsIn } from "./skills.js";
import { asTop, type Entry, type Walker } from "./walk.js";

const GIVE_A_FOLDER = "If it is one, give it a folder with a SKILL.md.";
const UNDESCRIBED = "This file is at the top of a repository and has no description";
/** Skills in these folders are for working on the repository. They are offered only if it has no others. */
const AGENT_FOLDERS = [".agents", ".claude", ".github", ".codex", ".cursor"].map((folder) => `${folder}/skills`);
/** A package may ship only what its build has made. */
const BUILT_FOLDERS = ["dist/skills", "build/skills"];
/** Skills in folders with these names are samples or copies. */
const NOT_OFFERED =
  /^(\.|(tests?|fixtures?|evals?|examples?|samples?|templates?|docs?|dist|build|vendor|deprecated|archived?)$|_)/i;
const SEARCH_DEPTH = 4;
/** Folders whose Markdown files are not skills, although a plugin's agents and commands have descriptions too. */
const NON_SKILL_FOLDERS = /(^|\/)(agents|commands|prompts|references|rules|templates)(\/|$)/;

export interface Collection {
  /** The skills that the collection offers by default. */
  listed: SkillSource[];
  /** Searches the whole collection. This finds an unlisted skill that the user asks for by name. */
  findAll(): SkillSource[];
}

interface Options {
  /** The name for a top-level skill whose frontmatter has none. If absent, the folder names the skill. */
  name?: string;
  /** Whether to read a folder with no known layout in the same way as agent/skills. */
  isSkillFolder: boolean;
}

/** The `name` in a skill's frontmatter, or "". */
export const frontmatterNameOf = ({ real }: SkillSource): string =>
  toName(/^name:[ \t]*["']?([^"'\n#]*)/m.exec(splitFrontmatter(sourceText(real))?.yaml ?? "")?.[1] ?? "");

/** Whether the frontmatter has `metadata.internal: true`, by which authors keep a skill from installers. */
export function isInternal({ form, real }: SkillSource): boolean {
  const yaml = form === "module" ? "" : (splitFrontmatter(sourceText(real))?.yaml ?? "");
  const metadata = yaml.includes("internal") && /^metadata:.*(\n([ \t#].*)?)*/m.exec(yaml)?.[0];
  return Boolean(metadata) && Object(attempt(() => parseYaml(metadata as string))).metadata?.internal === true;
}

/** Finds the skills in `folder`. Problems are reported only inside skills and skill folders, not along the search. */
export function collectionIn(walker: Walker, folder: Entry, { name, isSkillFolder }: Options): Collection {
  const top = asTop(folder);
  const quiet = walker.reportingTo(() => {});
  const { children: list, find } = quiet;
  const foldersIn = (parent: Entry | undefined): Entry[] =>
    parent ? list(parent).filter((each) => each.isFolder) : [];
  const isPackage = (entry: Entry): boolean => list(entry, isSkillFile).some((each) => !each.isFolder);
  const asPackage = (entry: Entry, category?: string): SkillSource[] =>
    [packageIn(walker, entry, walker.children(entry), category) ?? []].flat();
  function checkLooksLikeSkill(skill: SkillSource): boolean {
    const isOtherMarkdown =
      skill.form === "flat" && (NON_SKILL_FOLDERS.test(skill.category ?? "") || /^[A-Z_-]{4,}$/.test(skill.name));
    if (isOtherMarkdown) walker.report("not-compiled", skill, "This file does not look like a skill", GIVE_A_FOLDER);
    return !isOtherMarkdown;
  }
  const skillsAt = (entry: Entry | undefined): SkillSource[] =>
    !entry?.isFolder ? [] : isPackage(entry) ? asPackage(entry) : skillsIn(walker, entry).filter(checkLooksLikeSkill);

  function pluginSkills(plugin: Plugin): SkillSource[] {
    const entry = plugin.folder;
    const isTop = entry.real === top.real;
    const declared = declaredSkillEntries(quiet, plugin).filter((each) => each.real !== top.real);
    const skillsFolder = find(entry, "skills");
    // Declared paths add to the skills directly in skills/. Skills in its categories are drafts, unless declared.
    if (declared.length > 0) return [...declared, ...foldersIn(skillsFolder).filter(isPackage)].flatMap(skillsAt);
    if (!isTop && isPackage(entry)) return asPackage(entry);
    const nested = isTop ? [] : foldersIn(entry).filter((each) => !NOT_OFFERED.test(each.name));
    return [skillsFolder, ...nested.map((each) => find(each, "skills"))].flatMap(skillsAt);
  }

  function packagesBelow(parent: Entry, isWanted: (name: string) => boolean, trail: string[] = []): SkillSource[] {
    return foldersIn(parent).flatMap((entry) => {
      const category = trail.slice(trail.lastIndexOf("skills") + 1).join("/") || undefined;
      // `isWanted` mostly applies to the folders above a skill, because a skill may be named "test" or "docs".
      if (isPackage(entry))
        return /^(\.|template$)/.test(entry.name) && !isWanted(entry.name) ? [] : asPackage(entry, category);
      const shouldDescend = trail.length + 1 < SEARCH_DEPTH && isWanted(entry.name);
      return shouldDescend ? packagesBelow(entry, isWanted, [...trail, entry.name]) : [];
    });
  }

  function skillsWithoutLayout(): SkillSource[] {
    if (isSkillFolder && !isPackage(top)) return skillsIn(walker, top);
    const files = isPackage(top) ? [] : list(top).filter((entry) => !entry.isFolder && !isIgnoredOutsidePackage(entry));
    return [
      ...packagesBelow(top, (each) => !NOT_OFFERED.test(each)),
      ...files.filter(isSkillAtTop).map((entry) => oneFileSkill(entry)),
    ];
  }

  /** Tells skills from the notes, scripts and settings that are also at the top of a repository. */
  function isSkillAtTop(entry: Entry): boolean {
    if (isModule(entry.name)) return /\bdefine(Skill|Dynamic)\b/.test(sourceText(entry.real));
    if (!isMarkdown(entry.name)) return false;
    if (hasDescription(entry)) return true;
    walker.report("not-compiled", entry, UNDESCRIBED, "Add one if it is a skill.");
    return false;
  }

  /** Reads the top folder as one skill. In a repository, the dot files belong to its tools and are left out. */
  function topAsOneSkill(): SkillSource[] {
    const entries = walker.children(top, (each) => name === undefined || !each.startsWith("."));
    const skill = packageIn(walker, top, entries);
    if (!skill || name === undefined) return skill ? [skill] : [];
    return [{ ...skill, name: [frontmatterNameOf(skill), toName(name)].find(isSafeName) ?? "skill" }];
  }

  function listed(): SkillSource[] {
    const isOneSkill = isPackage(top);
    if (isOneSkill && name === undefined) return topAsOneSkill();
    let skills = pluginsIn(quiet, top).flatMap(pluginSkills);
    if (skills.length === 0) skills = skillsWithoutLayout();
    // A top-level SKILL.md beside two or more skills is only their table of contents.
    if (isOneSkill && withoutDuplicates(skills).length < 2) return topAsOneSkill();
    for (const folders of [AGENT_FOLDERS, BUILT_FOLDERS])
      if (skills.length === 0) skills = folders.flatMap((each) => skillsAt(find(top, each)));
    return skills;
  }

  const offered = withoutDuplicates(listed());
  return {
    listed: offered,
    findAll: () =>
      withoutDuplicates([...offered, ...packagesBelow(top, () => true), ...(isPackage(top) ? topAsOneSkill() : [])]),
  };
}

/** Removes duplicates, because collections copy or symlink one skill into several plugins. */
function withoutDuplicates(skills: SkillSource[]): SkillSource[] {
  const kept = new Map<string, SkillSource[]>();
  return skills.filter((skill) => {
    const sameName = kept.get(skill.name) ?? [];
    if (sameName.some(({ real }) => real === skill.real || sourceText(real) === sourceText(skill.real))) return false;
    kept.set(skill.name, [...sameName, skill]);
    return true;
  });
}
