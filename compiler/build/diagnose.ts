/** Turns findings into diagnostics, by a project's `rules` and `ignore`. */

import { path } from "../../runtime/adapters/node-builtins.js";
import { everyAgent, SKILL_FILE } from "../../runtime/manifest.js";
import { relativeTo } from "../base/fs/paths.js";
import { type Diagnostic, nameOfFile, toDiagnostics } from "../core/diagnostics/diagnostic.js";
import type { Finding } from "../core/diagnostics/report.js";
import type { Plan } from "../core/model/plan.js";
import type { Glob, Project } from "../core/project/project.js";

/** Maps the folder of each packaged skill, and the file of any other skill, to the skill's name. */
function skillNames({ manifest, files }: Plan, root: string): Map<string, string> {
  const names = new Map<string, string>();
  for (const { agent } of everyAgent(manifest))
    for (const { name, source } of agent.dynamic) names.set(path.resolve(root, source), name);
  for (const file of files) {
    const [, name, rest] = /^(?:subagents\/[^/]+\/)*skills\/([^/]+)\/(.*)/.exec(file.path) ?? [];
    if (!name || rest !== SKILL_FILE || !file.origin) continue;
    names.set(/[/\\]skill\.md$/i.test(file.origin) ? path.dirname(file.origin) : file.origin, name);
  }
  return names;
}

const withParents = (file: string): string[] =>
  path.dirname(file) === file ? [] : [file, ...withParents(path.dirname(file))];

/** Returns a function that lists the entries of `ignore` that match a finding. */
export function ignoreMatcher({ ignore, root }: Project, plan: Plan | undefined): (finding: Finding) => Glob[] {
  const names = plan && ignore.size > 0 ? skillNames(plan, root) : undefined;
  return ({ code, file }) => {
    const globs = ignore.get(code);
    if (!globs) return [];
    const skill = withParents(file).flatMap((each) => names?.get(each) ?? [])[0];
    const paths = [nameOfFile(file, root, plan?.sources).file, relativeTo(root, file)];
    const candidates = paths.flatMap((each) => withParents(each.normalize())).concat(skill ?? []);
    return globs.filter(({ matches }) => candidates.some((each) => matches(each)));
  };
}

export function diagnose(findings: readonly Finding[], project: Project, plan: Plan | undefined): Diagnostic[] {
  const ignoresFor = ignoreMatcher(project, plan);
  const inForks = new Set(findings.flatMap(({ code, file }) => (code === "fork-conflict" ? file : [])));
  const isRepeat = ({ code, file }: Finding): boolean => code === "merge-conflict" && inForks.has(file);
  const kept = findings.filter((finding) => ignoresFor(finding).length === 0 && !isRepeat(finding));
  return toDiagnostics(kept, project.root, project.rules, plan?.sources);
}
