import type { Plugin, ResolvedConfig, ViteDevServer } from "vite";
import { fs } from "../../runtime/adapters/node-builtins.js";
import { messageOf } from "../../runtime/errors.js";
import type { BuildResult } from "../build/build.js";
import { type Listener, watch } from "../build/watch.js";
import { asText, createEngine, type Engine, findingsOf, type PluginOptions } from "./engine.js";

const isVitest = ({ plugins }: ResolvedConfig): boolean => plugins.some(({ name }) => name.startsWith("vitest"));

interface Updates extends Listener {
  /** Why the newest build failed, if it did. */
  failure(): string | undefined;
}

/** Makes the dev server reload after each good build, and shows a failed one in the terminal and the browser. */
function devServerListener(server: ViteDevServer, engine: Engine): Updates {
  const { logger, root } = server.config;
  let failure: string | undefined;
  // Vitest reruns the tests that import a file when its watcher reports a change to that file.
  function rerunTests(): void {
    for (const { index } of isVitest(server.config) ? engine.outputs : []) server.watcher.emit("change", index);
  }
  function failed(error: unknown): void {
    failure = messageOf(error);
    logger.error(failure);
    server.ws.send({ type: "error", err: { message: failure, stack: "", plugin: "skillc" } });
    rerunTests();
  }
  function reload(): void {
    for (const environment of Object.values(server.environments)) {
      for (const module of environment.moduleGraph.idToModuleMap.values()) {
        if (!engine.outputAt(module.file ?? "")) continue;
        environment.moduleGraph.invalidateModule(module);
        environment.reloadModule(module).catch(failed);
      }
    }
    // A full reload removes the error overlay.
    if (failure) server.ws.send({ type: "full-reload" });
    failure = undefined;
    rerunTests();
  }
  return {
    failed,
    failure: () => failure,
    built(result, { isRepeat }) {
      // Even a build that wrote nothing may be new to the server, if another process wrote it first.
      if (result.ok) reload();
      if (isRepeat) return;
      const { errors, warnings, notes } = findingsOf(result, root);
      for (const each of notes) logger.info(asText(each));
      for (const each of warnings) logger.warn(asText(each));
      if (!result.ok) failed(asText(...errors));
    },
  };
}

/** Builds the agent first, watches it in development, and puts it into the server's bundle. */
export default function skillc(options: PluginOptions = {}): Plugin {
  let engine: Engine;
  let result: BuildResult | undefined;
  let updates: Updates | undefined;
  let stopWatching: (() => Promise<void>) | undefined;
  return {
    name: "skillc",
    enforce: "pre",
    sharedDuringBuild: true,
    // Bundle skillc, so that the application's imports of it share the agent's runtime and need no node_modules.
    configEnvironment: () => ({ resolve: { noExternal: ["skillc"] } }),
    async configResolved(config) {
      engine ??= await createEngine(options, config.root);
      engine.claimOutput(config);
    },
    async configureServer(server) {
      updates = devServerListener(server, engine);
      stopWatching = await watch(engine, updates, false);
    },
    async buildStart() {
      const { command, root } = this.environment.config;
      if (command !== "build" || (result && !this.meta.watchMode)) return;
      result = await engine.rebuild();
      for (const input of engine.inputs()) this.addWatchFile(input);
      const { errors, warnings, notes } = findingsOf(result, root);
      for (const each of notes) this.info(asText(each));
      for (const each of warnings) this.warn(asText(each));
      if (!result.ok) this.error(asText(...errors));
    },
    load(id) {
      const output = engine.outputAt(id);
      if (!output) return undefined;
      const isUnderTest = isVitest(this.environment.getTopLevelConfig());
      // Tests in jsdom are built as for a browser, but are not public.
      const refusal = this.environment.config.consumer !== "server" && !isUnderTest && engine.refusal();
      if (refusal) return output.isBundled ? this.error(refusal) : undefined;
      const failure = updates?.failure();
      // A dev server keeps using the last successful build, but a test must not pass against a stale one.
      if (failure && (isUnderTest || !fs.existsSync(output.replacement))) this.error(failure);
      return fs.readFileSync(output.replacement, "utf8");
    },
    closeBundle: () => stopWatching?.(),
  };
}
