import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { MANIFEST_FILE, type Manifest } from "../../runtime/manifest.js";
import { type Disk, realDisk } from "../base/fs/disk.js";
import { realPath } from "../base/fs/paths.js";
import { isIgnored } from "../base/git/git.js";
import type { Diagnostic } from "../core/diagnostics/diagnostic.js";
import { type Finding, type Report, reportTo } from "../core/diagnostics/report.js";
import { MANIFEST_RECORD } from "../core/model/output-files.js";
import type { Plan } from "../core/model/plan.js";
import { type Cache, loadCache, nextCache, saveCache, targetMemory } from "../core/project/cache.js";
import { CONFIG_FILE, loadProject, type Project } from "../core/project/project.js";
import { type Change, untilWritten, type Written, writtenBy } from "../stages/output/change.js";
import { checkOutput } from "../stages/output/check.js";
import { rememberWritten } from "../stages/output/compare.js";
import { guardForeign, reportForeign } from "../stages/output/foreign.js";
import { guardSources } from "../stages/output/guard.js";
import { reportIgnored } from "../stages/output/ignored.js";
import { guardSurvey, reportRestored, surveyFolder } from "../stages/output/survey.js";
import { finishKilledEdit, withWriter } from "../stages/output/writer.js";
import { type CompileOptions, conclude, type Run, runCompiler } from "./compile.js";
import { planProject } from "./plan.js";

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
  /** What changed in each target, if the config has any. The top-level `written` and `removed` cover only `out`. */
  targets?: ({ path: string } & Written)[];
}

const WRITE_NOTES = ["target-removed", "restored-output"];

function resultOf({ ok, diagnostics, project: { root, out }, plan }: Run, written?: Written): BuildResult {
  return { ok, diagnostics, root, out, written: [], removed: [], ...written, ...(plan && { manifest: plan.manifest }) };
}

/** Plans the change to each target, and to each former one. `remember` is to be called once they are written. */
async function planTargets(
  plan: Plan,
  project: Project,
  { targets, check, force }: BuildOptions,
  report: Report,
): Promise<{ changes: Map<string, Change>; remember?(): void }> {
  if (targets === false) return { changes: new Map() };
  const { labels, save } = targetMemory(project);
  const shouldSearch = (check || !labels) && fs.existsSync(path.join(project.root, CONFIG_FILE));
  if (!shouldSearch && !labels?.length && project.targets.length === 0) return { changes: new Map() };
  const former = (await import("../stages/targets/former.js")).writtenPlaces(project, labels ?? [], shouldSearch);
  const remember = (): void => save(project.targets.map(({ label }) => label));
  if (former.length + project.targets.length === 0) return { changes: new Map(), remember };
  const { prepareTargets } = await import("../stages/targets/prepare.js");
  return { changes: prepareTargets(plan, project, { former, check, force }, report), remember };
}

function check(options: BuildOptions, isMember = false): Promise<Run> {
  async function inspect(plan: Plan, project: Project, findings: Finding[]): Promise<void> {
    // Stop if the sources have errors, because every missing skill would look stale.
    if (!conclude(project, plan, findings).ok) return;
    await planTargets(plan, project, options, reportTo(findings));
    // A team may commit only the targets, so a missing output that git ignores is not an error. Building it before the
    // check would also update the targets that are being checked.
    const mayLackOutput = (isMember || project.targets.length > 0) && !fs.existsSync(project.out);
    if (mayLackOutput && isIgnored(path.join(project.out, MANIFEST_FILE), project.root)) return;
    await checkOutput(plan, project, reportTo(findings));
    reportIgnored(project.out, MANIFEST_FILE, plan.files, reportTo(findings));
  }
  return runCompiler(options, { inspect });
}

/** What `createCompiler` keeps between builds. `onProject` sees the project before anything is compiled. */
interface Memory {
  disk: Disk;
  cache?: Cache;
  onProject?(project: Project): void;
}

async function buildOnce(memory: Memory, options: BuildOptions): Promise<BuildResult> {
  const findings: Finding[] = [];
  const report = reportTo(findings);
  await finishKilledEdit(options);
  const project = await loadProject(options, report);
  const { out } = project;
  memory.onProject?.(project);
  if (project.isValid) {
    guardSources(out, project);
    guardForeign(out);
  }
  const cache = memory.cache ? nextCache(memory.cache) : loadCache(project);
  return withWriter(out, async ({ stageEarly, lock, commit }) => {
    const plan = await planProject(project, findings, { disk: memory.disk, cache, onFiles: stageEarly });
    if (plan) await reportForeign(plan, out, report);
    // Starting git is slow, so ask it only about files that are new, or that it ignored last time.
    const uncached = plan?.files.filter((file) => !cache.outputs.before.has(file.path)) ?? [];
    const ignored = reportIgnored(out, MANIFEST_FILE, uncached, report);
    if (!plan || !conclude(project, plan, findings).ok) return resultOf(conclude(project, plan, findings));

    await lock();
    const sourceFindingCount = findings.length;
    const { changes, remember } = await planTargets(plan, project, options, report);
    // Record the target files that have findings as inputs, so that watch mode rebuilds when one is fixed.
    for (const { file } of findings.slice(sourceFindingCount)) memory.disk.stat(realPath(file));
    const output = surveyFolder({ files: plan.files, record: MANIFEST_RECORD }, out, cache.outputs);
    reportRestored(output, report);
    const run = conclude(project, plan, findings, options.strict);
    // The notes on what this build would have written do not hold if it fails.
    if (!run.plan)
      return resultOf({ ...run, diagnostics: run.diagnostics.filter(({ code }) => !WRITE_NOTES.includes(code)) });
    guardSurvey(output);
    await commit([...changes.values(), output]);

    remember?.();
    rememberWritten(output, cache.outputs);
    for (const name of ignored) cache.outputs.after.delete(name);
    if (!memory.cache) saveCache(project, cache);
    memory.cache = cache;
    const targets = [...changes].map(([label, change]) => ({ path: label, ...writtenBy(change) }));
    return { ...resultOf(run, writtenBy(output)), ...(targets.length > 0 && { targets }) };
  });
}

export const buildWith = (memory: Memory, options: BuildOptions): Promise<BuildResult> =>
  untilWritten(() => buildOnce(memory, options));

/** Compiles the agent and writes the output. Problems in the sources come back as diagnostics; only misuse throws. */
export const build = async (options: BuildOptions = {}): Promise<BuildResult> =>
  options.check ? resultOf(await check(options)) : buildWith({ disk: realDisk }, options);

/** Checks one project of a workspace. Some projects may commit their output, while git ignores that of others. */
export const checkMember = async (options: BuildOptions): Promise<BuildResult> => resultOf(await check(options, true));
