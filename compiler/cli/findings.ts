import { path } from "../../runtime/adapters/node-builtins.js";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { formatGithub, formatText } from "../diagnostics/formats.js";
import { relativeTo, repositoryOf } from "../util/disk.js";
import { colorsFor, print, printError } from "./terminal.js";

export type Format = "text" | "json" | "github";

/** Paths become what their reader can open: from the working directory, or for GitHub from the repository's top. */
export function showDiagnostics(
  { diagnostics, root }: { diagnostics: Diagnostic[]; root: string },
  format: Format = "text",
  stream: "stdout" | "stderr" = "stderr",
): void {
  if (diagnostics.length === 0 || format === "json") return;
  const base = (format === "github" && repositoryOf(root)) || process.cwd();
  const placed = diagnostics.map((each) => ({ ...each, file: relativeTo(base, path.resolve(root, each.file)) }));
  if (format === "github") print(placed.map(formatGithub).join("\n"));
  else (stream === "stdout" ? print : printError)(placed.map((each) => formatText(each, colorsFor(stream))).join("\n"));
}
