import { path } from "../../../runtime/adapters/node-builtins.js";
import { byName } from "../../../runtime/paths.js";
import { UsageError } from "../../base/fs/errors.js";
import { isInside, repositoryOf } from "../../base/fs/paths.js";
import { fullGitUrl, isLocalPath, withoutCredentials } from "../../base/git/git-url.js";
import { someOf } from "../../base/text/text.js";
import { CompileError } from "../../core/diagnostics/diagnostic.js";
import type { Plan } from "../../core/model/plan.js";
import type { DeclaredSource } from "../../core/model/source.js";
import { LABEL, type SourceConfig } from "../../core/project/config.js";
import { CONFIG_FILE, type Project, type ProjectOptions, toDeclared } from "../../core/project/project.js";
import { branchesAndTags } from "../../stages/sources/remote.js";
import { askRemote, chooseCommits } from "./commits.js";
import { setProperty } from "./edit-config.js";
import { linksOut, skillsLinkedFrom } from "./linked.js";
import { offeredSkills, planSources, reviewSources } from "./review.js";
import { editSettings, openSettings, type Settings } from "./settings.js";
import { labelFor, sourceNamedBy } from "./specifier.js";

export interface AddOptions extends ProjectOptions {
  skill?: string[];
  ref?: string;
  dir?: string;
  /** The source's label. */
  name?: string;
  /** Lets the powers of the chosen skills reach coding agents. */
  trust?: boolean;
  /** Lets the TypeScript skills of a package or a folder run. */
  modules?: boolean;
}

const normalizeLocation = (location: string): string =>
  withoutCredentials(fullGitUrl(location)).replace(/(\.git)?\/?$/, "");

async function resolveSource(specifier: string, { ref, dir, skill, name, modules }: AddOptions, project: Project) {
  const { root, sources } = project;
  if (name !== undefined && !LABEL.test(name))
    throw new UsageError(
      "bad-call",
      `"${name}" cannot be a label: a label has only letters, digits and -_., and starts with a letter or a digit.`,
    );
  const refsOf = (git: string): Promise<string[]> =>
    askRemote(toDeclared([name ?? labelFor(git), { git }]), project, branchesAndTags);
  const named = await sourceNamedBy(specifier, root, refsOf);
  const source = { ...named, ref: ref ?? named.ref, dir: dir ?? named.dir, skills: skill ?? named.skills, modules };
  const location = (source.git ?? source.package ?? source.path) as string;
  const isSame = (other: DeclaredSource): boolean =>
    normalizeLocation(other.location) === normalizeLocation(location) &&
    other.ref === (source.ref ?? other.ref) &&
    other.dir === (source.dir ?? other.dir);
  const folder = source.path !== undefined || isLocalPath(location) ? path.resolve(root, location) : undefined;
  const label = name ?? sources.find(isSame)?.label ?? labelFor(folder ?? location);
  return { source, location, folder, isSame, label };
}

const MODULE = "A TypeScript skill. It is run, and taken, only with --modules.";

/** Plans one source by itself, even if some of its skills would not build. It keeps its pin, if it has one. */
async function planAlone(label: string, source: SourceConfig, { project, profilesWith, lock }: Settings) {
  // Point the agent folder at a file, so that none of the project's own skills can shadow the source's.
  const agent = { ...project.agent, path: path.join(project.root, CONFIG_FILE) };
  const [bare] = await profilesWith(JSON.stringify({ sources: { [label]: source }, variables: project.variables }));
  const alone = { ...bare, agent, skillDirs: [] };
  const commits = await chooseCommits(alone, lock, () => false);
  const { plan, errors, diagnostics } = await planSources(alone, { pins: lock.pins, commits });
  const modules = (plan.sources[0]?.modules ?? []).map((module) => ({ ...module, description: MODULE, powers: [] }));
  const skills = offeredSkills(plan);
  const runnable = source.git ? [] : modules;
  if (skills.length + runnable.length === 0) throw new CompileError(errors, project.root);
  const notes = diagnostics.filter(({ code }) => code === "source-submodule");
  const faults = errors.filter(({ code }) => code !== "no-such-skill" || runnable.length === 0);
  return { plan, skills, modules: runnable, diagnostics: [...faults, ...notes], root: project.root };
}

/** Lists the skills that a source offers at its newest commit. */
export async function listSource(specifier: string, options: AddOptions) {
  const settings = await openSettings(options);
  const { source, label } = await resolveSource(specifier, options, settings.project);
  // A trusted skill keeps its test files, so that the list shows those too.
  const { skills, modules, diagnostics, root } = await planAlone(
    label,
    { ...source, trust: ["**"] },
    { ...settings, lock: { pins: new Map() } },
  );
  return { skills: [...skills, ...modules].sort(byName), diagnostics, root };
}

/** Fills in what the command leaves out from the source that the config already has. */
const withExisting = (source: SourceConfig, existing: DeclaredSource | undefined): SourceConfig => ({
  ...source,
  ref: source.ref ?? (source.git && existing?.ref),
  dir: source.dir ?? existing?.dir,
  skills: source.skills ?? existing?.skills,
  modules: source.modules ?? existing?.runsModules,
});

/** Lists what `--trust` covers, by name, so that it does not extend to the skills that upstream adds later. */
async function namesToTrust(
  label: string,
  source: SourceConfig,
  existing: DeclaredSource | undefined,
  settings: Settings,
) {
  const { skills: offered } = await planAlone(label, withExisting(source, existing), settings);
  return [...new Set([...(existing?.trust ?? []), ...offered.map(({ name }) => name)])];
}

/** Finds the skills that the chosen ones link to, other than those that the config takes or leaves out already. */
async function linkedSkills(
  label: string,
  source: SourceConfig,
  existing: DeclaredSource | undefined,
  settings: Settings,
) {
  if (!source.skills?.some((pattern) => !pattern.startsWith("!"))) return [];
  const quiet = { ...withExisting(source, existing), modules: false };
  const planOf = (skills: string[] | undefined): Promise<Plan | undefined> =>
    // The review that follows reports whatever is wrong with the source.
    planAlone(label, { ...quiet, skills }, settings).then(
      ({ plan }) => plan,
      (error) => (error instanceof CompileError ? undefined : Promise.reject(error)),
    );
  const chosen = await planOf(source.skills);
  if (!chosen || !linksOut(chosen) || (existing && !existing.skills)) return [];
  const leftOut = [...source.skills, ...(existing?.skills ?? [])].filter((pattern) => pattern.startsWith("!"));
  const offered = await planOf(leftOut.length > 0 ? leftOut : undefined);
  const taken = existing?.skills?.length ? await planOf(existing.skills) : undefined;
  const isNew = ({ name }: { name: string }): boolean => !taken?.manifest.skills.some((each) => each.name === name);
  return offered ? skillsLinkedFrom(chosen, offered).filter(isNew) : [];
}

/** Returns the config's text with the source added. If the source is there already, its `skills` list is extended. */
function configWith(source: SourceConfig, label: string, existing: DeclaredSource | undefined, text: string): string {
  if (!existing) return setProperty(text, ["sources", label], source);
  const grants = (["trust", "modules"] as const).filter((key) => source[key]);
  const granted = grants.reduce((edited, key) => setProperty(edited, ["sources", label, key], source[key]), text);
  const wanted = existing.skills?.filter((pattern) => !pattern.startsWith("!")) ?? [];
  const kept = existing.skills?.filter(
    (pattern) => !source.skills?.includes(pattern.slice(1)) || wanted.includes(pattern),
  );
  if (!source.skills || !kept) {
    if (grants.length > 0) return granted;
    throw new UsageError(
      "bad-call",
      `This is already the source "${label}". To get its latest commit, run \`skillc update ${label}\`.`,
    );
  }
  const skills = wanted.length > 0 || existing.skills?.length === 0 ? [...new Set([...kept, ...source.skills])] : kept;
  return setProperty(granted, ["sources", label, "skills"], skills.length > 0 ? skills : ["*"]);
}

export const addSource = (specifier: string, options: AddOptions) =>
  editSettings(options, async (settings) => {
    const { project, profiles, configText, lock, profilesWith, save } = settings;
    const { root } = project;
    const { source: named, location, folder, isSame, label } = await resolveSource(specifier, options, project);
    const existing = project.sources.find((each) => each.label === label);
    if (existing && !isSame(existing)) {
      const problem = `The label "${label}" is already used by another source. Choose a different one with --name.`;
      throw new UsageError("bad-call", problem);
    }
    const linked = await linkedSkills(label, named, existing, settings);
    const source = {
      ...named,
      skills: named.skills && [...named.skills, ...linked.map(({ name }) => name)],
      trust: options.trust ? await namesToTrust(label, named, existing, settings) : undefined,
    };
    const edited = await profilesWith(configWith(source, label, existing, configText));
    const { report, plans, pins, refusals, diagnostics } = await reviewSources([profiles, edited], lock, () => false);
    const additions = report.changes.filter(({ kind }) => kind === "skill-added");
    const added = new Map(additions.map((change) => [change.skill, change]));
    // Skills that are there already and lack trust can be given it one at a time.
    const own = added.size > 0 ? refusals.filter((each) => each.source === label) : [];
    if (own.length > 0) throw new CompileError(own, root);
    const saved = { ...source, git: source.git && withoutCredentials(source.git) };
    await save(pins, configWith(saved, label, existing, configText));

    const skills = offeredSkills(plans[0]);
    const gained = skills.filter(({ name }) => added.has(name));
    const commit = pins.get(label)?.commit;
    const notes = [
      ...linked.map(({ name, from }) => `Also added "${name}", since "${from}" links to it.`),
      source.trust && `Trusted, so that all their powers, keys and files reach coding agents: ${someOf(source.trust)}.`,
      saved.git !== source.git && "The URL's credentials were not saved. Give them to git through a credential helper.",
      folder &&
        !isInside(folder, repositoryOf(root) ?? root) &&
        `${location} is outside this repository, so CI and other clones will lack it. A git URL works everywhere.`,
      `Added ${withoutCredentials(location)} as the source ${label}${commit ? `, pinned at ${commit.slice(0, 12)}` : ""}. Next: skillc build`,
    ];
    return {
      root,
      label,
      report,
      skills: gained,
      /** What their lines in the catalogue cost, as `inspect` counts it. */
      tokens: gained.reduce((sum, { name }) => sum + (added.get(name)?.tokens ?? 0), 0),
      /** The skills whose powers the user must know of. */
      empowered: skills.filter(
        ({ name, source: at, powers }) =>
          powers.length > 0 && at.startsWith(`${label}:`) && (added.has(name) || options.trust),
      ),
      diagnostics: diagnostics.filter((each) => each.source === label),
      notes: notes.filter((note): note is string => Boolean(note)),
    };
  });
