import { path } from "../../runtime/adapters/node-builtins.js";
import type { Run } from "../pipeline/build.js";
import { formatGithub, formatText, tally } from "../diagnostics/formats.js";
import { relativeTo, repositoryOf } from "../util/disk.js";
import { colorsFor, print, printError } from "./terminal.js";

export type Format = "text" | "json" | "github";

/** Paths become what their reader can open: from the working directory, or for GitHub from the repository's top. */
export function showDiagnostics(
  { diagnostics, project }: Pick<Run, "diagnostics" | "project">,
  format: Format = "text",
  stream: "stdout" | "stderr" = "stderr",
): void {
  if (diagnostics.length === 0 || format === "json") return;
  const base = (format === "github" && repositoryOf(project.root)) || process.cwd();
  const placed = diagnostics.map((each) => ({
    ...each,
    file: relativeTo(base, path.resolve(project.root, each.file)),
  }));
  if (format === "github") print(placed.map(formatGithub).join("\n"));
  else (stream === "stdout" ? print : printError)(placed.map((each) => formatText(each, colorsFor(stream))).join("\n"));
}

/** Ends a command whose sources have errors. */
export function failWith(run: Pick<Run, "diagnostics" | "project">, format: Format | "markdown" | undefined): 1 {
  const diagnostics = run.diagnostics.filter(({ severity }) => severity === "error");
  if (format === "json") print(JSON.stringify({ ok: false, diagnostics }, null, 2));
  else {
    showDiagnostics({ ...run, diagnostics });
    printError(`${tally(diagnostics)}.`);
  }
  return 1;
}
