import type { SkillHeader } from "../../runtime/manifest.js";
import type { PlannedFile } from "./plan.js";

export interface Located {
  /** The absolute path by which the author knows it. */
  file: string;
  /** The same, with links resolved. */
  real: string;
}

export interface Source extends Located {
  /** The path that the manifest shows: the same on every machine. */
  source: string;
  name: string;
  form: "flat" | "package" | "module";
}

export interface SkillSource extends Source {
  category: string | undefined;
  siblings: (Located & { path: string })[];
}

export interface AgentSources {
  name: string;
  instructions: Source[];
  skills: SkillSource[];
  /** A subagent's agent.ts. */
  settings: Source | undefined;
  subagents: AgentSources[];
}

/** A skill, whatever form it was written in. The paths of its siblings start at the skill's folder. */
export interface Skill {
  header: SkillHeader;
  body: string;
  siblings: PlannedFile[];
}
