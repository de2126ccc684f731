import { path } from "../../../runtime/adapters/node-builtins.js";
import { everyAgent, SKILL_FILE } from "../../../runtime/manifest.js";
import { withoutCredentials } from "../../base/git/git-url.js";
import { groupBy } from "../../base/text/lists.js";
import { type Diagnostic, nameOfFile } from "../../core/diagnostics/diagnostic.js";
import {
  alwaysOnTokens,
  type BuiltSkill,
  instructionsText,
  listedText,
  loadedText,
  skillsFrom,
  textIn,
  tokensOf,
} from "../../core/model/exposure.js";
import type { Plan } from "../../core/model/plan.js";
import { type Power, powersIn } from "../../core/model/powers.js";

export interface SkillCost {
  name: string;
  description: string;
  source: string;
  /** For a fork, the label of its source and the commit that it is based on. */
  fork?: { source: string; commit: string };
  category?: string;
  /** Why the catalogue leaves the skill out. Absent for a listed skill. */
  unlisted?: "deferred" | "host only";
  /** In estimated tokens, as are `onLoad` and `onRead`. */
  alwaysOn: number;
  onLoad: number;
  onRead: number;
  files: { path: string; size: number }[];
  powers: Power[];
  /** What `load_skill` returns. */
  text: string;
  findings: Diagnostic[];
}

export interface AgentCost {
  /** The subagent's path of names, such as "billing/refunds". Empty for the root agent. */
  subagent: string;
  instructions: number;
  alwaysOn: number;
  skills: SkillCost[];
  /** The paths of the dynamic modules, whose cost depends on the caller. */
  dynamic: string[];
}

export interface Survey {
  agents: AgentCost[];
  /** The configured sources. A skill from one of them has a `source` that starts with its label. */
  sources: { label: string; kind: string; location: string; ref?: string; commit?: string }[];
  /** The diagnostics that belong to no built skill, including those about shadowed skills. */
  findings: Diagnostic[];
}

/** Lists each agent's skills with their token costs, origins and diagnostics. */
export function survey(plan: Plan, root: string, diagnostics: Diagnostic[]): Survey {
  const remaining = groupBy(diagnostics, ({ file }) => file);
  const takeDiagnosticsOf = (origin = ""): Diagnostic[] => {
    const file = nameOfFile(path.resolve(origin), root, plan.sources).file;
    const found = remaining.get(file) ?? [];
    remaining.delete(file);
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
      fork: plan.sources.flatMap(({ label, bases }) =>
        bases?.has(source) ? { source: label, commit: bases.get(source) as string } : [],
      )[0],
      category,
      unlisted: disableModelInvocation ? "host only" : deferred ? "deferred" : undefined,
      alwaysOn: tokensOf(listedText(skill.entry)),
      onLoad: tokensOf(text),
      onRead: siblings.reduce((sum, [, file]) => sum + tokensOf(textIn(file)), 0),
      files: siblings.map(([each, { size }]) => ({ path: each, size })),
      powers: powersIn(name, skill.files),
      text,
      findings: [...skill.files.values()].flatMap((file) => takeDiagnosticsOf(file.origin)),
    };
  }
  const skillsOf = skillsFrom(plan.files);
  const agents = everyAgent(plan.manifest).map(({ agent, folder, names }) => ({
    subagent: names.join("/"),
    instructions: tokensOf(instructionsText(agent)),
    alwaysOn: alwaysOnTokens(agent, plan.manifest.catalogueIntro),
    skills: skillsOf(agent, folder).map(costOf),
    dynamic: agent.dynamic.map(({ source }) => source),
  }));
  const sources = plan.sources.map(({ label, kind, location, pin }) => ({
    label,
    kind,
    location: withoutCredentials(location),
    ...(pin && { ref: pin.ref, commit: pin.commit }),
  }));
  return { agents, sources, findings: [...remaining.values()].flat() };
}

export const describeSource = ({ label, kind, location, ref, commit }: Survey["sources"][number]): string =>
  `Source ${label}: ${kind} ${location}${commit ? `, ${ref} at ${commit.slice(0, 12)}` : ""}`;

export const describeOrigin = ({ source, fork }: SkillCost): string =>
  fork ? `${source} (fork of ${fork.source} at ${fork.commit.slice(0, 12)})` : source;
