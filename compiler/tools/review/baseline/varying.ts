/** Finds edits to static modules whose text depends on where they are built. A diff compares only one of its variants. */

import { path } from "../../../../runtime/adapters/node-builtins.js";
import { digestOf } from "../../../base/fs/disk.js";
import { realPath, relativeTo } from "../../../base/fs/paths.js";
import { someOf } from "../../../base/text/text.js";
import type { Compiled } from "../../../build/compile.js";
import { sourceText } from "../../../core/diagnostics/source-text.js";
import { VARIABLES_MODULE } from "../../../core/model/expansion.js";
import type { Uncertainty } from "../change.js";
import type { Revision } from "./revision.js";

const REMEDY = "Review the edit by hand. To have every variant compared, build each as a profile.";
const VARIABLES = /\b(process|import\.meta)\.env\b/;

/** `variables` are the names of those that have changed. */
export function varyingModules(revision: Revision, { plan, project }: Compiled, variables: string[]): Uncertainty[] {
  const modules = plan.moduleReads?.statics ?? [];
  if (modules.length === 0) return [];
  const changed = revision.changed().map((name) => path.join(revision.repository.top, name));
  // A helper runs once, so only the first module that imports it is seen to read its variables.
  const helpers = new Map<string, string[]>();
  for (const { imports, others } of modules.filter((each) => each.others.length > 0))
    for (const file of imports.filter((each) => /\benv\b/i.test(sourceText(each)))) helpers.set(file, others);

  return modules.flatMap(({ file: module, imports, files, others }) => {
    // Another variant may read another file of the same kind.
    const isBeside = (file: string): boolean =>
      files.some((read) => path.dirname(read) === path.dirname(file) && path.extname(read) === path.extname(file));
    const edited = changed.filter((file) => imports.includes(file) || isBeside(file)).sort();
    const mayUseVariables = variables.length > 0 && imports.some((file) => sourceText(file).includes(VARIABLES_MODULE));
    const values = mayUseVariables ? variables.map((name) => [name, project.variables[name]]) : [];
    if (edited.length + values.length === 0) return [];
    const hasStopped = (file: string): boolean =>
      !VARIABLES.test(sourceText(file)) && imports.includes(file) && VARIABLES.test(revision.read(file) ?? "");
    const used = [...new Set([...others, ...imports.flatMap((file) => helpers.get(file) ?? [])])].sort();
    if (used.length === 0 && !edited.some(hasStopped)) return [];
    const uses = used.length > 0 ? `uses ${someOf(used)}` : "used an environment variable";
    const cause = `This module ${uses}, and it or an import has changed. Only the text that it gives here is compared.`;
    return {
      input: relativeTo(realPath(project.root), module),
      cause,
      remedy: REMEDY,
      state: [...edited.map(digestOf), ...values],
    };
  });
}
