import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { MANIFEST_FILE, type Manifest } from "../../runtime/manifest.js";
import { type Finding, reportTo } from "../diagnostics/codes.js";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { MANIFEST_RECORD } from "../model/output-files.js";
import type { Plan } from "../model/plan.js";
import { checkOutput } from "../output/check.js";
import { guardForeign, reportForeign } from "../output/foreign.js";
import { guardSources } from "../output/guard.js";
import { openOutput, type Written } from "../output/write.js";
import { type Cache, loadCache, nextCache, saveCache } from "../project/cache.js";
import { loadProject, type Project } from "../project/project.js";
import { type Disk, realDisk, realPath } from "../util/disk.js";
import { isIgnored } from "../util/git.js";
import { type CompileOptions, conclude, type Run, runCompiler } from "./compile.js";
import { reportIgnored } from "./ignored-output.js";
import { planProject } from "./plan.js";
import type { PreparedTarget, TargetOptions } from "./targets/target.js";

export interface BuildOptions extends CompileOptions {
  /** Write nothing, and fail if the output is not what a build would write. */
  check?: boolean;
  /** Replace generated files in the targets even if they were edited by hand. */
  force?: boolean;
}

export interface BuildResult extends Written {
  ok: boolean;
  diagnostics: Diagnostic[];
  /** The project folder, which the files of `diagnostics` count from. An absolute path, as is `out`. */
  root: string;
  /** The output folder. */
  out: string;
  /** Present when `ok`. */
  manifest?: Manifest;
  /** What changed in each target, if the config has any. `written` and `removed` above are those of `out`. */
  targets?: ({ path: string } & Written)[];
}

function resultOf({ ok, diagnostics, project: { root, out }, plan }: Run, written?: Written): BuildResult {
  return { ok, diagnostics, root, out, written: [], removed: [], ...written, ...(plan && { manifest: plan.manifest }) };
}

/** Empty for a plan with errors, against which every missing skill would look stale. */
async function targetsOf(
  plan: Plan | undefined,
  project: Project,
  findings: Finding[],
  options: TargetOptions,
): Promise<PreparedTarget[]> {
  if (!plan || project.targets.length === 0 || !conclude(project, plan, findings).ok) return [];
  return (await import("./targets/prepare.js")).prepareTargets(plan, project, options, reportTo(findings));
}

const check = (options: CompileOptions): Promise<Run> =>
  runCompiler(options, async (plan, project, findings) => {
    // The plan of broken sources would make every missing skill look stale.
    if (!conclude(project, plan, findings).ok) return;
    await targetsOf(plan, project, findings, { check: true });
    // A team may commit the targets alone. To build before checking would then mend the very files to be checked.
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
  const last = memory.cache;
  const cache = last ? nextCache(last) : loadCache(project);
  const output = openOutput(project.out, cache.outputs);
  try {
    const plan = await planProject(project, findings, { disk: memory.disk, cache, onFiles: output.foresee });
    if (plan) await reportForeign(plan, project.out, report);
    // Starting git takes a while, so it is asked only about files that are new, or that it ignored last time.
    const unknown = plan?.files.filter((file) => !cache.outputs.before.has(file.path)) ?? [];
    const ignored = reportIgnored(project.out, MANIFEST_FILE, unknown, report);
    const ofSources = findings.length;
    const prepared = await targetsOf(plan, project, findings, { force: options.force });
    // So that watch mode builds again once a file in a target is put right.
    for (const { file } of findings.slice(ofSources)) memory.disk.stat(realPath(file));
    const run = conclude(project, plan, findings, options.strict);
    if (!run.plan) return resultOf(run);
    const written = await output.write({ files: run.plan.files, record: MANIFEST_RECORD });
    for (const name of ignored) cache.outputs.after.delete(name);
    if (!last) saveCache(project, cache);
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
