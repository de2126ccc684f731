/** The loader for webpack and Turbopack, which replaces the output's index.js. Turbopack runs it in another process. */

import { readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Embedding } from "./embed.js";

export type LoaderOptions = Embedding & { refusal?: string };

interface LoaderContext {
  resourcePath: string;
  getOptions(): LoaderOptions;
  addDependency(file: string): void;
  cacheable(isCacheable: boolean): void;
}

export default function loader(this: LoaderContext, source: string): string {
  const { index, replacement, refusal } = this.getOptions();
  if (realpathSync.native(this.resourcePath) !== index) return source;
  this.cacheable(false);
  if (refusal) throw Object.assign(new Error(refusal), { hideStack: true, stack: "" });
  this.addDependency(replacement);
  // Depend on the manifest too, because some watchers ignore node_modules, where the replacement is.
  this.addDependency(join(index, "..", "manifest.json"));
  return readFileSync(replacement, "utf8");
}
