/** The `sources` of the config: other places that skills come from. */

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
  /** The skills whose powers may reach coding agents. */
  trust: string[];
  /** Whether the profiles may take different skills from it. The lock then has those of all of them. */
  isPerProfile?: boolean;
  /** Whether `skills` is the default build's, in a profile whose `exclude` may hide some of them. */
  isChoiceShared?: boolean;
}

/** The skill that a fork is a copy of, at the commit that the copy is based on. */
export interface Fork {
  commit: string;
  /** Its name in the source. */
  skill: string;
  /** Its folder, or its one file, in that commit. */
  path: string;
  category?: string;
}

/** What skillc.lock holds for a git source. */
export interface Pin {
  /** The URL, without credentials. */
  url: string;
  ref: string;
  commit: string;
  /** The digest of each skill, keyed by the name that it has in the source. */
  skills: Map<string, string>;
  /** The forks, keyed by the names of their copies. */
  forks: Map<string, Fork>;
  /** A digest of the settings that chose `skills`. It is kept only while there are forks. */
  selection?: string;
}

/** The source or the folder in `skillDirs` that a skill comes from, as far as includes and links need to know it. */
export interface Home {
  /** What the `source` of its files starts with. */
  prefix: string;
  folder: string;
  /** The main files of the skills that it offers. */
  skills: ReadonlySet<string>;
  /** For a git source, the commit's folder in the cache, and the digest of each of its files. */
  commit?: { label: string; cache: string; digests: ReadonlyMap<string, string> };
}

/** A source whose files are on disk, in `folder`. */
export interface OpenedSource extends DeclaredSource {
  folder: string;
  pin?: Pin;
  home?: Home;
  /** The files and folders in it that are the user's own, because the project's repository has them. */
  ownPlaces?: string[];
  /** The `source` of each skill that is neither the user's own nor trusted. */
  untrusted?: ReadonlySet<string>;
  /** The base of each fork, keyed by the `source` of its copy. */
  bases?: ReadonlyMap<string, string>;
  /** Its skills that a skill of the project hides without being a fork. `skill` is the name in the source. */
  hidden?: { name: string; skill: string; by: string }[];
  /** The modules that it offers, and that do not run. */
  modules?: { name: string; source: string }[];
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
