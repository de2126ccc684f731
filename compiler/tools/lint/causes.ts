import { groupBy } from "../../base/text/lists.js";
import type { Diagnostic } from "../../core/diagnostics/diagnostic.js";

/** Two findings bury nothing, and each keeps its own annotation. */
const FEWEST_TO_JOIN = 3;

/** Keeps the first of the diagnostics that have one cause, with their count and the places of the others. */
export function onePerCause(diagnostics: Diagnostic[]): Diagnostic[] {
  const keyOf = (each: Diagnostic): unknown =>
    each.cause ? JSON.stringify([each.code, each.severity, each.source, each.profiles, each.cause]) : each;
  const groups = groupBy(diagnostics, keyOf);
  return diagnostics.flatMap((each) => {
    const same = groups.get(keyOf(each)) as Diagnostic[];
    if (same.length < FEWEST_TO_JOIN) return each;
    if (each !== same[0]) return [];
    const others = same.slice(1).map(({ file, line }) => ({ file, ...(line && { line }) }));
    return { ...each, message: `${each.message} One of ${same.length} findings: ${each.cause}.`, others };
  });
}
