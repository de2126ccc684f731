/** Finds the skills of a repository or a package, in the layouts that collections use. */

import { isSafeName } from "../../runtime/paths.js";
import { sourceText } from "../diagnostics/source-text.js";
import type { SkillSource } from "../model/skill.js";
import { attempt } from "../util/attempt.js";
import { splitFrontmatter } from "../util/frontmatter.js";
import { isIgnoredOutsidePackage, isMarkdown, isModule, isSkillFile, toName } from "./kinds.js";
import { hasDescription, oneFileSkill, packageIn, skillsIn } from "./skills.js";
import { asTop, type Entry, type Walker } from "./walk.js";

const MARKETPLACES = [".claude-plugin", ".agents/plugins", ".github/plugin", ".cursor-plugin"].map(
  (folder) => `${folder}/marketplace.json`,
);
const PLUGIN_FILES = [".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "plugin.json"];
/** These hold the skills for working on a repository, unless it has no others. */
const AGENT_FOLDERS = [".agents", ".claude", ".github", ".codex", ".cursor"].map((folder) => `${folder}/skills`);
/** Skills in these are samples or copies. */
const NOT_OFFERED =
  /^(\.|(tests?|fixtures?|evals?|examples?|samples?|templates?|docs?|dist|build|vendor|deprecated|archived?)$|_)/i;
const SEARCH_DEPTH = 4;
/** A plugin's agents and commands are Markdown with a description too. */
const OTHER_PARTS = /(^|\/)(agents|commands|prompts|references|rules|templates)(\/|$)/;

export interface Collection {
  /** What it offers. */
  listed: SkillSource[];
  /** All that can be found, for a skill that is asked for by name. */
  everything(): SkillSource[];
}

interface Options {
  /** For a skill at the top that does not name itself. Without it, the folder does. */
  name?: string;
  /** Whether to read it as agent/skills is read, if it has no known layout. */
  isSkillFolder: boolean;
}

/** The `name` in a skill's frontmatter, or "". */
export const ownNameOf = ({ real }: SkillSource): string =>
  toName(/^name:[ \t]*["']?([^"'\n#]*)/m.exec(splitFrontmatter(sourceText(real))?.yaml ?? "")?.[1] ?? "");

/** Only what is found in a skill folder or a skill goes to the walker's `report`. */
export function collectionIn(walker: Walker, folder: Entry, { name, isSkillFolder }: Options): Collection {
  const top = asTop(folder);
  const { children: list, find } = walker.reportingTo(() => {});
  const foldersIn = (parent: Entry | undefined): Entry[] =>
    parent ? list(parent).filter((each) => each.isFolder) : [];
  const isPackage = (entry: Entry): boolean => list(entry, isSkillFile).some((each) => !each.isFolder);
  const asPackage = (entry: Entry, category?: string): SkillSource[] =>
    [packageIn(walker, entry, walker.children(entry), category) ?? []].flat();
  function isNoOtherPart(skill: SkillSource): boolean {
    const isOther =
      skill.form === "flat" && (OTHER_PARTS.test(skill.category ?? "") || /^[A-Z_-]{4,}$/.test(skill.name));
    if (isOther)
      walker.report(
        "not-compiled",
        skill,
        "This seems to be no skill",
        "If it is one, give it a folder with a SKILL.md.",
      );
    return !isOther;
  }
  const skillsAt = (entry: Entry | undefined): SkillSource[] =>
    !entry?.isFolder ? [] : isPackage(entry) ? asPackage(entry) : skillsIn(walker, entry).filter(isNoOtherPart);

  // Both may hold anything, since they come from the collection.
  const at = (from: Entry, written: unknown): Entry | undefined =>
    typeof written === "string" ? find(from, written) : undefined;
  // biome-ignore lint/suspicious/noExplicitAny: see above
  const jsonAt = (from: Entry, names: string[]): any[] =>
    names.flatMap((each) => at(from, each) ?? []).map((file) => attempt(() => JSON.parse(sourceText(file.real))));

  /** The folders of plugins, each with the skill paths that a marketplace gives for it. */
  function plugins(): Map<string, { entry: Entry; declared: unknown[] }> {
    const found = new Map<string, { entry: Entry; declared: unknown[] }>();
    const add = (entry: Entry | undefined, skills?: unknown): void => {
      if (entry?.isFolder)
        found.set(entry.real, { entry, declared: [found.get(entry.real)?.declared ?? [], skills ?? []].flat() });
    };
    add(top);
    for (const marketplace of jsonAt(top, MARKETPLACES).filter((each) => Array.isArray(each?.plugins))) {
      const base = at(top, marketplace.metadata?.pluginRoot) ?? top;
      for (const plugin of marketplace.plugins) {
        const written = plugin?.source?.source === "local" ? plugin.source.path : plugin?.source;
        add(at(base, written) ?? at(top, written), plugin?.skills);
      }
    }
    for (const entry of foldersIn(at(top, "plugins"))) add(entry);
    return found;
  }

  function pluginSkills({ entry, declared }: { entry: Entry; declared: unknown[] }): SkillSource[] {
    const isTop = entry.real === top.real;
    const paths = [...declared, ...jsonAt(entry, PLUGIN_FILES).flatMap((plugin) => plugin?.skills ?? [])];
    const named = paths.flatMap((each) => at(entry, each) ?? []).filter((each) => each.real !== top.real);
    const usual = at(entry, "skills");
    // A list adds to the skills directly in skills/. Those in its categories are drafts, unless it names them.
    if (named.length > 0) return [...named, ...foldersIn(usual).filter(isPackage)].flatMap(skillsAt);
    if (!isTop && isPackage(entry)) return asPackage(entry);
    const nested = isTop ? [] : foldersIn(entry).filter((each) => !NOT_OFFERED.test(each.name));
    return [usual, ...nested.map((each) => at(each, "skills"))].flatMap(skillsAt);
  }

  function packagesBelow(parent: Entry, isWanted: (name: string) => boolean, trail: string[] = []): SkillSource[] {
    return foldersIn(parent).flatMap((entry) => {
      const category = trail.slice(trail.lastIndexOf("skills") + 1).join("/") || undefined;
      // A skill may well be named "test" or "docs".
      if (isPackage(entry))
        return /^(\.|template$)/.test(entry.name) && !isWanted(entry.name) ? [] : asPackage(entry, category);
      const goesOn = trail.length + 1 < SEARCH_DEPTH && isWanted(entry.name);
      return goesOn ? packagesBelow(entry, isWanted, [...trail, entry.name]) : [];
    });
  }

  function atTheTop(): SkillSource[] {
    if (isSkillFolder && !isPackage(top)) return skillsIn(walker, top);
    const files = isPackage(top) ? [] : list(top).filter((entry) => !entry.isFolder && !isIgnoredOutsidePackage(entry));
    return [
      ...packagesBelow(top, (each) => !NOT_OFFERED.test(each)),
      ...files.filter(isSkillAtTop).map((entry) => oneFileSkill(entry)),
    ];
  }

  /** The top of a repository also has notes, scripts and settings. */
  function isSkillAtTop(entry: Entry): boolean {
    if (isModule(entry.name)) return /\bdefine(Skill|Dynamic)\b/.test(sourceText(entry.real));
    if (!isMarkdown(entry.name)) return false;
    if (hasDescription(entry)) return true;
    walker.report(
      "not-compiled",
      entry,
      "This file is at the top of a repository and has no description",
      "Add one if it is a skill.",
    );
    return false;
  }

  /** A skill at the top of a repository is the whole of it, less the dot files of its tools. */
  function whole(): SkillSource[] {
    const entries = walker.children(top, (each) => name === undefined || !each.startsWith("."));
    const skill = packageIn(walker, top, entries);
    if (!skill || name === undefined) return skill ? [skill] : [];
    return [{ ...skill, name: [ownNameOf(skill), toName(name)].find(isSafeName) ?? "skill" }];
  }

  function listed(): SkillSource[] {
    const isOneSkill = isPackage(top);
    if (isOneSkill && name === undefined) return whole();
    let skills = [...plugins().values()].flatMap(pluginSkills);
    if (skills.length === 0) skills = atTheTop();
    // Beside a set of skills, a SKILL.md at the top is their table of contents.
    if (isOneSkill && distinct(skills).length < 2) return whole();
    return skills.length > 0 ? skills : AGENT_FOLDERS.flatMap((each) => skillsAt(at(top, each)));
  }

  const offered = distinct(listed());
  return {
    listed: offered,
    everything: () => distinct([...offered, ...packagesBelow(top, () => true), ...(isPackage(top) ? whole() : [])]),
  };
}

/** Collections copy or link one skill into several plugins. */
function distinct(skills: SkillSource[]): SkillSource[] {
  const kept = new Map<string, SkillSource[]>();
  return skills.filter((skill) => {
    const namesakes = kept.get(skill.name) ?? [];
    if (namesakes.some(({ real }) => real === skill.real || sourceText(real) === sourceText(skill.real))) return false;
    kept.set(skill.name, [...namesakes, skill]);
    return true;
  });
}
