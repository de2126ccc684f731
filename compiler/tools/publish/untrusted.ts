import type { AgentEntry } from "../../../runtime/manifest.js";
import type { Compiled } from "../../build/compile.js";
import { diagnose } from "../../build/diagnose.js";
import { CompileError, passes } from "../../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../../core/diagnostics/report.js";
import { skillsFrom } from "../../core/model/exposure.js";
import { plannedContent } from "../../core/model/plan.js";
import { describeWithheld, distrustOf, refusePowers, withKnownOnly } from "../../stages/targets/untrusted.js";
import type { ExportedSkill } from "./export-form.js";

/**
 * A plugin is read by coding agents, so it takes of an untrusted skill only what a target does. This throws if such a
 * skill has a power, removes its withheld files, and returns what it has left out.
 */
export function restrictUntrusted(
  skills: ExportedSkill[],
  { agent, folder }: { agent: AgentEntry; folder: string },
  { plan, project }: Compiled,
): string[] {
  const built = new Map(skillsFrom(plan.files)(agent, folder).map((skill) => [skill.entry.name, skill]));
  const findings: Finding[] = [];
  const losses = skills.flatMap((skill) => {
    const own = built.get(skill.info.name);
    const label = own && distrustOf(plan, own.entry);
    if (!label) return [];
    const files = new Map(
      skill.files.map(({ path, bytes }) => [path, plannedContent(path, bytes, own.files.get(path)?.origin)]),
    );
    // The portable form has moved every key that the specification lacks into `metadata`.
    const exported = { entry: { ...own.entry, extra: {} }, files };
    refusePowers(skill.name, exported, { label, destination: "the plugin" }, reportTo(findings));
    const { lost } = withKnownOnly(exported);
    skill.files = skill.files.filter(({ path }) => !lost.includes(path));
    return lost.length > 0 ? describeWithheld(own.entry, lost) : [];
  });
  const diagnostics = diagnose(findings, project, plan);
  if (!passes(diagnostics)) throw new CompileError(diagnostics, project.root);
  return losses;
}
