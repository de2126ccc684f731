/** Reports what a target cannot express, and what an untrusted skill may not bring there. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import type { AgentEntry, SkillEntry } from "../../../runtime/manifest.js";
import { someOf } from "../../base/text/text.js";
import type { Place, Report } from "../../core/diagnostics/report.js";
import { placeOfKey } from "../../core/diagnostics/source-text.js";
import { isGitTemplate, isSkillSignature } from "../../core/model/names.js";
import type { Plan } from "../../core/model/plan.js";
import { CONFIG_FILE, type Folder, type Target } from "../../core/project/project.js";
import { checkListings } from "./limits.js";
import { inTargetForm, targetSkills } from "./skills.js";
import { clashAmong, flatSubagents, modelOf } from "./subagents.js";
import type { TargetSettings } from "./target.js";
import { describeWithheld, distrustOf, refusePowers, withKnownOnly } from "./untrusted.js";

/** Lists what Claude Code's subagent files cannot express for the subagents of `parent`, each with its folder. */
export function subagentLosses(parent: AgentEntry, sources: Folder): [folder: string, loss: string][] {
  return flatSubagents(parent, sources).flatMap(({ entry, route, folder, name }) => {
    const own = [...entry.skills, ...entry.dynamic].map((each) => each.name);
    if (!name) return [[folder.path, `the subagent "${route}", which has no name of its own in a-z, 0-9 and hyphens`]];
    const losses = [
      own.length > 0 &&
        `the skills and dynamic modules of the subagent "${route}" (${someOf(own)}), whose file holds only its static instructions`,
      entry.model !== modelOf(entry) &&
        `the model of the subagent "${route}", since Claude Code does not know it by that name`,
    ];
    return losses.filter((loss) => loss !== false).map((loss): [string, string] => [folder.path, loss]);
  });
}

/** Describes the files that cannot go into a folder that git tracks. */
export const templateLosses = (skills: SkillEntry[]): string[] =>
  skills.flatMap(({ name, files }) =>
    files.flatMap((file) =>
      isGitTemplate(file.path) ? `${file.path} of the skill "${name}", on which git would act there` : [],
    ),
  );

export function signatureLosses(skills: SkillEntry[]): string[] {
  const signatures = skills.flatMap(({ name, files }) =>
    files.flatMap((file) => (isSkillSignature(file.path) ? `${name}/${file.path}` : [])),
  );
  return signatures.length > 0
    ? [`${someOf(signatures)}, since a signature does not fit a SKILL.md that is written anew`]
    : [];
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
  const clash = labelsOf("subagents") && clashAmong(manifest);
  if (clash)
    report(
      "invalid-target",
      placeOfKey(path.join(project.root, CONFIG_FILE), "targets"),
      labelsOf("subagents"),
      `cannot be written: ${clash}`,
      "Rename one of them.",
    );
  if (!labelsOf("skills")) return;

  checkListings(manifest, project.targets, project.root, report);
  for (const loss of [...templateLosses(manifest.skills), ...signatureLosses(manifest.skills)])
    lost("skills", placeOfKey(path.join(project.root, CONFIG_FILE), "targets"), loss);
  const deferred = manifest.skills.filter((skill) => skill.deferred).map(({ name }) => name);
  if (deferred.length > 0) {
    const place = placeOfKey(path.join(project.root, CONFIG_FILE), "targets");
    lost("skills", place, `\`deferred\`, so coding agents list ${someOf(deferred)} with the other skills`);
  }
  for (const [name, skill] of sources.length > 0 ? targetSkills(plan) : []) {
    const label = distrustOf(plan, skill.entry);
    if (!label) continue;
    refusePowers(name, inTargetForm(skill, name), { label, destination: labelsOf("skills") }, report);
    const withheld = withKnownOnly(skill).lost;
    const place = withheld.length > 0 && placeOfKey(path.join(project.root, CONFIG_FILE), label);
    if (place) lost("skills", place, describeWithheld(skill.entry, withheld));
  }
}
