import type { Metafile } from "esbuild";
import { path, url } from "../../../runtime/adapters/node-builtins.js";
import type { ModuleReads } from "../../core/model/plan.js";
import type { Source } from "../../core/model/skill.js";
import { fileOf, importsOf } from "./bundle.js";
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
  const traced = modules.map((each) => ({ ...each, inputs: each.reads ? importsOfAll([each]).inputs : [] }));
  const buildReads = traced.flatMap(({ reads, inputs }) =>
    reads && inputs.some((input) => staticInputs.has(input)) ? reads : [],
  );
  return {
    statics: traced.flatMap(({ source, isDynamic, reads, inputs }) =>
      reads && !isDynamic ? { file: source.real, imports: inputs.map((input) => fileOf(root, input)), ...reads } : [],
    ),
    files: [...new Set([...filesAmong(staticImports.externals), ...buildReads.flatMap(({ files }) => files)])],
    others: [...new Set(buildReads.flatMap(({ others }) => others))].sort(),
    deployed: filesAmong(importsOfAll(modules.filter(({ isDynamic }) => isDynamic)).externals),
  };
}
