import type { Manifest } from "../../runtime/manifest.js";
import { type Cache, loadCache, saveCache } from "../project/cache.js";
import { planProject } from "./plan.js";
import { type Finding, reportTo } from "../diagnostics/codes.js";
import { type Diagnostic, passes, toDiagnostics } from "../diagnostics/diagnostic.js";
import type { Disk } from "../util/disk.js";
import type { Plan } from "../model/skill.js";
import { guardSources } from "../output/guard.js";
import { guardForeign, manifestPaths, reportForeign } from "../output/ownership.js";
import { openOutput, type Written } from "../output/write.js";
import { loadProject, type Project, type ProjectOptions } from "../project/project.js";

export interface CompileOptions extends ProjectOptions {
  /** Warnings fail too. */
  strict?: boolean;
}

export interface BuildOptions extends CompileOptions {
  /** Write nothing, and fail if the output is not what a build would write. */
  check?: boolean;
}

export interface BuildResult extends Written {
  ok: boolean;
  diagnostics: Diagnostic[];
  /** The output folder, as an absolute path. */
  out: string;
  /** Present when `ok`. */
  manifest?: Manifest;
}

/** One run of the compiler. `plan` is there only when it is `ok`. */
export interface Run {
  project: Project;
  ok: boolean;
  diagnostics: Diagnostic[];
  plan?: Plan;
}

/** Compiles without writing. `inspect` may add findings about whatever did compile. */
export async function runCompiler(
  options: CompileOptions,
  inspect?: (plan: Plan, project: Project, findings: Finding[]) => void | Promise<void>,
): Promise<Run> {
  const findings: Finding[] = [];
  const project = await loadProject(options, reportTo(findings));
  const plan = await planProject(project, findings);
  if (plan) await inspect?.(plan, project, findings);
  return conclude(project, plan, findings, options);
}

function conclude(project: Project, plan: Plan | undefined, findings: Finding[], { strict }: CompileOptions): Run {
  const diagnostics = toDiagnostics(findings, project.root, project.rules);
  const ok = passes(diagnostics, strict);
  return { project, ok, diagnostics, ...(ok && { plan }) };
}

const UNTOUCHED: Written = { written: [], removed: [] };

/** `memory` is watch mode's: it stands in for the cache on disk. */
export async function runBuild(options: BuildOptions, memory?: { disk: Disk; cache: Cache }): Promise<Run & Written> {
  if (options.check) {
    const run = await runCompiler(options, async (plan, project, findings) => {
      // The plan of broken sources would make every missing skill look stale.
      if (!conclude(project, plan, findings, {}).ok) return;
      await (await import("../output/check.js")).checkOutput(plan, project, reportTo(findings));
    });
    return { ...run, ...UNTOUCHED };
  }
  const findings: Finding[] = [];
  const report = reportTo(findings);
  const project = await loadProject(options, report);
  if (project.isValid) {
    guardSources(project.out, project);
    guardForeign(project.out);
  }
  const cache = memory?.cache ?? loadCache(project);
  const output = openOutput(project.out, cache.outputs);
  try {
    const plan = await planProject(project, findings, { ...memory, cache, onFiles: output.foresee });
    if (plan) await reportForeign(plan, project.out, report);
    const run = conclude(project, plan, findings, options);
    if (!run.plan) return { ...run, ...UNTOUCHED };
    const written = await output.write({ files: run.plan.files, listed: manifestPaths });
    if (!memory) saveCache(project, cache);
    return { ...run, ...written };
  } finally {
    output.close();
  }
}

/** Compiles the agent and writes the output. Problems in the sources come back as diagnostics; only misuse throws. */
export async function build(options: BuildOptions = {}): Promise<BuildResult> {
  const { ok, diagnostics, project, plan, written, removed } = await runBuild(options);
  return { ok, diagnostics, out: project.out, written, removed, ...(plan && { manifest: plan.manifest }) };
}
