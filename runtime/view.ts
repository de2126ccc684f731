import { type Catalogue, renderCatalogue, type ToolNames } from "./catalogue.js";
import { byName } from "./paths.js";
import { infoOf, type Skill, type SkillInfo } from "./skill.js";

/** One fixed set of skills. Sessions that change nothing share their agent's view, and all that it has computed. */
export interface View {
  /** Built skills come first, so that the start of the prompt is the same for every caller. */
  skills: readonly Skill[];
  /** Finds a skill by its name, or by an alias that no other skill uses. */
  find(name: string): Skill | undefined;
  infos(): readonly SkillInfo[];
  catalogue(tools: ToolNames, budget: number | undefined, intro: string | undefined): Catalogue;
}

function indexNames(skills: readonly Skill[]): Map<string, Skill | undefined> {
  const names = new Map<string, Skill | undefined>();
  for (const skill of skills) {
    const { alias } = skill.header;
    if (alias) names.set(alias, names.has(alias) ? undefined : skill);
  }
  for (const skill of skills) names.set(skill.header.name, skill);
  return names;
}

export function createView(skills: readonly Skill[], find?: View["find"]): View {
  let names: Map<string, Skill | undefined> | undefined;
  let infos: readonly SkillInfo[] | undefined;
  let rendered: { key: string; catalogue: Catalogue } | undefined;
  return {
    skills,
    find:
      find ??
      ((name) => {
        names ??= indexNames(skills);
        return names.get(String(name).normalize());
      }),
    infos() {
      infos ??= Object.freeze(skills.map(infoOf).sort(byName));
      return infos;
    },
    catalogue(tools, budget, intro) {
      const key = `${Object.values(tools)} ${budget}`;
      if (rendered?.key !== key) {
        const headers = skills.map((skill) => skill.header);
        rendered = { key, catalogue: renderCatalogue(headers, tools, budget, intro) };
      }
      return rendered.catalogue;
    },
  };
}

/** Adds skills, each replacing an earlier one of its name. One that has failed only hides that name. */
export function extendView(view: View, added: readonly Skill[]): View {
  if (added.length === 0) return view;
  const latest = new Map(added.map((skill) => [skill.header.name, skill]));
  const whole = createView([...view.skills.filter((skill) => !latest.has(skill.header.name)), ...latest.values()]);
  return added.some((skill) => skill.hasFailed) ? narrowView(whole, (skill) => !skill.hasFailed) : whole;
}

/** Hides skills. Their names stay claimed, so hiding one never hands its name to another's alias. */
export function narrowView(view: View, keep: (skill: Skill, index: number) => unknown): View {
  const kept = new Set(view.skills.filter(keep));
  return createView([...kept], (name) => {
    const skill = view.find(name);
    return skill && kept.has(skill) ? skill : undefined;
  });
}
