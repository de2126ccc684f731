import { nameOfFile } from "../../core/diagnostics/diagnostic.js";
import type { Report } from "../../core/diagnostics/report.js";
import type { Plan } from "../../core/model/plan.js";
import type { Target } from "../../core/project/project.js";
import type { Change } from "../output/change.js";
import { prepareFolder } from "./folder.js";
import { prepareMarkdown } from "./markdown.js";
import { type PlacedTarget, placeTargets, withoutLinked } from "./places.js";
import { skillFiles } from "./skills.js";
import { subagentFiles } from "./subagents.js";
import type { TargetOptions, TargetSettings } from "./target.js";

/** Returns the change for each target, by its label. */
export function prepareTargets(
  plan: Plan,
  project: TargetSettings,
  { former, ...options }: TargetOptions & { former: Target[] },
  report: Report,
): Map<string, Change> {
  const nameOf = (file: string): string => nameOfFile(file, project.root, plan.sources).file;
  const context = { ...options, project, report, nameOf };
  let skills: Plan["files"] | undefined;
  const targets = placeTargets(plan, project, former, report);
  function prepare(target: PlacedTarget): Change | undefined {
    const { kind, isFormer } = target;
    if (isFormer && !options.check) report("target-removed", { file: target.path }, target.label);
    if (kind === "instructions") return prepareMarkdown(target, isFormer ? undefined : plan.manifest, context);
    if (isFormer) return prepareFolder(target, undefined, context);
    if (kind === "subagents") return prepareFolder(target, subagentFiles(plan.manifest, project.agent), context);
    skills ??= skillFiles(plan);
    return prepareFolder(target, withoutLinked(skills, target, targets), context);
  }
  const changes = targets.map((target) => [target.label, prepare(target)] as const);
  return new Map(changes.filter((pair): pair is [string, Change] => pair[1] !== undefined));
}
