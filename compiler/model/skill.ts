import type { FileEntry, Manifest, SkillHeader } from "../../runtime/manifest.js";
import type { Stamp } from "../util/stamp.js";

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

/** A file to be written. Its content may still be on disk. */
export interface PlannedFile extends FileEntry {
  read(): Uint8Array;
  /** Lets go of content that is held in memory, where `read` can make it again. */
  release?(): void;
  /** The author's file that this comes from. */
  origin?: string;
  /** Set when this is that file byte for byte, so that it can be copied without being held. */
  copy?: { from: string; stamp: Stamp };
}

/** A skill, whatever form it was written in. The paths of its siblings start at the skill's folder. */
export interface Skill {
  header: SkillHeader;
  body: string;
  siblings: PlannedFile[];
}

/** All that a build writes. The paths start at the output folder. */
export interface Plan {
  manifest: Manifest;
  files: PlannedFile[];
  /** The modules and all that they import, as absolute paths. */
  moduleInputs: string[];
}

/** A wrong call or a broken environment, as opposed to a finding about the sources. */
export class UsageError extends Error {
  override readonly name = "UsageError";
  readonly code: "bad-call" | "no-agent" | "unsafe-output" | "write-failed" | "git-failed";

  constructor(code: UsageError["code"], message: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
  }
}
