import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { checkManifest, MANIFEST_FILE } from "../../runtime/manifest.js";
import type { Report } from "../diagnostics/codes.js";
import { changedParts, MANIFEST_RECORD } from "../model/output-files.js";
import type { Plan } from "../model/plan.js";
import type { Project } from "../project/project.js";
import { attempt } from "../util/attempt.js";
import { relativeTo } from "../util/disk.js";
import { differenceOf } from "./compare.js";
import { filesBelow } from "./foreign.js";
import { ownedFiles } from "./ownership.js";

/** Reports every way in which the output is not the plan. Reads all of it, and writes nothing. */
export async function checkOutput(plan: Plan, { root, out }: Project, report: Report): Promise<void> {
  if (!fs.existsSync(out)) return report("stale-output", { file: out }, "There is no output yet.");
  for (const file of plan.files) {
    const difference = differenceOf(file, out);
    if (!difference) continue;
    const sources = file.origin ? [relativeTo(root, file.origin)] : [];
    const last =
      file.path === MANIFEST_FILE && attempt(() => checkManifest(fs.readFileSync(`${out}/${file.path}`, "utf8")));
    if (last) sources.push(...changedParts(last, plan.manifest));
    const from = sources.length > 0 ? ` (from ${sources.join(", ")})` : "";
    report("stale-output", { file: path.join(out, file.path) }, `This file ${difference}${from}.`);
  }
  const planned = new Set(plan.files.map((file) => file.path));
  const earlier = ownedFiles(out, MANIFEST_RECORD);
  for (const file of await filesBelow(out)) {
    if (planned.has(file)) continue;
    const fix = earlier.has(file) ? undefined : "Remove it: skillc deletes only what it wrote.";
    report("stale-output", { file: path.join(out, file) }, "The sources give no such file.", fix);
  }
}
