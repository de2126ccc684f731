/** Finds the places that skillc wrote for this agent, so that a build can clear those that are no longer targets. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { lstatOf, rawTextOf, realDisk } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { isJunk } from "../../base/fs/junk.js";
import { foldersUpTo, realPath, relativeTo, repositoryOf } from "../../base/fs/paths.js";
import { codeBlocksIn } from "../../base/text/code-fences.js";
import { fileListAt } from "../../core/model/file-list.js";
import { TARGET_RECORD } from "../../core/model/output-files.js";
import { CONFIG_FILE, MARKDOWN_TARGET, type Target, toTarget } from "../../core/project/project.js";
import { recordsIn } from "../output/ownership.js";
import { readBlock } from "./block.js";
import { pathToAgent, type TargetSettings } from "./target.js";

/** Lists the Markdown files and the folders with a record, from the project folder and each folder above it. */
function search({ root, agent, outs }: TargetSettings): string[] {
  const starts = foldersUpTo(root, repositoryOf(root) ?? root);
  const skipped = new Set([agent.path, ...outs, ...starts]);
  function below(folder: string, depth: number): string[] {
    const entries = attempt(() => realDisk.list(folder)) ?? [];
    // Another project may have this agent too, with targets of its own.
    if (folder !== root && entries.some(({ name }) => name === CONFIG_FILE)) return [];
    if (entries.some(({ name }) => name === TARGET_RECORD)) return [folder];
    return entries.flatMap((entry) => {
      const file = path.join(folder, entry.name);
      if (entry.isFile()) return MARKDOWN_TARGET.test(file) ? file : [];
      return entry.isDirectory() && depth > 0 && !isJunk(entry.name) && !skipped.has(file)
        ? below(file, depth - 1)
        : [];
    });
  }
  return starts.flatMap((start) => below(start, start === root ? 3 : 2));
}

function isOurs({ path: place, kind }: Target, project: TargetSettings): boolean {
  const real = realPath(place);
  if (kind !== "instructions")
    return recordsIn(real, fileListAt(TARGET_RECORD))[0]?.agent === pathToAgent(real, project);
  const file = (lstatOf(real)?.isFile() && rawTextOf(real)) || "";
  if (!file.includes("<!-- skillc:begin")) return false;
  const { text, block } = readBlock(file);
  if (block?.agent !== pathToAgent(path.dirname(real), project)) return false;
  return !codeBlocksIn(text).some(({ start, end }) => start < block.start && block.start < end);
}

/** `remembered` are the labels of earlier targets. A search finds the others, such as those in a fresh clone. */
export function writtenPlaces(project: TargetSettings, remembered: string[], shouldSearch: boolean): Target[] {
  const found = shouldSearch ? search(project).map((place) => relativeTo(project.root, place)) : [];
  const current = new Set(project.targets.map((target) => target.path));
  const places = [...remembered, ...found].map((label) => toTarget(label, project.root));
  return places.filter((place) => !current.has(place.path) && isOurs(place, project));
}
