import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { checkManifest, MANIFEST_FILE, type Manifest } from "../../../runtime/manifest.js";
import { attempt } from "../../base/fs/errors.js";
import { relativeTo } from "../../base/fs/paths.js";
import { someOf } from "../../base/text/text.js";
import type { Report } from "../../core/diagnostics/report.js";
import { changedParts, MANIFEST_RECORD } from "../../core/model/output-files.js";
import type { Plan } from "../../core/model/plan.js";
import { formatterAdvice } from "../../core/project/generated-paths.js";
import type { Project } from "../../core/project/project.js";
import type { SourcePlaces } from "../../core/project/source-places.js";
import { differsInLineEnds, EXECUTABLE_FIX, LINE_ENDS_FIX, lostExecutables, modeFix } from "./checkout.js";
import { differenceOf } from "./compare.js";
import { filesBelow } from "./foreign.js";
import { ownedFiles } from "./ownership.js";

/** Reports every difference between the output and the plan. Reads the whole output, and writes nothing. */
export async function checkOutput(
  plan: Plan,
  project: SourcePlaces & Pick<Project, "targets">,
  report: Report,
): Promise<void> {
  const { root, out } = project;
  if (!fs.existsSync(out)) return report("stale-output", { file: out }, "There is no output yet.");
  let hasConvertedLineEnds = false;
  const readManifest = (): Manifest => checkManifest(fs.readFileSync(path.join(out, MANIFEST_FILE), "utf8"));
  /** If the manifest still says what the sources do, something else than a build has changed the output. */
  let isEdited: boolean | undefined;
  for (const file of plan.files) {
    const difference = differenceOf(file, out);
    if (!difference) continue;
    const place = { file: path.join(out, file.path) };
    const sources = file.origin ? [relativeTo(root, file.origin)] : [];
    const oldManifest = file.path === MANIFEST_FILE && attempt(readManifest);
    if (oldManifest) sources.push(...changedParts(oldManifest, plan.manifest));
    const from = sources.length > 0 ? ` (from ${sources.join(", ")})` : "";
    const lost = oldManifest ? lostExecutables(oldManifest, plan.files) : [];
    if (differsInLineEnds(file, place.file)) {
      hasConvertedLineEnds = true;
      report("stale-output", place, `This file differs only in its line endings${from}.`, LINE_ENDS_FIX);
    } else if (lost.length > 0) {
      const problem = `This file records ${someOf(lost)} as executable, but the executable bit is missing in this checkout${from}.`;
      report("stale-output", place, problem, EXECUTABLE_FIX);
    } else {
      isEdited ??= JSON.stringify(attempt(readManifest)) === JSON.stringify(plan.manifest);
      const afterEdit =
        isEdited && difference.startsWith("differs") ? `Run \`skillc build\`. ${formatterAdvice(project)}` : undefined;
      const fix =
        oldManifest && hasConvertedLineEnds ? LINE_ENDS_FIX : (modeFix(difference, place.file, root) ?? afterEdit);
      report("stale-output", place, `This file ${difference}${from}.`, fix);
    }
  }
  const planned = new Set(plan.files.map((file) => file.path));
  const owned = ownedFiles(out, MANIFEST_RECORD);
  for (const file of await filesBelow(out)) {
    if (planned.has(file)) continue;
    const fix = owned.has(file) ? undefined : "Remove it: skillc deletes only what it wrote.";
    report("stale-output", { file: path.join(out, file) }, "A build would not write this file.", fix);
  }
}
