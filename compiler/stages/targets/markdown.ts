import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { unixLines } from "../../../runtime/definition.js";
import type { Manifest } from "../../../runtime/manifest.js";
import { lstatOf, rawTextOf } from "../../base/fs/disk.js";
import { UsageError, writingTo } from "../../base/fs/errors.js";
import { replaceFile } from "../../base/fs/replace-file.js";
import { versionsOf } from "../../base/text/conflicts.js";
import { placeOfText, readText } from "../../core/diagnostics/source-text.js";
import { instructionsText } from "../../core/model/exposure.js";
import { findBlock, hasMarker, withBlock, withoutConflict } from "./block.js";
import type { PlacedTarget } from "./places.js";
import { checkOwner, type PreparedTarget, pathToAgent, type TargetContext } from "./target.js";

export function prepareMarkdown(
  { path: file, real, label }: PlacedTarget,
  manifest: Manifest,
  context: TargetContext,
): PreparedTarget | undefined {
  const { project, report, check, force } = context;
  const marked = manifest.instructions.find(({ lines }) => hasMarker(lines.join("\n")));
  if (marked) {
    const place = placeOfText(path.resolve(project.root, marked.source), "<!-- skillc:");
    const problem = `These instructions contain a skillc marker, which would clash with the markers around them in ${label}`;
    return void report("target-markers", place, problem, "Remove the skillc:begin and skillc:end lines.");
  }
  if (lstatOf(real) && readText({ file, real }, report) === undefined) return undefined;
  const before = rawTextOf(real) ?? "";
  const merged = withoutConflict(before);
  const { block, problem } = findBlock(merged ?? before);
  if (problem) {
    const fix =
      versionsOf(before).length > 1
        ? "Resolve the merge conflict in your own text. The build then rewrites the text between the markers."
        : problem.fix;
    return void report("target-markers", { file, line: problem.line }, problem.text, fix);
  }

  const [folder, instructions] = [path.dirname(real), instructionsText(manifest)];
  const after = withBlock(merged ?? before, block, instructions, pathToAgent(folder, project));
  checkOwner(file, folder, block?.agent, context);
  if (block?.isEdited && block.text !== instructions && !force && !merged) {
    const sources = manifest.instructions.map(({ source }) => source).join(" or ");
    report("target-edited", { file, line: block.line }, "The text between the markers", sources || undefined);
  } else if (check && unixLines(after) !== unixLines(before)) {
    report("stale-output", { file, line: block?.line }, "This file does not have the agent's current instructions.");
  }

  function write(): string[] {
    if (after === before) return [];
    // The rest of the file is the user's, who may have saved it while the output was being written.
    if (![before, after].includes(rawTextOf(real) ?? "")) {
      throw new UsageError("source-changed", `${label} changed during the build. Build again.`);
    }
    fs.mkdirSync(folder, { recursive: true });
    replaceFile(real, after);
    return [path.basename(file)];
  }
  return { path: label, write: async () => ({ written: await writingTo(label, write), removed: [] }) };
}
