/** Reports what a target cannot express, and what a source's skill may do in a coding agent without asking. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { type AgentEntry, SKILL_FILE } from "../../../runtime/manifest.js";
import { someOf } from "../../base/text/text.js";
import type { Place, Report } from "../../core/diagnostics/report.js";
import { placeOfKey } from "../../core/diagnostics/source-text.js";
import { type BuiltSkill, skillsFrom } from "../../core/model/exposure.js";
import type { Plan } from "../../core/model/plan.js";
import { CONFIG_FILE, type Folder, type Target } from "../../core/project/project.js";
import { flatSubagents } from "./subagents.js";
import type { TargetSettings } from "./target.js";

/** What the skill may do in a coding agent without asking, each with the key that grants it. */
function grantsOf(skill: BuiltSkill): [key: string, what: string][] {
  const { allowedTools, extra } = skill.entry;
  const grants: ReturnType<typeof grantsOf> = [];
  if (allowedTools) grants.push(["allowed-tools", `use ${allowedTools.join(", ")} (allowed-tools)`]);
  if (extra?.hooks) grants.push(["hooks", "run the commands in its hooks"]);
  return grants;
}

/** Lists what Claude Code's subagent files cannot express for the subagents of `parent`, each with its folder. */
export function subagentLosses(parent: AgentEntry, sources: Folder): [folder: string, loss: string][] {
  return flatSubagents(parent, sources).flatMap(({ entry, route, folder, name }) => {
    const own = [...entry.skills, ...entry.dynamic].map((each) => each.name);
    if (!name) return [[folder.path, `the subagent "${route}", which has no name of its own in a-z, 0-9 and hyphens`]];
    if (own.length === 0) return [];
    return [[folder.path, `${someOf(own)} of the subagent "${route}", whose file holds only its static instructions`]];
  });
}

export function reportLosses(plan: Plan, project: TargetSettings, report: Report): void {
  const { manifest, sources } = plan;
  const labelsOf = (kind: Target["kind"]): string =>
    project.targets.flatMap((target) => (target.kind === kind ? target.label : [])).join(" and ");
  const lost = (kind: Target["kind"], place: Place, what: string): unknown =>
    labelsOf(kind) && report("not-in-target", place, labelsOf(kind), what);

  for (const { kind, name, source } of manifest.dynamic) {
    const what = `the dynamic ${kind} "${name}", since a coding agent has no caller to resolve it for`;
    const isOwn = !sources.some(({ label }) => source.startsWith(`${label}:`));
    lost(kind === "skill" ? "skills" : kind, { file: path.resolve(project.root, isOwn ? source : CONFIG_FILE) }, what);
  }
  for (const [file, what] of subagentLosses(manifest, project.agent)) lost("subagents", { file }, what);
  if (!labelsOf("skills")) return;

  const deferred = manifest.skills.filter((skill) => skill.deferred).map(({ name }) => name);
  if (deferred.length > 0) {
    const place = placeOfKey(path.join(project.root, CONFIG_FILE), "targets");
    lost("skills", place, `\`deferred\`, so coding agents list ${someOf(deferred)} with the other skills`);
  }
  for (const skill of skillsFrom(plan.files)(manifest, "")) {
    const source = sources.find(({ label }) => skill.entry.source.startsWith(`${label}:`));
    for (const [key, what] of source ? grantsOf(skill) : []) {
      const place = placeOfKey(skill.files.get(SKILL_FILE)?.origin as string, key);
      report("target-grants", place, labelsOf("skills"), skill.entry.name, source?.label as string, what);
    }
  }
}
