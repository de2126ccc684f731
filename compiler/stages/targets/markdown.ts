import { path } from "../../../runtime/adapters/node-builtins.js";
import { unixLines } from "../../../runtime/definition.js";
import type { Manifest } from "../../../runtime/manifest.js";
import { lstatOf, rawTextOf } from "../../base/fs/disk.js";
import { placeOfText, readText } from "../../core/diagnostics/source-text.js";
import { instructionsText } from "../../core/model/exposure.js";
import { formatterAdvice } from "../../core/project/generated-paths.js";
import { type Change, changesFor } from "../output/change.js";
import { hasMarker, readBlock, withBlock, withoutBlock } from "./block.js";
import { checkInstructions } from "./limits.js";
import type { PlacedTarget } from "./places.js";
import { checkOwner, pathToAgent, type TargetContext } from "./target.js";

/** Plans a Markdown target. Without `manifest`, it is a former target, from which the block is removed. */
export function prepareMarkdown(
  { path: file, real, label }: PlacedTarget,
  manifest: Manifest | undefined,
  context: TargetContext,
): Change | undefined {
  const { project, report, check, force } = context;
  const marked = manifest?.instructions.find(({ lines }) => hasMarker(lines.join("\n")));
  if (marked) {
    const place = placeOfText(path.resolve(project.root, marked.source), "<!-- skillc:");
    const problem = `These instructions contain a skillc marker, which would clash with the markers around them in ${label}`;
    return void report("target-markers", place, problem, "Remove the skillc:begin and skillc:end lines.");
  }
  if (lstatOf(real) && readText({ file, real }, report) === undefined) return undefined;
  const [before, folder, instructions] = [rawTextOf(real), path.dirname(real), manifest && instructionsText(manifest)];
  const { text, block, problem } = readBlock(before ?? "", instructions);
  if (problem) return void report("target-markers", { file, line: problem.line }, problem.text, problem.fix);

  const after =
    instructions === undefined
      ? withoutBlock(text, block)
      : withBlock(text, block, instructions, pathToAgent(folder, project));
  if (manifest) checkInstructions(file, after ?? "", report);
  checkOwner(file, folder, block?.agent, context);
  if (block?.isEdited && !force) {
    const sources = manifest?.instructions.map(({ source }) => source).join(" or ");
    report(
      "target-edited",
      { file, line: block.line },
      "The text between the markers",
      sources || undefined,
      formatterAdvice(project),
    );
  } else if (check && unixLines(after ?? "") !== unixLines(before ?? "")) {
    const problem = manifest ? "does not have the agent's current instructions" : "is no longer among the targets";
    report("stale-output", { file, line: block?.line }, `This file ${problem}.`);
  }
  return (
    changesFor(after === before ? [] : [{ file: real, before, after }])[0] ?? { folder, steps: [], expected: new Map() }
  );
}
