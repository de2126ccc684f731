import { fs } from "../../runtime/adapters/node-builtins.js";
import { compareText } from "../../runtime/paths.js";
import { attempt } from "../util/attempt.js";
import { isInside, relativeTo, toPosix } from "../util/disk.js";
import { withoutCredentials } from "../util/git-url.js";
import { LIMITS } from "../util/limits.js";
import { decodeText } from "../util/text.js";
import { visibleLine } from "../util/visible.js";
import { CODES, type Code, type Finding, SAFETY_CODES, type Severity } from "./codes.js";
import { maskCredentials } from "./credentials.js";

export interface Diagnostic {
  code: Code;
  severity: Severity;
  message: string;
  /** Relative to the project folder, with forward slashes. In a git source, its label, a colon and the path in it. */
  file: string;
  /** The label of the source that the file is in. */
  source?: string;
  /** Counts from 1, as does `column`. */
  line?: number;
  column?: number;
  /** The start of that line in the source. */
  excerpt?: string;
  hint?: string;
}

export type Rules = Partial<Record<Code, "off" | "warn" | "error">>;

const SEVERITIES = { off: undefined, warn: "warning", error: "error" } as const;
const LEAVE_OUT = 'Or leave the skill out, with "skills": ["!its-name"] in its source.';
const EXCERPT_LENGTH = 160;

const linesOf = (file: string): string[] | undefined =>
  attempt(() => (fs.statSync(file).size > LIMITS.textBytes ? [] : decodeText(fs.readFileSync(file)).split("\n")));

/** A source's folder, as far as diagnostics need to know of it. */
interface SourceFolder {
  label: string;
  kind: string;
  folder: string;
}

/** What a diagnostic calls a file. A source's folder may also hold the project, whose files stay its own. */
export function nameOfFile(
  file: string,
  root: string,
  sources: readonly SourceFolder[] = [],
): Pick<Diagnostic, "file" | "source"> {
  const source = sources.find(
    ({ folder }) => isInside(file, folder) && !(isInside(root, folder) && isInside(file, root)),
  );
  if (!source) return { file: relativeTo(root, file) };
  const { label, kind, folder } = source;
  return {
    file: kind === "git" ? `${label}:${toPosix(file.slice(folder.length + 1))}` : relativeTo(root, file),
    source: label,
  };
}

/** Whether the file is in a git source, and so has no path that a reader could open. */
export const isFetched = ({ file, source }: Pick<Diagnostic, "file" | "source">): boolean =>
  file.startsWith(`${source}:`);

/** A source's user often cannot edit its files, and no checkout setting reaches a git source. */
function hintInSource(code: Code, hint: string | undefined, isFromGit: boolean): string | undefined {
  if (isFromGit && (code === "lfs-pointer" || code === "link-as-file"))
    return `A git source is read as it was committed, without LFS. List the file under \`exclude\`. ${LEAVE_OUT}`;
  return /^(invalid-|misplaced-|too-|not-utf8|merge-conflict)/.test(code) ? `${hint} ${LEAVE_OUT}` : hint;
}

/** Applies the rules, drops repeats, sorts by place and adds the source lines. */
export function toDiagnostics(
  findings: readonly Finding[],
  root: string,
  rules: Rules = {},
  sources?: readonly SourceFolder[],
): Diagnostic[] {
  const unique = new Map(findings.map((f) => [JSON.stringify([f.file, f.line, f.column, f.code, f.message]), f]));
  const sorted = [...unique.values()].sort(
    (a, b) => compareText(a.file, b.file) || (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0),
  );
  let open: { file: string; lines: string[] | undefined } | undefined;
  return sorted.flatMap(({ code, message, file, line, column, hint, isUnsafe }) => {
    const rule = rules[code];
    const level = rule ? SEVERITIES[rule] : CODES[code].severity;
    if (!level) return [];
    const name = nameOfFile(file, root, sources);
    const isStyle = !CODES[code].isFatal && !SAFETY_CODES.includes(code) && !isUnsafe;
    const severity = name.source && isStyle ? "info" : level;
    const fix = name.source ? hintInSource(code, hint, isFetched(name)) : hint;
    if (line && open?.file !== file) open = { file, lines: linesOf(file) };
    const written = line ? open?.lines?.[line - 1] : undefined;
    // A source's URL in the config may hold a token.
    const excerpt = written && file.endsWith(".json") ? withoutCredentials(written) : written;
    return {
      code,
      severity,
      message: maskCredentials(message),
      ...name,
      ...(line && { line }),
      ...(column && { column }),
      ...(excerpt && { excerpt: maskCredentials(excerpt.slice(0, 2 * EXCERPT_LENGTH)).slice(0, EXCERPT_LENGTH) }),
      ...(fix && { hint: maskCredentials(fix) }),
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
