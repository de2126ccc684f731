/** Names the included files and the variables behind a change of text. */

import { originOf } from "../../core/diagnostics/locate.js";
import type { Expansion } from "../../core/model/expansion.js";
import type { Fact, Hunk } from "./change.js";

/** What is known of the inputs of the new build. Files are absolute paths. */
export interface Inputs {
  nameOf(file: string): string;
  /** Whether a file differs from the base, or `undefined` if git does not say. */
  hasChanged(file: string): boolean | undefined;
  changedVariables: string[];
}

/** Lists the files whose lines the hunks add, or in the middle of whose lines they remove some. */
function filesTouchedBy(hunks: Hunk[], { spans = [] }: Expansion): Set<string | undefined> {
  const touched = new Set<string | undefined>();
  const fileAt = (line: number): string | undefined => originOf(spans, line)?.file;
  for (const { after, lines } of hunks) {
    let line = after;
    for (const [mark] of lines) {
      if (mark === "+" || (mark === "-" && fileAt(line - 1) === fileAt(line))) touched.add(fileAt(line));
      if (mark === "+" || mark === " ") line++;
    }
  }
  return touched;
}

export function withCauses(fact: Fact, expansion: Expansion | undefined, inputs: Inputs | undefined): Fact {
  const isDescription = fact.kind === "description-changed";
  if (!expansion || !inputs || !(isDescription || /^(body|file|instructions)-(added|changed)$/.test(fact.kind)))
    return fact;
  const { nameOf, hasChanged, changedVariables } = inputs;
  const touched = filesTouchedBy(fact.hunks ?? [], expansion);
  const files = isDescription
    ? []
    : expansion.includes.filter((file) => touched.has(file) || hasChanged(file) || fact.bytes);
  const used = (isDescription ? expansion.described : expansion.variables) ?? [];
  const variables = used.filter((name) => changedVariables.includes(name));
  if (files.length + variables.length === 0) return fact;
  // An edit of the text itself must not pass for the effect of a variable.
  if (files.length === 0 && hasChanged(expansion.file) !== false) files.push(expansion.file);
  return { ...fact, causes: { files: files.map(nameOf).sort(), variables: variables.sort() } };
}
