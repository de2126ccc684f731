import type { Plugin, ResolvedConfig, ViteDevServer } from "vite";
import { fs } from "../../runtime/adapters/node-builtins.js";
import { messageOf } from "../../runtime/errors.js";
import type { BuildResult } from "../pipeline/build.js";
import { type Listener, watch } from "../pipeline/watch.js";
import { asText, createEngine, type Engine, findingsOf, type PluginOptions } from "./engine.js";

const isVitest = ({ plugins }: ResolvedConfig): boolean => plugins.some(({ name }) => name.startsWith("vitest"));

interface Updates extends Listener {
  /** Why the newest build failed, if it did. */
  failure(): string | undefined;
}

/** Has a dev server load each good build, and shows a failed one in the terminal and the browser. */
function updating(server: ViteDevServer, engine: Engine): Updates {
  const { logger, root } = server.config;
  let failure: string | undefined;
  // Vitest runs again the tests that import a file which its watcher names.
  const rerunTests = (): unknown => isVitest(server.config) && server.watcher.emit("change", engine.index);
  function failed(error: unknown): void {
    failure = messageOf(error);
    logger.error(failure);
    server.ws.send({ type: "error", err: { message: failure, stack: "", plugin: "skillc" } });
    rerunTests();
  }
  function reload(): void {
    for (const environment of Object.values(server.environments)) {
      for (const module of environment.moduleGraph.idToModuleMap.values()) {
        if (!engine.isIndex(module.file ?? "")) continue;
        environment.moduleGraph.invalidateModule(module);
        environment.reloadModule(module).catch(failed);
      }
    }
    // This takes the error overlay away.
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
    // The application's own imports of skillc then share the agent's runtime, and need no node_modules either.
    configEnvironment: () => ({ resolve: { noExternal: ["skillc"] } }),
    async configResolved({ root }) {
      engine ??= await createEngine(options, root);
    },
    async configureServer(server) {
      updates = updating(server, engine);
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
      if (!engine.isIndex(id)) return undefined;
      const isUnderTest = isVitest(this.environment.getTopLevelConfig());
      // A browser's bundle is public, and must not get the agent's text by a stray import. Tests in jsdom may.
      if (this.environment.config.consumer !== "server" && !isUnderTest) return undefined;
      const failure = updates?.failure();
      // A server goes on with the last good build, but a test must not pass against it.
      if (failure && (isUnderTest || !fs.existsSync(engine.standIn))) this.error(failure);
      return fs.readFileSync(engine.standIn, "utf8");
    },
    closeBundle: () => stopWatching?.(),
  };
}
