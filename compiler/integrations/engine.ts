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
import { loadProfiles } from "../core/project/load.js";
import { type Embedding, embed, embeddingOf } from "./embed.js";
import type { LoaderOptions } from "./loader.js";

/** The options of `build`. `cwd` defaults to the bundler's root folder. */
export interface PluginOptions extends Omit<CompileOptions, "bundle" | "onProgress"> {
  /** Allows the agent in a bundle for the browser, where anyone can read all of it. */
  public?: boolean;
}

const NOT_FOR_BROWSERS =
  "This build is for the browser, where anyone could read the agent's instructions, skills and dynamic code. " +
  "Import the agent on the server only, and build that for Node or with a workerd, worker or edge-light condition. " +
  "If all of the agent may be public, pass `public: true` to the skillc plugin.";

/** Edge servers are built as browsers are, apart from these export conditions. */
const EDGE_CONDITIONS = ["workerd", "worker", "edge-light"];

/** For each bundler config, the agent folder that is built into each output. */
const claims = new WeakMap<object, Map<string, string>>();

export interface Output extends Embedding {
  /** Whether the config makes index.js self-contained, so that it holds the agent's text even without a plugin. */
  isBundled: boolean;
}

/** A compiler that also writes the bundler's modules (see embed.ts) after each successful build. */
export interface Engine extends Compiler {
  /** One for each profile that is built. */
  outputs: Output[];
  /** Returns the output whose index.js this file is. */
  outputAt(file: string): Output | undefined;
  /** Says why the agent may not go into a build for the browser that has these export conditions, unless it may. */
  refusal(conditions?: readonly string[]): string | undefined;
  /** Throws if another agent of the same bundler config has this output. Returns a function that gives it up. */
  claimOutput(config: object): () => void;
  /** The last build's inputs, for a bundler's own watcher. */
  watchLists(): Record<"files" | "folders" | "missing", string[]>;
  /** The loader entry for a webpack or Turbopack rule. With `refusal`, importing the agent fails with that message. */
  loader(output: Embedding, refusal?: string): { loader: string; options: LoaderOptions };
}

export async function createEngine(given: PluginOptions, bundlerRoot: string): Promise<Engine> {
  checkKeys(given, ["cwd", "agent", "out", "profile", "strict", "offline", "targets", "public"], (message) => {
    throw new UsageError("bad-call", message);
  });
  const options = { ...given, cwd: path.resolve(bundlerRoot, given.cwd ?? ".") };
  const projects = await loadProfiles(options, () => {});
  const outputs = projects.map((project) => ({ ...embeddingOf(project), isBundled: project.bundle }));
  const byIndex = new Map(outputs.map((output) => [output.index, output]));
  const compiler = createCompiler(options);
  return {
    ...compiler,
    outputs,
    outputAt: (file) => (file.endsWith("index.js") ? byIndex.get(realPath(file)) : undefined),
    loader: ({ index, replacement }, refusal) => ({
      loader: distFile("loader.cjs"),
      options: { index, replacement, ...(refusal && { refusal }) },
    }),
    refusal: (conditions = []) =>
      given.public === true || conditions.some((each) => EDGE_CONDITIONS.includes(each)) ? undefined : NOT_FOR_BROWSERS,
    claimOutput(config) {
      const agents = claims.get(config) ?? new Map<string, string>();
      for (const project of projects) {
        const [agent, out] = [realPath(project.agent.path), realPath(project.out)];
        const other = agents.get(out) ?? agent;
        const problem = `${other} and ${agent} would both be built into ${project.out}.`;
        if (other !== agent) throw new UsageError("bad-call", `${problem} Give each skillc plugin its own \`out\`.`);
        claims.set(config, agents.set(out, agent));
      }
      return () => {
        for (const { out } of projects) agents.delete(realPath(out));
      };
    },
    watchLists() {
      const lists = { files: [] as string[], folders: [] as string[], missing: [] as string[] };
      for (const input of compiler.inputs()) {
        const stats = realDisk.stat(input);
        lists[!stats ? "missing" : stats.isDirectory() ? "folders" : "files"].push(input);
      }
      return lists;
    },
    async rebuild() {
      const result = await compiler.rebuild();
      for (const { out, manifest } of [result, ...(result.profiles ?? [])]) {
        const embedding = embeddingOf({ root: result.root, out });
        if (manifest) await writingTo(embedding.replacement, () => embed(manifest, embedding));
      }
      return result;
    },
  };
}

/** Splits a build's diagnostics by severity, with paths relative to `folder`. `strict` makes warnings errors. */
export function findingsOf(result: BuildResult, folder: string): Record<"errors" | "warnings" | "notes", Diagnostic[]> {
  const all = seenFrom(folder, result).filter((each) => !isNoteOnSource(each));
  const [errors, warnings, notes] = ["error", "warning", "info"].map((level) =>
    all.filter(({ severity }) => severity === level),
  ) as [Diagnostic[], Diagnostic[], Diagnostic[]];
  return result.ok || errors.length > 0 ? { errors, warnings, notes } : { errors: warnings, warnings: [], notes };
}

export const asText = (...diagnostics: Diagnostic[]): string =>
  diagnostics.map((each) => formatText(each, picocolors.createColors(false))).join("\n");
