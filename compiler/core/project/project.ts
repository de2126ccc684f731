import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { isFolder, namesIn, rawTextOf } from "../../base/fs/disk.js";
import { UsageError } from "../../base/fs/errors.js";
import { findUp, isInside, relativeTo, repositoryOf, toPosix } from "../../base/fs/paths.js";
import type { Rules } from "../diagnostics/diagnostic.js";
import type { Report } from "../diagnostics/report.js";
import type { DeclaredSource } from "../model/source.js";
import type { Config, SourceConfig } from "./config.js";

export const CONFIG_FILE = "skillc.config.json";
export const LOCK_FILE = "skillc.lock";
export const PNPM_FILE = "pnpm-workspace.yaml";
/** Matches the names by which an agent folder is recognised. */
export const AGENT_PART = /^(instructions(\.|$)|skills$|subagents$)/;
export const MARKDOWN_TARGET = /\.(md|markdown|mdc)$/i;

export interface ProjectOptions {
  /** Where to look for the project, and what `agent` and `out` are relative to. Default: the working directory. */
  cwd?: string;
  /** The agent folder, or a project folder. */
  agent?: string;
  /** The output folder. */
  out?: string;
  /** Make index.js self-contained. */
  bundle?: boolean;
  /** `false` leaves the `targets` of the config alone. */
  targets?: boolean;
  /** Fail rather than fetch a git source that the cache lacks. */
  offline?: boolean;
  /** Called with a line of text about the progress of a fetch. */
  onProgress?(text: string): void;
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
  matches(relativePath: string): boolean;
}

export interface Project extends Pick<ProjectOptions, "offline" | "onProgress"> {
  root: string;
  agent: Folder;
  out: string;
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

export function folderAt(written: string, base: string, root: string): Folder {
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

/** Expands the globs in `skillDirs`. A pattern that matches nothing is kept, and later reported as a missing folder. */
async function expandGlobs(written: string[], root: string, globbed: string[]): Promise<string[]> {
  const expanded: string[] = [];
  for (const each of written) {
    const isGlob = /[*?[{]/.test(each) && !isFolder(folderAt(each, root, root).path);
    const matches = isGlob ? (await import("../../base/fs/glob-folders.js")).globFolders(each, root, globbed) : [];
    expanded.push(...(matches.length > 0 ? matches : [each]));
  }
  return expanded;
}

export function toDeclared([label, source]: [string, SourceConfig]): DeclaredSource {
  const kind = source.git ? "git" : source.package ? "package" : "path";
  const { ref = "HEAD", dir, skills, rename = {}, for: agents = ["."], modules: runsModules = false } = source;
  const location = source[kind] as string;
  const [names, trust] = [new Map(Object.entries(rename)), source.trust ?? []];
  return { label, kind, location, ref, dir, skills, rename: names, agents, runsModules, trust };
}

export function toTarget(label: string, root: string): Target {
  const place = folderAt(label.replaceAll("\\", "/"), root, root).path;
  const folderKind = path.basename(place) === "agents" ? "subagents" : "skills";
  return { path: place, label, kind: MARKDOWN_TARGET.test(place) ? "instructions" : folderKind };
}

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
  if (named && !isFolder(named)) throw new UsageError("no-agent", `${options.agent} is not a folder.`);
  const [start, givenAgent] = named && isProjectFolder(named) ? [named] : [cwd, named];
  const defaultAgent = path.join(start, "agent");
  const root = givenAgent
    ? (findRoot(givenAgent, start) ?? path.dirname(givenAgent))
    : (findRoot(defaultAgent, start) ?? start);
  return { cwd, root, givenAgent, defaultAgent };
}

/**
 * Finds the project and resolves its settings. Options override the environment, which overrides the config.
 * `configText` replaces the config file, so that an edit can be tried before it is saved.
 */
export async function loadProject(options: ProjectOptions, report: Report, configText?: string): Promise<Project> {
  const { cwd, root, givenAgent, defaultAgent } = findProject(options);
  const configFile = path.join(root, CONFIG_FILE);
  const hasConfig = configText !== undefined || fs.existsSync(configFile);
  const read = hasConfig ? (await import("./config.js")).readConfig(configFile, report, configText) : {};
  const config: Config = read ?? {};
  const fromRoot = (written: string): Folder => folderAt(written, root, root);
  const envSkillDirs = (process.env.SKILLC_SKILLS_DIR ?? "").split(path.delimiter).filter(Boolean);
  const defaults = defaultProject(root);
  const sources = Object.entries(config.sources ?? {}).map(toDeclared);
  const globbed: string[] = [];
  const ignore: Project["ignore"] = new Map();
  for (const [code, globs] of Object.entries(config.ignore ?? {})) ignore.set(code, await compileGlobs(globs));
  return {
    root,
    offline: options.offline,
    onProgress: options.onProgress,
    agent: fromRoot(givenAgent ?? config.agent ?? (isFolder(defaultAgent) ? defaultAgent : "agent")),
    out: options.out === undefined ? fromRoot(config.out ?? defaults.out).path : path.resolve(cwd, options.out),
    bundle: options.bundle ?? config.bundle ?? defaults.bundle,
    indexBodies: config.indexBodies ?? defaults.indexBodies,
    readsOwnSkills: envSkillDirs.length === 0,
    skillDirs:
      envSkillDirs.length > 0
        ? envSkillDirs.map((each) => folderAt(each, cwd, root))
        : (await expandGlobs(config.skillDirs ?? [], root, globbed)).map(fromRoot),
    globbed,
    sources,
    usesSources: sources.length > 0 || (hasConfig && fs.existsSync(path.join(root, LOCK_FILE))),
    targets: options.targets === false ? [] : (config.targets ?? []).map((label) => toTarget(label, root)),
    allowRoots: (config.allowRoots ?? []).map((each) => fromRoot(each).path),
    exclude: await compileGlobs(config.exclude),
    include: await compileGlobs(config.include),
    rules: config.rules ?? {},
    ignore,
    protect: await compileGlobs(config.protect),
    knownHosts: config.knownHosts ?? [],
    budgets: { ...defaults.budgets, ...config.budgets },
    moduleTimeoutMs: config.moduleTimeoutMs ?? defaults.moduleTimeoutMs,
    isValid: read !== undefined,
  };
}
