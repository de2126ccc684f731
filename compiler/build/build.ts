import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { MANIFEST_FILE, type Manifest } from "../../runtime/manifest.js";
import { type Disk, realDisk } from "../base/fs/disk.js";
import { realPath } from "../base/fs/paths.js";
import { isIgnored } from "../base/git/git.js";
import type { Diagnostic } from "../core/diagnostics/diagnostic.js";
import { type Finding, type Report, reportTo } from "../core/diagnostics/report.js";
import { MANIFEST_RECORD } from "../core/model/output-files.js";
import type { Plan, Tree } from "../core/model/plan.js";
import { type Cache, loadCache, nextCache, saveCache, targetMemory } from "../core/project/cache.js";
import { loadProfiles } from "../core/project/load.js";
import { CONFIG_FILE, nameOfProfile, type Project } from "../core/project/project.js";
import { type Change, untilWritten, type Written, writtenBy } from "../stages/output/change.js";
import { checkOutput } from "../stages/output/check.js";
import { rememberWritten } from "../stages/output/compare.js";
import { guardForeign, reportForeign } from "../stages/output/foreign.js";
import { treeOf } from "../stages/output/former-manifest.js";
import { guardSources } from "../stages/output/guard.js";
import { reportIgnored } from "../stages/output/ignored.js";
import { retiredOutputs } from "../stages/output/retired.js";
import { guardSurvey, reportRestored, surveyFolder } from "../stages/output/survey.js";
import { finishKilledEdit, withWriter } from "../stages/output/writer.js";
import { type CompileOptions, conclude, joinProfiles, type Run, runProfiles } from "./compile.js";
import { sharingAmong } from "./find-sources.js";
import { planProject } from "./plan.js";
import { startStamping } from "./stamps.js";

export interface BuildOptions extends CompileOptions {
  /** Write nothing, and fail if the output is not what a build would write. */
  check?: boolean;
  /** Replace generated files in the targets even if they were edited by hand. */
  force?: boolean;
}

export interface BuildResult extends Written {
  ok: boolean;
  diagnostics: Diagnostic[];
  /** The project folder. Files in `diagnostics` are relative to it. Both `root` and `out` are absolute paths. */
  root: string;
  /** The output folder. */
  out: string;
  /** Present when `ok`. */
  manifest?: Manifest;
  /** The profiles that were built beside the default. The top-level `written` and `removed` cover only `out`. */
  profiles?: ({ name: string; out: string; manifest?: Manifest } & Written)[];
  /** What changed in each target, if the config has any. */
  targets?: ({ path: string } & Written)[];
}

const WRITE_NOTES = ["target-removed", "restored-output", "profile-removed"];

/** `written` has an entry for each run, if anything was written. */
function resultOf(runs: Run[], written: Written[] = []): BuildResult {
  const ok = runs.every((run) => run.ok);
  const [own, ...profiles] = runs.map(({ project: { out }, plan }, index) => ({
    out,
    ...(written[index] ?? { written: [], removed: [] }),
    ...(ok && plan && { manifest: plan.manifest }),
  }));
  const named = profiles.map((each, index) => ({ name: nameOfProfile((runs[index + 1] as Run).project), ...each }));
  // The notes on what this build would have written do not hold if it fails.
  const diagnostics = joinProfiles(runs).filter(({ code }) => ok || !WRITE_NOTES.includes(code));
  const { root } = (runs[0] as Run).project;
  return { ok, diagnostics, root, ...(own as NonNullable<typeof own>), ...(named.length > 0 && { profiles: named }) };
}

/** Only a command that covers every profile touches the outputs of former ones. */
const retiredFor = ({ out, profiles }: Project, { profile }: BuildOptions): ReturnType<typeof retiredOutputs> =>
  profile === undefined ? retiredOutputs(out, profiles) : [];

/** Plans the change to each target, and to each former one. `remember` is to be called once they are written. */
async function planTargets(
  plan: Plan,
  project: Project,
  { targets, check, force }: BuildOptions,
  report: Report,
): Promise<{ changes: Map<string, Change>; remember?(): void }> {
  if (targets === false || project.profile !== undefined) return { changes: new Map() };
  const { labels, save } = targetMemory(project);
  const shouldSearch = (check || !labels) && fs.existsSync(path.join(project.root, CONFIG_FILE));
  if (!shouldSearch && !labels?.length && project.targets.length === 0) return { changes: new Map() };
  const former = (await import("../stages/targets/former.js")).writtenPlaces(project, labels ?? [], shouldSearch);
  const remember = (): void => save(project.targets.map(({ label }) => label));
  if (former.length + project.targets.length === 0) return { changes: new Map(), remember };
  const { prepareTargets } = await import("../stages/targets/prepare.js");
  return { changes: prepareTargets(plan, project, { former, check, force }, report), remember };
}

async function check(options: BuildOptions, isMember = false): Promise<BuildResult> {
  async function inspect(plan: Plan, project: Project, findings: Finding[]): Promise<void> {
    // Stop if the sources have errors, because every missing skill would look stale.
    if (!conclude(project, plan, findings).ok) return;
    const report = reportTo(findings);
    await planTargets(plan, project, options, report);
    for (const { name, out } of project.profile === undefined ? retiredFor(project, options) : [])
      report("stale-output", { file: out }, `The config no longer has the profile "${name}".`);
    // A team may commit only the targets, so a missing output that git ignores is not an error. Building it before the
    // check would also update the targets that are being checked.
    const isBesideDefault = project.profile !== undefined && options.profile === undefined;
    const mayLackOutput = isMember || project.targets.length > 0 || isBesideDefault;
    if (mayLackOutput && !fs.existsSync(project.out) && isIgnored(path.join(project.out, MANIFEST_FILE), project.root))
      return;
    await checkOutput(plan, project, report);
    reportIgnored(project.out, MANIFEST_FILE, plan.files, report);
  }
  return resultOf(await runProfiles(options, { inspect }));
}

/** What `createCompiler` keeps between builds. `onProject` sees each profile before anything is compiled. */
interface Memory {
  disk: Disk;
  /** By output folder. */
  caches?: Map<string, Cache>;
  onProject?(project: Project): void;
}

/** One profile on its way to the disk. */
interface Job {
  project: Project;
  findings: Finding[];
  cache: Cache;
  plan?: Plan;
  tree?: Tree;
  /** The planned files that git ignores. */
  ignored?: string[];
}

async function planJob(job: Job, options: Parameters<typeof planProject>[2]): Promise<void> {
  const { project, findings, cache } = job;
  job.plan = await planProject(project, findings, options);
  job.tree = job.plan && treeOf(job.plan);
  if (job.tree) await reportForeign(job.tree, project.out, reportTo(findings));
  // Starting git is slow, so ask it only about files that are new, or that it ignored last time.
  const uncached = job.plan?.files.filter((file) => !cache.outputs.before.has(file.path)) ?? [];
  job.ignored = reportIgnored(project.out, MANIFEST_FILE, uncached, reportTo(findings));
}

async function openJobs(memory: Memory, options: BuildOptions): Promise<[Job, ...Job[]]> {
  const findings: Finding[] = [];
  const projects = await loadProfiles(options, reportTo(findings));
  for (const project of projects) memory.onProject?.(project);
  return projects.map((project): Job => {
    for (const { out } of project.isValid ? projects : []) guardSources(out, project);
    if (project.isValid) guardForeign(project.out);
    const last = memory.caches?.get(project.out);
    return { project, findings: [...findings], cache: last ? nextCache(last) : loadCache(project) };
  }) as [Job, ...Job[]];
}

/** Writes the outputs of all profiles and the targets, or nothing. */
async function buildOnce(memory: Memory, options: BuildOptions): Promise<BuildResult> {
  await finishKilledEdit(options);
  const jobs = await openJobs(memory, options);
  const [first] = jobs;
  // Watch mode has to see each call to the disk, since that is how it knows the inputs.
  const onLocked =
    memory.disk === realDisk
      ? startStamping(new Map(jobs.map(({ project, cache }) => [project.out, cache])))
      : undefined;
  const sharing = sharingAmong(jobs.length, memory.disk);
  const concludeAll = (strict?: boolean): Run[] =>
    jobs.map(({ project, plan, findings }) => conclude(project, plan, findings, strict));
  return withWriter(first.project.out, async ({ stageEarly, lock, commit }) => {
    for (const job of jobs) {
      const cache = { ...job.cache, skills: first.cache.skills };
      await planJob(job, { ...sharing, cache, onFiles: stageEarly(job.project.out) });
    }
    const compiled = concludeAll();
    if (!compiled.every(({ plan }) => plan)) return resultOf(compiled);

    const { project, findings } = first;
    const retired = retiredFor(project, options);
    for (const { out } of [...jobs.map((job) => job.project), ...retired]) await lock(out);
    onLocked?.();
    const sourceFindingCount = findings.length;
    const { changes, remember } = await planTargets(first.plan as Plan, project, options, reportTo(findings));
    // Record the target files that have findings as inputs, so that watch mode rebuilds when one is fixed.
    for (const { file } of findings.slice(sourceFindingCount)) memory.disk.stat(realPath(file));
    const outputs = jobs.map((job) => {
      const survey = surveyFolder(job.tree as Tree, job.project.out, job.cache.outputs);
      reportRestored(survey, reportTo(job.findings));
      return survey;
    });
    const removals = retired.map(({ name, out }) => {
      reportTo(findings)("profile-removed", { file: out }, name);
      return surveyFolder({ files: [], record: MANIFEST_RECORD }, out);
    });
    const runs = concludeAll(options.strict);
    if (!runs.every(({ ok }) => ok)) return resultOf(runs);
    outputs.forEach(guardSurvey);
    await commit([...changes.values(), ...removals, ...outputs]);

    remember?.();
    for (const [index, job] of jobs.entries()) {
      rememberWritten(outputs[index] as Change, job.cache.outputs);
      for (const name of job.ignored ?? []) job.cache.outputs.after.delete(name);
      if (!memory.caches) saveCache(job.project, job.cache);
    }
    memory.caches = new Map(jobs.map((job) => [job.project.out, job.cache]));
    const targets = [...changes].map(([label, change]) => ({ path: label, ...writtenBy(change) }));
    return { ...resultOf(runs, outputs.map(writtenBy)), ...(targets.length > 0 && { targets }) };
  });
}

export const buildWith = (memory: Memory, options: BuildOptions): Promise<BuildResult> =>
  untilWritten(() => buildOnce(memory, options));

/** Compiles the agent and writes the output. Problems in the sources come back as diagnostics; only misuse throws. */
export const build = async (options: BuildOptions = {}): Promise<BuildResult> =>
  options.check ? check(options) : buildWith({ disk: realDisk }, options);

/** Checks one project of a workspace. Some projects may commit their output, while git ignores that of others. */
export const checkMember = (options: BuildOptions): Promise<BuildResult> => check(options, true);
