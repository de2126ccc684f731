import type { Plugin, ViteDevServer } from "vite";
import { fs } from "../../runtime/adapters/node-builtins.js";
import { messageOf } from "../../runtime/errors.js";
import type { BuildResult } from "../pipeline/build.js";
import { type Listener, watch } from "../pipeline/watch.js";
import { asText, createEngine, type Engine, findingsOf, type PluginOptions } from "./engine.js";

/** Has a dev server load each good build, and shows a failed one in the terminal and the browser. */
function updating(server: ViteDevServer, engine: Engine): Listener {
  const { logger, root } = server.config;
  let isOverlayShown = false;
  function failed(error: unknown): void {
    logger.error(messageOf(error));
    server.ws.send({ type: "error", err: { message: messageOf(error), stack: "", plugin: "skillc" } });
    isOverlayShown = true;
  }
  function reload(): void {
    for (const environment of Object.values(server.environments)) {
      for (const module of environment.moduleGraph.idToModuleMap.values()) {
        if (!engine.isIndex(module.file ?? "")) continue;
        environment.moduleGraph.invalidateModule(module);
        environment.reloadModule(module).catch(failed);
      }
    }
    if (isOverlayShown) server.ws.send({ type: "full-reload" });
    isOverlayShown = false;
  }
  return {
    failed,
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
  let stopWatching: (() => Promise<void>) | undefined;
  return {
    name: "skillc",
    enforce: "pre",
    sharedDuringBuild: true,
    // The application's own imports of skillc then share the agent's runtime, and need no node_modules either.
    configEnvironment: () => ({ resolve: { noExternal: ["skillc"] } }),
    async configResolved({ root }) {
      engine ??= await createEngine(options, root);
    },
    async configureServer(server) {
      stopWatching = await watch(engine, updating(server, engine), false);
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
      // A browser's bundle is public, and must not get the agent's text by a stray import.
      const isForServer = this.environment.config.consumer === "server";
      return isForServer && engine.isIndex(id) ? fs.readFileSync(engine.standIn, "utf8") : undefined;
    },
    closeBundle: () => stopWatching?.(),
  };
}
