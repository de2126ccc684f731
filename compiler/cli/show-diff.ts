import { UsageError } from "../base/fs/errors.js";
import { plural, someOf } from "../base/text/text.js";
import { diffAsMarkdown } from "../tools/review/as-markdown.js";
import { diffAsText } from "../tools/review/as-text.js";
import type { DiffReport } from "../tools/review/change.js";
import { folded } from "../tools/review/fold.js";
import { failingChanges, type Gate } from "../tools/review/gate.js";
import { colorsFor, note, print, printJson } from "./terminal.js";

export interface ReportFlags extends Gate {
  stat?: boolean;
  full?: boolean;
  format: "text" | "json" | "markdown";
}

export function checkGate({ allow, failOn }: Gate): void {
  if (allow && !failOn) throw new UsageError("bad-call", "--allow exempts a level from --fail-on. Give both.");
}

/** Prints the report, and returns whether it passes `--fail-on`. The keys of `more` are added to the JSON format. */
export function showDiff(report: DiffReport, flags: ReportFlags, more?: object): boolean {
  const { format, stat, failOn } = flags;
  const failed = failingChanges(flags, report.changes);
  const failing = failed.length;
  const shown = flags.full || stat || format === "json" ? report : folded(report);
  if (format === "json") printJson({ ok: failing === 0, ...report, ...more });
  else
    print(format === "markdown" ? diffAsMarkdown(shown, stat, failing) : diffAsText(shown, colorsFor("stdout"), stat));
  const unbumped = failed.flatMap(({ kind, skill = "" }) => (kind === "version-unchanged" ? skill : []));
  if (unbumped.length > 0) note(`--require-bump: give ${someOf(unbumped)} a new \`version\` or \`metadata.version\`.`);
  if (failing > unbumped.length)
    note(`--fail-on ${failOn}: ${plural(failing - unbumped.length, "change")} at that level or above.`);
  return failing === 0;
}
