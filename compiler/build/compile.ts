import type { FileEntry, Manifest } from "../../runtime/manifest.js";
import { type Disk, realDisk } from "../base/fs/disk.js";
import { groupBy } from "../base/text/lists.js";
import { CODES } from "../core/diagnostics/codes.js";
import { CompileError, type Diagnostic, keyOfDiagnostic, passes, type Rules } from "../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../core/diagnostics/report.js";
import type { HeldCopy } from "../core/model/expansion.js";
import type { Plan, PlannedFile } from "../core/model/plan.js";
import { nextCache } from "../core/project/cache.js";
import { recordIndirectInputs } from "../core/project/inputs.js";
import { loadProfiles } from "../core/project/load.js";
import { DEFAULT_PROFILE, nameOfProfile, type Project, type ProjectOptions } from "../core/project/project.js";
import { diagnose } from "./diagnose.js";
import { sharingAmong } from "./find-sources.js";
import { planProject } from "./plan.js";

export interface CompileOptions extends ProjectOptions {
  /** Warnings fail too. */
  strict?: boolean;
}

/** One run of the compiler. `plan` is set only when `ok` is true, or for a library whose errors are bearable. */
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

/**
 * The errors of a library that a command which only reads can bear, so that one old fault does not lock the maintainer
 * out. "fatal" includes those that leave a skill out of the plan. None bears a credential, which it would print.
 */
type Tolerance = "non-fatal" | "fatal";

const isBearable = ({ code, severity }: Diagnostic, bears: Tolerance): boolean =>
  severity !== "error" || !(/^(credential|name-clash)$/.test(code) || (CODES[code].isFatal && bears !== "fatal"));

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
  bears?: Tolerance;
  /** Whether to observe what modules read as they run. */
  trace?: boolean;
  /** Is told of each include of the default build that holds a copy. */
  onCopy?(copy: HeldCopy): void;
  /** May add findings about whatever did compile. */
  inspect?(plan: Plan, project: Project, findings: Finding[]): void | Promise<void>;
}

/** These are about one output, the targets or the config, so their file says enough. */
const NOT_PER_PROFILE = /^(unused|stale|target|profile)-|-(target|output)$|^foreign-file$/;

/** Joins the diagnostics of a project's profiles. What they share comes once, and the rest names its profiles. */
export function joinProfiles(runs: Pick<Run, "project" | "diagnostics">[]): Diagnostic[] {
  if (runs.length === 1) return runs[0]?.diagnostics as Diagnostic[];
  const all = runs.flatMap(({ project, diagnostics }) =>
    diagnostics.map((each) => ({ each, name: nameOfProfile(project) })),
  );
  return [...groupBy(all, ({ each }) => keyOfDiagnostic(each)).values()].flatMap((same) => {
    const { each } = same[0] as (typeof all)[number];
    // The other profiles use them.
    if (each.code === "unused-examples" && same.length < runs.length) return [];
    const isInAll = same.length >= runs.length || NOT_PER_PROFILE.test(each.code);
    return isInAll ? each : { ...each, profiles: same.map(({ name }) => name) };
  });
}

/** Compiles the profile that the options name, or else all of them, without writing. */
export async function runProfiles(options: CompileOptions, hooks: Hooks = {}): Promise<[Run, ...Run[]]> {
  const { rules, bears, trace, onCopy, inspect } = hooks;
  const ofConfig: Finding[] = [];
  const projects = await loadProfiles(options, reportTo(ofConfig));
  const sharing = sharingAmong(projects.length, hooks.disk ?? realDisk);
  const { skills } = nextCache();
  const runs: Run[] = [];
  for (const project of projects) {
    const findings = [...ofConfig];
    Object.assign(project.rules, rules);
    if (hooks.disk) recordIndirectInputs(project, hooks.disk);
    const cache = { ...nextCache(), skills };
    const plan = await planProject(project, findings, {
      ...sharing,
      cache,
      trace,
      onCopy: project.profile ? undefined : onCopy,
    });
    if (plan) await inspect?.(plan, project, findings);
    const run = conclude(project, plan, findings, options.strict);
    const isUsable = bears && project.isLibrary && run.diagnostics.every((each) => isBearable(each, bears));
    runs.push(isUsable ? { ...run, plan } : run);
  }
  return runs as [Run, ...Run[]];
}

/** Compiles the profile that the options name, or else the default, without writing. */
const runCompiler = async (options: CompileOptions, hooks?: Hooks): Promise<Run> =>
  (await runProfiles({ ...options, profile: options.profile ?? DEFAULT_PROFILE }, hooks))[0];

export async function compileOrThrow(options: CompileOptions, hooks?: Hooks): Promise<Compiled> {
  const { plan, ...run } = await runCompiler(options, hooks);
  if (plan) return { plan, ...run };
  throw new CompileError(run.diagnostics, run.project.root);
}

/** Compiles for a reader that writes no target, and so need not wait until the skills there are trusted. */
export const compileToUse = (options: CompileOptions, hooks?: Hooks): Promise<Compiled> =>
  compileOrThrow({ ...options, bundle: false }, { ...hooks, rules: { "target-grants": "off" } });

/** Compiles the agent, modules included, and writes nothing. */
export async function compile(options: CompileOptions = {}): Promise<CompileResult> {
  const { ok, diagnostics, plan } = await runCompiler(options);
  return { ok, diagnostics, ...(plan && { manifest: plan.manifest }), files: plan?.files.map(publicFile) ?? [] };
}
