/** This check is apart from damage.ts because `skillc/markdown` needs it, and may not import Node's modules. */

import { conflictIn } from "../../base/text/conflicts.js";
import { positionAt } from "../../base/text/text.js";
import type { Report } from "../diagnostics/report.js";

/** Reports the first unresolved merge conflict in a file's text. */
export function checkConflict(text: string, file: string, report: Report): void {
  const offset = conflictIn(text);
  if (offset !== undefined) report("merge-conflict", { file, ...positionAt(text, offset) });
}
