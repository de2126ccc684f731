import { path } from "../../../runtime/adapters/node-builtins.js";
import { UsageError } from "../../base/fs/errors.js";
import { isInside, repositoryOf } from "../../base/fs/paths.js";
import { fullGitUrl, isLocalPath, withoutCredentials } from "../../base/git/git-url.js";
import { CompileError } from "../../core/diagnostics/diagnostic.js";
import type { DeclaredSource } from "../../core/model/source.js";
import type { SourceConfig } from "../../core/project/config.js";
import { CONFIG_FILE, type Project, type ProjectOptions } from "../../core/project/project.js";
import { setProperty } from "./edit-config.js";
import { chooseCommits, planSources, reviewSources } from "./review.js";
import { editSettings, openSettings } from "./settings.js";
import { labelFor, sourceNamedBy } from "./specifier.js";

export interface AddOptions extends ProjectOptions {
  skill?: string[];
  ref?: string;
  dir?: string;
  /** The source's label. */
  name?: string;
}

const normalizeLocation = (location: string): string =>
  withoutCredentials(fullGitUrl(location)).replace(/(\.git)?\/?$/, "");

function resolveSource(specifier: string, { ref, dir, skill, name }: AddOptions, { root, sources }: Project) {
  const named = sourceNamedBy(specifier, root);
  const source = { ...named, ref: ref ?? named.ref, dir: dir ?? named.dir, skills: skill };
  const location = (source.git ?? source.package ?? source.path) as string;
  const isSame = (other: DeclaredSource): boolean =>
    normalizeLocation(other.location) === normalizeLocation(location) &&
    other.ref === (source.ref ?? other.ref) &&
    other.dir === (source.dir ?? other.dir);
  const folder = source.path !== undefined || isLocalPath(location) ? path.resolve(root, location) : undefined;
  const label = name ?? sources.find(isSame)?.label ?? labelFor(folder ?? location);
  return { source, location, folder, isSame, label };
}

/** Lists the skills that a source offers, even if some of them would not build. */
export async function listSource(specifier: string, options: AddOptions) {
  const { project, projectWith } = await openSettings(options);
  const { source, label } = resolveSource(specifier, options, project);
  // Point the agent folder at a file, so that none of the project's own skills can shadow the source's.
  const agent = { ...project.agent, path: path.join(project.root, CONFIG_FILE) };
  const alone = { ...(await projectWith(JSON.stringify({ sources: { [label]: source } }))), agent, skillDirs: [] };
  const { plan, errors } = await planSources(alone, await chooseCommits(alone, { pins: new Map() }, () => true));
  const skills = plan.manifest.skills.map(({ name, description, source }) => ({ name, description, source }));
  if (skills.length === 0) throw new CompileError(errors, project.root);
  return { skills, diagnostics: errors, root: project.root };
}

/** Returns the config's text with the source added. If the source is there already, its `skills` list is extended. */
function configWith(source: SourceConfig, label: string, existing: DeclaredSource | undefined, text: string): string {
  if (!existing) return setProperty(text, ["sources", label], source);
  const wanted = existing.skills?.filter((pattern) => !pattern.startsWith("!")) ?? [];
  const kept = existing.skills?.filter(
    (pattern) => !source.skills?.includes(pattern.slice(1)) || wanted.includes(pattern),
  );
  if (!source.skills || !kept) {
    throw new UsageError(
      "bad-call",
      `This is already the source "${label}". To get its latest commit, run \`skillc update ${label}\`.`,
    );
  }
  const skills = wanted.length > 0 ? [...new Set([...kept, ...source.skills])] : kept;
  return setProperty(text, ["sources", label, "skills"], skills.length > 0 ? skills : ["*"]);
}

export const addSource = (specifier: string, options: AddOptions) =>
  editSettings(options, async ({ project, configText, lock, projectWith, save }) => {
    const { root } = project;
    const { source, location, folder, isSame, label } = resolveSource(specifier, options, project);
    const existing = project.sources.find((each) => each.label === label);
    if (existing && !isSame(existing)) {
      const problem = `The label "${label}" is already used by another source. Choose a different one with --name.`;
      throw new UsageError("bad-call", problem);
    }
    const edited = await projectWith(configWith(source, label, existing, configText));
    const { report, skills, pins, diagnostics } = await reviewSources([project, edited], lock, () => false);
    const saved = { ...source, git: source.git && withoutCredentials(source.git) };
    await save(pins, configWith(saved, label, existing, configText));

    const added = new Set(report.changes.flatMap(({ kind, skill }) => (kind === "skill-added" ? skill : [])));
    const commit = pins.get(label)?.commit;
    const notes = [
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
      skills: skills.filter(({ name }) => added.has(name)),
      diagnostics: diagnostics.filter((each) => each.source === label),
      notes: notes.filter((note): note is string => Boolean(note)),
    };
  });
