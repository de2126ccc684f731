/** This check is apart from damage.ts because `skillc/markdown` needs it, and may not import Node's modules. */

import type { Report } from "../diagnostics/report.js";
import { conflictIn } from "../util/conflicts.js";
import { positionAt } from "../util/text.js";

/** Reports the first unresolved merge conflict in a file's text. */
export function checkConflict(text: string, file: string, report: Report): void {
  const offset = conflictIn(text);
  if (offset !== undefined) report("merge-conflict", { file, ...positionAt(text, offset) });
}
