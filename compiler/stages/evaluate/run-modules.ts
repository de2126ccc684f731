import type { Metafile } from "esbuild";
import { realPath } from "../../base/fs/paths.js";
import { packageOf } from "../../base/text/lockfile.js";
import type { Place } from "../../core/diagnostics/report.js";
import { placeOfImport } from "../../core/diagnostics/source-text.js";
import type { Source } from "../../core/model/skill.js";
import { type Bundle, bundle, type Context, fileOf, importsOf } from "./bundle.js";
import type { Slot } from "./definitions.js";
import { plainBundle } from "./plain-bundle.js";
import { BUNDLE_NAME, type Traced } from "./protocol.js";
import type { Runner } from "./runner.js";

export interface Module {
  source: Source;
  slot: Slot;
}

export interface Result {
  outcome: Traced;
  /** Where it failed, if that is known. */
  place?: Place;
}

const entryFor = (rows: [specifier: string, isSettings: boolean][]): string =>
  `export default [${rows.map(([specifier, isSettings]) => `[() => import(${JSON.stringify(specifier)}), ${isSettings}]`).join(",\n")}];`;

async function bundleOf(modules: Module[], context: Context): Promise<Bundle | undefined> {
  const entry = entryFor(modules.map(({ source, slot }) => [source.real, slot === "settings"]));
  const files = modules.map(({ source }) => source.real);
  return (await plainBundle(entry, files, context)) ?? bundle(entry, context);
}

/** Finds the modules that can be bundled. One bad import fails a whole bundle, so this bisects the list. */
async function bundleableModules(modules: Module[], context: Context): Promise<Module[]> {
  if (modules.length <= 1) return [];
  const halves = [modules.slice(0, modules.length >> 1), modules.slice(modules.length >> 1)];
  const found = halves.map(async (half) => ((await bundleOf(half, context)) ? half : bundleableModules(half, context)));
  return (await Promise.all(found)).flat();
}

async function thrownAt(outcome: Traced, bundled: Bundle): Promise<Place | undefined> {
  const stack = outcome.type === "threw" ? outcome.stack : "";
  for (const [, line, column] of stack.matchAll(new RegExp(`${BUNDLE_NAME}:(\\d+):(\\d+)`, "g"))) {
    const place = await bundled.originOf(Number(line), Number(column));
    if (place) return place;
  }
  return undefined;
}

/** Packages are imported before any module runs, so one that fails stops them all. This finds the modules at fault. */
async function blamePackages(
  modules: Module[],
  metafile: Metafile,
  { root }: Context,
  run: (code: string, count: number) => ReturnType<Runner["run"]>,
): Promise<Map<Module, Result>> {
  const importsIn = (some: Module[]) =>
    importsOf(
      realPath(root),
      some.map(({ source }) => source),
      metafile,
    );
  const packages = importsIn(modules).externals.filter((each) => each.startsWith("file:"));
  const { outcomes } = await run(entryFor(packages.map((each) => [each, false])), packages.length);
  const blamed = new Map<Module, Result>();
  for (const [index, outcome] of outcomes.entries()) {
    if (outcome.type !== "threw" && outcome.type !== "stalled") continue;
    const name = packageOf(packages[index] as string)?.name ?? "";
    const isImporter = (input: string) => metafile.inputs[input]?.imports.some(({ path }) => path === packages[index]);
    for (const module of modules.filter((each) => !blamed.has(each))) {
      const importer = importsIn([module]).inputs.find(isImporter);
      if (importer) blamed.set(module, { outcome, place: placeOfImport(fileOf(root, importer), name) });
    }
  }
  return blamed;
}

/** Runs each module that can be bundled, once. Those that cannot are reported, and have no result. */
export async function runModules(
  given: Module[],
  runner: Runner,
  context: Context,
): Promise<{ results: Map<Module, Result>; metafile: Metafile } | undefined> {
  // Dynamic modules run last, so that a late connection error of theirs is not blamed on a static module.
  const mayBeDynamic = new Set(given.filter(({ source }) => context.textOf(source.real).includes("defineDynamic")));
  const ordered = [...given.filter((module) => !mayBeDynamic.has(module)), ...mayBeDynamic];
  const whole = await bundleOf(ordered, context);
  const modules = whole ? ordered : await bundleableModules(ordered, context);
  const bundled = whole ?? (await bundleOf(modules, context));
  if (!bundled) return undefined;

  const results = new Map<Module, Result>();
  const run = (code: string, count: number) => runner.run(code, count, bundled.code.includes("defineDynamic("));
  async function runBundle(some: Module[], from: Bundle): Promise<boolean> {
    const { outcomes, hasStarted } = await run(from.code, some.length);
    for (const [index, outcome] of outcomes.entries()) {
      results.set(some[index] as Module, { outcome, place: await thrownAt(outcome, from) });
    }
    return hasStarted;
  }
  if (!(await runBundle(modules, bundled))) {
    const blamed = await blamePackages(modules, bundled.metafile, context, run);
    for (const [module, result] of blamed) results.set(module, result);
    const others = modules.filter((module) => !blamed.has(module));
    const again = blamed.size > 0 && (await bundleOf(others, context));
    if (again) await runBundle(others, again);
  }
  return { results, metafile: bundled.metafile };
}
