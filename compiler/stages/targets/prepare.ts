/** Checks every target before any is written, so that an error in one leaves all of them unchanged. */

import { nameOfFile } from "../../core/diagnostics/diagnostic.js";
import type { Report } from "../../core/diagnostics/report.js";
import type { Plan } from "../../core/model/plan.js";
import type { Project } from "../../core/project/project.js";
import { prepareFolder } from "./folder.js";
import { prepareMarkdown } from "./markdown.js";
import { placeTargets, withoutLinked } from "./places.js";
import { skillFiles } from "./skills.js";
import { subagentFiles } from "./subagents.js";
import type { PreparedTarget, TargetOptions } from "./target.js";

export function prepareTargets(plan: Plan, project: Project, options: TargetOptions, report: Report): PreparedTarget[] {
  const nameOf = (file: string): string => nameOfFile(file, project.root, plan.sources).file;
  const context = { ...options, project, report, nameOf };
  let skills: Plan["files"] | undefined;
  const targets = placeTargets(plan, project, report);
  return targets.flatMap((target) => {
    if (target.kind === "instructions") return prepareMarkdown(target, plan.manifest, context) ?? [];
    if (target.kind === "subagents") return prepareFolder(target, subagentFiles(plan.manifest, project.agent), context);
    skills ??= skillFiles(plan);
    return prepareFolder(target, withoutLinked(skills, target, targets), context);
  });
}
