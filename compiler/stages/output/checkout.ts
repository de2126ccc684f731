/** Detects differences between an output and its sources that come from git's checkout rather than from an edit. */

import { fs } from "../../../runtime/adapters/node-builtins.js";
import type { Manifest } from "../../../runtime/manifest.js";
import { skillFilesIn } from "../../../runtime/manifest.js";
import { attempt } from "../../base/fs/errors.js";
import { relativeTo } from "../../base/fs/paths.js";
import { LIMITS } from "../../base/text/limits.js";
import { quoteForShell } from "../../base/text/text.js";
import type { PlannedFile } from "../../core/model/plan.js";

export const LINE_ENDS_FIX =
  "Git converts line endings when core.autocrlf is true. Add `* text=auto eol=lf` to the repository's .gitattributes, and check the sources out again.";
export const EXECUTABLE_FIX =
  "If this checkout or disk has no executable bits (core.fileMode is false), run the check on one that has them, and do not commit a build from here. Otherwise run `skillc build`.";

/** A build on a disk without executable bits cannot mend such a `difference`, so this names the git command that does. */
export function modeFix(difference: string, file: string, root: string): string | undefined {
  const found = /^should (not )?be executable/.exec(difference);
  if (!found) return undefined;
  const command = `git update-index --chmod=${found[1] ? "-" : "+"}x -- ${quoteForShell(relativeTo(root, file))}`;
  return `Run \`skillc build\`. Where git ignores the bit (core.fileMode is false, as on Windows), run \`${command}\` in the project folder, and commit.`;
}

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
