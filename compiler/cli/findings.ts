import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { formatGithub, formatText, seenFrom } from "../diagnostics/formats.js";
import { repositoryOf } from "../util/disk.js";
import { colorsFor, print, printTo, type Stream } from "./terminal.js";

export type Format = "text" | "json" | "github";

/** Paths become what their reader can open: from the working directory, or for GitHub from the repository's top. */
export function showDiagnostics(
  run: { diagnostics: Diagnostic[]; root: string },
  format: Format = "text",
  stream: Stream = "stderr",
): void {
  if (run.diagnostics.length === 0 || format === "json") return;
  const placed = seenFrom((format === "github" && repositoryOf(run.root)) || process.cwd(), run);
  if (format === "github") print(placed.map(formatGithub).join("\n"));
  else printTo(stream, placed.map((each) => formatText(each, colorsFor(stream))).join("\n"));
}
