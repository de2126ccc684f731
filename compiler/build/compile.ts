import { path } from "../../runtime/adapters/node-builtins.js";
import type { FileEntry, Manifest } from "../../runtime/manifest.js";
import { everyAgent, SKILL_FILE } from "../../runtime/manifest.js";
import type { Disk } from "../base/fs/disk.js";
import {
  CompileError,
  type Diagnostic,
  nameOfFile,
  passes,
  type Rules,
  toDiagnostics,
} from "../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../core/diagnostics/report.js";
import type { Plan, PlannedFile } from "../core/model/plan.js";
import { recordIndirectInputs } from "../core/project/inputs.js";
import type { Glob } from "../core/project/project.js";
import { loadProject, type Project, type ProjectOptions } from "../core/project/project.js";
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
  /** May add findings about whatever did compile. */
  inspect?(plan: Plan, project: Project, findings: Finding[]): void | Promise<void>;
}

/** Compiles without writing. */
export async function runCompiler(options: CompileOptions, { disk, rules, inspect }: Hooks = {}): Promise<Run> {
  const findings: Finding[] = [];
  const project = await loadProject(options, reportTo(findings));
  Object.assign(project.rules, rules);
  if (disk) recordIndirectInputs(project, disk);
  const plan = await planProject(project, findings, { disk });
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
    const candidates = [...withParents(nameOfFile(file, root, plan?.sources).file.normalize()), skill ?? []].flat();
    return globs.filter(({ matches }) => candidates.some((each) => matches(each)));
  };
}

export function diagnose(findings: readonly Finding[], project: Project, plan: Plan | undefined): Diagnostic[] {
  const ignoresFor = ignoreMatcher(project, plan);
  const kept = findings.filter((finding) => ignoresFor(finding).length === 0);
  return toDiagnostics(kept, project.root, project.rules, plan?.sources);
}
