import type { SourceMap } from "node:module";
import type { BuildFailure, BuildOptions, Message, Metafile, Plugin } from "esbuild";
import { path, url } from "../../../runtime/adapters/node-builtins.js";
import type { Disk } from "../../base/fs/disk.js";
import { distFile } from "../../base/fs/package-files.js";
import { findUp, realPath, relativeTo } from "../../base/fs/paths.js";
import type { Place, Report } from "../../core/diagnostics/report.js";
import { VARIABLES_MODULE, type Variables } from "../../core/model/expansion.js";
import type { Source } from "../../core/model/skill.js";
import type { SourcePlaces } from "../../core/project/source-places.js";
import { helpersPlugin, packagesPlugin, variablesPlugin } from "./imports.js";
import { columnOf, LOCATION_DEFINES, type Relocation, sourcesPlugin } from "./sources.js";

export interface Context extends SourcePlaces {
  variables: Variables;
  disk: Disk;
  report: Report;
  /** Returns a file's text, or "" if it has none. Each file is read once. */
  textOf(file: string): string;
}

export interface Bundle {
  code: string;
  metafile: Metafile;
  warnings: Message[];
  /** Maps a position in `code` back to an author's file, if it came from one. Lines and columns count from 1. */
  originOf(line: number, column: number): Promise<Place | undefined>;
}

export const esbuild = (): typeof import("esbuild") =>
  process.getBuiltinModule("node:module").createRequire(import.meta.url)("esbuild");

export const COMMON_OPTIONS = {
  bundle: true,
  write: false,
  format: "esm",
  platform: "node",
  target: "node20.19",
  charset: "utf8",
  logLevel: "silent",
  // Without esbuild's own "module" condition, packages resolve as Node would resolve them.
  conditions: [],
} satisfies BuildOptions;

/** The file behind one of a metafile's inputs. */
export const fileOf = (root: string, input: string): string =>
  path.resolve(root, input.replace(/\?raw$| with \{.*\}$/, ""));

/** Lists the transitive imports of some modules: the bundled `inputs`, and the `externals` that Node loads. */
export function importsOf(
  root: string,
  modules: Source[],
  metafile: Metafile,
): Record<"inputs" | "externals", string[]> {
  const reached = new Set(modules.map(({ real }) => relativeTo(root, real)));
  const externals = new Set<string>();
  for (const input of reached) {
    for (const { path, external } of metafile.inputs[input]?.imports ?? []) (external ? externals : reached).add(path);
  }
  return { inputs: [...reached].filter((input) => !input.startsWith("skillc:")), externals: [...externals] };
}

export const importsVariables = (input: string, metafile: Metafile): boolean =>
  metafile.inputs[input]?.imports.some(({ path }) => path === `skillc:${VARIABLES_MODULE}`) === true;

/** esbuild takes a path with a star for a pattern, and does not look for the file. */
const STARRED_PATHS: Plugin = {
  name: "starred-paths",
  setup: (build) => build.onResolve({ filter: /^\/.*\*/ }, (found) => ({ path: found.path })),
};

export function optionsFor(entry: string, root: string, isBuild: boolean) {
  const requireHere = `var require = process.getBuiltinModule("node:module").createRequire(${JSON.stringify(url.pathToFileURL(`${root}/`))});`;
  return {
    ...COMMON_OPTIONS,
    stdin: { contents: entry, resolveDir: root, sourcefile: "skillc:entry" },
    absWorkingDir: root,
    outfile: "bundle.js",
    keepNames: true,
    metafile: true,
    // `sideEffects: false` in the project's package.json must not drop an import that registers something.
    ignoreAnnotations: true,
    logOverride: { "unsupported-dynamic-import": "warning" },
    ...(isBuild && { banner: { js: requireHere } }),
  } satisfies BuildOptions;
}

/** Returns a `Bundle.originOf`. Only a module that fails needs a source map, so the bundle is made again for that. */
export function originsIn(
  options: ReturnType<typeof optionsFor> & BuildOptions,
  project: string,
  shifts?: Relocation["shifts"],
): Bundle["originOf"] {
  const root = options.absWorkingDir;
  async function makeMap(): Promise<SourceMap> {
    const { outputFiles } = await esbuild().build({ ...options, sourcemap: "external", sourcesContent: false });
    const text = outputFiles?.find((file) => file.path.endsWith(".map"))?.text;
    return new (process.getBuiltinModule("node:module").SourceMap)(JSON.parse(text ?? ""));
  }
  let map: Promise<SourceMap | undefined> | undefined;
  return async (line, column) => {
    // A module may have removed a file, and then the bundle cannot be made again.
    map ??= makeMap().catch(() => undefined);
    const origin = (await map)?.findEntry(line - 1, column - 1);
    if (!origin || !("originalSource" in origin) || origin.originalSource.includes("skillc:")) return undefined;
    const file = url.fileURLToPath(new URL(origin.originalSource, url.pathToFileURL(`${root}/`)));
    if (file === distFile("helpers.js")) return undefined;
    return placeIn(project, file, origin.originalLine + 1, origin.originalColumn, shifts);
  };
}

/** `file` is a real path, and `column` counts from 0 in the text that esbuild was given. */
const placeIn = (
  project: string,
  file: string,
  line: number,
  column: number,
  shifts?: Relocation["shifts"],
): Place => ({
  file: path.join(project, path.relative(realPath(project), file)),
  line,
  column: column + 1 - (line === 1 ? (shifts?.get(file) ?? 0) : 0),
});

const MISSING_EXPORT = /[Ii]mport "([^"]+)"/;
const HELPERS = /"skillc:([^"]+)"/;

/**
 * Bundles `entry`, or reports why it cannot. A computed import, or an export that must come from the installed eve,
 * shows only in esbuild's messages, so this retries while the messages reveal a new one.
 *
 * The bundle has absolute paths and runs on this machine only, unless `deployedPackages` says how to import packages.
 */
export async function bundle(entry: string, context: Context, deployedPackages?: Plugin): Promise<Bundle | undefined> {
  const isBuild = !deployedPackages;
  const root = realPath(context.root);
  const borrowed = new Map<string, Set<string>>();
  const relocation: Relocation = { computedImports: new Map(), shifts: new Map() };
  const isInstalled = (name: string): boolean =>
    findUp(root, (folder) => context.disk.stat(path.join(folder, "node_modules", name)) !== undefined) !== undefined;

  function learn({ id, text, location }: Message): boolean {
    if (id === "unsupported-dynamic-import" && location && isBuild) {
      const file = path.resolve(root, location.file);
      const known = relocation.computedImports.get(file) ?? [];
      if (known.some((each) => each.line === location.line && each.column === location.column)) return false;
      relocation.computedImports.set(file, [...known, location]);
      return true;
    }
    const [name, from] = [MISSING_EXPORT.exec(text)?.[1], HELPERS.exec(text)?.[1]];
    if (!name || !from || borrowed.get(from)?.has(name) || !isInstalled(from.split("/")[0] as string)) return false;
    borrowed.set(from, new Set(borrowed.get(from)).add(name));
    return true;
  }

  function explain({ text, location }: Message): void {
    const file = path.resolve(root, location?.file ?? ".");
    const place = placeIn(
      context.root,
      file,
      location?.line ?? 0,
      location?.line ? columnOf(location) : -1,
      relocation.shifts,
    );
    const from = HELPERS.exec(text)?.[1];
    if (from) {
      const problem = `"${MISSING_EXPORT.exec(text)?.[1]}" is not one of the four define helpers, and "${from}" is not installed.`;
      context.report("module-not-found", place, problem);
    } else if (text.startsWith("Could not resolve")) context.report("module-not-found", place, `${text}.`);
    else if (text.startsWith("No loader"))
      context.report("module-syntax", place, `${text}.`, 'To import text, add "?raw" to the path.');
    else context.report("module-syntax", place, `${text}.`);
  }

  const options = {
    ...optionsFor(entry, root, isBuild),
    ...(isBuild && { define: LOCATION_DEFINES }),
    plugins: [
      STARRED_PATHS,
      variablesPlugin(context.variables),
      helpersPlugin(root, borrowed),
      deployedPackages ?? packagesPlugin(),
      sourcesPlugin(context.disk, isBuild ? relocation : undefined),
    ],
  };
  for (;;) {
    const result = await esbuild()
      .build(options)
      .catch((error: BuildFailure) => {
        if (!error.errors) throw error;
        return error;
      });
    if ([...result.errors, ...result.warnings].filter(learn).length > 0) continue;
    if (result instanceof Error) return void result.errors.forEach(explain);
    const { outputFiles, metafile, warnings } = result;
    const code = outputFiles.find((file) => file.path.endsWith(".js"))?.text ?? "";
    return { code, metafile, warnings, originOf: originsIn(options, context.root, relocation.shifts) };
  }
}
