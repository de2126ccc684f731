import type { Compiler, WebpackPluginInstance } from "webpack";
import type { BuildResult } from "../build/build.js";
import { asText, createEngine, type Engine, findingsOf, type Output, type PluginOptions } from "./engine.js";

/** Stands for every compilation that is running, because a plugin cannot see the other configs of an array. */
const RUNNING = {};

/** Builds the agent before each webpack compilation, and puts it into the bundle. */
export default function skillc(options: PluginOptions = {}): WebpackPluginInstance {
  function apply(compiler: Compiler): void {
    const { hooks, context, webpack } = compiler;
    let engine: Engine;
    let result: BuildResult;
    let release = (): void => {};
    // Read these now, because webpack later adds "worker" by itself for a browser's web worker.
    const conditions = [...(compiler.options.resolve.conditionNames ?? [])];
    async function rebuild(): Promise<void> {
      engine ??= await createEngine(options, context);
      release = engine.claimOutput(RUNNING);
      result = await engine.rebuild();
    }
    hooks.run.tapPromise("skillc", rebuild);
    hooks.watchRun.tapPromise("skillc", rebuild);
    for (const hook of [hooks.done, hooks.failed]) hook.tap("skillc", () => release());
    hooks.shutdown.tapPromise("skillc", async () => engine?.dispose());

    compiler.options.module.rules.push({
      test: (file) => engine.outputAt(file) !== undefined,
      use({ realResource = "" }) {
        const output = engine.outputAt(realResource) as Output;
        const { node, web } = compiler.options.externalsPresets;
        return [
          {
            ...engine.loader(output, node && !web ? undefined : engine.refusal(conditions)),
            ident: `skillc ${output.index}`,
          },
        ];
      },
    });
    hooks.thisCompilation.tap("skillc", (compilation) => {
      const findings = findingsOf(result, context);
      for (const list of ["errors", "warnings"] as const) {
        for (const each of findings[list]) compilation[list].push(new webpack.WebpackError(asText(each)));
      }
      for (const each of findings.notes) compilation.getLogger("skillc").info(asText(each));
      const { files, folders, missing } = engine.watchLists();
      compilation.fileDependencies.addAll(files);
      compilation.contextDependencies.addAll(folders);
      compilation.missingDependencies.addAll(missing);
    });
  }
  return { apply };
}
