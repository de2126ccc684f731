/** What a project's config says about the level of a change. */

import type { SkillEntry } from "../../../runtime/manifest.js";
import { isKnownKey } from "../../core/model/keys.js";
import type { Plan } from "../../core/model/plan.js";
import { type Project, skillTargets } from "../../core/project/project.js";
import { INSTRUCTIONS, protects } from "../../core/project/protect.js";
import { distrustOf } from "../../stages/targets/untrusted.js";
import type { Fact } from "./change.js";
import { isKnownHost } from "./hosts.js";

export interface Policy extends Pick<Project, "protect" | "knownHosts"> {
  /** Whether a target gets a key of one of the root agent's skills. */
  reachesTarget(skill: SkillEntry, key: string): boolean;
  /** Whether each of the user's own skills needs another version when it changes. */
  requireBump?: boolean;
}

export const NO_POLICY: Policy = { protect: [], knownHosts: [], reachesTarget: () => false };

/** Without `plan`, every skill counts as trusted, so that all its keys reach the targets. */
export function policyOf(project: Project, plan: Pick<Plan, "sources"> = { sources: [] }): Policy {
  const { protect, knownHosts } = project;
  // People install a library's skills into coding agents as they are.
  const hasTarget = project.isLibrary || skillTargets(project).length > 0;
  return {
    protect,
    knownHosts,
    reachesTarget: (skill, key) => hasTarget && (isKnownKey(key) || !distrustOf(plan, skill)),
  };
}

/** `names` are what the facts are about: a skill by its old and new names, or else the instructions. */
export function withProtection(
  facts: Fact[],
  { protect }: Policy,
  subagents: string[],
  names = [INSTRUCTIONS],
): Fact[] {
  const isProtected = (): boolean =>
    protect.some((glob) => names.some((name) => subagents.some((subagent) => protects(glob, name, subagent))));
  if (facts.length === 0 || !isProtected()) return facts;
  return facts.map((fact) => ({ ...fact, reasons: [...(fact.reasons ?? []), "protected"] }));
}

export const withoutKnownHosts = (fact: Fact, { knownHosts }: Policy): Fact => ({
  ...fact,
  hosts: fact.hosts?.filter((host) => !isKnownHost(host, knownHosts)),
});
