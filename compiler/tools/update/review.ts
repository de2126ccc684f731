/** What `add` and `update` would change for the model. Nothing here writes to the project. */

import { everyAgent, type SkillEntry } from "../../../runtime/manifest.js";
import { relativeTo } from "../../base/fs/paths.js";
import { joinProfiles } from "../../build/compile.js";
import { diagnose } from "../../build/diagnose.js";
import { planProject } from "../../build/plan.js";
import { CODES } from "../../core/diagnostics/codes.js";
import { CompileError, type Diagnostic, nameOfFile } from "../../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../../core/diagnostics/report.js";
import { ACCEPT_DAMAGE } from "../../core/model/damage.js";
import { skillsFrom } from "../../core/model/exposure.js";
import type { Plan } from "../../core/model/plan.js";
import { type Power, powersIn } from "../../core/model/powers.js";
import type { DeclaredSource, Pin } from "../../core/model/source.js";
import type { Profiles } from "../../core/project/load.js";
import { LOCK_FILE, nameOfProfile, type Project, skillTargets } from "../../core/project/project.js";
import type { Proposal } from "../../stages/sources/attach.js";
import { selectionOf } from "../../stages/sources/forks.js";
import type { Lock } from "../../stages/sources/lock.js";
import { urlOf } from "../../stages/sources/open-git.js";
import { targetSkills } from "../../stages/targets/skills.js";
import { withKnownOnly } from "../../stages/targets/untrusted.js";
import { lintPlan } from "../lint/lint.js";
import type { DiffReport, Fact, Uncertainty } from "../review/change.js";
import { compareBuilds } from "../review/compare.js";
import { joinProfileReports } from "../review/once.js";
import { policyOf } from "../review/policy.js";
import { chooseCommits } from "./commits.js";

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
  /** What the sources would give the agent and its subagents, in the default build and then in each profile. */
  plans: [Plan, ...Plan[]];
  /** The errors about powers that are not trusted. The change cannot be saved while there are any. */
  refusals: Diagnostic[];
  /** The new lock. */
  pins: Map<string, Pin>;
  /** The build and lint diagnostics of the sources after the change. */
  diagnostics: Diagnostic[];
}

interface PlannedSources {
  plan: Plan;
  diagnostics: Diagnostic[];
  errors: Diagnostic[];
  /** The errors in the files of forks, which the user can mend. They are not among `errors`. */
  forkErrors: Diagnostic[];
  /** Runs lint, and returns its diagnostics together with the build's. */
  lint(): Diagnostic[];
}

/** Plans only the sources' skills and their forks. Diagnostics about the project's other files are left out. */
export async function planSources(project: Project, proposal: Proposal): Promise<PlannedSources> {
  const findings: Finding[] = [];
  const plan = (await planProject({ ...project, bundle: false }, findings, { proposal })) as Plan;
  const forks = plan.sources.flatMap(({ label, bases }) =>
    [...(bases?.keys() ?? [])].map((main) => ({ label, prefix: main.replace(/(?<=\/)skill\.md$/i, "") })),
  );
  const settingFiles = [...project.configFiles.map((file) => relativeTo(project.root, file)), LOCK_FILE];
  const ofSources = (): Diagnostic[] =>
    diagnose(findings, project, plan).flatMap(({ line, column, excerpt, ...each }) => {
      const fork = forks.find(({ prefix }) => each.file.startsWith(prefix));
      // A line of a fork on disk may not be that line after the merge.
      if (fork) return { ...each, source: fork.label };
      return each.source || settingFiles.includes(each.file) ? { ...each, line, column, excerpt } : [];
    });
  function lint(): Diagnostic[] {
    lintPlan(plan, project, reportTo(findings));
    return ofSources();
  }
  const diagnostics = ofSources();
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const isInFork = ({ file, code }: Diagnostic): boolean =>
    code !== "target-grants" && forks.some(({ prefix }) => file.startsWith(prefix));
  return {
    plan,
    diagnostics,
    errors: errors.filter((each) => !isInFork(each)),
    forkErrors: errors.filter(isInFork),
    lint,
  };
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
    // Of what a profile chooses, it gets only what the pin has.
    const choice = source.isPerProfile ? { isChoiceShared: true } : { skills: [...pin.skills.keys()] };
    return [{ ...source, location, ref: pin.ref, rename, ...choice }];
  });
  // These sources ask for just what their pins have.
  const asPinned = sources.flatMap((source) => {
    const pin = pins.get(source.label);
    return pin ? [[source.label, { ...pin, selection: selectionOf(source) }] as const] : [];
  });
  const rules = { ...project.rules, ...ACCEPT_DAMAGE };
  const { plan, errors } = await planSources({ ...project, sources, rules }, { pins: new Map(asPinned) });
  const remedy = "Its skills are shown as new, and any that it has lost are not shown.";
  const uncertain = errors.map(({ file, message }) => ({
    input: file,
    cause: `The earlier pin cannot be built. ${message}`,
    remedy,
  }));
  return { plan, uncertain };
}

/** A fork that becomes the project's own leaves its source's trust, so the targets get what was withheld of it. */
function detachedFacts(plan: Plan, project: Project): Fact[] {
  const isDetached = ({ name, source }: SkillEntry): boolean =>
    plan.sources.some(
      ({ bases, untrusted, pin }) => bases?.has(source) && untrusted?.has(source) && !pin?.forks.has(name),
    );
  const skills = skillTargets(project).length > 0 ? targetSkills(plan) : [];
  return skills.flatMap(([, skill]) => {
    const reasons = (isDetached(skill.entry) ? withKnownOnly(skill).lost : []).map(
      (each) => `${each} now reaches a coding agent`,
    );
    return reasons.length > 0
      ? { kind: "output-changed", exposure: "load", skill: skill.entry.name, reasons, content: reasons }
      : [];
  });
}

/** The lock has the skills and forks that any profile takes. */
function pinsOf(plans: Plan[]): Map<string, Pin> {
  const pins = new Map<string, Pin>();
  for (const { label, pin } of plans.flatMap(({ sources }) => sources)) {
    const first = pins.get(label) ?? pin;
    if (!pin || !first) continue;
    pins.set(label, {
      ...first,
      skills: new Map([...first.skills, ...pin.skills]),
      forks: new Map([...first.forks, ...pin.forks]),
    });
  }
  return pins;
}

async function reviewProfile(old: Awaited<ReturnType<typeof planLocked>>, project: Project, proposal: Proposal) {
  const { plan, errors, forkErrors, lint } = await planSources(project, proposal);
  if (errors.some(({ code }) => code !== "target-grants")) throw new CompileError(errors, project.root);
  const unreadable = forkErrors.flatMap(({ code, file, message }) =>
    CODES[code].isFatal
      ? { input: file, cause: `This fork cannot be built. ${message}`, remedy: "Review it by hand." }
      : [],
  );
  const nameOf = (file: string): string => nameOfFile(file, project.root, plan.sources).file;
  const report = await compareBuilds(old.plan, plan, {
    uncertain: [...old.uncertain, ...unreadable],
    facts: detachedFacts(plan, project),
    policy: policyOf(project, plan),
    inputs: { nameOf, pathOf: () => "", isOwn: () => false, hasChanged: () => undefined, changedVariables: [] },
  });
  return { project, plan, report, errors, diagnostics: lint() };
}

/**
 * Compares the sources before and after a change, in every profile. Throws a `CompileError` if the new ones do not
 * build. `copiesAt` gives the forks as they would be at the new commits.
 */
export async function reviewSources(
  [before, after]: [Profiles, Profiles],
  lock: Lock,
  shouldUpdate: (label: string) => boolean,
  copiesAt?: (commits: ReadonlyMap<string, string>) => Promise<Proposal["copies"]>,
): Promise<SourceReview> {
  const commits = await chooseCommits(after[0], lock, shouldUpdate);
  // This comes first, because it fetches the pinned commits, which say what the config's names meant.
  const olds = [];
  for (const project of before) olds.push(await planLocked(project, lock.pins));
  const proposal = { pins: lock.pins, commits, copies: await copiesAt?.(commits) };
  const reviews = [];
  for (const [index, old] of olds.entries()) reviews.push(await reviewProfile(old, after[index] as Project, proposal));
  const plans = reviews.map(({ plan }) => plan) as SourceReview["plans"];
  return {
    report: joinProfileReports(reviews.map(({ project, report }) => [nameOfProfile(project), report])),
    plans,
    refusals: reviews.flatMap(({ errors }) => errors),
    pins: pinsOf(plans),
    diagnostics: joinProfiles(reviews),
  };
}
