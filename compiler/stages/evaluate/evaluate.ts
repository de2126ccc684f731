import { readDynamicOptions } from "../../../runtime/definition.js";
import type { Disk } from "../../base/fs/disk.js";
import { memoized } from "../../base/fs/memoized.js";
import { realPath } from "../../base/fs/paths.js";
import type { Report } from "../../core/diagnostics/report.js";
import { placeOfKey, sourceText } from "../../core/diagnostics/source-text.js";
import type { ModuleReads } from "../../core/model/plan.js";
import type { Source } from "../../core/model/skill.js";
import type { Project } from "../../core/project/project.js";
import type { SourcePlaces } from "../../core/project/source-places.js";
import { type Context, fileOf } from "./bundle.js";
import { checkInputs } from "./damaged-inputs.js";
import { type Definition, toDefinition } from "./definitions.js";
import { bundleDynamic, isWrittenAsDynamic } from "./dynamic.js";
import { moduleReadsOf, type Ran } from "./reads.js";
import { type Module, type Result, runModules } from "./run-modules.js";
import { startRunner } from "./runner.js";

export interface Evaluation {
  /** A module that failed has none. */
  definitions: Map<Source, Definition>;
  dynamicCode?: string;
  inputs?: string[];
  reads?: ModuleReads;
}

/** A dynamic module, before bundling gives it a fingerprint. */
type Unbundled = { type: "unbundled"; replaces: readonly string[] };

/** What a module turned out to be. Everything that is wrong with it is reported. */
async function interpret(
  { source, slot }: Module,
  { outcome, place }: Result,
  context: Context,
): Promise<Definition | Unbundled | undefined> {
  const { report } = context;
  if (outcome.type === "value") {
    if (outcome.helper !== "defineDynamic" || slot === "settings") return toDefinition(source, slot, outcome, report);
    const { replaces } = readDynamicOptions(outcome.value, (problem, key) =>
      report("invalid-definition", placeOfKey(source.file, key), problem),
    );
    return { type: "unbundled", replaces };
  }
  if (outcome.type === "invalid") {
    report("invalid-definition", placeOfKey(source.file, outcome.key), outcome.problem);
    return undefined;
  }
  const missing =
    outcome.type === "threw" && /^ReferenceError: There is no variable "(.*)"\.$/.exec(outcome.message)?.[1];
  if (missing)
    return void report("unknown-variable", place ?? placeOfKey(source.file), missing, Object.keys(context.variables));
  // A dynamic module runs where it is deployed, with secrets that a build need not have.
  if (outcome.isEnvironmental && slot !== "settings" && (await isWrittenAsDynamic(source, context))) {
    const problem = outcome.type === "threw" ? outcome.message : `It ${outcome.what}.`;
    report("dynamic-unchecked", place ?? source, source.source, problem);
    return { type: "unbundled", replaces: [] };
  }
  if (outcome.type === "threw")
    report("module-failed", place ?? placeOfKey(source.file), outcome.message, source.source);
  else report("module-stalled", place ?? source, outcome.what);
  return undefined;
}

/** Runs every module once, from one bundle, in one child process. */
export async function evaluate(
  modules: Module[],
  project: SourcePlaces & Pick<Project, "moduleTimeoutMs" | "variables">,
  { disk, trace }: { disk: Disk; trace: boolean },
  report: Report,
): Promise<Evaluation> {
  const definitions = new Map<Source, Definition>();
  const context = { ...project, disk, report, textOf: memoized(sourceText) };
  const runner = startRunner(project.root, project.moduleTimeoutMs, trace);
  const run = await runModules(modules, runner, context).finally(runner.stop);
  const root = realPath(project.root);
  const inputs = Object.keys(run?.metafile.inputs ?? {}).map((input) => fileOf(root, input));
  // A module that could not be bundled is not among the inputs, and damage may be the reason.
  const reportOnce = checkInputs(new Set([...inputs, ...modules.map(({ source }) => source.real)]), context);
  if (!run) return { definitions };

  const ran: Ran[] = [];
  const dynamic = new Map<Source, Unbundled>();
  for (const module of modules) {
    const result = run.results.get(module);
    if (!result) continue;
    const definition = await interpret(module, result, { ...context, report: reportOnce });
    ran.push({ source: module.source, isDynamic: definition?.type === "unbundled", reads: result.outcome.reads });
    if (definition?.type === "unbundled") dynamic.set(module.source, definition);
    else if (definition) definitions.set(module.source, definition);
  }
  const deployed = dynamic.size > 0 ? await bundleDynamic([...dynamic.keys()], context) : undefined;
  for (const [source, fingerprint] of deployed?.fingerprints ?? []) {
    definitions.set(source, { type: "dynamic", fingerprint, replaces: dynamic.get(source)?.replaces ?? [] });
  }
  return { definitions, dynamicCode: deployed?.code, inputs, reads: moduleReadsOf(root, ran, run.metafile) };
}
