import { fs } from "../../runtime/adapters/node-builtins.js";
import { attempt } from "../util/attempt.js";
import { LIMITS } from "../util/limits.js";
import { decodeText, escapeRegExp, positionAt, reasonOf } from "../util/text.js";
import type { Place, Report } from "./codes.js";
import { placeOfKeyIn } from "./key-place.js";

/** `peek` sees the bytes as they are on disk. */
export function readText(
  { file, real }: { file: string; real: string },
  report: Report,
  size?: number,
  peek?: (bytes: Uint8Array) => void,
): string | undefined {
  try {
    if ((size ?? fs.statSync(real).size) > LIMITS.textBytes) {
      report("too-large", { file }, "This file", LIMITS.textBytes);
      return undefined;
    }
    const bytes = fs.readFileSync(real);
    peek?.(bytes);
    const text = decodeText(bytes);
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

export const placeOfKey = (file: string, key?: string): Place => placeOfKeyIn(sourceText(file), file, key);

/** Where a file first has this text; failing that, its first line. */
export function placeOfText(file: string, wanted: string): Place {
  const text = sourceText(file);
  return { file, ...positionAt(text, Math.max(0, text.indexOf(wanted))) };
}

/** Where a module names a package; failing that, its first line. */
export function placeOfImport(file: string, name: string): Place {
  const text = sourceText(file);
  return { file, ...positionAt(text, Math.max(0, text.search(`["']${escapeRegExp(name)}["'/]`))) };
}
