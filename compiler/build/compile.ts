import type { FileEntry, Manifest } from "../../runtime/manifest.js";
import type { Disk } from "../base/fs/disk.js";
import { CompileError, type Diagnostic, passes, type Rules } from "../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../core/diagnostics/report.js";
import type { Plan, PlannedFile } from "../core/model/plan.js";
import { recordIndirectInputs } from "../core/project/inputs.js";
import { loadProject, type Project, type ProjectOptions } from "../core/project/project.js";
import { diagnose } from "./diagnose.js";
import { planProject } from "./plan.js";

export interface CompileOptions extends ProjectOptions {
  /** Warnings fail too. */
  strict?: boolean;
}

/** One run of the compiler. `plan` is set only when `ok` is true. */
export interface Run {
  project: Project;
  ok: boolean;
  diagnostics: Diagnostic[];
  plan?: Plan;
}

export type Compiled = Required<Run>;

export interface CompiledFile extends FileEntry {
  /** Throws if its source has changed since it was compiled. */
  read(): Uint8Array;
}

export interface CompileResult {
  ok: boolean;
  diagnostics: Diagnostic[];
  /** Present when `ok`. */
  manifest?: Manifest;
  /** All that `build` would write, by path in the output. Empty unless `ok`. */
  files: CompiledFile[];
}

export function publicFile({ path, size, sha256, executable, read }: PlannedFile): CompiledFile {
  return { path, size, sha256, executable, read };
}

export function conclude(project: Project, plan: Plan | undefined, findings: Finding[], strict?: boolean): Run {
  const diagnostics = diagnose(findings, project, plan);
  const ok = passes(diagnostics, strict);
  return { project, ok, diagnostics, ...(ok && { plan }) };
}

interface Hooks {
  /** Is asked about every input. */
  disk?: Disk;
  /** These override the config's. */
  rules?: Rules;
  /** Whether to observe what modules read as they run. */
  trace?: boolean;
  /** May add findings about whatever did compile. */
  inspect?(plan: Plan, project: Project, findings: Finding[]): void | Promise<void>;
}

/** Compiles without writing. */
export async function runCompiler(options: CompileOptions, { disk, rules, trace, inspect }: Hooks = {}): Promise<Run> {
  const findings: Finding[] = [];
  const project = await loadProject(options, reportTo(findings));
  Object.assign(project.rules, rules);
  if (disk) recordIndirectInputs(project, disk);
  const plan = await planProject(project, findings, { disk, trace });
  if (plan) await inspect?.(plan, project, findings);
  return conclude(project, plan, findings, options.strict);
}

export async function compileOrThrow(options: CompileOptions, hooks?: Hooks): Promise<Compiled> {
  const { plan, ...run } = await runCompiler(options, hooks);
  if (plan) return { plan, ...run };
  throw new CompileError(run.diagnostics, run.project.root);
}

/** Compiles the agent, modules included, and writes nothing. */
export async function compile(options: CompileOptions = {}): Promise<CompileResult> {
  const { ok, diagnostics, plan } = await runCompiler(options);
  return { ok, diagnostics, ...(plan && { manifest: plan.manifest }), files: plan?.files.map(publicFile) ?? [] };
}
