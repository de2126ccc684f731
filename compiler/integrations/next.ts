import { path, sha256 } from "../../runtime/adapters/node-builtins.js";
import { messageOf } from "../../runtime/errors.js";
import type { BuildResult } from "../build/build.js";
import { watch } from "../build/watch.js";
import { asText, createEngine, type Engine, findingsOf, type Output, type PluginOptions } from "./engine.js";

/** The parts of a Next.js config that this plugin extends. */
interface Bundlers {
  turbopack?: { rules?: Record<string, unknown> };
  webpack?(config: { module: { rules: unknown[] } }, context: { isServer: boolean }): unknown;
}

// biome-ignore lint/suspicious/noExplicitAny: Next.js's own type for it must be assignable, and is not installed here
type ConfigFunction<Config> = (phase: string, context: any) => Config | Promise<Config>;

/** Prints the warnings and notes, and returns the errors as text. */
function show(result: BuildResult): string {
  const { errors, warnings, notes } = findingsOf(result, process.cwd());
  for (const each of [...notes, ...warnings]) console.warn(asText(each));
  return asText(...errors);
}

async function start(engine: Engine, isDev: boolean): Promise<void> {
  // Next.js loads its config many times, also in child processes. This variable makes sure that only the first load
  // builds.
  const startedVariable = `SKILLC_NEXT_${sha256(engine.outputs.map(({ index }) => index).join()).slice(0, 8)}`;
  if (process.env[startedVariable]) return;
  process.env[startedVariable] = "started";
  if (!isDev) {
    const errors = show(await engine.rebuild());
    if (errors) throw new Error(`skillc cannot build the agent.\n\n${errors}`);
    return;
  }
  function built(result: BuildResult, { isRepeat }: { isRepeat: boolean }): void {
    const errors = !isRepeat && show(result);
    if (errors) console.error(errors);
  }
  await watch(engine, { built, failed: (error) => console.error(`skillc: ${messageOf(error)}`) }, false);
}

/** A browser's bundle is public, so by default only the server's gets the agent's text. */
function withLoader({ turbopack, webpack }: Bundlers, output: Output, { outputAt, loader, refusal }: Engine): Bundlers {
  const { index, isBundled } = output;
  const forServer = [loader(output)];
  const forBrowser = (isBundled || !refusal()) && [loader(output, refusal())];
  const glob = `**/${path.basename(path.dirname(index)).replace(/[^\w.-]/g, "*")}/index.js`;
  const rules = [
    turbopack?.rules?.[glob] ?? [],
    { condition: { not: "browser" }, loaders: forServer },
    forBrowser ? { condition: "browser", loaders: forBrowser } : [],
  ].flat();
  return {
    turbopack: { ...turbopack, rules: { ...turbopack?.rules, [glob]: rules } },
    webpack(config, context) {
      const use = context.isServer ? forServer : forBrowser;
      if (use) config.module.rules.push({ test: (file: string) => outputAt(file) === output, use });
      return webpack ? webpack(config, context) : config;
    },
  };
}

/** Builds the agent before `next build`, watches it under `next dev`, and puts it into the server's bundle. */
export function withSkillc<Config extends object>(
  nextConfig: Config | Promise<Config> | ConfigFunction<Config> = {} as Config,
  options: PluginOptions = {},
): (phase: string, context?: unknown) => Promise<Config> {
  return async (phase, context) => {
    const config: Config = await (typeof nextConfig === "function" ? nextConfig(phase, context) : nextConfig);
    const isDev = phase === "phase-development-server";
    if (!isDev && phase !== "phase-production-build" && phase !== "phase-analyze") return config;
    const engine = await createEngine(options, process.cwd());
    // A process has one Next.js config, however many times it is wrapped.
    engine.claimOutput(process);
    await start(engine, isDev);
    return { ...config, ...engine.outputs.reduce<Bundlers>((all, output) => withLoader(all, output, engine), config) };
  };
}
