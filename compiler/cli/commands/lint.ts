import { path } from "../../../runtime/adapters/node-builtins.js";
import { relativeTo, repositoryOf } from "../../base/fs/paths.js";
import { plural } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { seenFrom, tally } from "../../core/diagnostics/formats.js";
import { asSarif } from "../../core/diagnostics/sarif.js";
import { LOCK_FILE } from "../../core/project/project.js";
import { lint } from "../../tools/lint/run.js";
import { type Format, failureCodeOf, showDiagnostics } from "../findings.js";
import { print, printJson, progress } from "../terminal.js";

interface LintFlags {
  strict?: boolean;
  fix?: boolean;
  format: Format | "sarif";
}

export async function lintCommand(agent: string | undefined, flags: LintFlags): Promise<number> {
  progress("Linting…");
  const { ok, diagnostics, project, ...run } = await lint({ ...flags, agent });
  const { root } = project;
  const fixed = [...run.fixed].map(([file, count]) => ({ file, count }));
  if (flags.format === "json") printJson({ ok, diagnostics, ...(flags.fix && { fixed }) });
  else if (flags.format === "sarif") {
    const top = repositoryOf(root) ?? process.cwd();
    printJson(asSarif(seenFrom(top, { diagnostics, root }), relativeTo(top, path.join(root, LOCK_FILE))));
  } else {
    for (const { file, count } of fixed) print(`Fixed ${plural(count, "finding")} in ${visibleLine(file)}.`);
    showDiagnostics({ diagnostics, root }, flags.format, "stdout", Number.POSITIVE_INFINITY);
    print(`${tally(diagnostics) || "No problems found"}.`);
  }
  return ok ? 0 : failureCodeOf(diagnostics);
}
