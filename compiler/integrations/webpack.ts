import type { Compiler, WebpackPluginInstance } from "webpack";
import type { BuildResult } from "../pipeline/build.js";
import { asText, createEngine, type Engine, findingsOf, type PluginOptions, watchListsOf } from "./engine.js";

/** Builds the agent before each webpack compilation, and puts it into the bundle. */
export default function skillc(options: PluginOptions = {}): WebpackPluginInstance {
  function apply(compiler: Compiler): void {
    const { hooks, context, webpack } = compiler;
    let engine: Engine;
    let result: BuildResult;
    async function rebuild(): Promise<void> {
      engine ??= await createEngine(options, context);
      result = await engine.rebuild();
    }
    hooks.run.tapPromise("skillc", rebuild);
    hooks.watchRun.tapPromise("skillc", rebuild);
    hooks.shutdown.tapPromise("skillc", async () => engine?.dispose());

    compiler.options.module.rules.push({
      test: (file) => engine.isIndex(file),
      use: () => [{ ...engine.loader, ident: `skillc ${engine.index}` }],
    });
    hooks.thisCompilation.tap("skillc", (compilation) => {
      const findings = findingsOf(result, context);
      for (const list of ["errors", "warnings"] as const) {
        for (const each of findings[list]) compilation[list].push(new webpack.WebpackError(asText(each)));
      }
      for (const each of findings.notes) compilation.getLogger("skillc").info(asText(each));
      const { files, folders, missing } = watchListsOf(engine);
      compilation.fileDependencies.addAll(files);
      compilation.contextDependencies.addAll(folders);
      compilation.missingDependencies.addAll(missing);
    });
  }
  return { apply };
}
