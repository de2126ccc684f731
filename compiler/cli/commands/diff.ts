import { withBaseline } from "../../pipeline/baseline/baseline.js";
import { runCompiler } from "../../pipeline/build.js";
import { type DiffReport, type Level, reaches } from "../../diff/change.js";
import { compareBuilds } from "../../diff/compare.js";
import { diffAsMarkdown, diffAsText } from "../../diff/formats.js";
import { readOutput } from "../../diff/read-output.js";
import { UsageError } from "../../model/skill.js";
import { plural } from "../../util/text.js";
import { failWith } from "../findings.js";
import { colorsFor, note, print, printJson, progress } from "../terminal.js";

interface DiffFlags {
  against?: string;
  agent?: string;
  out?: string;
  failOn?: Level;
  format: "text" | "json" | "markdown";
}

export async function diffCommand(
  before: string | undefined,
  after: string | undefined,
  flags: DiffFlags,
): Promise<number> {
  const { against, agent, failOn, format } = flags;
  progress("Comparing…");
  let report: DiffReport;
  if (against === undefined && before && after) report = compareBuilds(readOutput(before), readOutput(after));
  else if (against !== undefined && !before) {
    const run = await runCompiler(flags);
    const { plan, project } = run;
    if (!plan) return failWith(run, format);
    report = await withBaseline(against, { project, agent, note }, (baseline) => compareBuilds(baseline, plan));
  } else throw new UsageError("bad-call", "Give two builds, as in `skillc diff old new`, or `--against REF`.");

  const failing = failOn ? report.changes.filter((change) => reaches(change, failOn)).length : 0;
  if (format === "json") printJson({ ok: failing === 0, ...report });
  else print(format === "markdown" ? diffAsMarkdown(report) : diffAsText(report, colorsFor("stdout")));
  if (failing > 0) note(`--fail-on ${failOn}: ${plural(failing, "change")} at that level or above.`);
  return failing > 0 ? 1 : 0;
}
