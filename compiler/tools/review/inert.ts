/** The short list of files that are known to do nothing by themselves. docs/review.md has it in words. */

import { textIn } from "../../core/model/exposure.js";
import { isDescribingKey } from "../../core/model/keys.js";
import type { PlannedFile } from "../../core/model/plan.js";
import { frontmatterIn, isSkillDocument } from "../../core/model/powers.js";

const PROSE = /\.(md|markdown|txt|rst|adoc)$|(^|\/)(licen[cs]e|notice|copying|readme|authors|changelog)$/i;
const TABLE = /\.[ct]sv$/i;
const SIGNATURE = /\.(sig|asc|minisig|sigstore(\.json)?)$/i;
const DATA = /^(evals|references)\/.*\.(jsonl?|ya?ml)$/is;
/** These have the endings of prose and data, but package managers and build tools act on them. */
const MANIFEST = /(requirements|constraints).*\.txt$|(^|\/)(cmakelists\.txt|package\.json)$/is;

/** A binary file must have both the name and the first bytes of its kind. */
const BINARY: [name: RegExp, start: RegExp][] = [
  [/\.(png|jpe?g|gif|webp|avif|bmp|ico)$/i, /^(\x89PNG|\xff\xd8\xff|GIF8|RIFF.{4}WEBP|.{4}ftypavi|BM.{4}\0|\0\0.\0)/s],
  [/\.(ttf|otf|woff2?)$/i, /^(\0.\0\0|true\0|OTTO|wOF[F2])/s],
];

const UNKNOWN = "may hold code";

/** Says why a change to a skill's file is sensitive, or returns `undefined` if the file is inert. */
export function whyNotInert(path: string, file: PlannedFile): string | undefined {
  if (file.executable) return "script";
  if (/(^|\/)\./.test(path)) return "a dot file or folder";
  const start = BINARY.find(([name]) => name.test(path))?.[1];
  if (start) return start.test(Buffer.from(file.read().subarray(0, 16)).toString("latin1")) ? undefined : UNKNOWN;
  const text = textIn(file);
  if (text?.startsWith("#!")) return "script";
  if (MANIFEST.test(path) || ![PROSE, TABLE, SIGNATURE, DATA].some((kind) => kind.test(path)))
    return path.startsWith("scripts/") ? "script" : UNKNOWN;
  if (text === undefined) return "cannot be read in full as text";
  const keys = isSkillDocument(path) ? frontmatterIn(text) : {};
  return keys && Object.keys(keys).every(isDescribingKey)
    ? undefined
    : "a nested skill with keys that do not only describe";
}
