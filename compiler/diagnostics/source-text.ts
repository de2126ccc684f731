import { fs } from "../../runtime/adapters/node-builtins.js";
import { attempt } from "../util/disk.js";
import { splitFrontmatter } from "../util/frontmatter.js";
import { LIMITS } from "../util/limits.js";
import { decodeText, offsetOfKey, positionAt, reasonOf } from "../util/text.js";
import type { Place, Report } from "./codes.js";

export function readText(
  { file, real }: { file: string; real: string },
  report: Report,
  size?: number,
): string | undefined {
  try {
    if ((size ?? fs.statSync(real).size) > LIMITS.textBytes) {
      report("too-large", { file }, "This file", LIMITS.textBytes);
      return undefined;
    }
    const text = decodeText(fs.readFileSync(real));
    // UTF-16 without a byte-order mark is valid UTF-8 that is half NULs.
    if (text[0] !== "\0" && text[1] !== "\0") return text;
    report("not-utf8", { file });
  } catch (error) {
    if (error instanceof TypeError) report("not-utf8", { file });
    else report("unreadable", { file }, reasonOf(error));
  }
  return undefined;
}

export const sourceText = (file: string): string => attempt(() => decodeText(fs.readFileSync(file))) ?? "";

/** Where a Markdown file's frontmatter or a module's default export writes a key; failing that, where it starts. */
export function placeOfKey(file: string, key?: string, text = sourceText(file)): Place {
  const block = splitFrontmatter(text);
  const exported = /\.md$/i.test(file) ? 0 : Math.max(0, text.search(/export\s+default|module\.exports/));
  const offset = key === undefined ? undefined : offsetOfKey(block?.yaml ?? text.slice(exported), key);
  const found = offset === undefined ? (block?.fence ?? exported) : (block?.start ?? exported) + offset;
  return { file, ...positionAt(text, found) };
}
