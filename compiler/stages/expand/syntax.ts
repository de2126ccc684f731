/** Reads the directives of a Markdown file. */

import { choices, suggest } from "../../../runtime/nearest.js";
import { attempt } from "../../base/fs/errors.js";
import { codeTestFor, withoutCodeSpans } from "../../base/text/markdown.js";
import { MOST_PER_FILE } from "../../core/diagnostics/locate.js";
import { type Finding, type Place, reportTo } from "../../core/diagnostics/report.js";
import { VARIABLE_NAME } from "../../core/model/expansion.js";
import type { Located } from "../../core/model/plan.js";
import { NEAR_DIRECTIVE } from "./needs.js";

export interface Condition {
  name: string;
  isNegated: boolean;
  /** The value that the variable is compared with, if any. */
  value?: unknown;
}

export type Directive = { place: Place & { line: number; column: number } } & (
  | {
      kind: "include";
      path: string;
      /** What stands before it on its line: indentation, and the markers of lists and quotes. */
      lead: string;
      /** The index of the line that closes its copy. */
      end?: number;
    }
  | { kind: "if"; condition: Condition }
  | { kind: "else" | "endif" | "endinclude" }
);

export interface Document extends Located {
  lines: string[];
  /** The number that the first of `lines` has in the file. */
  firstLine: number;
  /** By the index of their line. */
  directives: Map<number, Directive>;
  isCode(index: number): boolean;
  findings: Finding[];
}

const KINDS = ["include", "endinclude", "if", "else", "endif"];
/** `begin` and `end` are the markers of a target, which has its own checks. */
const OPENING = /<!--+\s*skillc:(?!(?:begin|end)(?![\w-]| +(?:if|include)\b))/;
const LEAD = /^(?:[\s>]|(?:[-*+]|\d{1,9}[.)])\s)*$/;
const LONGEST_OPERAND = 1000;
const CONDITION = new RegExp(String.raw`^(?:(!?)\s*(${VARIABLE_NAME})|(${VARIABLE_NAME})\s*([=!])=\s*(.+))$`, "u");

const USAGE = 'A condition is a name, !name, or a name with == or != and a JSON value, as in region == "eu".';

type Problem = [problem: string, fix: string];

const MISTYPED: Problem = [
  "This is nearly a directive, and would reach the model as text.",
  "Start it with <!-- skillc: in small letters and with two hyphens. To show it, put it in backticks.",
];

const INDENTED: Problem = [
  "This directive is indented as a code block, and would reach the model as text.",
  "Remove its indentation. To show it, put it in a code fence.",
];

function readCondition(written: string): Condition | undefined {
  const [, not, alone, name, operator, json] = CONDITION.exec(written) ?? [];
  if (alone) return { name: alone, isNegated: not === "!" };
  const value = json && attempt(() => JSON.parse(json));
  return name && /^(string|number|boolean)$/.test(typeof value)
    ? { name, isNegated: operator === "!", value }
    : undefined;
}

function readDirective(line: string, place: Directive["place"]): Directive | Problem {
  const lead = line.slice(0, place.column - 1);
  const [start, end] = [line.indexOf("skillc:", lead.length) + "skillc:".length, line.indexOf("-->", lead.length + 4)];
  const inner = line
    .slice(start, Math.min(end, start + LONGEST_OPERAND))
    .replace(/(?<!-)-+$/, "")
    .trim();
  const kind = /^[^\s-]*/.exec(inner)?.[0] ?? "";
  const operand = inner.slice(kind.length).replaceAll("\xa0", " ").trim().normalize();
  const isAlone = end >= start && line.slice(end + 3).trim() === "" && LEAD.test(lead);
  if (end - start > LONGEST_OPERAND)
    return [`This directive is over the limit of ${LONGEST_OPERAND} characters.`, "Shorten it."];
  if (!isAlone || (kind !== "include" && /[^\s>]/.test(lead)))
    return ["A directive must stand on a line of its own, and end with -->.", "To show one, put it in backticks."];
  if (kind === "include") {
    const path = operand.replace(/^["'“‘](.*)["'”’]$/, "$1").replaceAll("\\", "/");
    return path ? { kind, path, lead, place } : ["This include names no file.", "Add a path, relative to this file."];
  }
  if (kind === "if") {
    const condition = readCondition(operand);
    return condition ? { kind, condition, place } : [`"${operand}" is not a condition.`, USAGE];
  }
  if (kind === "else" || kind === "endif" || kind === "endinclude")
    return operand ? [`Nothing may follow skillc:${kind}.`, "For a further case, nest another if."] : { kind, place };
  const meant = suggest(kind + operand, KINDS) ?? suggest(kind, KINDS);
  return [`There is no directive "${kind}".`, meant ? `Did you mean skillc:${meant}?` : choices(kind, KINDS)];
}

/** Pairs each `if` and each copy with its end, and returns those that have no partner. */
function pairUp(directives: Map<number, Directive>): [Directive, Problem][] {
  const problems: [Directive, Problem][] = [];
  type Level = { start?: Directive; hasElse?: boolean; include?: Directive & { kind: "include" } };
  const levels: Level[] = [{}];
  for (const [index, directive] of directives) {
    const level = levels.at(-1) as Level;
    const { kind } = directive;
    if (kind === "if") levels.push({ start: directive });
    else if (kind === "include") level.include = directive;
    else if (kind === "endinclude" && level.include) {
      level.include.end = index;
      level.include = undefined;
    } else if (kind === "else" && level.start && !level.hasElse)
      Object.assign(level, { hasElse: true, include: undefined });
    else if (kind === "endif" && level.start) levels.pop();
    else {
      const opening = kind === "endinclude" ? "include" : "if";
      problems.push([
        directive,
        [`This skillc:${kind} has no skillc:${opening} of its own.`, "Add one, or remove this."],
      ]);
    }
  }
  for (const { start } of levels)
    if (start) problems.push([start, ["This skillc:if is never closed.", "End it with <!-- skillc:endif -->."]]);
  return problems;
}

export function readDocument(text: string, { file, real }: Located, firstLine: number): Document {
  const lines = text.split("\n");
  const blockAt = codeTestFor(lines);
  const isCode = (index: number): boolean => blockAt(index) !== undefined;
  const document: Document = { file, real, lines, firstLine, isCode, directives: new Map(), findings: [] };
  const report = reportTo(document.findings);
  for (let index = 0; index < lines.length; index++) {
    const written = lines[index] as string;
    // A directive that was broken after its opening is still one, though not a valid one.
    const line = written.endsWith("<!--") ? written + (lines[index + 1] ?? "").replace("-->", "") : written;
    if (!/skillc/i.test(line)) continue;
    const block = blockAt(index);
    if (block === "indented" && /^\s+<!--/.test(line) && OPENING.test(line))
      report("invalid-directive", { file, line: firstLine + index }, ...INDENTED);
    if (block) continue;
    const prose = withoutCodeSpans(line);
    const column = prose.search(OPENING) + 1;
    const place = { file, line: firstLine + index, column: column || prose.search(NEAR_DIRECTIVE) + 1 };
    if (place.column === 0) continue;
    const directive = column > 0 ? readDirective(line, place) : MISTYPED;
    if (Array.isArray(directive)) report("invalid-directive", place, ...directive);
    else document.directives.set(index, directive);
  }
  const unpaired = pairUp(document.directives);
  // After a directive that could not be read, its partner would only be a second report of the same fault.
  if (document.findings.length === 0)
    for (const [{ place }, problem] of unpaired) report("invalid-directive", place, ...problem);
  return { ...document, findings: document.findings.slice(0, MOST_PER_FILE) };
}
