/** What `add` and `update` would change for the model. Nothing here writes to the project. */

import { everyAgent, type SkillEntry } from "../../../runtime/manifest.js";
import { diagnose } from "../../build/diagnose.js";
import { planProject } from "../../build/plan.js";
import { CompileError, type Diagnostic, toDiagnostics } from "../../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../../core/diagnostics/report.js";
import { ACCEPT_DAMAGE } from "../../core/model/damage.js";
import { skillsFrom } from "../../core/model/exposure.js";
import type { Plan } from "../../core/model/plan.js";
import { type Power, powersIn } from "../../core/model/powers.js";
import type { DeclaredSource, Pin } from "../../core/model/source.js";
import type { Project } from "../../core/project/project.js";
import { isPinOf } from "../../stages/sources/attach.js";
import type { Lock } from "../../stages/sources/lock.js";
import { urlOf, withRemote } from "../../stages/sources/open.js";
import { latestOf, type Remote, resolveRef } from "../../stages/sources/remote.js";
import { lintPlan } from "../lint/lint.js";
import type { DiffReport, Uncertainty } from "../review/change.js";
import { compareBuilds } from "../review/compare.js";
import { policyOf } from "../review/policy.js";

export interface OfferedSkill extends Pick<SkillEntry, "name" | "description" | "source"> {
  powers: Power[];
}

export function offeredSkills({ manifest, files }: Plan): OfferedSkill[] {
  const skillsOf = skillsFrom(files);
  const all = everyAgent(manifest).flatMap(({ agent, folder }) => skillsOf(agent, folder));
  return [...new Map(all.map((skill) => [skill.entry.source, skill])).values()].map(({ entry, files: own }) => {
    const { name, description, source } = entry;
    return { name, description, source, powers: powersIn(name, own) };
  });
}

export interface SourceReview {
  report: DiffReport;
  /** The skills that all the sources would give the agent and its subagents. */
  skills: OfferedSkill[];
  /** The errors about powers that are not trusted. The change cannot be saved while there are any. */
  refusals: Diagnostic[];
  /** The new lock. */
  pins: Map<string, Pin>;
  /** The build and lint diagnostics of the sources after the change. */
  diagnostics: Diagnostic[];
}

interface PlannedSources {
  plan: Plan;
  errors: Diagnostic[];
  /** Runs lint, and returns its diagnostics together with the build's. */
  lint(): Diagnostic[];
}

/** Plans only the sources' skills. Diagnostics about the project's own files are left out. */
export async function planSources(project: Project, commits: ReadonlyMap<string, string>): Promise<PlannedSources> {
  const findings: Finding[] = [];
  const plan = (await planProject({ ...project, bundle: false }, findings, { commits })) as Plan;
  const ofSources = (): Diagnostic[] =>
    diagnose(findings, project, plan).filter(({ source, file }) => source || /^skillc\./.test(file));
  function lint(): Diagnostic[] {
    lintPlan(plan, project, reportTo(findings));
    return ofSources();
  }
  return { plan, errors: ofSources().filter(({ severity }) => severity === "error"), lint };
}

/**
 * Chooses each git source's commit: its pin, or the newest if it has none or `shouldUpdate`. Where a merge has left two
 * pins, the later is kept, and replaces the other in `pins`. Throws if a remote fails.
 */
export async function chooseCommits(
  project: Project,
  { pins, rivals }: Lock,
  shouldUpdate: (label: string) => boolean,
): Promise<Map<string, string>> {
  const findings: Finding[] = [];
  const commits = new Map<string, string>();
  for (const source of project.sources.filter(({ kind }) => kind === "git")) {
    const { label, ref } = source;
    const kept = [pins.get(label), ...(rivals?.get(label) ?? [])].filter((pin) => isPinOf(source, pin));
    const ids = shouldUpdate(label) ? [] : kept.map((pin) => pin.commit);
    const ask = (remote: Remote) => (ids.length > 0 ? latestOf(remote, ids, ref) : resolveRef(remote, ref));
    const commit = ids.length === 1 ? ids[0] : await withRemote(source, project, reportTo(findings), ask);
    if (!commit) continue;
    commits.set(label, commit);
    if (ids.length > 0) pins.set(label, kept[ids.indexOf(commit)] as Pin);
  }
  if (findings.length > 0) throw new CompileError(toDiagnostics(findings, project.root), project.root);
  return commits;
}

/** Plans the sources as the lock has them, even if the config has been edited since. */
async function planLocked(
  project: Project,
  pins: ReadonlyMap<string, Pin>,
): Promise<{ plan: Plan; uncertain: Uncertainty[] }> {
  const sources = project.sources.flatMap((source): DeclaredSource[] => {
    const pin = pins.get(source.label);
    if (source.kind !== "git") return [source];
    if (!pin?.skills.size) return [];
    const rename = new Map([...source.rename].filter(([from]) => pin.skills.has(from) || from.includes("/")));
    const location = pin.url === urlOf(source) ? source.location : pin.url;
    return [{ ...source, location, ref: pin.ref, skills: [...pin.skills.keys()], rename }];
  });
  const commits = new Map([...pins].map(([label, { commit }]) => [label, commit]));
  const rules = { ...project.rules, ...ACCEPT_DAMAGE };
  const { plan, errors } = await planSources({ ...project, sources, rules }, commits);
  const remedy = "Its skills are shown as new, and any that it has lost are not shown.";
  const uncertain = errors.map(({ file, message }) => ({
    input: file,
    cause: `The earlier pin cannot be built. ${message}`,
    remedy,
  }));
  return { plan, uncertain };
}

/** Compares the sources before and after a change. Throws a `CompileError` if the new ones do not build. */
export async function reviewSources(
  [before, after]: [Project, Project],
  lock: Lock,
  shouldUpdate: (label: string) => boolean,
): Promise<SourceReview> {
  const { plan, errors, lint } = await planSources(after, await chooseCommits(after, lock, shouldUpdate));
  if (errors.some(({ code }) => code !== "target-grants")) throw new CompileError(errors, after.root);
  const old = await planLocked(before, lock.pins);
  return {
    report: await compareBuilds(old.plan, plan, { uncertain: old.uncertain, policy: policyOf(after, plan) }),
    skills: offeredSkills(plan),
    refusals: errors,
    pins: new Map(plan.sources.flatMap(({ label, pin }) => (pin ? [[label, pin] as const] : []))),
    diagnostics: lint(),
  };
}
