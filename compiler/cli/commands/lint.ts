import { path } from "../../../runtime/adapters/node-builtins.js";
import { relativeTo, repositoryOf } from "../../base/fs/paths.js";
import { plural } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { seenFrom, tally } from "../../core/diagnostics/formats.js";
import { asSarif } from "../../core/diagnostics/sarif.js";
import { LOCK_FILE } from "../../core/project/project.js";
import { type LintRun, lint } from "../../tools/lint/run.js";
import { type Format, failureCodeOf, showDiagnostics } from "../findings.js";
import { joinDiagnostics, openWorkspace } from "../projects.js";
import { print, printJson, progress } from "../terminal.js";

interface LintFlags {
  strict?: boolean;
  fix?: boolean;
  all?: boolean;
  format: Format | "sarif";
}

export async function lintCommand(agent: string | undefined, flags: LintFlags): Promise<number> {
  progress("Linting…");
  const workspace = flags.all ? await openWorkspace({ ...flags, agent }) : undefined;
  const runs: (LintRun & { root: string })[] = [];
  for (const { cwd } of workspace?.projects ?? [{ cwd: undefined }]) {
    const run = await lint({ ...flags, agent, cwd });
    runs.push({ ...run, root: run.project.root });
  }
  const root = workspace?.root ?? (runs[0]?.root as string);
  const [ok, diagnostics] = [runs.every((run) => run.ok), joinDiagnostics(root, runs)];
  const fixed = runs.flatMap((run) =>
    [...run.fixed].map(([file, count]) => ({ file: relativeTo(root, path.join(run.root, file)), count })),
  );
  if (flags.format === "json") printJson({ ok, diagnostics, ...(flags.fix && { fixed }) });
  else if (flags.format === "sarif") {
    const top = repositoryOf(root) ?? process.cwd();
    const lockOf = (file: string): string => {
      const owner = runs.find((run) => run.diagnostics.some((each) => each.file === file));
      return relativeTo(top, path.join(owner?.root ?? root, LOCK_FILE));
    };
    printJson(asSarif(seenFrom(top, { diagnostics, root }), lockOf));
  } else {
    for (const { file, count } of fixed) print(`Fixed ${plural(count, "finding")} in ${visibleLine(file)}.`);
    showDiagnostics({ diagnostics, root }, flags.format, "stdout", Number.POSITIVE_INFINITY);
    const notes = diagnostics.length > 0 ? `, apart from ${plural(diagnostics.length, "note")}` : "";
    print(`${tally(diagnostics) || `No problems found${notes}`}.`);
  }
  return ok ? 0 : failureCodeOf(diagnostics);
}
