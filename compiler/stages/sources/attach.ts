/** Gives each agent the skills of its sources, once they have been checked against the lock. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { choices } from "../../../runtime/nearest.js";
import { type Report, reportTo } from "../../core/diagnostics/report.js";
import { type AgentSources, listedName, type SkillSource } from "../../core/model/skill.js";
import type { DeclaredSource, OpenedSource, Pin } from "../../core/model/source.js";
import { LOCK_FILE } from "../../core/project/project.js";
import { discover } from "../discover/agent.js";
import { unshadowed } from "../discover/skills.js";
import { agentNameOf, agentsIn } from "./agents.js";
import { cachedCommit, isIntact } from "./commit-cache.js";
import { checkResolved, copiesOf, hasCopyOnDisk, selectionOf, takesOnlyForks } from "./forks.js";
import { readLock } from "./lock.js";
import { type Context, type Opened, openLocal, placeOfSource, type SourceSettings } from "./open.js";
import { openGit, urlOf } from "./open-git.js";
import { judgeTrust } from "./trust.js";

/** Whether a pin is for the source's URL and ref, which the config may have changed since. */
export const isPinOf = (source: DeclaredSource, pin: Pin | undefined): pin is Pin =>
  pin?.url === urlOf(source) && pin.ref === source.ref;

/** Returns the pins of the config's git sources, and reports every mismatch between the lock and the config. */
function lockedPins(project: SourceSettings, report: Report): Map<string, Pin> {
  const file = path.join(project.root, LOCK_FILE);
  const lock = readLock(file, report);
  const pins = new Map<string, Pin>();
  if (lock?.problem) report("invalid-lock", { file, line: lock.problem.line }, lock.problem.text);
  if (!lock || lock.problem) return pins;
  const sources = project.sources.filter(({ kind }) => kind === "git");
  for (const source of sources) {
    const pin = lock.pins.get(source.label);
    const problem = lock.pins.has(source.label) ? "has another URL or ref for" : "has no pin for";
    if (isPinOf(source, pin)) pins.set(source.label, pin);
    else report("invalid-lock", placeOfSource(source, project), `${problem} the source "${source.label}"`);
  }
  for (const label of lock.pins.keys()) {
    if (!sources.some((each) => each.label === label))
      report("invalid-lock", { file }, `pins "${label}", which is not a git source in the config`);
  }
  return pins;
}

function matchesLock(source: OpenedSource, locked: Pin, project: SourceSettings, report: Report): boolean {
  const found = (source.pin as Pin).skills;
  // The lock also has what only other profiles take.
  const names = [...found.keys(), ...(source.isPerProfile ? [] : locked.skills.keys())];
  const name = names.find((each) => found.get(each) !== locked.skills.get(each));
  if (name === undefined) return true;
  const [cached, place] = [cachedCommit(locked.commit), placeOfSource(source, project)];
  const skill = `the skill "${name}" of "${source.label}"`;
  if (!isIntact(cached)) report("changed-cache", place, source.label, cached.folder);
  else if (!locked.skills.has(name)) report("invalid-lock", place, `lacks ${skill}`);
  else if (!found.has(name)) report("invalid-lock", place, `has ${skill}, which the config does not ask for`);
  else {
    const fix = `One of the two was edited. Delete ${cached.folder}; if this remains, restore skillc.lock or run \`skillc update --keep-pins\`.`;
    report("invalid-lock", place, `and the cache differ on ${skill}`, fix);
  }
  return false;
}

function assignToAgents(opened: Opened[], root: AgentSources, { project, findings }: Context, keepsOwn: boolean): void {
  const report = reportTo(findings);
  const agents = new Map(agentsIn(root));
  for (const source of project.sources) {
    for (const name of source.agents.filter((each) => !agents.has(agentNameOf(each)))) {
      const problem = `"for": there is no subagent "${name}". ${choices(name, [...agents.keys()])}`;
      report("invalid-config", placeOfSource(source, project), problem);
    }
  }
  // A fork counts as a skill of its source, so every agent that gets the source gets the fork.
  const copies = new Set(opened.flatMap(({ copies = [] }) => copies.map(({ fork }) => fork?.replaces)));
  for (const [name, agent] of agents) {
    const own = agent.skills.filter(({ file }) => !copies.has(file));
    const taken = new Map<string, SkillSource>();
    for (const { source, skills = [] } of opened.filter((each) => each.source.agents.map(agentNameOf).includes(name))) {
      const noteHidden = (skill: SkillSource, by: SkillSource): void => {
        if (!skill.fork) source.hidden?.push({ name: skill.name, skill: listedName(skill), by: by.source });
      };
      for (const skill of unshadowed(skills, own, report, noteHidden)) {
        const other = taken.get(skill.name.toLowerCase());
        if (other) report("source-clash", placeOfSource(source, project), skill.name, other.source, skill.source);
        else taken.set(skill.name.toLowerCase(), skill);
      }
    }
    agent.skills = [...(keepsOwn ? own : []), ...taken.values()];
    if (!keepsOwn) Object.assign(agent, { instructions: [], settings: undefined });
  }
}

/** What `add` and `update` would make of the lock. */
export interface Proposal {
  /** The lock's pins, whose forks are kept. */
  pins: ReadonlyMap<string, Pin>;
  /** The commit to take of each git source, by label. Without this, each is taken as it is pinned. */
  commits?: ReadonlyMap<string, string>;
  /** By label, the forks as they would be after a merge. */
  copies?: ReadonlyMap<string, SkillSource[]>;
}

const isDetached = ({ fork }: SkillSource, pin: Pin | undefined): boolean =>
  fork !== undefined && fork.commit !== pin?.commit && !pin?.skills.has(fork.skill);

/** A profile with an agent folder of its own gets the forks of the default's, unless it has a copy itself. */
function copiesFor(
  source: DeclaredSource,
  pin: Pin,
  agent: AgentSources,
  { project, walker, gitFiles }: Context,
): SkillSource[] {
  const own = copiesOf(source, pin, agent, project.agent.path);
  const { defaultAgent } = project;
  if (!defaultAgent || own.length === pin.forks.size) return own;
  const settings = { ...project, agent: defaultAgent, skillDirs: [], readsOwnSkills: true };
  const other = discover(
    settings,
    walker.reportingTo(() => {}),
    gitFiles.disk,
  );
  return [
    ...own,
    ...copiesOf(source, pin, other, defaultAgent.path).filter(({ name }) => !own.some((each) => each.name === name)),
  ];
}

/** Opens a git source, and puts its forks in place of the skills that they are copies of. */
async function openPinned(
  declared: DeclaredSource,
  pin: Pin | undefined,
  agent: AgentSources,
  context: Context,
  proposal?: Proposal,
): Promise<Opened | undefined> {
  const { project } = context;
  const report = reportTo(context.findings);
  const commit = proposal?.commits?.get(declared.label) ?? pin?.commit;
  if (!commit) return undefined;
  const copies = proposal?.copies?.get(declared.label) ?? (pin ? copiesFor(declared, pin, agent, context) : []);
  const opened =
    pin && !proposal?.commits && takesOnlyForks(declared, pin, copies)
      ? { source: { ...declared, folder: cachedCommit(commit).files, pin: { ...pin } }, skills: [] }
      : await openGit(declared, commit, context, { locked: pin, isProposed: proposal !== undefined });
  if (!opened?.skills) return opened;
  const { source, skills } = opened as Required<Opened>;
  if (pin && !proposal && !matchesLock(source, pin, project, report)) return { source };

  const copyOf = (skill: SkillSource) => copies.find(({ fork }) => fork?.skill === listedName(skill));
  for (const skill of proposal ? [] : skills) {
    if ((copyOf(skill)?.name ?? skill.name).toLowerCase() === skill.name.toLowerCase()) continue;
    report("invalid-lock", placeOfSource(declared, project), `has the fork of "${skill.name}" under another name`);
  }
  for (const copy of proposal ? [] : copies) checkResolved(copy, report);
  const newPin = source.pin as Pin;
  const taken = copies.flatMap(({ name, fork }) =>
    fork && newPin.skills.has(fork.skill) ? [[name, fork] as const] : [],
  );
  Object.assign(newPin, { forks: new Map(taken), selection: selectionOf(declared) });
  source.bases = new Map(copies.map((copy) => [copy.source, copy.fork?.commit as string]));
  source.hidden = [];
  // A detached fork is a skill of the default agent alone.
  const reaching = copies.filter((copy) => !(project.defaultAgent && proposal && isDetached(copy, newPin)));
  if (!declared.isPerProfile)
    return { source, copies, skills: [...skills.filter((skill) => !copyOf(skill)), ...reaching] };

  // A profile takes a fork only if it chooses that skill. If it excludes the copy, upstream's must not come instead.
  const isForked = (skill: SkillSource): boolean =>
    project.profile !== undefined &&
    pin?.forks.has(skill.name) === true &&
    hasCopyOnDisk(skill.name, declared, (project.defaultAgent ?? project.agent).path);
  const mine = skills.filter((skill) => proposal?.commits || pin?.skills.has(listedName(skill)));
  const detached = proposal?.copies?.has(declared.label) ? reaching.filter((copy) => isDetached(copy, newPin)) : [];
  return {
    source,
    copies,
    skills: [...mine.flatMap((skill) => copyOf(skill) ?? (isForked(skill) ? [] : skill)), ...detached],
  };
}

/**
 * Opens the sources and adds their skills to the agent. With a `proposal` in place of the lock, the agent keeps only the
 * sources' skills, so that none of the project's own modules has to run.
 */
export async function attachSources(
  agent: AgentSources,
  context: Context,
  proposal?: Proposal,
): Promise<OpenedSource[]> {
  const { project } = context;
  const pins = proposal?.pins ?? lockedPins(project, reportTo(context.findings));
  const opened: Opened[] = [];
  for (const source of project.sources) {
    const result =
      source.kind === "git"
        ? await openPinned(source, pins.get(source.label), agent, context, proposal)
        : await openLocal(source, context);
    if (result?.skills) await judgeTrust(result.source, result.skills, context);
    // Once an update has detached a fork, its links no longer reach the source.
    for (const skill of proposal?.commits ? (result?.skills ?? []) : [])
      if (isDetached(skill, result?.source.pin)) skill.home = undefined;
    if (result) opened.push(result);
  }
  assignToAgents(opened, agent, context, !proposal);
  return opened.map(({ source }) => source);
}
