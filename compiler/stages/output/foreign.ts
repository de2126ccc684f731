/** Finds files that skillc did not write, in a folder that is meant only for its output. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { DYNAMIC_FILE, MANIFEST_FILE } from "../../../runtime/manifest.js";
import { lstatOf } from "../../base/fs/disk.js";
import { UsageError } from "../../base/fs/errors.js";
import { isJunk } from "../../base/fs/junk.js";
import type { Report } from "../../core/diagnostics/report.js";
import { MANIFEST_RECORD, TOP_FILES } from "../../core/model/output-files.js";
import type { Tree } from "../../core/model/plan.js";
import { inTheWay } from "./guard.js";
import { isEmpty, isMarked, ownedFiles, recordsIn, WORK_FOLDER } from "./ownership.js";

/** Whether a file does not count as foreign: junk, or a .gitignore that keeps an empty folder in git. */
const isTolerated = (file: string): boolean => file === ".gitignore" || file.split("/").some(isJunk);

/** Refuses a folder that has files and is not an output of skillc. */
export function guardForeign(out: string): void {
  const refuse = (problem: string): never => {
    throw new UsageError("unsafe-output", `${out} ${problem}. Choose an empty or new folder for the output.`);
  };
  if (!fs.existsSync(out)) return;
  if (!fs.statSync(out).isDirectory()) refuse("is not a folder");
  const work = lstatOf(path.join(out, WORK_FOLDER));
  const other = fs.readdirSync(out).find((name) => !isTolerated(name));
  if (other === undefined || work || isMarked(out, ".gitattributes")) return;
  if (recordsIn(out, MANIFEST_RECORD).length === 0) refuse(`holds files that skillc did not write, such as ${other}`);
}

/** Lists every file and symlink below a folder, sorted. Symlinks are not followed. */
export async function filesBelow(folder: string): Promise<string[]> {
  const { default: glob } = await import("fast-glob");
  const options = { cwd: folder, dot: true, onlyFiles: false, followSymbolicLinks: false, objectMode: true } as const;
  return glob
    .sync("**", { ...options, ignore: [`${WORK_FOLDER}/**`], suppressErrors: true })
    .filter(({ dirent, path }) => !dirent.isDirectory() && !isTolerated(path))
    .map((entry) => entry.path)
    .sort();
}

/** Reports the files in the output that no build is known to have written. */
export async function reportForeign({ files, record }: Tree, out: string, report: Report): Promise<void> {
  if (isEmpty(out)) return;
  // Hosts import dynamic.js by name, so a user's own file of that name is an error rather than a warning.
  const dynamic = path.join(out, DYNAMIC_FILE);
  const isUnmarked = lstatOf(dynamic) && !isMarked(out, DYNAMIC_FILE);
  if (isUnmarked && !ownedFiles(out, record).has(DYNAMIC_FILE)) throw inTheWay(dynamic);
  const expected = [...TOP_FILES, "skills", "subagents"];
  let foreign = fs.readdirSync(out).filter((name) => !expected.includes(name) && !isTolerated(name));
  // Without a readable manifest, old files in subfolders would never be removed, so list them all. A manifest of the
  // planned size is assumed to be readable, which saves parsing it.
  if (lstatOf(path.join(out, MANIFEST_FILE))?.size !== files.at(-1)?.size && !recordsIn(out, record)[0]) {
    const known = new Set([...files.map((file) => file.path), ...TOP_FILES]);
    foreign = (await filesBelow(out)).filter((file) => !known.has(file));
  }
  for (const file of foreign) report("foreign-file", { file: path.join(out, file) });
}
