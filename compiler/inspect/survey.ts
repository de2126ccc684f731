import { path } from "../../runtime/adapters/node-builtins.js";
import { everyAgent, SKILL_FILE } from "../../runtime/manifest.js";
import { type Diagnostic, nameOfFile } from "../diagnostics/diagnostic.js";
import {
  alwaysOnTokens,
  type BuiltSkill,
  instructionsText,
  listedText,
  loadedText,
  skillsFrom,
  textIn,
  tokensOf,
} from "../model/exposure.js";
import type { Plan } from "../model/plan.js";
import { withoutCredentials } from "../util/git-url.js";
import { groupBy } from "../util/lists.js";

export interface SkillCost {
  name: string;
  description: string;
  source: string;
  category?: string;
  /** Why it is not in the catalogue, where it is not. */
  unlisted?: "deferred" | "host only";
  /** In estimated tokens, as are `onLoad` and `onRead`. */
  alwaysOn: number;
  onLoad: number;
  onRead: number;
  files: { path: string; size: number }[];
  /** What `load_skill` returns. */
  text: string;
  findings: Diagnostic[];
}

export interface AgentCost {
  /** The names that lead to a subagent, joined by "/"; empty for the root. */
  subagent: string;
  instructions: number;
  alwaysOn: number;
  skills: SkillCost[];
  /** The sources of modules whose cost depends on the caller. */
  dynamic: string[];
}

export interface Survey {
  agents: AgentCost[];
  /** Where the skills came from whose `source` starts with each label. */
  sources: { label: string; kind: string; location: string; ref?: string; commit?: string }[];
  /** Those that belong to no skill, among them what was shadowed. */
  findings: Diagnostic[];
}

/** What was found, where, and what it costs. */
export function survey(plan: Plan, root: string, diagnostics: Diagnostic[]): Survey {
  const unclaimed = groupBy(diagnostics, ({ file }) => file);
  const claim = (origin = ""): Diagnostic[] => {
    const file = nameOfFile(path.resolve(origin), root, plan.sources).file;
    const found = unclaimed.get(file) ?? [];
    unclaimed.delete(file);
    return found;
  };
  function costOf(skill: BuiltSkill): SkillCost {
    const { name, description, source, category, deferred, disableModelInvocation } = skill.entry;
    const siblings = [...skill.files].filter(([each]) => each !== SKILL_FILE);
    const text = loadedText(skill);
    return {
      name,
      description,
      source,
      category,
      unlisted: disableModelInvocation ? "host only" : deferred ? "deferred" : undefined,
      alwaysOn: tokensOf(listedText(skill.entry)),
      onLoad: tokensOf(text),
      onRead: siblings.reduce((sum, [, file]) => sum + tokensOf(textIn(file)), 0),
      files: siblings.map(([each, { size }]) => ({ path: each, size })),
      text,
      findings: [...skill.files.values()].flatMap((file) => claim(file.origin)),
    };
  }
  const skillsOf = skillsFrom(plan.files);
  const agents = everyAgent(plan.manifest).map(({ agent, folder, names }) => ({
    subagent: names.join("/"),
    instructions: tokensOf(instructionsText(agent)),
    alwaysOn: alwaysOnTokens(agent),
    skills: skillsOf(agent, folder).map(costOf),
    dynamic: agent.dynamic.map(({ source }) => source),
  }));
  const sources = plan.sources.map(({ label, kind, location, pin }) => ({
    label,
    kind,
    location: withoutCredentials(location),
    ...(pin && { ref: pin.ref, commit: pin.commit }),
  }));
  return { agents, sources, findings: [...unclaimed.values()].flat() };
}

export const describeSource = ({ label, kind, location, ref, commit }: Survey["sources"][number]): string =>
  `Source ${label}: ${kind} ${location}${commit ? `, ${ref} at ${commit.slice(0, 12)}` : ""}`;
