import type { Colors } from "picocolors/types.js";
import { path } from "../../../runtime/adapters/node-builtins.js";
import { relativeTo } from "../../base/fs/paths.js";
import { groupBy } from "../../base/text/lists.js";
import { plural, someOf } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { type Diagnostic, isFetched, messageWithProfiles } from "./diagnostic.js";

/** Returns a run's diagnostics with their paths made relative to `folder`. */
export function seenFrom(folder: string, run: { diagnostics: Diagnostic[]; root: string }): Diagnostic[] {
  const moved = <Placed extends { file: string }>(each: Placed): Placed => ({
    ...each,
    file: relativeTo(folder, path.resolve(run.root, each.file)),
  });
  return run.diagnostics.map((each) =>
    isFetched(each) ? each : { ...moved(each), ...(each.others && { others: each.others.map(moved) }) },
  );
}

const otherPlaces = ({ others = [] }: Diagnostic): string =>
  someOf(others.map(({ file, line }) => (line ? `${file}:${line}` : file)));

/** These notes say that a part of a source is missing from the build. */
const LEFT_OUT = ["shadowed", "module-not-run", "test-file", "git-file", "source-submodule"];

/** Whether this is a style note about a third-party source. There can be hundreds, so only `lint` lists them. */
export const isNoteOnSource = ({ source, severity, code }: Diagnostic): boolean =>
  source !== undefined && severity === "info" && !LEFT_OUT.includes(code);

export function formatText(diagnostic: Diagnostic, colors: Colors): string {
  const { code, severity, file, line, column, excerpt, hint } = diagnostic;
  const message = messageWithProfiles(diagnostic);
  const paint = { error: colors.red, warning: colors.yellow, info: colors.cyan }[severity];
  const place = [visibleLine(file), line, column].filter(Boolean).join(":");
  const lines = [`${colors.bold(place)}: ${paint(severity)}: ${visibleLine(message)} ${colors.dim(`[${code}]`)}`];
  if (excerpt) {
    const gutter = (label: string): string => colors.dim(`${label.padStart(6)} | `);
    lines.push(gutter(String(line)) + visibleLine(excerpt));
    if (column && column <= excerpt.length + 1) {
      lines.push(gutter("") + visibleLine(excerpt.slice(0, column - 1)).replace(/[^\t]/gu, " ") + paint("^"));
    }
  }
  if (diagnostic.others) lines.push(`  ${colors.dim("also:")} ${visibleLine(otherPlaces(diagnostic))}`);
  if (hint) lines.push(`  ${colors.green("fix:")} ${visibleLine(hint)}`);
  return `${lines.join("\n")}\n`;
}

const countsByCode = (diagnostics: readonly Diagnostic[]): string =>
  [...groupBy(diagnostics, ({ code }) => code)].map(([code, { length }]) => `${length} ${code}`).join(", ");

/** Formats all errors, and at most `repeats` others of each code. Errors come last, where a reader looks first. */
export function formatAll(diagnostics: readonly Diagnostic[], colors: Colors, repeats: number): string {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const others = diagnostics.filter(({ severity }) => severity !== "error");
  // Each submodule has a command of its own to add it.
  const repetitive = others.filter(({ code }) => code !== "source-submodule");
  const omitted = new Set([...groupBy(repetitive, ({ code }) => code).values()].flatMap((same) => same.slice(repeats)));
  const show = (each: Diagnostic): string => formatText(each, colors);
  const parts = [
    ...others.filter((each) => !omitted.has(each)).map(show),
    omitted.size > 0 &&
      colors.dim(`And ${omitted.size} more, which \`skillc lint\` lists: ${countsByCode([...omitted])}.\n`),
    ...errors.map(show),
    errors.length > 1 && `${colors.red("Errors")}: ${countsByCode(errors)}.\n`,
  ];
  return parts.filter(Boolean).join("\n");
}

export function formatGithub(diagnostic: Diagnostic): string {
  const { code, severity, file, line, column, hint } = diagnostic;
  const message = messageWithProfiles(diagnostic);
  const data = (text: string): string => visibleLine(text).replaceAll("%", "%25");
  const property = (text: string): string => data(text).replace(/[:,]/g, encodeURIComponent);
  const place = [`file=${property(file)}`, line && `line=${line}`, column && `col=${column}`, `title=${code}`];
  const parts = [message, diagnostic.others && `Also at ${otherPlaces(diagnostic)}.`, hint];
  const text = parts.flatMap((part) => (part ? data(part) : [])).join("%0A");
  return `::${severity === "info" ? "notice" : severity} ${place.filter(Boolean).join(",")}::${text}`;
}

/** Counts errors and warnings, as in "1 error, 2 warnings". Returns "" if there are none. */
export function tally(diagnostics: readonly Diagnostic[]): string {
  return (["error", "warning"] as const)
    .map((severity) => [diagnostics.filter((each) => each.severity === severity).length, severity] as const)
    .flatMap(([count, severity]) => (count > 0 ? plural(count, severity) : []))
    .join(", ");
}
