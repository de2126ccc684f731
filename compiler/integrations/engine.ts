/** The core that all bundler plugins share. */

import picocolors from "picocolors";
import { path } from "../../runtime/adapters/node-builtins.js";
import { checkKeys } from "../../runtime/nearest.js";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { formatText, isNoteOnSource, seenFrom } from "../diagnostics/formats.js";
import type { BuildResult } from "../pipeline/build.js";
import type { CompileOptions } from "../pipeline/compile.js";
import { type Compiler, createCompiler } from "../pipeline/create-compiler.js";
import { loadProject } from "../project/project.js";
import { realDisk } from "../util/disk.js";
import { UsageError, writingTo } from "../util/errors.js";
import { distFile } from "../util/package-files.js";
import { realPath } from "../util/paths.js";
import { type Embedding, embed, embeddingOf } from "./embed.js";

/** The options of `build`. `cwd` defaults to the bundler's root folder. */
export type PluginOptions = Omit<CompileOptions, "bundle" | "onProgress">;

/** A compiler that also writes the bundler's modules (see embed.ts) after each successful build. */
export interface Engine extends Compiler, Embedding {
  isIndex(file: string): boolean;
  /** The loader entry for a webpack or Turbopack rule. */
  loader: { loader: string; options: Embedding };
}

export async function createEngine(given: PluginOptions, bundlerRoot: string): Promise<Engine> {
  checkKeys(given, ["cwd", "agent", "out", "strict", "offline", "targets"], (message) => {
    throw new UsageError("bad-call", message);
  });
  const options = { ...given, cwd: path.resolve(bundlerRoot, given.cwd ?? ".") };
  const embedding = embeddingOf(await loadProject(options, () => {}));
  const compiler = createCompiler(options);
  return {
    ...compiler,
    ...embedding,
    isIndex: (file) => file.endsWith("index.js") && realPath(file) === embedding.index,
    loader: { loader: distFile("loader.cjs"), options: embedding },
    async rebuild() {
      const result = await compiler.rebuild();
      const { manifest } = result;
      if (manifest) await writingTo(embedding.replacement, () => embed(manifest, embeddingOf(result)));
      return result;
    },
  };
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
