/** Finds the project and resolves its settings. Options override the environment, which overrides the config. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { noSuch } from "../../../runtime/nearest.js";
import { compareText } from "../../../runtime/paths.js";
import { isFolder, namesIn } from "../../base/fs/disk.js";
import { UsageError } from "../../base/fs/errors.js";
import { relativeTo } from "../../base/fs/paths.js";
import type { Rules } from "../diagnostics/diagnostic.js";
import type { Report } from "../diagnostics/report.js";
import type { DeclaredSource } from "../model/source.js";
import type { Config } from "./config.js";
import { inProfile, profilesIn } from "./layers.js";
import {
  CONFIG_FILE,
  compileGlobs,
  DEFAULT_PROFILE,
  defaultProject,
  type Folder,
  findProject,
  folderAt,
  type Glob,
  LOCK_FILE,
  lacksAgent,
  type Project,
  type ProjectOptions,
  toDeclared,
  toTarget,
} from "./project.js";
import type { ResolvedConfig } from "./resolve-config.js";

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

/** Compiles patterns of paths. One from an extended file is also matched from that file's folder. */
async function pathGlobs(patterns: string[] | undefined, root: string, { layers }: ResolvedConfig): Promise<Glob[]> {
  return (await compileGlobs(patterns)).map(({ pattern, matches }) => {
    const stating = layers.slice(1).find(({ settings }) => JSON.stringify(settings).includes(JSON.stringify(pattern)));
    if (!stating) return { pattern, matches };
    const fromFile = (name: string): string => relativeTo(path.dirname(stating.file), path.resolve(root, name));
    return { pattern, matches: (name) => matches(name) || matches(fromFile(name)) };
  });
}

function sourcesOf({ sources = {} }: Config, { profiles = {} }: Config, profile: string | undefined): DeclaredSource[] {
  return Object.entries(sources).map(([label, source]) => ({
    ...toDeclared([label, source]),
    isPerProfile: Object.values(profiles).some((each) => each.sources?.[label] || each.exclude),
    isChoiceShared: profile !== undefined && !profiles[profile]?.sources?.[label]?.skills,
  }));
}

/** Whether the folder that a command starts in can only be a library. */
async function isLibraryAt(start: string, root: string, config: Config): Promise<boolean> {
  const { agent, skillDirs, sources, targets, profiles, projects } = config;
  if (agent || skillDirs || sources || targets || profiles || projects || ![start, root].every(lacksAgent))
    return false;
  return start !== root || (await import("./workspace.js")).projectsAt(root).length === 0;
}

/** In a library, every skill is for coding agents, which fill in their arguments. */
const LIBRARY_RULES: Rules = { "unfilled-argument": "off" };

async function projectFor(
  profile: string | undefined,
  resolved: ResolvedConfig,
  options: ProjectOptions,
  { cwd, root, givenAgent, defaultAgent }: ReturnType<typeof findProject>,
): Promise<Project> {
  const whole = resolved.config ?? {};
  const config: Config = inProfile(whole, profile);
  const fromRoot = (written: string): Folder => folderAt(written, root, root);
  const envSkillDirs = (process.env.SKILLC_SKILLS_DIR ?? "").split(path.delimiter).filter(Boolean);
  const defaults = defaultProject(root);
  const sources = sourcesOf(config, whole, profile);
  const globbed: string[] = [];
  const markShared = (globs: Glob[], shared: string[] = []): Glob[] =>
    globs.map((glob) => ({ ...glob, isShared: profile !== undefined && shared.includes(glob.pattern) }));
  const ignore: Project["ignore"] = new Map();
  for (const [code, globs] of Object.entries(config.ignore ?? {}))
    ignore.set(code, markShared(await pathGlobs(globs, root, resolved), whole.ignore?.[code]));
  const out = options.out === undefined ? fromRoot(config.out ?? defaults.out).path : path.resolve(cwd, options.out);
  const start = path.dirname(defaultAgent);
  const mayBeLibrary = options.orLibrary && !givenAgent && envSkillDirs.length === 0;
  const isLibrary = mayBeLibrary && (await isLibraryAt(start, root, whole));
  const agent = fromRoot(
    isLibrary ? start : (givenAgent ?? whole.agent ?? (isFolder(defaultAgent) ? defaultAgent : "agent")),
  );
  const ownAgent = profile === undefined ? undefined : whole.profiles?.[profile]?.agent;
  return {
    root,
    configFiles: resolved.files,
    profile,
    profiles: profilesIn(whole).sort(compareText),
    offline: options.offline,
    onProgress: options.onProgress,
    agent: ownAgent ? fromRoot(ownAgent) : agent,
    isLibrary,
    defaultAgent: ownAgent ? agent : undefined,
    out: outputOf(out, profile),
    outs: [undefined, ...profilesIn(whole)].map((name) => outputOf(out, name)),
    variables: config.variables ?? {},
    catalogueIntro: config.catalogueIntro,
    bundle: options.bundle ?? config.bundle ?? defaults.bundle,
    indexBodies: config.indexBodies ?? defaults.indexBodies,
    readsOwnSkills: envSkillDirs.length === 0,
    skillDirs:
      envSkillDirs.length > 0
        ? envSkillDirs.map((each) => folderAt(each, cwd, root))
        : (await expandGlobs(config.skillDirs ?? [], root, globbed)).map(fromRoot),
    globbed,
    sources,
    usesSources: sources.length > 0 || (resolved.layers.length > 0 && fs.existsSync(path.join(root, LOCK_FILE))),
    targets: options.targets === false ? [] : (config.targets ?? []).map((label) => toTarget(label, root)),
    allowRoots: (config.allowRoots ?? []).map((each) => fromRoot(each).path),
    exclude: markShared(await pathGlobs(config.exclude, root, resolved), whole.exclude),
    include: await pathGlobs(config.include, root, resolved),
    rules: { ...(isLibrary && LIBRARY_RULES), ...config.rules },
    tools: typeof config.tools === "string" ? fromRoot(config.tools).path : config.tools,
    ignore,
    protect: markShared(await compileGlobs(config.protect), whole.protect),
    knownHosts: config.knownHosts ?? [],
    budgets: { ...defaults.budgets, ...config.budgets },
    moduleTimeoutMs: config.moduleTimeoutMs ?? defaults.moduleTimeoutMs,
    isValid: resolved.config !== undefined,
  };
}

const NEARLY_CONFIG = /^\.?skillc(\.config\.(jsonc?|json5|json\.txt|ya?ml|[cm]?[jt]s)|\.jsonc?)$/i;

export type Profiles = [Project, ...Project[]];

/** `out` is the output folder of the default build. */
export const outputOf = (out: string, profile: string | undefined): string =>
  profile === undefined ? out : `${out}.${profile}`;

/**
 * Loads the profile that the options name, or else the default and then every profile. `configText` replaces the config
 * file, so that an edit can be tried before it is saved.
 */
export async function loadProfiles(options: ProjectOptions, report: Report, configText?: string): Promise<Profiles> {
  const found = findProject(options);
  const file = path.join(found.root, CONFIG_FILE);
  const resolved: ResolvedConfig =
    configText !== undefined || fs.existsSync(file)
      ? (await import("./resolve-config.js")).resolveConfig(file, report, configText)
      : { config: {}, files: [file], layers: [] };
  for (const name of resolved.layers.length === 0 && resolved.config ? namesIn(found.root) : [])
    if (NEARLY_CONFIG.test(name)) report("near-miss", { file: path.join(found.root, name) }, name, CONFIG_FILE);
  const all = [DEFAULT_PROFILE, ...profilesIn(resolved.config ?? {}).sort(compareText)];
  const { profile } = options;
  if (profile !== undefined && resolved.config && !all.includes(profile))
    throw new UsageError("bad-call", noSuch("profile", profile, all));
  const load = (name: string): Promise<Project> =>
    projectFor(name === DEFAULT_PROFILE ? undefined : name, resolved, options, found);
  return Promise.all((profile === undefined ? all : [profile]).map(load)) as Promise<Profiles>;
}

/** Loads the profile that the options name, or else the default. */
export const loadProject = async (options: ProjectOptions, report: Report, configText?: string): Promise<Project> =>
  (await loadProfiles({ ...options, profile: options.profile ?? DEFAULT_PROFILE }, report, configText))[0];
