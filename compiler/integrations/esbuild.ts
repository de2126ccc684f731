import type { PartialMessage, Plugin } from "esbuild";
import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { visibleLine } from "../base/text/visible.js";
import { type Diagnostic, messageWithProfiles } from "../core/diagnostics/diagnostic.js";
import { createEngine, findingsOf, type PluginOptions } from "./engine.js";

function toMessage(diagnostic: Diagnostic): PartialMessage {
  const { code, file, line, column = 1, excerpt = "", hint } = diagnostic;
  const lineText = visibleLine(excerpt);
  return {
    id: code,
    text: `${visibleLine(messageWithProfiles(diagnostic))} [${code}]`,
    // esbuild counts columns in bytes.
    location: { file, line, column: Buffer.byteLength(visibleLine(excerpt.slice(0, column - 1))), lineText },
    notes: hint ? [{ text: visibleLine(hint) }] : [],
  };
}

/** Builds the agent before each esbuild build, and puts it into the bundle. */
export default function skillc(options: PluginOptions = {}): Plugin {
  return {
    name: "skillc",
    async setup(build) {
      const { absWorkingDir = process.cwd(), outdir, outfile, platform = "browser", conditions } = build.initialOptions;
      const engine = await createEngine(options, absWorkingDir);
      engine.claimOutput(build.initialOptions);
      const refusal = platform === "browser" && engine.refusal(conditions);
      build.onStart(async () => {
        const { errors, warnings } = findingsOf(await engine.rebuild(), absWorkingDir);
        return { errors: errors.map(toMessage), warnings: warnings.map(toMessage) };
      });
      // index.js does not exist before the first successful build. Resolve it anyway, because only `onLoad` can tell
      // esbuild which files to watch.
      for (const { index } of engine.outputs) {
        const outName = path.basename(path.dirname(index)).replace(/[^\w\x80-\uffff]/g, "\\$&");
        build.onResolve({ filter: new RegExp(`${outName}(/index(\\.js)?)?$`) }, () =>
          fs.existsSync(index) ? undefined : { path: index },
        );
      }
      build.onLoad({ filter: /index\.js$/, namespace: "file" }, ({ path: file }) => {
        const { replacement } = engine.outputAt(file) ?? {};
        if (!replacement) return undefined;
        if (refusal) return { errors: [{ text: refusal }] };
        const contents = fs.existsSync(replacement) ? fs.readFileSync(replacement) : "export let agent;";
        const { files, folders, missing } = engine.watchLists();
        return { contents, watchFiles: [...files, ...missing], watchDirs: folders };
      });
      // Copy the skill files' modules beside the bundle. Without code splitting, esbuild would inline them, and Node
      // would parse them at every start.
      build.onLoad({ filter: /skill-files-\w+\.mjs$/, namespace: "file" }, ({ path: file }) =>
        outdir || outfile ? { contents: fs.readFileSync(file), loader: "copy" } : undefined,
      );
      build.onDispose(engine.dispose);
    },
  };
}
