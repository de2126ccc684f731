import type { Metafile } from "esbuild";
import { path, url } from "../../../runtime/adapters/node-builtins.js";
import type { ModuleReads } from "../../core/model/plan.js";
import type { Source } from "../../core/model/skill.js";
import { importsOf } from "./bundle.js";
import type { Reads } from "./protocol.js";

export interface Ran {
  source: Source;
  isDynamic: boolean;
  reads: Reads | undefined;
}

/** Splits what the modules read outside their bundle into inputs of the build and files needed only at run time. */
export function moduleReadsOf(root: string, modules: Ran[], metafile: Metafile): ModuleReads {
  const importsOfAll = (some: Ran[]): ReturnType<typeof importsOf> =>
    importsOf(
      root,
      some.map(({ source }) => source),
      metafile,
    );
  const filesAmong = (externals: string[]): string[] =>
    externals.map((each) => (each.startsWith("file:") ? url.fileURLToPath(each) : each)).filter(path.isAbsolute);
  const staticImports = importsOfAll(modules.filter(({ isDynamic }) => !isDynamic));
  const staticInputs = new Set(staticImports.inputs);
  // A dynamic module's top level does not affect the build, unless it is the first to run a static module's helper.
  const buildReads = modules.flatMap((each) =>
    each.reads && importsOfAll([each]).inputs.some((input) => staticInputs.has(input)) ? each.reads : [],
  );
  return {
    files: [...new Set([...filesAmong(staticImports.externals), ...buildReads.flatMap(({ files }) => files)])],
    others: [...new Set(buildReads.flatMap(({ others }) => others))].sort(),
    deployed: filesAmong(importsOfAll(modules.filter(({ isDynamic }) => isDynamic)).externals),
  };
}
