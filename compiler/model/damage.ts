/** Files that a merge, a checkout or an editor has left holding something other than what their author wrote. */

import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { unixLines } from "../../runtime/definition.js";
import type { Code, Place, Report } from "../diagnostics/codes.js";
import { attempt } from "../util/attempt.js";
import { conflictIn } from "../util/conflicts.js";
import { headOf } from "../util/disk.js";
import { LARGEST_POINTER, lfsIdIn } from "../util/lfs.js";
import { positionAt } from "../util/text.js";
import type { Located } from "./skill.js";

/** For a build of the past, which must still be comparable when the change under review repairs such a file. */
export const ACCEPT_DAMAGE: Partial<Record<Code, "off">> = {
  "merge-conflict": "off",
  "lfs-pointer": "off",
  "link-as-file": "off",
};

const TEXT_FILE = /\.(md|mdx|markdown|txt|rst|csv|tsv|json|jsonl|ya?ml|toml|xml|html?|css|sql|py|sh|[cm]?[jt]s)$/i;
/** Only Markdown can fence an example, so other files show by their path that they are one. */
const EXAMPLE_FILE = /conflict|example|fixture|sample|(^|\/)(tests?|evals?)\/|\.(diff|patch)$/i;

/** With `core.symlinks=false`, git writes a link as a file that holds its target, and no line break. */
function isLinkTarget(text: string, real: string | undefined, isStray: boolean): boolean {
  if (!real || !/^[^\s:*"<>|#\0][^\n\r:*"<>|\0]{0,300}$/.test(text)) return false;
  const isSameKind = path.extname(text) === path.extname(real);
  if (text.startsWith("../") && isSameKind && !text.includes(" ")) return true;
  const target = path.resolve(path.dirname(real), text);
  const isPlausible = isStray || /^[^/]+\//.test(text) || (isSameKind && /\.md$/i.test(text));
  return isPlausible && target !== real && fs.existsSync(target);
}

/** A file that a module generated has no `real` path. */
type File = Pick<Located, "file"> & Partial<Located>;

/** Reports a file whose whole text only points to its content. */
export function checkStandIn(text: string, { file, real }: File, report: Report, isStray = false): boolean {
  if (lfsIdIn(text)) report("lfs-pointer", { file, line: 1 });
  else if (isLinkTarget(text, real, isStray)) report("link-as-file", { file, line: 1 }, text);
  else return false;
  return true;
}

/** The same, for a file that is of no use where it lies, and so has not been read. */
export const checkStandInAt = (place: Located, report: Report): boolean =>
  checkStandIn(attempt(() => headOf(place.real, LARGEST_POINTER).toString()) ?? "", place, report, true);

export function checkConflict(text: string, file: string, report: Report): void {
  const offset = conflictIn(text);
  if (offset !== undefined) report("merge-conflict", { file, ...positionAt(text, offset) });
}

/** Checks a file that ships byte for byte. `name` is its path in the skill. */
export function checkBytes(name: string, bytes: Buffer, place: File, report: Report): void {
  const { file } = place;
  if (bytes.length < LARGEST_POINTER && checkStandIn(bytes.toString(), place, report)) return;
  const isText = (): boolean => !bytes.includes(0) && process.getBuiltinModule("node:buffer").isUtf8(bytes);
  if (TEXT_FILE.test(name) && !isText()) report("unreadable-text", { file }, name);
  else if (bytes.includes("<<<<<<<") && (/\.md$/i.test(name) || !EXAMPLE_FILE.test(name)) && isText())
    checkConflict(unixLines(new TextDecoder().decode(bytes)), file, report);
}

export const isTextFile = (name: string): boolean => TEXT_FILE.test(name);

/** Puts every finding at one place, for text that a module generated and that has no lines of its own. */
export const reportingAt =
  (placeOf: () => Place, report: Report): Report =>
  (code, _, ...args) =>
    report(code, placeOf(), ...args);
