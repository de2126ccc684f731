/** Gives each agent the skills of its sources, once they have been checked against the lock. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { choices } from "../../../runtime/nearest.js";
import { type Report, reportTo } from "../../core/diagnostics/report.js";
import type { AgentSources, SkillSource } from "../../core/model/skill.js";
import type { DeclaredSource, OpenedSource, Pin } from "../../core/model/source.js";
import { LOCK_FILE } from "../../core/project/project.js";
import { unshadowed } from "../discover/skills.js";
import { cachedCommit, isIntact } from "./commit-cache.js";
import { readLock } from "./lock.js";
import { type Context, type Opened, openGit, openLocal, placeOfSource, type SourceSettings, urlOf } from "./open.js";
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
  const name = [...found.keys(), ...locked.skills.keys()].find((each) => found.get(each) !== locked.skills.get(each));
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

const agentsIn = (agent: AgentSources, name = "."): [string, AgentSources][] => [
  [name, agent],
  ...agent.subagents.flatMap((sub) => agentsIn(sub, path.posix.join(name, sub.name))),
];

function assignToAgents(opened: Opened[], root: AgentSources, { project, findings }: Context, keepsOwn: boolean): void {
  const report = reportTo(findings);
  const agents = new Map(agentsIn(root));
  const normalizeName = (name: string): string => path.posix.join(name.normalize(), ".");
  for (const source of project.sources) {
    for (const name of source.agents.filter((each) => !agents.has(normalizeName(each)))) {
      const problem = `"for": there is no subagent "${name}". ${choices(name, [...agents.keys()])}`;
      report("invalid-config", placeOfSource(source, project), problem);
    }
  }
  for (const [name, agent] of agents) {
    const taken = new Map<string, SkillSource>();
    for (const { source, skills = [] } of opened.filter((each) =>
      each.source.agents.map(normalizeName).includes(name),
    )) {
      for (const skill of unshadowed(skills, agent.skills, report)) {
        const other = taken.get(skill.name.toLowerCase());
        if (other) report("source-clash", placeOfSource(source, project), skill.name, other.source, skill.source);
        else taken.set(skill.name.toLowerCase(), skill);
      }
    }
    agent.skills = [...(keepsOwn ? agent.skills : []), ...taken.values()];
    if (!keepsOwn) Object.assign(agent, { instructions: [], settings: undefined });
  }
}

/**
 * Opens the sources and adds their skills to the agent. `add` and `update` pass `commits` in place of the lock. The
 * agent then keeps only the sources' skills, so that none of the project's own modules has to run.
 */
export async function attachSources(
  agent: AgentSources,
  context: Context,
  commits?: ReadonlyMap<string, string>,
): Promise<OpenedSource[]> {
  const { project } = context;
  const report = reportTo(context.findings);
  const pins = commits ? undefined : lockedPins(project, report);
  const opened: Opened[] = [];
  for (const source of project.sources) {
    const pin = pins?.get(source.label);
    const commit = commits?.get(source.label) ?? pin?.commit;
    const result =
      source.kind !== "git"
        ? await openLocal(source, context)
        : commit && (await openGit(source, commit, context, !commits));
    if (!result) continue;
    if (result.skills) await judgeTrust(result.source, result.skills, context);
    const isAsLocked = !pin || !result.skills || matchesLock(result.source, pin, project, report);
    opened.push(isAsLocked ? result : { source: result.source });
  }
  assignToAgents(opened, agent, context, !commits);
  return opened.map(({ source }) => source);
}
