/** Most modules import only the define helpers and the author's own code. esbuild bundles those faster without plugins. */

import { distFile } from "../../base/fs/package-files.js";
import { realPath, relativeTo } from "../../base/fs/paths.js";
import { type Bundle, type Context, esbuild, fileOf, optionsFor, originsIn } from "./bundle.js";
import { HELPER_MODULES } from "./imports.js";
import { KNOWS_ITS_PLACE, loaderFor } from "./sources.js";

/** Foretells that a plugin is needed, which saves the attempt. */
const NEEDS_PLUGIN = new RegExp(String.raw`\?raw["']|\bfrom\s*["'](?!\.|node:|(${HELPER_MODULES.join("|")})["'])`);

/** Returns what `bundle` would, or `undefined` if any of the code needs a plugin or has a problem. */
export async function plainBundle(entry: string, modules: string[], context: Context): Promise<Bundle | undefined> {
  const { textOf, disk } = context;
  const isPlain = (file: string): boolean => !!loaderFor(file) && !!textOf(file) && !KNOWS_ITS_PLACE.test(textOf(file));
  if (!modules.every((file) => isPlain(file) && !file.includes("*") && !NEEDS_PLUGIN.test(textOf(file))))
    return undefined;

  const [root, helpers] = [realPath(context.root), distFile("helpers.js")];
  const alias = Object.fromEntries(HELPER_MODULES.map((name) => [name, helpers]));
  const options = { ...optionsFor(entry, root, true), alias, packages: "external" as const };
  const result = await esbuild()
    .build(options)
    .catch(() => undefined);
  if (!result || result.warnings.length > 0) return undefined;

  const { metafile, outputFiles } = result;
  const { isBuiltin } = process.getBuiltinModule("node:module");
  const helpersInput = relativeTo(root, helpers);
  delete metafile.inputs[helpersInput];
  for (const [input, found] of Object.entries(metafile.inputs)) {
    if (input === "skillc:entry") continue;
    found.imports = found.imports.filter(({ path }) => path !== helpersInput);
    // The paths of a tsconfig.json can lead to an installed package, which is for Node to load.
    if (found.with || !isPlain(fileOf(root, input)) || /\?|node_modules/.test(input)) return undefined;
    if (found.imports.some(({ path, external }) => external && !isBuiltin(path) && path !== "<runtime>"))
      return undefined;
    // This records the file, so that watch mode follows it.
    disk.stat(fileOf(root, input));
  }
  return { code: outputFiles[0]?.text ?? "", metafile, warnings: [], originOf: originsIn(options, context.root) };
}
