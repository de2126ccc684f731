import { fs } from "../../runtime/adapters/node-builtins.js";
import { compareText } from "../../runtime/paths.js";
import { attempt } from "../util/attempt.js";
import { relativeTo } from "../util/disk.js";
import { LIMITS } from "../util/limits.js";
import { decodeText } from "../util/text.js";
import { visibleLine } from "../util/visible.js";
import { CODES, type Code, type Finding, type Severity } from "./codes.js";
import { maskCredentials } from "./credentials.js";

export interface Diagnostic {
  code: Code;
  severity: Severity;
  message: string;
  /** Relative to the project folder, with forward slashes. */
  file: string;
  /** Counts from 1, as does `column`. */
  line?: number;
  column?: number;
  /** The start of that line in the source. */
  excerpt?: string;
  hint?: string;
}

export type Rules = Partial<Record<Code, "off" | "warn" | "error">>;

const SEVERITIES = { off: undefined, warn: "warning", error: "error" } as const;
const EXCERPT_LENGTH = 160;

const linesOf = (file: string): string[] | undefined =>
  attempt(() => (fs.statSync(file).size > LIMITS.textBytes ? [] : decodeText(fs.readFileSync(file)).split("\n")));

/** Applies the rules, drops repeats, sorts by place and adds the source lines. */
export function toDiagnostics(findings: readonly Finding[], root: string, rules: Rules = {}): Diagnostic[] {
  const unique = new Map(findings.map((f) => [JSON.stringify([f.file, f.line, f.column, f.code, f.message]), f]));
  const sorted = [...unique.values()].sort(
    (a, b) => compareText(a.file, b.file) || (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0),
  );
  let open: { file: string; lines: string[] | undefined } | undefined;
  return sorted.flatMap(({ code, message, file, line, column, hint }) => {
    const rule = rules[code];
    const severity = rule ? SEVERITIES[rule] : CODES[code].severity;
    if (!severity) return [];
    if (line && open?.file !== file) open = { file, lines: linesOf(file) };
    const excerpt = line ? open?.lines?.[line - 1] : undefined;
    return {
      code,
      severity,
      message: maskCredentials(message),
      file: relativeTo(root, file),
      ...(line && { line }),
      ...(column && { column }),
      ...(excerpt && { excerpt: maskCredentials(excerpt.slice(0, 2 * EXCERPT_LENGTH)).slice(0, EXCERPT_LENGTH) }),
      ...(hint && { hint: maskCredentials(hint) }),
    };
  });
}

export const passes = (diagnostics: readonly Diagnostic[], strict = false): boolean =>
  !diagnostics.some(({ severity }) => severity === "error" || (strict && severity === "warning"));

/** The sources have errors, and the caller asked for a result that cannot be had without them. */
export class CompileError extends Error {
  override readonly name = "CompileError";
  readonly code = "compile-failed";
  /** The errors, or if there are none, the warnings that `strict` refused. */
  readonly diagnostics: Diagnostic[];
  /** The project folder, which their files count from. */
  readonly root: string;

  constructor(all: readonly Diagnostic[], root: string) {
    const diagnostics = all.filter(({ severity }) => severity === (passes(all) ? "warning" : "error"));
    const lines = diagnostics.map(({ file, line, message }) => `${file}${line ? `:${line}` : ""}: ${message}`);
    super(lines.map(visibleLine).join("\n"));
    this.diagnostics = diagnostics;
    this.root = root;
  }
}

/** How grave a change in a diff is, from the gravest. A level includes those before it. */
export const LEVELS = ["breaking", "sensitive", "review", "info"] as const;
export type Level = (typeof LEVELS)[number];
