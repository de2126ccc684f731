import { repositoryOf } from "../base/fs/paths.js";
import { plural } from "../base/text/text.js";
import type { Diagnostic } from "../core/diagnostics/diagnostic.js";
import { formatAll, formatGithub, isNoteOnSource, seenFrom } from "../core/diagnostics/formats.js";
import { colorsFor, note, print, printTo, type Stream } from "./terminal.js";

export type Format = "text" | "json" | "github";

/** Prints diagnostics, but only counts the style notes about third-party sources. */
export function showBriefly(run: { diagnostics: Diagnostic[]; root: string }, format?: Format): void {
  const diagnostics = run.diagnostics.filter((each) => !isNoteOnSource(each));
  showDiagnostics({ ...run, diagnostics }, format);
  const count = run.diagnostics.length - diagnostics.length;
  if (count > 0) note(`Sources have ${plural(count, "note")} on style, which \`skillc lint\` lists.`);
}

/** Chooses the exit code of a failed run. An unavailable source gives 2, because the environment is at fault. */
export const failureCodeOf = (diagnostics: Diagnostic[]): number =>
  diagnostics.some(({ code }) => code === "source-unavailable") ? 2 : 1;

/**
 * Prints diagnostics. Paths are relative to the working directory, or to the repository root in the GitHub format. The
 * text format shows at most `repeats` warnings or notes for each code.
 */
export function showDiagnostics(
  run: { diagnostics: Diagnostic[]; root: string },
  format: Format = "text",
  stream: Stream = "stderr",
  repeats = 3,
): void {
  if (run.diagnostics.length === 0 || format === "json") return;
  const placed = seenFrom((format === "github" && repositoryOf(run.root)) || process.cwd(), run);
  if (format === "github") print(placed.map(formatGithub).join("\n"));
  else printTo(stream, formatAll(placed, colorsFor(stream), repeats));
}
