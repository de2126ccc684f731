import type { Manifest } from "../../runtime/manifest.js";
import { type Finding, reportTo } from "../diagnostics/codes.js";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { MANIFEST_RECORD } from "../model/output-files.js";
import { checkOutput } from "../output/check.js";
import { guardForeign, reportForeign } from "../output/foreign.js";
import { guardSources } from "../output/guard.js";
import { openOutput, type Written } from "../output/write.js";
import { type Cache, loadCache, nextCache, saveCache } from "../project/cache.js";
import { loadProject, type Project } from "../project/project.js";
import { type Disk, realDisk } from "../util/disk.js";
import { type CompileOptions, conclude, type Run, runCompiler } from "./compile.js";
import { planProject } from "./plan.js";

export interface BuildOptions extends CompileOptions {
  /** Write nothing, and fail if the output is not what a build would write. */
  check?: boolean;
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
}

function resultOf({ ok, diagnostics, project: { root, out }, plan }: Run, written?: Written): BuildResult {
  return { ok, diagnostics, root, out, written: [], removed: [], ...written, ...(plan && { manifest: plan.manifest }) };
}

const check = (options: CompileOptions): Promise<Run> =>
  runCompiler(options, async (plan, project, findings) => {
    // The plan of broken sources would make every missing skill look stale.
    if (conclude(project, plan, findings).ok) await checkOutput(plan, project, reportTo(findings));
  });

/** `memory` is what `createCompiler` keeps between builds. `onProject` sees the project before anything is compiled. */
export async function buildWith(
  memory: { disk: Disk; cache?: Cache },
  options: CompileOptions,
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
    const run = conclude(project, plan, findings, options.strict);
    if (!run.plan) return resultOf(run);
    const written = await output.write({ files: run.plan.files, record: MANIFEST_RECORD });
    if (!last) saveCache(project, cache);
    memory.cache = cache;
    return resultOf(run, written);
  } finally {
    output.close();
  }
}

/** Compiles the agent and writes the output. Problems in the sources come back as diagnostics; only misuse throws. */
export const build = async (options: BuildOptions = {}): Promise<BuildResult> =>
  options.check ? resultOf(await check(options)) : buildWith({ disk: realDisk }, options);
