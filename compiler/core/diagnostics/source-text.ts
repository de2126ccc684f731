import { fs } from "../../../runtime/adapters/node-builtins.js";
import { attempt, reasonOf } from "../../base/fs/errors.js";
import { LIMITS } from "../../base/text/limits.js";
import { decodeText, escapeRegExp, positionAt } from "../../base/text/text.js";
import { placeOfKeyIn } from "./key-place.js";
import type { Place, Report } from "./report.js";

/** Reads a UTF-8 file, or reports why it cannot and returns `undefined`. `onBytes` receives the undecoded bytes. */
export function readText(
  { file, real }: { file: string; real: string },
  report: Report,
  size?: number,
  onBytes?: (bytes: Uint8Array) => void,
): string | undefined {
  try {
    if ((size ?? fs.statSync(real).size) > LIMITS.textBytes) {
      report("too-large", { file }, "This file", LIMITS.textBytes);
      return undefined;
    }
    const bytes = fs.readFileSync(real);
    onBytes?.(bytes);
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

/** Reads a file as text, or returns "" if it cannot be read. */
export const sourceText = (file: string): string => attempt(() => decodeText(fs.readFileSync(file))) ?? "";

export const placeOfKey = (file: string, key?: string): Place => placeOfKeyIn(sourceText(file), file, key);

function placeOfMatch(file: string, pattern: string): Place {
  const text = sourceText(file);
  return { file, ...positionAt(text, Math.max(0, text.search(pattern))) };
}

/** Finds the first occurrence of a text in a file. Falls back to the file's first line. */
export const placeOfText = (file: string, wanted: string): Place => placeOfMatch(file, escapeRegExp(wanted));

/** Finds where a module imports a package. Falls back to the module's first line. */
export const placeOfImport = (file: string, name: string): Place =>
  placeOfMatch(file, `["']${escapeRegExp(name)}["'/]`);
