import { path } from "../../../runtime/adapters/node-builtins.js";
import type { SkillHeader } from "../../../runtime/manifest.js";
import type { Expansion } from "./expansion.js";
import type { Located, PlannedFile } from "./plan.js";
import type { Fork, Home, Pinned } from "./source.js";

export interface Source extends Located {
  /** The path that the manifest shows. It is the same on every machine. */
  source: string;
  name: string;
  form: "flat" | "package" | "module";
  /** Set for a source's skill that is neither the user's own nor trusted. */
  isUntrusted?: boolean;
}

export interface SkillSource extends Source {
  category: string | undefined;
  /** `isIncoming` marks a file that an update would write. It is reviewed even if git ignores it. */
  siblings: (Located & { path: string; isIncoming?: boolean })[];
  home?: Home;
  /** The requests that examples.yaml adds to its own. */
  examples?: string[];
  /** Set for a source's skill that is not the user's own, even if it is trusted. */
  isOutside?: boolean;
  /** The name that its path gives it. Set if a source's `rename` has given it another. */
  formerName?: string;
  /** The name that its source lists it by. Set only after a `rename`, and for a fork. */
  nameInSource?: string;
  /** What the pinned commit holds for it. Set for a skill of a git source. */
  pinned?: Pinned;
  /** Set for the copy of a source's skill. `replaces` is the main file of that copy as it is on disk. */
  fork?: Fork & { replaces: string };
}

/** Returns the path of a skill's main file, relative to the root of its source. */
export const fileInSource = ({ source }: Source): string => source.slice(source.indexOf(":") + 1);

/** Returns the folder of a packaged skill, or the file of any other skill, relative to the root of its source. */
export function pathInSource(skill: Source): string {
  const file = fileInSource(skill);
  return skill.form === "package" ? file.slice(0, Math.max(0, file.lastIndexOf("/"))) : file;
}

/** Returns the folder of a packaged skill, or the file of any other skill. */
export const rootOf = ({ form, file }: Pick<Source, "form" | "file">): string =>
  form === "package" ? path.dirname(file) : file;

export const listedName = ({ nameInSource, name }: SkillSource): string => nameInSource ?? name;

export const EXAMPLES_FILE = "examples.yaml";

export interface AgentSources {
  name: string;
  instructions: Source[];
  skills: SkillSource[];
  /** A subagent's agent.ts. */
  settings: Source | undefined;
  /** Its examples.yaml. */
  examples?: Located;
  subagents: AgentSources[];
}

/** A skill, in whatever form it was written. `siblings` are its other files, by their paths in its folder. */
export interface Skill {
  header: SkillHeader;
  body: string;
  siblings: PlannedFile[];
  /** Where the body came from, if it was expanded. */
  expansion?: Expansion;
}
