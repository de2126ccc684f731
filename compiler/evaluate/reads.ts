import type { Metafile } from "esbuild";
import { path, url } from "../../runtime/adapters/node-builtins.js";
import type { ModuleReads } from "../model/plan.js";
import type { Source } from "../model/skill.js";
import { importsOf } from "./bundle.js";
import type { Reads } from "./protocol.js";

export interface Ran {
  source: Source;
  isDynamic: boolean;
  reads: Reads | undefined;
}

/** Sorts what the modules took from outside their bundle by whether it shaped the build or waits for run time. */
export function moduleReadsOf(root: string, ran: Ran[], metafile: Metafile): ModuleReads {
  const importsOfAll = (some: Ran[]): ReturnType<typeof importsOf> =>
    importsOf(
      root,
      some.map(({ source }) => source),
      metafile,
    );
  const filesAmong = (externals: string[]): string[] =>
    externals.map((each) => (each.startsWith("file:") ? url.fileURLToPath(each) : each)).filter(path.isAbsolute);
  const built = importsOfAll(ran.filter(({ isDynamic }) => !isDynamic));
  const shared = new Set(built.inputs);
  // A dynamic module's top level leaves no mark on the build, unless it is the first to run a static module's helper.
  const counted = ran.flatMap((each) =>
    each.reads && importsOfAll([each]).inputs.some((input) => shared.has(input)) ? each.reads : [],
  );
  return {
    files: [...new Set([...filesAmong(built.externals), ...counted.flatMap(({ files }) => files)])],
    others: [...new Set(counted.flatMap(({ others }) => others))].sort(),
    deployed: filesAmong(importsOfAll(ran.filter(({ isDynamic }) => isDynamic)).externals),
  };
}
