import type { SkillHeader } from "../../runtime/manifest.js";
import type { PlannedFile } from "./plan.js";
import type { Pinned } from "./source.js";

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
  /** The name that its path gives it, if it has been given another. */
  formerName?: string;
  /** For a skill of a git source. */
  pinned?: Pinned;
}

/** A skill's own file, from the top of its source. */
export const fileInSource = ({ source }: Source): string => source.slice(source.indexOf(":") + 1);

/** The folder of a source's packaged skill, or the file of another, from the top of the source. */
export function pathInSource(skill: Source): string {
  const file = fileInSource(skill);
  return skill.form === "package" ? file.slice(0, Math.max(0, file.lastIndexOf("/"))) : file;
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
