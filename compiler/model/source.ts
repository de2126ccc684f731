/** The `sources` of the config: other places that skills come from. */

export interface DeclaredSource {
  label: string;
  kind: "git" | "package" | "path";
  /** The URL, the package's name or the path, as written. */
  location: string;
  /** "HEAD" for the default branch. */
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
  /** Without credentials. */
  url: string;
  ref: string;
  commit: string;
  /** Digests, by the names that the source gives its skills. */
  skills: Map<string, string>;
}

/** A source whose files are at hand. */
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
  /** By their paths in the skill. Its own Markdown file is "". */
  files: ReadonlyMap<string, { sha256: string; executable: boolean }>;
}
