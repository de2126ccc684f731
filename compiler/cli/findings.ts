import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { formatAll, formatGithub, isNoteOnSource, seenFrom } from "../diagnostics/formats.js";
import { repositoryOf } from "../util/disk.js";
import { plural } from "../util/text.js";
import { colorsFor, note, print, printTo, type Stream } from "./terminal.js";

export type Format = "text" | "json" | "github";

/** Shows all but the notes on sources' style, which it counts. */
export function showBriefly(run: { diagnostics: Diagnostic[]; root: string }, format?: Format): void {
  const diagnostics = run.diagnostics.filter((each) => !isNoteOnSource(each));
  showDiagnostics({ ...run, diagnostics }, format);
  const count = run.diagnostics.length - diagnostics.length;
  if (count > 0) note(`Sources have ${plural(count, "note")} on style, which \`skillc lint\` lists.`);
}

/** A remote that cannot be reached is a broken environment, not a finding. */
export const failureCodeOf = (diagnostics: Diagnostic[]): number =>
  diagnostics.some(({ code }) => code === "source-unavailable") ? 2 : 1;

/**
 * Paths become what their reader can open: from the working directory, or for GitHub from the repository's top.
 * Text shows at most `repeats` warnings or notes of one code.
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
