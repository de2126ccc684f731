import { fs } from "../../../runtime/adapters/node-builtins.js";
import { compareText } from "../../../runtime/paths.js";
import { attempt } from "../../base/fs/errors.js";
import { isInside, realPath, relativeTo, toPosix } from "../../base/fs/paths.js";
import { withoutCredentials } from "../../base/git/git-url.js";
import { LIMITS } from "../../base/text/limits.js";
import { decodeText } from "../../base/text/text.js";
import { visibleLine } from "../../base/text/visible.js";
import { CODES, type Code, SAFETY_CODES, type Severity } from "./codes.js";
import { maskCredentials } from "./credentials.js";
import type { Finding } from "./report.js";

export interface Diagnostic {
  code: Code;
  severity: Severity;
  message: string;
  /** The path relative to the project folder, with forward slashes. For a file of a git source it is `label:path`. */
  file: string;
  /** The label of the source that the file is in. */
  source?: string;
  /** Counts from 1, as does `column`. */
  line?: number;
  column?: number;
  /** The text of that line, cut short if it is long. */
  excerpt?: string;
  hint?: string;
  /** The profiles that have it, unless all do. */
  profiles?: string[];
  /** What it has in common with diagnostics elsewhere, such as "links into tools/". */
  cause?: string;
  /** In the result of `lint`, the other places that have this cause. */
  others?: { file: string; line?: number }[];
}

export type Rules = Partial<Record<Code, "off" | "warn" | "error">>;

const SEVERITIES = { off: undefined, warn: "warning", error: "error" } as const;
const LEAVE_OUT_HINT = 'Or leave the skill out, with "skills": ["!its-name"] in its source.';
const EXCERPT_LENGTH = 160;

const linesOf = (file: string): string[] | undefined =>
  attempt(() => (fs.statSync(file).size > LIMITS.textBytes ? [] : decodeText(fs.readFileSync(file)).split("\n")));

/** The fields of an opened source that diagnostics need. */
interface SourceFolder {
  label: string;
  kind: string;
  folder: string;
  ownPlaces?: string[];
}

/** A workspace package is installed as a symlink. People know its files by where they really are. */
function withoutPackageLink(file: string, root: string): string {
  const name = relativeTo(root, file);
  const real = name.includes("node_modules/") && relativeTo(realPath(root), realPath(file));
  return real && !real.includes("node_modules/") ? real : name;
}

/**
 * Returns the path that a diagnostic shows for a file, the source that holds it, and whether it is someone else's. If
 * the project lies inside a source's folder, the project's own files do not count as the source's.
 */
export function nameOfFile(
  file: string,
  root: string,
  sources: readonly SourceFolder[] = [],
): Pick<Diagnostic, "file" | "source"> & { isOutside?: boolean } {
  const source = sources.find(
    ({ folder }) => isInside(file, folder) && !(isInside(root, folder) && isInside(file, root)),
  );
  if (!source) return { file: withoutPackageLink(file, root) };
  const { label, kind, folder, ownPlaces = [] } = source;
  return {
    file: kind === "git" ? `${label}:${toPosix(file.slice(folder.length + 1))}` : withoutPackageLink(file, root),
    source: label,
    isOutside: !ownPlaces.some((place) => isInside(file, place)),
  };
}

/** Whether the file is in a git source. Such a file lives in the cache, and is shown as `label:path`. */
export const isFetched = ({ file, source }: Pick<Diagnostic, "file" | "source">): boolean =>
  file.startsWith(`${source}:`);

/** Adapts a hint to a source, which the user often cannot edit, and to which git's checkout settings do not apply. */
function hintInSource(code: Code, hint: string | undefined, isFromGit: boolean): string | undefined {
  if (isFromGit && (code === "lfs-pointer" || code === "link-as-file"))
    return `A git source is read as it was committed, without LFS. List the file under \`exclude\`. ${LEAVE_OUT_HINT}`;
  return /^(invalid-|misplaced-|too-|not-utf8|merge-conflict|credential|tool-pattern|misspelt-restriction)/.test(code)
    ? `${hint} ${LEAVE_OUT_HINT}`
    : hint;
}

/** Turns findings into diagnostics: applies `rules`, drops duplicates, sorts by position and adds excerpts. */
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
  let current: { file: string; lines: string[] | undefined } | undefined;
  return sorted.flatMap(({ code, message, file, line, column, hint, isUnsafe, cause }) => {
    const rule = rules[code];
    const level = rule ? SEVERITIES[rule] : CODES[code].severity;
    if (!level) return [];
    const { isOutside, ...name } = nameOfFile(file, root, sources);
    const isStyle = !CODES[code].isFatal && !SAFETY_CODES.includes(code) && !isUnsafe;
    const severity = isOutside && isStyle ? "info" : level;
    const fix = isOutside ? hintInSource(code, hint, isFetched(name)) : hint;
    if (line && current?.file !== file) current = { file, lines: linesOf(file) };
    const lineText = line ? current?.lines?.[line - 1] : undefined;
    // A source's URL in the config may hold a token.
    const excerpt = lineText && file.endsWith(".json") ? withoutCredentials(lineText) : lineText;
    return {
      code,
      severity,
      message: maskCredentials(message),
      ...name,
      ...(line && { line }),
      ...(column && { column }),
      ...(excerpt && { excerpt: maskCredentials(excerpt.slice(0, 2 * EXCERPT_LENGTH)).slice(0, EXCERPT_LENGTH) }),
      ...(fix && { hint: maskCredentials(fix) }),
      ...(cause && { cause: maskCredentials(cause) }),
    };
  });
}

export const passes = (diagnostics: readonly Diagnostic[], strict = false): boolean =>
  !diagnostics.some(({ severity }) => severity === "error" || (strict && severity === "warning"));

/** Thrown when the agent has errors and the caller needs a successful build. */
export class CompileError extends Error {
  override readonly name = "CompileError";
  readonly code = "compile-failed";
  /** The errors. If there are none, it holds the warnings that made a `strict` build fail. */
  readonly diagnostics: Diagnostic[];
  /** The project folder. The paths in `diagnostics` are relative to it. */
  readonly root: string;

  constructor(all: readonly Diagnostic[], root: string) {
    const diagnostics = all.filter(({ severity }) => severity === (passes(all) ? "warning" : "error"));
    const lines = diagnostics.map(
      (each) => `${each.file}${each.line ? `:${each.line}` : ""}: ${messageWithProfiles(each)}`,
    );
    super(lines.map(visibleLine).join("\n"));
    this.diagnostics = diagnostics;
    this.root = root;
  }
}

/** The same for diagnostics that say the same thing about the same place. */
export const keyOfDiagnostic = ({ code, severity, message, file, line, column }: Diagnostic): string =>
  JSON.stringify([code, severity, message, file, line, column]);

/** Adds the profiles to a message that holds only in some. */
export const messageWithProfiles = ({ message, profiles }: Diagnostic): string =>
  profiles ? `${message} (In the ${profiles.length > 1 ? "profiles" : "profile"} ${profiles.join(", ")}.)` : message;

/** The levels of a change in a diff, most severe first. `--fail-on` fails at its level and at all earlier ones. */
export const LEVELS = ["breaking", "sensitive", "review", "info"] as const;
export type Level = (typeof LEVELS)[number];

/** The error for findings that stop a command, whatever `rules` says. */
export const failureOf = (findings: readonly Finding[], root: string): CompileError =>
  new CompileError(toDiagnostics(findings, root), root);
