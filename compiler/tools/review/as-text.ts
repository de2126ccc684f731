import type { Colors } from "picocolors/types.js";
import { visibleLine } from "../../base/text/visible.js";
import type { Level } from "../../core/diagnostics/diagnostic.js";
import type { DiffReport } from "./change.js";
import { DECISIONS_TITLE, decisionLines, groupsOf, isLong, statRows, tokenTotals } from "./outline.js";
import { detailsOf, headline, NO_CHANGES, type Paint, ROUTING_TITLE, routingLines, tally } from "./wording.js";

/** Formats a diff for a terminal. With `stat`, it prints only the summary. */
export function diffAsText(report: DiffReport, colors: Colors, stat = false): string {
  if (report.changes.length === 0) return NO_CHANGES;
  const levels = { breaking: colors.red, sensitive: colors.magenta, review: colors.yellow, info: colors.dim };
  const row = (level: Level, text: string): string => `  ${levels[level](level.padEnd(9))}  ${text}`;
  const paints: Record<string, (text: string) => string> = { "+": colors.green, "-": colors.red, "@": colors.dim };
  const paint: Paint = (mark, text) => paints[mark]?.(text) ?? text;
  const total = tally(report.changes);
  const summary = (): string[] => statRows(report).map(({ level, text }) => row(level, text));
  if (stat) return [...summary(), total].join("\n");
  const decisions = decisionLines(report, visibleLine).map((line) => `  ${line}`);
  const toDecide =
    decisions.length > 0 ? ["", colors.bold(DECISIONS_TITLE), ...decisions, "", colors.bold("Summary")] : [];
  const opening = isLong(report) ? [colors.bold(total), ...toDecide, tokenTotals(report), ...summary(), ""] : [];
  const groups = groupsOf(report).flatMap(({ title, changes }) => [
    colors.bold(title),
    ...changes.flatMap((change) => [
      row(change.level, headline(change, visibleLine)),
      // The "|" stops a skill's text from posing as a line of the report, or as a command to a CI runner.
      ...detailsOf(change, paint).map((line) => `    ${colors.dim("|")} ${line}`.trimEnd()),
    ]),
    "",
  ]);
  const routes = routingLines(report).map((line) => `  ${line}`);
  const routing = routes.length > 0 ? [colors.bold(ROUTING_TITLE), ...routes, ""] : [];
  return [...opening, ...groups, ...routing, total].join("\n");
}
