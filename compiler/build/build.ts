import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { MANIFEST_FILE, type Manifest } from "../../runtime/manifest.js";
import { type Disk, realDisk } from "../base/fs/disk.js";
import { realPath } from "../base/fs/paths.js";
import { isIgnored } from "../base/git/git.js";
import type { Diagnostic } from "../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../core/diagnostics/report.js";
import { MANIFEST_RECORD } from "../core/model/output-files.js";
import type { Plan } from "../core/model/plan.js";
import { type Cache, loadCache, nextCache, saveCache } from "../core/project/cache.js";
import { loadProject, type Project } from "../core/project/project.js";
import { checkOutput } from "../stages/output/check.js";
import { guardForeign, reportForeign } from "../stages/output/foreign.js";
import { guardSources } from "../stages/output/guard.js";
import { reportIgnored } from "../stages/output/ignored.js";
import { openOutput, type Written } from "../stages/output/write.js";
import type { PreparedTarget, TargetOptions } from "../stages/targets/target.js";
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

function resultOf({ ok, diagnostics, project: { root, out }, plan }: Run, written?: Written): BuildResult {
  return { ok, diagnostics, root, out, written: [], removed: [], ...written, ...(plan && { manifest: plan.manifest }) };
}

/** Prepares the targets. Returns none if the plan has errors, because every missing skill would then look stale. */
async function targetsOf(
  plan: Plan | undefined,
  project: Project,
  findings: Finding[],
  options: TargetOptions,
): Promise<PreparedTarget[]> {
  if (!plan || project.targets.length === 0 || !conclude(project, plan, findings).ok) return [];
  return (await import("../stages/targets/prepare.js")).prepareTargets(plan, project, options, reportTo(findings));
}

const check = (options: CompileOptions): Promise<Run> =>
  runCompiler(options, async (plan, project, findings) => {
    // Stop if the sources have errors, because every missing skill would look stale.
    if (!conclude(project, plan, findings).ok) return;
    await targetsOf(plan, project, findings, { check: true });
    // A team may commit only the targets, so a missing output that git ignores is not an error. Building it before the
    // check would also update the targets that are being checked.
    const mayLackOutput = project.targets.length > 0 && !fs.existsSync(project.out);
    if (mayLackOutput && isIgnored(path.join(project.out, MANIFEST_FILE), project.root)) return;
    await checkOutput(plan, project, reportTo(findings));
    reportIgnored(project.out, MANIFEST_FILE, plan.files, reportTo(findings));
  });

/** `memory` is what `createCompiler` keeps between builds. `onProject` sees the project before anything is compiled. */
export async function buildWith(
  memory: { disk: Disk; cache?: Cache },
  options: Omit<BuildOptions, "check">,
  onProject?: (project: Project) => void,
): Promise<BuildResult> {
  const findings: Finding[] = [];
  const report = reportTo(findings);
  const project = await loadProject(options, report);
  onProject?.(project);
  if (project.isValid) {
    guardSources(project.out, project);
    guardForeign(project.out);
  }
  const previousCache = memory.cache;
  const cache = previousCache ? nextCache(previousCache) : loadCache(project);
  const output = openOutput(project.out, cache.outputs);
  try {
    const plan = await planProject(project, findings, { disk: memory.disk, cache, onFiles: output.stageEarly });
    if (plan) await reportForeign(plan, project.out, report);
    // Starting git is slow, so ask it only about files that are new, or that it ignored last time.
    const uncached = plan?.files.filter((file) => !cache.outputs.before.has(file.path)) ?? [];
    const ignored = reportIgnored(project.out, MANIFEST_FILE, uncached, report);
    const sourceFindingCount = findings.length;
    const prepared = await targetsOf(plan, project, findings, { force: options.force });
    // Record the target files that have findings as inputs, so that watch mode rebuilds when one is fixed.
    for (const { file } of findings.slice(sourceFindingCount)) memory.disk.stat(realPath(file));
    const run = conclude(project, plan, findings, options.strict);
    if (!run.plan) return resultOf(run);
    const written = await output.write({ files: run.plan.files, record: MANIFEST_RECORD });
    for (const name of ignored) cache.outputs.after.delete(name);
    if (!previousCache) saveCache(project, cache);
    memory.cache = cache;
    const targets = [];
    for (const target of prepared) targets.push({ path: target.path, ...(await target.write()) });
    return { ...resultOf(run, written), ...(targets.length > 0 && { targets }) };
  } finally {
    output.close();
  }
}

/** Compiles the agent and writes the output. Problems in the sources come back as diagnostics; only misuse throws. */
export const build = async (options: BuildOptions = {}): Promise<BuildResult> =>
  options.check ? resultOf(await check(options)) : buildWith({ disk: realDisk }, options);
