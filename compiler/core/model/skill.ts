import type { SkillHeader } from "../../../runtime/manifest.js";
import type { Located, PlannedFile } from "./plan.js";

export interface Source extends Located {
  /** The path that the manifest shows. It is the same on every machine. */
  source: string;
  name: string;
  form: "flat" | "package" | "module";
}

export interface SkillSource extends Source {
  category: string | undefined;
  siblings: (Located & { path: string })[];
  /** The name that its path gives it. Set if a source's `rename` has given it another. */
  formerName?: string;
  /** What the pinned commit holds for it. Set for a skill of a git source. */
  pinned?: Pinned;
}

/** Returns the path of a skill's main file, relative to the root of its source. */
export const fileInSource = ({ source }: Source): string => source.slice(source.indexOf(":") + 1);

/** Returns the folder of a packaged skill, or the file of any other skill, relative to the root of its source. */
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

/** A skill, in whatever form it was written. `siblings` are its other files, by their paths in its folder. */
export interface Skill {
  header: SkillHeader;
  body: string;
  siblings: PlannedFile[];
}

export interface DeclaredSource {
  label: string;
  kind: "git" | "package" | "path";
  /** The URL, the package's name or the path, as written. */
  location: string;
  /** A branch, a tag or a commit. "HEAD" stands for the default branch. */
  ref: string;
  dir: string | undefined;
  skills: string[] | undefined;
  rename: ReadonlyMap<string, string>;
  /** The agents that get its skills: "." for the root, or a subagent's names joined by "/". */
  agents: string[];
  runsModules: boolean;
}

/** What skillc.lock holds for a git source. */
export interface Pin {
  /** The URL, without credentials. */
  url: string;
  ref: string;
  commit: string;
  /** The digest of each skill, keyed by the name that it has in the source. */
  skills: Map<string, string>;
}

/** A source whose files are on disk, in `folder`. */
export interface OpenedSource extends DeclaredSource {
  folder: string;
  pin?: Pin;
}

/** What the commit of a git source holds for one skill. */
export interface Pinned {
  label: string;
  digest: string;
  /** The commit's folder in the cache. */
  cache: string;
  /** The skill's files, keyed by their paths in the skill. The key of its main Markdown file is "". */
  files: ReadonlyMap<string, { sha256: string; executable: boolean }>;
}
