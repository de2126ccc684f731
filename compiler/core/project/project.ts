import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { isFolder, namesIn, rawTextOf } from "../../base/fs/disk.js";
import { UsageError } from "../../base/fs/errors.js";
import { findUp, isInside, relativeTo, repositoryOf, toPosix } from "../../base/fs/paths.js";
import type { Rules } from "../diagnostics/diagnostic.js";
import type { Place } from "../diagnostics/report.js";
import { placeOfText, sourceText } from "../diagnostics/source-text.js";
import type { Variables } from "../model/expansion.js";
import type { DeclaredSource } from "../model/source.js";
import type { SourceConfig } from "./config.js";

export const CONFIG_FILE = "skillc.config.json";
export const LOCK_FILE = "skillc.lock";
export const PNPM_FILE = "pnpm-workspace.yaml";
/** Matches the names by which an agent folder is recognised. */
export const AGENT_PART = /^(instructions(\.|$)|skills$|subagents$)/;
/** The name by which options and reports refer to the build that has no profile. */
export const DEFAULT_PROFILE = "default";
export const MARKDOWN_TARGET = /\.(md|markdown|mdc)$/i;

export interface ProjectOptions {
  /** Where to look for the project, and what `agent` and `out` are relative to. Default: the working directory. */
  cwd?: string;
  /** The agent folder, or a project folder. */
  agent?: string;
  /** The output folder. */
  out?: string;
  /** One of the config's profiles, or "default" for the build that has none. */
  profile?: string;
  /** Make index.js self-contained. */
  bundle?: boolean;
  /** `false` leaves the `targets` of the config alone. */
  targets?: boolean;
  /** Fail rather than fetch a git source that the cache lacks. */
  offline?: boolean;
  /** Called with a line of text about the progress of a fetch. */
  onProgress?(text: string): void;
  /** @internal Read a folder that has no agent as a library of skills. */
  orLibrary?: boolean;
}

/** A folder of sources. `label` is its name in the manifest. */
export interface Folder {
  path: string;
  label: string;
}

/** A file or folder from which coding agents read a part of the agent. Its label is its path in the config. */
export interface Target extends Folder {
  kind: "instructions" | "skills" | "subagents";
}

export interface Glob {
  pattern: string;
  /** Set if the pattern is not a profile's own. The default build then says whether it is used. */
  isShared?: boolean;
  matches(relativePath: string): boolean;
}

export interface Project extends Pick<ProjectOptions, "offline" | "onProgress"> {
  root: string;
  /** The config, then the files that it extends. */
  configFiles: string[];
  /** The profile whose settings these are. The default build has none. */
  profile?: string;
  /** The names of all the config's profiles. */
  profiles: string[];
  agent: Folder;
  /** Whether `agent` is a library: skills in one of the layouts of a source, of which nothing runs. */
  isLibrary?: boolean;
  /** The agent folder of the default build, if this profile has another. The forks are there. */
  defaultAgent?: Folder;
  out: string;
  /** The output folders of the default build and of every profile. */
  outs: string[];
  variables: Variables;
  catalogueIntro?: string;
  bundle: boolean;
  indexBodies: boolean;
  /** False when SKILLC_SKILLS_DIR replaces the root agent's own `skills/`. */
  readsOwnSkills: boolean;
  skillDirs: Folder[];
  /** The folders that were listed to expand the globs among `skillDirs`. */
  globbed: string[];
  sources: DeclaredSource[];
  /** Whether the config has sources, or there is a lock file that must be checked against it. */
  usesSources: boolean;
  targets: Target[];
  allowRoots: string[];
  exclude: Glob[];
  /** The files that are shipped although git ignores them. */
  include: Glob[];
  /** A folder that holds a copy of a commit. Git tracks all that is in it, whatever its .gitignore files say. */
  committed?: string;
  /** For such a copy, the project folder in the working tree, whose git settings say how to reach a remote. */
  workingRoot?: string;
  /** The names of the host's tools, or the file that has them. */
  tools?: string[] | string;
  rules: Rules;
  /** For each diagnostic code, the skills and paths for which it is silenced. */
  ignore: Map<string, Glob[]>;
  /** The skills, and perhaps "instructions", of which any change is sensitive. */
  protect: Glob[];
  knownHosts: string[];
  budgets: { alwaysOn: number; skill: number };
  moduleTimeoutMs: number;
  /** False when the config has errors. The rest then holds defaults, and must not be built. */
  isValid: boolean;
}

/** Looks from `folder` up for a config or a package.json, but not beyond the repository. */
function findRoot(folder: string, start: string): string | undefined {
  // An agent folder may be a submodule of the repository in which the command runs.
  const around = repositoryOf(start);
  const top = around && isInside(folder, around) ? around : repositoryOf(folder);
  const found = findUp(folder, (each) =>
    [CONFIG_FILE, "package.json"].some((name) => fs.existsSync(path.join(each, name))),
  );
  if (!found || (top && !isInside(found, top))) return undefined;
  // Below a config that lists `projects`, a folder with an agent/ needs no package.json or config to be a project.
  const parent = path.dirname(folder);
  const mayBeMember =
    path.basename(folder) === "agent" && parent !== found && isInside(parent, found) && isFolder(folder);
  return mayBeMember && /"projects"\s*:\s*\[/.test(rawTextOf(path.join(found, CONFIG_FILE)) ?? "") ? parent : found;
}

/** Whether a folder has a config or an agent folder, and is not an agent folder itself. */
function isProjectFolder(folder: string): boolean {
  const names = namesIn(folder);
  if (names.some((name) => AGENT_PART.test(name))) return false;
  return names.includes(CONFIG_FILE) || isFolder(path.join(folder, "agent"));
}

const LIBRARY_PART = /^(skills|plugins|\.claude-plugin)$/;

/** Whether a folder lacks an agent/. In a repository of skills, a folder of that name may be something else. */
export function lacksAgent(folder: string): boolean {
  const agent = path.join(folder, "agent");
  const isOther = (): boolean =>
    !namesIn(agent).some((name) => AGENT_PART.test(name)) && namesIn(folder).some((name) => LIBRARY_PART.test(name));
  return !isFolder(agent) || isOther();
}

/** A named folder with only a skills/ is an agent folder, unless it is a repository or a plugin, and has no module. */
function isLibraryFolder(folder: string): boolean {
  const names = namesIn(folder);
  const parts = names.filter((name) => AGENT_PART.test(name));
  if (parts.length === 0) return path.basename(folder) !== "agent" && lacksAgent(folder);
  const hasModule = namesIn(path.join(folder, "skills")).some((name) => /\.[cm]?[jt]s$/.test(name));
  const isTop = names.some((name) => /^\.(git|claude-plugin)$/.test(name));
  return parts.join() === "skills" && isTop && !hasModule && lacksAgent(folder);
}

export function folderAt(given: string, base: string, root: string): Folder {
  // A config that was written on Windows must mean the same elsewhere.
  const written = path.isAbsolute(given) ? given : given.replaceAll("\\", "/");
  const isHome = /^~([/\\]|$)/.test(written);
  const folder = isHome
    ? path.join(process.getBuiltinModule("node:os").homedir(), written.slice(1))
    : path.resolve(base, written);
  // A label must not reveal where the project or a home folder is on this machine.
  let label = relativeTo(root, folder);
  if (isHome) label = path.posix.normalize(toPosix(written)).replace(/\/$/, "");
  else if (path.isAbsolute(written) && !isInside(folder, root)) label = `<external>/${path.basename(folder)}`;
  return { path: folder, label: label.normalize() };
}

export const folderIn = (parent: Folder, inner: string): Folder => ({
  path: path.resolve(parent.path, inner),
  label: path.posix.join(parent.label, inner),
});

export function toDeclared([label, source]: [string, SourceConfig]): DeclaredSource {
  const kind = source.git ? "git" : source.package ? "package" : "path";
  const { ref = "HEAD", dir, skills, rename = {}, for: agents = ["."], modules: runsModules = false } = source;
  const location = source[kind] as string;
  const [names, trust] = [new Map(Object.entries(rename)), source.trust ?? []];
  return { label, kind, location, ref, dir, skills, rename: names, agents, runsModules, trust };
}

export function toTarget(label: string, root: string): Target {
  const place = folderAt(label, root, root).path;
  const folderKind = path.basename(place) === "agents" ? "subagents" : "skills";
  return { path: place, label, kind: MARKDOWN_TARGET.test(place) ? "instructions" : folderKind };
}

export const nameOfProfile = ({ profile }: Pick<Project, "profile">): string => profile ?? DEFAULT_PROFILE;

export const skillTargets = ({ targets }: Project): Target[] => targets.filter(({ kind }) => kind === "skills");

export async function compileGlobs(globs: string[] | undefined): Promise<Glob[]> {
  if (!globs?.length) return [];
  const { default: picomatch } = await import("picomatch");
  return globs.map((pattern) => ({
    pattern,
    matches: picomatch(pattern.normalize().replace(/\/$/, ""), { dot: true }),
  }));
}

export function defaultProject(root: string): Project {
  return {
    root,
    configFiles: [path.join(root, CONFIG_FILE)],
    profiles: [],
    outs: [path.join(root, ".skillc")],
    variables: {},
    agent: { path: path.join(root, "agent"), label: "agent" },
    out: path.join(root, ".skillc"),
    bundle: false,
    indexBodies: false,
    readsOwnSkills: true,
    skillDirs: [],
    globbed: [],
    sources: [],
    usesSources: false,
    targets: [],
    allowRoots: [],
    exclude: [],
    include: [],
    rules: {},
    ignore: new Map(),
    protect: [],
    knownHosts: [],
    budgets: { alwaysOn: 50_000, skill: 20_000 },
    moduleTimeoutMs: 30_000,
    isValid: true,
  };
}

export function findProject(
  options: ProjectOptions,
): Record<"cwd" | "root" | "defaultAgent", string> & { givenAgent?: string } {
  const cwd = path.resolve(options.cwd ?? ".");
  const named = options.agent === undefined ? undefined : path.resolve(cwd, options.agent);
  if (named && !isFolder(named))
    throw new UsageError(
      "no-agent",
      `${options.agent} is not a folder.${fs.existsSync(named) ? " Name the folder of the agent or the repository." : ""}`,
    );
  const orLibrary = options.orLibrary && !process.env.SKILLC_SKILLS_DIR;
  const [start, givenAgent] =
    named && (isProjectFolder(named) || (orLibrary && isLibraryFolder(named))) ? [named] : [cwd, named];
  const defaultAgent = path.join(start, "agent");
  const root = givenAgent
    ? (findRoot(givenAgent, start) ?? path.dirname(givenAgent))
    : (findRoot(defaultAgent, start) ?? ((orLibrary && lacksAgent(start) && repositoryOf(start)) || start));
  return { cwd, root, givenAgent, defaultAgent };
}

/** Finds a setting by its quoted text, in the nearest config file that has it. */
export function placeInConfig({ configFiles }: Pick<Project, "configFiles">, text: string): Place {
  const quoted = JSON.stringify(text);
  const file = configFiles.find((each) => sourceText(each).includes(quoted));
  return file ? placeOfText(file, quoted) : { file: configFiles[0] as string };
}
