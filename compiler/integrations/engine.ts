/** The core that all bundler plugins share. */

import picocolors from "picocolors";
import { path } from "../../runtime/adapters/node-builtins.js";
import { checkKeys } from "../../runtime/nearest.js";
import { realDisk } from "../base/fs/disk.js";
import { UsageError, writingTo } from "../base/fs/errors.js";
import { distFile } from "../base/fs/package-files.js";
import { realPath } from "../base/fs/paths.js";
import type { BuildResult } from "../build/build.js";
import type { CompileOptions } from "../build/compile.js";
import { type Compiler, createCompiler } from "../build/create-compiler.js";
import type { Diagnostic } from "../core/diagnostics/diagnostic.js";
import { formatText, isNoteOnSource, seenFrom } from "../core/diagnostics/formats.js";
import { loadProject } from "../core/project/project.js";
import { type Embedding, embed, embeddingOf } from "./embed.js";
import type { LoaderOptions } from "./loader.js";

/** The options of `build`. `cwd` defaults to the bundler's root folder. */
export interface PluginOptions extends Omit<CompileOptions, "bundle" | "onProgress"> {
  /** Allows the agent in a bundle for the browser, where anyone can read all of it. */
  public?: boolean;
}

export const NOT_FOR_BROWSERS =
  "This build is for the browser, where anyone could read the agent's instructions, skills and dynamic code. " +
  "Import the agent on the server only, and build that for Node or with a workerd, worker or edge-light condition. " +
  "If all of the agent may be public, pass `public: true` to the skillc plugin.";

/** Edge servers are built as browsers are, apart from these export conditions. */
export const isForEdge = (conditions: readonly string[] = []): boolean =>
  conditions.some((each) => ["workerd", "worker", "edge-light"].includes(each));

/** A compiler that also writes the bundler's modules (see embed.ts) after each successful build. */
export interface Engine extends Compiler, Embedding {
  agent: string;
  /** Whether the config makes index.js self-contained, so that it holds the agent's text even without a plugin. */
  isBundled: boolean;
  isIndex(file: string): boolean;
  /** The loader entry for a webpack or Turbopack rule. With `refusal`, importing the agent fails with that message. */
  loader(refusal?: string): { loader: string; options: LoaderOptions };
}

export async function createEngine(given: PluginOptions, bundlerRoot: string): Promise<Engine> {
  checkKeys(given, ["cwd", "agent", "out", "strict", "offline", "targets", "public"], (message) => {
    throw new UsageError("bad-call", message);
  });
  const options = { ...given, cwd: path.resolve(bundlerRoot, given.cwd ?? ".") };
  const project = await loadProject(options, () => {});
  const embedding = embeddingOf(project);
  const compiler = createCompiler(options);
  return {
    ...compiler,
    ...embedding,
    agent: realPath(project.agent.path),
    isBundled: project.bundle,
    isIndex: (file) => file.endsWith("index.js") && realPath(file) === embedding.index,
    loader: (refusal) => ({ loader: distFile("loader.cjs"), options: { ...embedding, ...(refusal && { refusal }) } }),
    async rebuild() {
      const result = await compiler.rebuild();
      const { manifest } = result;
      if (manifest) await writingTo(embedding.replacement, () => embed(manifest, embeddingOf(result)));
      return result;
    },
  };
}

const enginesByConfig = new WeakMap<object, Set<Engine>>();

/**
 * Throws if another agent of the same bundler `config` has the same output, since each would overwrite the other.
 * Returns a function that gives the output up again.
 */
export function claimOutput(engine: Engine, config: object): () => void {
  const engines = enginesByConfig.get(config) ?? new Set();
  const other = [...engines].find(({ index, agent }) => index === engine.index && agent !== engine.agent);
  if (other) {
    const problem = `${other.agent} and ${engine.agent} would both be built into ${path.dirname(engine.index)}.`;
    throw new UsageError("bad-call", `${problem} Give each skillc plugin its own \`out\`.`);
  }
  enginesByConfig.set(config, engines.add(engine));
  return () => void engines.delete(engine);
}

/**
 * Splits a build's diagnostics by severity, with paths relative to `folder`. With `strict`, warnings count as errors.
 */
export function findingsOf(result: BuildResult, folder: string): Record<"errors" | "warnings" | "notes", Diagnostic[]> {
  const all = seenFrom(folder, result).filter((each) => !isNoteOnSource(each));
  const [errors, warnings, notes] = ["error", "warning", "info"].map((level) =>
    all.filter(({ severity }) => severity === level),
  ) as [Diagnostic[], Diagnostic[], Diagnostic[]];
  return result.ok || errors.length > 0 ? { errors, warnings, notes } : { errors: warnings, warnings: [], notes };
}

export const asText = (...diagnostics: Diagnostic[]): string =>
  diagnostics.map((each) => formatText(each, picocolors.createColors(false))).join("\n");

/** The last build's inputs, for a bundler's own watcher. */
export function watchListsOf(compiler: Compiler): Record<"files" | "folders" | "missing", string[]> {
  const lists = { files: [] as string[], folders: [] as string[], missing: [] as string[] };
  for (const input of compiler.inputs()) {
    const stats = realDisk.stat(input);
    lists[!stats ? "missing" : stats.isDirectory() ? "folders" : "files"].push(input);
  }
  return lists;
}
