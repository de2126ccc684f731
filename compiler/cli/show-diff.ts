import { UsageError } from "../base/fs/errors.js";
import { plural } from "../base/text/text.js";
import { diffAsMarkdown } from "../tools/review/as-markdown.js";
import { diffAsText } from "../tools/review/as-text.js";
import type { DiffReport } from "../tools/review/change.js";
import { failingChanges, type Gate } from "../tools/review/gate.js";
import { colorsFor, note, print, printJson } from "./terminal.js";

export interface ReportFlags extends Gate {
  stat?: boolean;
  format: "text" | "json" | "markdown";
}

export function checkGate({ allow, failOn }: Gate): void {
  if (allow && !failOn) throw new UsageError("bad-call", "--allow exempts a level from --fail-on. Give both.");
}

/** Prints the report, and returns whether it passes `--fail-on`. The keys of `more` are added to the JSON format. */
export function showDiff(report: DiffReport, flags: ReportFlags, more?: object): boolean {
  const { format, stat, failOn } = flags;
  const failing = failingChanges(flags, report.changes).length;
  if (format === "json") printJson({ ok: failing === 0, ...report, ...more });
  else
    print(
      format === "markdown" ? diffAsMarkdown(report, stat, failing) : diffAsText(report, colorsFor("stdout"), stat),
    );
  if (failing > 0) note(`--fail-on ${failOn}: ${plural(failing, "change")} at that level or above.`);
  return failing === 0;
}
