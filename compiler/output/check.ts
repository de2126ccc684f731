import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { checkManifest, MANIFEST_FILE } from "../../runtime/manifest.js";
import type { Report } from "../diagnostics/codes.js";
import { changedParts, MANIFEST_RECORD } from "../model/output-files.js";
import type { Plan } from "../model/plan.js";
import type { Project } from "../project/project.js";
import { attempt } from "../util/attempt.js";
import { relativeTo } from "../util/disk.js";
import { someOf } from "../util/text.js";
import { differsInLineEnds, EXECUTABLE_FIX, LINE_ENDS_FIX, lostExecutables } from "./checkout.js";
import { differenceOf } from "./compare.js";
import { filesBelow } from "./foreign.js";
import { ownedFiles } from "./ownership.js";

/** Reports every way in which the output is not the plan. Reads all of it, and writes nothing. */
export async function checkOutput(plan: Plan, { root, out }: Project, report: Report): Promise<void> {
  if (!fs.existsSync(out)) return report("stale-output", { file: out }, "There is no output yet.");
  let hasConverted = false;
  for (const file of plan.files) {
    const difference = differenceOf(file, out);
    if (!difference) continue;
    const place = { file: path.join(out, file.path) };
    const sources = file.origin ? [relativeTo(root, file.origin)] : [];
    const last = file.path === MANIFEST_FILE && attempt(() => checkManifest(fs.readFileSync(place.file, "utf8")));
    if (last) sources.push(...changedParts(last, plan.manifest));
    const from = sources.length > 0 ? ` (from ${sources.join(", ")})` : "";
    const lost = last ? lostExecutables(last, plan.files) : [];
    if (differsInLineEnds(file, place.file)) {
      hasConverted = true;
      report("stale-output", place, `This file differs only in its line ends${from}.`, LINE_ENDS_FIX);
    } else if (lost.length > 0) {
      const problem = `This file records ${someOf(lost)} as executable, which the sources here are not${from}.`;
      report("stale-output", place, problem, EXECUTABLE_FIX);
    } else
      report(
        "stale-output",
        place,
        `This file ${difference}${from}.`,
        last && hasConverted ? LINE_ENDS_FIX : undefined,
      );
  }
  const planned = new Set(plan.files.map((file) => file.path));
  const earlier = ownedFiles(out, MANIFEST_RECORD);
  for (const file of await filesBelow(out)) {
    if (planned.has(file)) continue;
    const fix = earlier.has(file) ? undefined : "Remove it: skillc deletes only what it wrote.";
    report("stale-output", { file: path.join(out, file) }, "The sources give no such file.", fix);
  }
}
