/** Applies a source's `skills` and `rename` to its collection. */

import { choices } from "../../../runtime/nearest.js";
import { groupBy } from "../../base/text/lists.js";
import { listedName, pathInSource, type SkillSource } from "../../core/model/skill.js";
import type { DeclaredSource } from "../../core/model/source.js";
import { type Collection, frontmatterNameOf, isInternal } from "./collection.js";
import { toName } from "./kinds.js";

/** Prefixes skills that share a name with their plugin's folder. Those in `fixed` can clash, but keep their names. */
export function withUniqueNames(skills: SkillSource[], fixed: SkillSource[] = []): SkillSource[] {
  const sameName = groupBy([...fixed, ...skills], ({ name }) => name.toLowerCase());
  return skills.map((skill) => {
    if (sameName.get(skill.name.toLowerCase())?.length === 1) return skill;
    const folders = pathInSource(skill).split("/").slice(0, -1);
    const owner = folders.findLast((folder) => folder !== "skills")?.replace(/^\./, "");
    return owner ? { ...skill, name: `${toName(owner)}-${skill.name}`, formerName: skill.name } : skill;
  });
}

/** Lists the names by which a pattern or a key of `rename` can refer to a skill. */
const namesOf = (skill: SkillSource): string[] => [
  skill.name,
  skill.formerName ?? skill.name,
  `${skill.category ?? "."}/${skill.name}`,
  pathInSource(skill),
];

const isGlob = (pattern: string): boolean => /[*?[{(]/.test(pattern);

type Matcher = (skill: SkillSource) => boolean;

async function matcherFor(written: string, namesFor = namesOf): Promise<Matcher> {
  const pattern = written.normalize().replace(/^\.\/|\/$/g, "");
  const matches = isGlob(pattern) ? (await import("picomatch")).default(pattern, { dot: true }) : () => false;
  return (skill) => namesFor(skill).some((name) => name === pattern || matches(name));
}

/**
 * Matches chosen skills by an entry of `trust`. The name that a skill had before it got its plugin's prefix does not
 * count, or upstream could give any skill a trusted name.
 */
export const namedBy = (written: string): Promise<Matcher> =>
  matcherFor(written, (skill) => [skill.name, listedName(skill), skill.fork?.path ?? pathInSource(skill)]);

export interface Choice {
  /** Maps each chosen skill to its name before `rename`. */
  chosen: Map<SkillSource, string>;
  /** The modules that would have been chosen if the source were allowed to run code. */
  notRun: SkillSource[];
  /** The skills that are passed over, because they are internal and were not asked for by name. */
  internal: SkillSource[];
  /** The entries of `skills` and `rename` that match no skill, each with suggestions. */
  unmatched: { written: string; isModule: boolean; others: string }[];
}

/** What the lock knows of a git source's skills. */
export interface Locked {
  /** The name that the lock has for the skill at this path, even if the skill has changed since. */
  nameOf(skill: SkillSource): string | undefined;
  /** The lock's names, if the commit is the lock's own. An internal skill among them stays until the pin moves. */
  names?: ReadonlyMap<string, unknown>;
}

/** A name that several skills have means the one that it meant when it was locked. */
function withoutNamesakes(found: SkillSource[], name: string, locked: Locked | undefined): SkillSource[] {
  const earlier = found.length > 1 ? found.filter((skill) => locked?.nameOf(skill)) : [];
  return (earlier.length > 0 ? earlier : found).map((skill) =>
    skill.formerName === name && locked?.nameOf(skill) === name ? { ...skill, name } : skill,
  );
}

export async function choose(collection: Collection, source: DeclaredSource, locked?: Locked): Promise<Choice> {
  const mayUse = (skill: SkillSource): boolean => skill.form !== "module" || source.runsModules;
  const listed = withUniqueNames(collection.listed.filter(mayUse));
  // Finding these walks the whole source.
  let walked: SkillSource[] | undefined;
  const unlisted = (): SkillSource[] =>
    (walked ??= withUniqueNames(
      collection.findAll().filter((skill) => mayUse(skill) && !collection.listed.includes(skill)),
      listed,
    ));
  const unmatched: Choice["unmatched"] = [];
  const addUnmatched = (written: string, among: SkillSource[], isModule = false): unknown =>
    unmatched.push({
      written,
      isModule,
      others: choices(
        written,
        among.map(({ name }) => name),
      ),
    });

  const patterns = source.skills ?? [];
  const wanted = patterns.filter((pattern) => !pattern.startsWith("!"));
  const takesAll = wanted.length === 0 && source.skills?.length !== 0;
  const internal: SkillSource[] = [];
  function withoutInternal(some: SkillSource[]): SkillSource[] {
    const passedOver = new Set(some.filter((skill) => !locked?.names?.has(skill.name) && isInternal(skill)));
    internal.push(...passedOver);
    return some.filter((skill) => !passedOver.has(skill));
  }
  const skills = new Map((takesAll ? withoutInternal(listed) : []).map((skill) => [skill.source, skill]));
  const modules = collection.listed.filter((skill) => !mayUse(skill));
  const notRun = takesAll ? modules : [];
  for (const pattern of wanted) {
    const matches = await matcherFor(pattern);
    let found = listed.filter(matches);
    // Fall back to the frontmatter's name, which other installers use, and therefore many READMEs.
    if (found.length === 0) found = listed.filter((skill) => frontmatterNameOf(skill) === pattern);
    if (found.length === 0) found = unlisted().filter(matches);
    if (found.length === 0) addUnmatched(pattern, [...listed, ...modules], modules.some(matches));
    notRun.push(...modules.filter(matches));
    for (const skill of isGlob(pattern) ? withoutInternal(found) : withoutNamesakes(found, pattern, locked))
      skills.set(skill.source, skill);
  }
  for (const pattern of patterns.filter((each) => each.startsWith("!"))) {
    const found = [...skills.values(), ...internal].filter(await matcherFor(pattern.slice(1)));
    if (found.length === 0) addUnmatched(pattern, [...skills.values()]);
    for (const skill of found) skills.delete(skill.source);
  }

  const newNames = new Map<SkillSource, string>();
  for (const [from, to] of source.rename) {
    const found = [...skills.values()].filter((skill) => namesOf(skill).includes(from));
    if (found.length === 0) addUnmatched(from, [...skills.values()]);
    for (const skill of found) newNames.set(skill, to);
  }
  const renamed = (skill: SkillSource): SkillSource => {
    const name = newNames.get(skill);
    return name ? { ...skill, name, nameInSource: skill.name, formerName: skill.formerName ?? skill.name } : skill;
  };
  const chosen = new Map([...skills.values()].map((skill) => [renamed(skill), skill.name]));
  return { chosen, notRun, internal: internal.filter((skill) => !skills.has(skill.source)), unmatched };
}
