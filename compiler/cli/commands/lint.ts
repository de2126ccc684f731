import { type CompileOptions, runCompiler } from "../../pipeline/build.js";
import { reportTo } from "../../diagnostics/codes.js";
import { tally } from "../../diagnostics/formats.js";
import { lintPlan } from "../../lint/lint.js";
import { type Format, showDiagnostics } from "../findings.js";
import { print, printJson, progress } from "../terminal.js";

export async function lintCommand(flags: CompileOptions & { format: Format }): Promise<number> {
  progress("Linting…");
  const run = await runCompiler({ ...flags, bundle: false }, (plan, project, findings) =>
    lintPlan(plan, project, reportTo(findings)),
  );
  showDiagnostics(run, flags.format, "stdout");
  if (flags.format === "json") printJson({ ok: run.ok, diagnostics: run.diagnostics });
  else print(`${tally(run.diagnostics) || "No problems found"}.`);
  return run.ok ? 0 : 1;
}
