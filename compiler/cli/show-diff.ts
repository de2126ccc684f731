import { diffAsMarkdown } from "../diff/as-markdown.js";
import { diffAsText } from "../diff/as-text.js";
import type { Change, DiffReport } from "../diff/change.js";
import { failsGate, type Gate } from "../diff/gate.js";
import { UsageError } from "../util/errors.js";
import { plural } from "../util/text.js";
import { colorsFor, note, print, printJson } from "./terminal.js";

export interface ReportFlags extends Partial<Gate> {
  stat?: boolean;
  format: "text" | "json" | "markdown";
}

export function checkGate({ allow, failOn }: Partial<Gate>): void {
  if (allow && !failOn) throw new UsageError("bad-call", "--allow exempts a level from --fail-on. Give both.");
}

export const stoppedBy = ({ failOn, allow }: Partial<Gate>, changes: Change[]): Change[] =>
  changes.filter((change) => failOn && !change.accepted && failsGate(change, { failOn, allow }));

/** Prints the report, and gives whether it passes the gate. `more` is added to its JSON. */
export function showDiff(report: DiffReport, flags: ReportFlags, more?: object): boolean {
  const { format, stat, failOn } = flags;
  const failing = stoppedBy(flags, report.changes).length;
  if (format === "json") printJson({ ok: failing === 0, ...report, ...more });
  else print(format === "markdown" ? diffAsMarkdown(report, stat) : diffAsText(report, colorsFor("stdout"), stat));
  if (failing > 0) note(`--fail-on ${failOn}: ${plural(failing, "change")} at that level or above.`);
  return failing === 0;
}
