/** `skillc fork`. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../../runtime/manifest.js";
import { noSuch } from "../../../runtime/nearest.js";
import { lstatOf, namesIn } from "../../base/fs/disk.js";
import { UsageError } from "../../base/fs/errors.js";
import { relativeTo } from "../../base/fs/paths.js";
import { diffFiles } from "../../base/git/merge.js";
import { someOf } from "../../base/text/text.js";
import { rootOf, type SkillSource } from "../../core/model/skill.js";
import type { DeclaredSource, Fork, Pin } from "../../core/model/source.js";
import type { Project, ProjectOptions } from "../../core/project/project.js";
import type { Change } from "../../stages/output/change.js";
import { inTheWay } from "../../stages/output/guard.js";
import { agentsFor } from "../../stages/sources/agents.js";
import { isPinOf } from "../../stages/sources/attach.js";
import { canBeCopy, ownSkillFor, selectionOf } from "../../stages/sources/forks.js";
import { commitNamed } from "./commits.js";
import { changeOf, filtered, ignoredWrites, mergedFiles, placeIn, readCopy, staysOut } from "./copy.js";
import { withLf } from "./line-endings.js";
import { editSettings, openSettings, type Settings } from "./settings.js";
import { forkOf, openUpstreams, type Upstreams } from "./upstream.js";

export interface ForkOptions extends ProjectOptions {
  /** The commit, branch or tag that the copy was made from. The default is the pin. */
  base?: string;
}

/** A skill of a git source. It has a `copy` if it is a fork, and otherwise upstream's `skill`. */
type Named = { source: DeclaredSource; pin: Pin } & ({ copy: SkillSource } | { skill: SkillSource });

const badCall = (problem: string): UsageError => new UsageError("bad-call", problem);

/** Finds a skill by its name in the agent or in its source. The source's label and a colon may come first. */
async function findNamed(written: string, { project, lock }: Settings, upstreams: Upstreams): Promise<Named> {
  const label = project.sources.find((each) => written.startsWith(`${each.label}:`))?.label;
  const name = written.slice(label ? label.length + 1 : 0).normalize();
  const isNamed = (skill: SkillSource): boolean => skill.name === name || skill.nameInSource === name;
  const found: Named[] = [];
  const known: string[] = [];
  for (const source of project.sources.filter((each) => each.kind === "git" && each.label === (label ?? each.label))) {
    const pin = lock.pins.get(source.label);
    if (!isPinOf(source, pin))
      throw badCall(`The lock has no pin for "${source.label}". Run \`skillc update --keep-pins\`.`);
    const names = [...pin.skills.keys(), ...source.rename.values()];
    known.push(...names);
    const copy = (await upstreams.forksOf(source, pin)).find(isNamed);
    const skills = copy || !names.includes(name) ? [] : await upstreams.skillsAt(source, pin.commit, pin);
    const skill = skills.find((each) => each.name === name) ?? skills.find(isNamed);
    if (copy) found.push({ source, pin, copy });
    else if (skill) found.push({ source, pin, skill });
  }
  const [only, other] = found;
  if (only && !other) return only;
  if (other)
    throw badCall(
      `Several sources have "${name}". Give one of ${someOf(found.map(({ source }) => `${source.label}:${name}`))}.`,
    );
  throw badCall(`${noSuch("skill", name, known)} Only a skill that you take from a git source can be forked.`);
}

/** Plans the copy of a skill in the first agent that gets it, and lists the files that stay out of it. */
async function newCopy(
  { source, skill }: { source: DeclaredSource; skill: SkillSource },
  fork: Fork,
  project: Project,
  upstreams: Upstreams,
): Promise<{ place: string; change: Change; leftOut: string[] }> {
  const [agent] = agentsFor(source, upstreams.agent)[0] ?? [];
  if (agent === undefined) throw badCall(`No agent has the names in the "for" of "${source.label}".`);
  const inner = agent === "." ? [] : agent.split("/").flatMap((name) => ["subagents", name]);
  const place = placeIn(path.join(project.agent.path, ...inner, "skills"), skill.name, skill.form === "flat");
  if (lstatOf(rootOf(place)) && namesIn(rootOf(place)).length > 0) throw inTheWay(rootOf(place));
  const all = await upstreams.filesOf(source, skill.name, fork);
  const files = filtered(all, (name) => !staysOut(skill, name));
  const leftOut = [...all.keys()].filter((name) => !files.has(name));
  return { place: rootOf(place), change: changeOf(project.root, undefined, [place, files]), leftOut };
}

export const forkSkill = (written: string, options: ForkOptions) =>
  editSettings(options, async (settings) => {
    const { project, lock, save } = settings;
    const upstreams = openUpstreams(settings.profiles);
    const named = await findNamed(written, settings, upstreams);
    const { source, pin } = named;
    const { name } = "copy" in named ? named.copy : named.skill;
    const known = "copy" in named ? (pin.forks.get(name) as Fork) : forkOf(named.skill, pin.commit);
    const fork = { ...known, commit: options.base ? await commitNamed(options.base, source, project) : known.commit };
    if (options.base && !(await upstreams.filesOf(source, name, fork)).has(SKILL_FILE))
      throw badCall(`${options.base} has no skill at ${fork.path || "its top"}.`);

    const own = ownSkillFor(name, source, upstreams.agent);
    if (own && !canBeCopy(own, project.agent.path))
      throw badCall(
        `${own.source} hides this skill, and only Markdown in the agent folder can be a fork. Move or rename it.`,
      );
    const made = "skill" in named && !own ? await newCopy(named, fork, project, upstreams) : undefined;
    const forks = new Map(pin.forks).set(name, fork);
    const pins = new Map(lock.pins).set(source.label, {
      ...pin,
      forks,
      selection: "copy" in named ? pin.selection : selectionOf(source),
    });
    await save(pins, undefined, made ? [made.change] : []);
    return {
      skill: name,
      source: source.label,
      commit: fork.commit,
      path: relativeTo(project.root, made?.place ?? rootOf(own as SkillSource)),
      status: "copy" in named ? "kept" : made ? "copied" : "adopted",
      leftOut: made?.leftOut ?? [],
      ignored: made ? ignoredWrites(made.change) : [],
      root: project.root,
    } as const;
  });

/** Returns a patch from the base of a fork to its copy. Line endings do not count. */
export async function diffFork(written: string, options: ProjectOptions): Promise<string> {
  const settings = await openSettings(options);
  const upstreams = openUpstreams(settings.profiles);
  const named = await findNamed(written, settings, upstreams);
  if (!("copy" in named)) throw badCall(`"${written}" is not a fork. Run \`skillc fork ${written}\` first.`);
  const { source, copy } = named;
  const base = await upstreams.filesOf(source, copy.name, copy.fork as Fork);
  const ours = readCopy(copy);
  // This also keeps a secret that lies in the folder from being printed.
  const isCompared = mergedFiles(copy, base, ours);
  return diffFiles(withLf(filtered(base, isCompared)), withLf(filtered(ours, isCompared)));
}
