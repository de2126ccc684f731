/** Detects differences between an output and its sources that come from git's checkout rather than from an edit. */

import { fs } from "../../../runtime/adapters/node-builtins.js";
import type { Manifest } from "../../../runtime/manifest.js";
import { skillFilesIn } from "../../../runtime/manifest.js";
import { attempt } from "../../base/fs/errors.js";
import { LIMITS } from "../../base/text/limits.js";
import type { PlannedFile } from "../../core/model/plan.js";

export const LINE_ENDS_FIX =
  "Git converts line endings when core.autocrlf is true. Add `* text=auto eol=lf` to the repository's .gitattributes, and check the sources out again.";
export const EXECUTABLE_FIX =
  "If this checkout or disk has no executable bits (core.fileMode is false), run the check on one that has them, and do not commit a build from here. Otherwise run `skillc build`.";

export function differsInLineEnds(file: PlannedFile, written: string): boolean {
  if (file.size > LIMITS.textBytes) return false;
  const [ours, theirs] = [file.read, () => fs.readFileSync(written)].map((read) =>
    attempt(() => Buffer.from(read()).toString("latin1")),
  );
  return ours !== theirs && ours?.replaceAll("\r\n", "\n") === theirs?.replaceAll("\r\n", "\n");
}

/** Lists the paths that a manifest records as executable, but whose sources now lack the executable bit. */
export function lostExecutables(last: Manifest, files: readonly PlannedFile[]): string[] {
  const plain = new Set(files.filter((file) => !file.executable).map((file) => file.path));
  return skillFilesIn(last)
    .filter((file) => file.executable && plain.has(file.path))
    .map((file) => file.path);
}
