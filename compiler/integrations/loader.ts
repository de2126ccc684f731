/** The loader for webpack and Turbopack, which replaces the output's index.js. Turbopack runs it in another process. */

import { readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Embedding } from "./embed.js";

interface LoaderContext {
  resourcePath: string;
  getOptions(): Embedding;
  addDependency(file: string): void;
  cacheable(isCacheable: boolean): void;
}

export default function loader(this: LoaderContext, source: string): string {
  const { index, standIn } = this.getOptions();
  if (realpathSync(this.resourcePath) !== index) return source;
  this.cacheable(false);
  this.addDependency(standIn);
  // Some watchers ignore node_modules, where the stand-in lies.
  this.addDependency(join(index, "..", "manifest.json"));
  return readFileSync(standIn, "utf8");
}
