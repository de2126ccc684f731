import { reportTo } from "../../diagnostics/codes.js";
import { tally } from "../../diagnostics/formats.js";
import { lintPlan } from "../../lint/lint.js";
import { runCompiler } from "../../pipeline/compile.js";
import { type Format, failureCodeOf, showDiagnostics } from "../findings.js";
import { print, printJson, progress } from "../terminal.js";

export async function lintCommand(
  agent: string | undefined,
  flags: { strict?: boolean; format: Format },
): Promise<number> {
  progress("Linting…");
  const run = await runCompiler({ ...flags, agent, bundle: false }, (plan, project, findings) =>
    lintPlan(plan, project, reportTo(findings)),
  );
  showDiagnostics({ ...run, root: run.project.root }, flags.format, "stdout");
  if (flags.format === "json") printJson({ ok: run.ok, diagnostics: run.diagnostics });
  else print(`${tally(run.diagnostics) || "No problems found"}.`);
  return run.ok ? 0 : failureCodeOf(run.diagnostics);
}
