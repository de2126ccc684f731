import { fs } from "../../runtime/adapters/node-builtins.js";
import { unixLines } from "../../runtime/definition.js";
import type { Report } from "../diagnostics/codes.js";
import { LIMITS } from "./limits.js";
import type { Located } from "../model/skill.js";

const utf8 = new TextDecoder("utf-8", { fatal: true });

/** UTF-8, less a byte-order mark, with line feeds. Throws on anything else. */
export const decodeText = (bytes: Uint8Array): string => unixLines(utf8.decode(bytes));

export const reasonOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? String(error);

export function readText({ file, real }: Located, report: Report, size?: number): string | undefined {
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

/** Both count from 1. */
export function positionAt(text: string, offset: number): { line: number; column: number } {
  const lines = text.slice(0, offset).split("\n");
  return { line: lines.length, column: (lines.at(-1) as string).length + 1 };
}

export const plural = (count: number, noun: string): string =>
  `${String(count).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${count === 1 ? "" : "s"}`;
