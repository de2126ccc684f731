/** Gathers an agent's cases: those of its evals.yaml, and those that its skills bring. */

import { fs } from "../../../runtime/adapters/node-builtins.js";
import type { Agent, Session, TurnOptions } from "../../../runtime/api.js";
import type { AgentEntry } from "../../../runtime/manifest.js";
import type { Compiled } from "../../build/compile.js";
import { failureOf, nameOfFile } from "../../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../../core/diagnostics/report.js";
import { skillsFrom } from "../../core/model/exposure.js";
import { evalsFile } from "../../core/project/source-places.js";
import { type Case, knownSkills, readCases } from "./cases.js";
import { nearlyEvals, readSkillCases, SKILL_EVALS } from "./skill-cases.js";

export interface Suite {
  /** Relative to the project folder. */
  file: string;
  /** Who wrote it: the project for its agent, or a skill's author, who may be outside the project. */
  of: "agent" | "skill" | "source";
  cases: Case[];
}

export const sessionsOf =
  (agent: Agent, caller: TurnOptions) =>
  ({ auth = caller.auth, channel = caller.channel }: Case): Promise<Session> =>
    agent.session({ ...caller, auth, channel });

/** Throws if a file of the user's own is wrong. `note` is told of a source's, which the user cannot mend. */
export async function suitesOf(
  { plan, project }: Compiled,
  { agent, folder, names }: { agent: AgentEntry; folder: string; names: string[] },
  sessionFor: (test: Case) => Promise<Session>,
  { note, tags }: { note(text: string): void; tags?: string[] },
): Promise<Suite[]> {
  const findings: Finding[] = [];
  const nameOf = (file: string) => nameOfFile(file, project.root, plan.sources);
  const suites: Suite[] = [];
  const file = evalsFile(project, names);
  if (fs.existsSync(file)) {
    const cases = await readCases(file, (all) => knownSkills(all, sessionFor, agent.dynamic), reportTo(findings));
    suites.push({ file: nameOf(file).file, of: "agent", cases });
  }
  const byName = new Map([
    ...agent.skills.map((skill) => [skill.alias, skill] as const),
    ...agent.skills.map((skill) => [skill.name, skill] as const),
  ]);
  for (const { entry, files } of skillsFrom(plan.files)(agent, folder)) {
    const origin = files.get(SKILL_EVALS)?.copyOf && files.get(SKILL_EVALS)?.origin;
    const misnamed = !files.has(SKILL_EVALS) && nearlyEvals(files.keys());
    if (misnamed) note(`warning: ${misnamed} of "${entry.name}" is not read. Did you mean ${SKILL_EVALS}?`);
    if (!origin || tags?.includes(entry.name) === false) continue;
    const { file, isOutside } = nameOf(origin);
    const own: Finding[] = [];
    const cases = readSkillCases(origin, entry, (name) => byName.get(name), reportTo(isOutside ? own : findings));
    if (own[0]) note(`warning: ${file}: ${own[0].message}`);
    suites.push({ file, of: isOutside ? "source" : "skill", cases });
  }
  if (findings.length > 0) throw failureOf(findings, project.root);
  return suites;
}
