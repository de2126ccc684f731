/** Names the included files and the variables behind a change of text. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { realPath } from "../../base/fs/paths.js";
import { hiddenInDiffs } from "../../base/git/git.js";
import type { Compiled } from "../../build/compile.js";
import { nameOfFile } from "../../core/diagnostics/diagnostic.js";
import { originOf } from "../../core/diagnostics/locate.js";
import { sourceText } from "../../core/diagnostics/source-text.js";
import { type Expansion, VARIABLES_MODULE } from "../../core/model/expansion.js";
import type { PlannedFile } from "../../core/model/plan.js";
import { isMarkdown } from "../../stages/discover/kinds.js";
import type { Revision } from "./baseline/revision.js";
import type { Fact, Hunk } from "./change.js";

/** What is known of the inputs of the new build. Files are absolute paths. */
export interface Inputs {
  nameOf(file: string): string;
  /** Finds a part of the instructions by its `source`. */
  pathOf(source: string): string;
  /** Whether a file is the user's own, and no source's. */
  isOwn(file: string): boolean;
  /** Whether .gitattributes keeps a file's text out of git's own diff. */
  isHiddenByGit?(file: string): boolean;
  /** Whether a file differs from the base, or `undefined` if git does not say. */
  hasChanged(file: string): boolean | undefined;
  changedVariables: string[];
  /** What a static module uses, if it imports the variables. `file` is its path. */
  usedByModule?(file: string): Expansion | undefined;
}

/** Finds the source of each added line, and of the lines around each removal that nothing replaces. */
function placesOf(hunks: Hunk[], { spans = [], includes }: Expansion): { touched: Set<string>; sourceLines: string[] } {
  const [touched, sourceLines] = [new Set<string>(), [] as string[]];
  for (const { after, lines } of hunks) {
    let line = after;
    for (const [index, [mark]] of lines.entries()) {
      const isGap = mark === "-" && !/^[+-]/.test(lines[index + 1] ?? "");
      const around = (mark === "+" ? [line] : isGap ? [line - 1, line] : []).flatMap(
        (each) => originOf(spans, each) ?? [],
      );
      const origin = around.find(({ file }) => includes.includes(file)) ?? around[0];
      if (origin) sourceLines.push(`${origin.file}:${origin.line}`);
      if (origin && around.every(({ file }) => file === origin.file)) touched.add(origin.file);
      if (mark === "+" || mark === " ") line++;
    }
  }
  return { touched, sourceLines };
}

export function withCauses(fact: Fact, expansion: Expansion | undefined, inputs: Inputs | undefined): Fact {
  const isDescription = fact.kind === "description-changed";
  if (!expansion || !inputs || !(isDescription || /^(body|file|instructions)-(added|changed)$/.test(fact.kind)))
    return fact;
  const { nameOf, hasChanged, changedVariables } = inputs;
  const { touched, sourceLines } = placesOf(fact.hunks ?? [], expansion);
  const placed = expansion.spans ? { ...fact, sourceLines } : fact;
  const others = isDescription && expansion.spans ? [] : expansion.includes;
  const files = others.filter(
    (file) => touched.has(file) || hasChanged(file) || (fact.bytes && file === expansion.file),
  );
  const used = (isDescription ? expansion.described : expansion.variables) ?? [];
  const variables = used.filter((name) => changedVariables.includes(name));
  if (files.length + variables.length === 0) return placed;
  // An edit of the text itself must not pass for the effect of a variable.
  if (files.length === 0 && hasChanged(expansion.file) !== false) files.push(expansion.file);
  return { ...placed, causes: { files: files.map(nameOf).sort(), variables: variables.sort() } };
}

/** Names the author's file, if git's own diff shows there all that the model gets. */
export function withFile(fact: Fact, file: PlannedFile | undefined, inputs: Inputs | undefined): Fact {
  const { origin, copyOf, expansion } = file ?? {};
  if (!origin || !inputs?.isOwn(origin) || !(copyOf || isMarkdown(origin))) return fact;
  const isAsWritten = !expansion || expansion.includes.length + expansion.variables.length === 0;
  return isAsWritten && !fact.causes && !inputs.isHiddenByGit?.(origin)
    ? { ...fact, file: inputs.nameOf(origin) }
    : fact;
}

export function inputsOf({ project, plan }: Compiled, changedVariables: string[], revision: Revision): Inputs {
  let hidden: Set<string> | undefined;
  let files: Record<"known" | "changed", Set<string>> | undefined;
  return {
    nameOf: (file) => nameOfFile(file, project.root, plan.sources).file,
    pathOf: (source) => path.resolve(project.root, source),
    isOwn: (file) => !nameOfFile(file, project.root, plan.sources).isOutside,
    isHiddenByGit(file) {
      hidden ??= hiddenInDiffs(revision.repository, revision.changed());
      return hidden.has(revision.nameOf(realPath(file)));
    },
    hasChanged(file) {
      files ??= { known: new Set(revision.paths), changed: new Set(revision.changed()) };
      const name = revision.nameOf(realPath(file));
      return files.changed.has(name) || (files.known.has(name) ? false : undefined);
    },
    changedVariables,
    usedByModule(name) {
      const modules = changedVariables.length > 0 ? (plan.moduleReads?.statics ?? []) : [];
      const module = modules.find(({ file }) => file === realPath(path.resolve(project.root, name)));
      const code = module?.imports.map(sourceText).join("\n") ?? "";
      if (!module || !code.includes(VARIABLES_MODULE)) return undefined;
      const variables = changedVariables.filter((each) => code.includes(each));
      const includes = module.imports.filter((file) => file !== module.file);
      return { file: module.file, includes, variables, described: variables };
    },
  };
}
