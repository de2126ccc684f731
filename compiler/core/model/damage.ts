/** Detects damaged files: merge conflicts, Git LFS pointers, symlinks checked out as text, and wrong encodings. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { unixLines } from "../../../runtime/definition.js";
import { headOf } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { LARGEST_POINTER, lfsIdIn } from "../../base/git/lfs.js";
import type { Code } from "../diagnostics/codes.js";
import type { Place, Report } from "../diagnostics/report.js";
import { checkConflict } from "./merge-conflict.js";
import { isGitTemplate } from "./names.js";
import type { Located } from "./plan.js";

/** Rules for building an old commit, which must still build when the change under review is the repair of a fault. */
export const ACCEPT_DAMAGE: Partial<Record<Code, "off">> = {
  "merge-conflict": "off",
  "lfs-pointer": "off",
  "link-as-file": "off",
  credential: "off",
  "target-grants": "off",
  "tool-pattern": "off",
  "misspelt-restriction": "off",
};

const { isUtf8 } = process.getBuiltinModule("node:buffer");
const CONFLICT_START = Buffer.from("<<<<<<<");
const TEXT_FILE = /\.(md|mdx|markdown|txt|rst|csv|tsv|json|jsonl|ya?ml|toml|xml|html?|css|sql|py|sh|[cm]?[jt]s)$/i;
/** Matches paths of examples and tests, which may hold conflict markers. Markdown uses code fences for that instead. */
const EXAMPLE_FILE = /conflict|example|fixture|sample|(^|\/)(tests?|evals?)\/|\.(diff|patch)$/i;

/** With `core.symlinks=false`, git checks a symlink out as a file that holds its target, without a line break. */
function isLinkTarget(text: string, real: string | undefined, isOutsideSkill: boolean): boolean {
  if (!real || !/^[^\s:*"<>|#\0][^\n\r:*"<>|\0]{0,300}$/.test(text)) return false;
  const isSameKind = path.extname(text) === path.extname(real);
  if (text.startsWith("../") && isSameKind && !text.includes(" ")) return true;
  const target = path.resolve(path.dirname(real), text);
  const isPlausible = isOutsideSkill || /^[^/]+\//.test(text) || (isSameKind && /\.md$/i.test(text));
  return isPlausible && target !== real && fs.existsSync(target);
}

/** A file that a module generated has no `real` path. */
type File = Pick<Located, "file"> & Partial<Located>;

/** Reports a file that is only a Git LFS pointer or a symlink's target, and returns whether it is one. */
export function checkStandIn(text: string, { file, real }: File, report: Report, isOutsideSkill = false): boolean {
  if (lfsIdIn(text)) report("lfs-pointer", { file, line: 1 });
  else if (isLinkTarget(text, real, isOutsideSkill)) report("link-as-file", { file, line: 1 }, text);
  else return false;
  return true;
}

/** Runs `checkStandIn` on a file that is not part of any skill, and so has not been read yet. */
export const checkStandInAt = (place: Located, report: Report): boolean =>
  checkStandIn(attempt(() => headOf(place.real, LARGEST_POINTER).toString()) ?? "", place, report, true);

/** Checks a file that is copied to the output unchanged. `name` is its path in the skill. */
export function checkBytes(name: string, bytes: Buffer, place: File, report: Report): void {
  const { file } = place;
  // A .gitignore of one line looks just like the target of a symlink.
  if (bytes.length < LARGEST_POINTER && !isGitTemplate(name) && checkStandIn(bytes.toString(), place, report)) return;
  const isText = (): boolean => !bytes.includes(0) && isUtf8(bytes);
  if (TEXT_FILE.test(name) && !isText()) report("unreadable-text", { file }, name);
  else if (bytes.includes(CONFLICT_START) && (/\.md$/i.test(name) || !EXAMPLE_FILE.test(name)) && isText())
    checkConflict(unixLines(new TextDecoder().decode(bytes)), file, report);
}

export const isTextFile = (name: string): boolean => TEXT_FILE.test(name);

/** Wraps `report` to put every finding at one place. Text that a module generated has no line numbers of its own. */
export const reportingAt =
  (placeOf: () => Place, report: Report): Report =>
  (code, _, ...args) =>
    report(code, placeOf(), ...args);
