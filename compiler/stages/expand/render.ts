/** Turns a Markdown file into its text: includes, conditions, variables and links. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { exceeds, formatBytes, LIMITS } from "../../base/text/limits.js";
import { type Link, redirectLinks } from "../../base/text/markdown.js";
import { plural } from "../../base/text/text.js";
import { type Finding, type Place, reportTo } from "../../core/diagnostics/report.js";
import type { Expansion, HeldCopy, Variables } from "../../core/model/expansion.js";
import { closeSeams, isBlank, type Line, SEAM, spansOf } from "./seams.js";
import type { Directive, Document } from "./syntax.js";
import { usesVariable, valuesOf } from "./variables.js";

export interface Surroundings {
  variables: Variables;
  findings: Finding[];
  /** Opens the file that an include names, or reports why it cannot. */
  open(written: string, from: Document, place: Place): Document | undefined;
  /** Returns the link's new path, if it needs one. */
  follow?(link: Link, from: Document, isCode: () => boolean): string | undefined;
  /** Whether a line of the file itself may have a link to follow. */
  mayLeave?(line: string): boolean;
  onCopy?(copy: HeldCopy): void;
}

type Include = Directive & { kind: "include" };

/** A list's marker stands before the first line only. */
const indentAfter = (lead: string): string => lead.replace(/[^\s>]/g, " ");

/** `trail` has the files that include `top`. */
export function render(top: Document, around: Surroundings, trail: Document[] = []): Expansion & { text: string } {
  const { findings, open, follow, mayLeave, onCopy } = around;
  const report = reportTo(findings);
  const values = valuesOf(around.variables, report);
  const [seen, includes] = [new Set<Document>(), new Set<string>()];
  let [count, lineCount, size, isStopped] = [0, 0, 0, false];

  function stop(place: Place, problem: string, fix = "Include each text once, or move some to supporting files."): [] {
    if (!isStopped) report("invalid-include", place, problem, fix);
    isStopped = true;
    return [];
  }
  const stopAtSize = (place: Place): [] =>
    stop(place, `With its includes and variables, the text is over the limit of ${formatBytes(LIMITS.textBytes)}.`);

  function noteCopy({ place, lead, end }: Include, index: number, included: Document, within: Document[]): void {
    const { file, lines } = within.at(-1) as Document;
    const quiet = { variables: around.variables, open, findings: [] };
    onCopy?.({
      file,
      line: place.line,
      held: lines.slice(index + 1, end),
      indent: indentAfter(lead),
      included: included.real,
      written: included.lines.join("\n"),
      expanded: render(included, quiet, within).text,
    });
  }

  function include(directive: Include, index: number, within: Document[], isLive: boolean): Line[] {
    const { place, lead } = directive;
    const document = open(directive.path, within.at(-1) as Document, place);
    if (!document) return [];
    const first = within.findIndex(({ real }) => real === document.real);
    if (first >= 0) {
      const circle = [...within.slice(first), document].map(({ file }) => path.basename(file)).join(" > ");
      return stop(place, `These files include each other: ${circle}.`, "Remove one of those includes.");
    }
    if (within.length > LIMITS.includeDepth)
      return stop(place, `Includes are nested deeper than the limit of ${LIMITS.includeDepth}.`);
    if (++count > LIMITS.includes)
      return stop(place, `${path.basename(top.file)} is over the limit of ${plural(LIMITS.includes, "include")}.`);
    lineCount += document.lines.length;
    if (lineCount > LIMITS.includedLines)
      return stop(
        place,
        `${path.basename(top.file)} is over the limit of ${plural(LIMITS.includedLines, "included line")}.`,
      );
    if (isLive) includes.add(document.file);
    const pieces = walk([...within, document], isLive);
    size += lead.length * pieces.length;
    if (isStopped || size > LIMITS.textBytes) return stopAtSize(place);
    const lines = closeSeams([SEAM, ...pieces, SEAM]);
    if (onCopy && directive.end && !isStopped && !seen.has(within.at(-1) as Document))
      noteCopy(directive, index, document, within);
    const indent = indentAfter(lead);
    const led = (text: string, at: number): string => (isBlank(text) ? indent.trimEnd() : (at ? indent : lead) + text);
    return lead ? lines.map((line, at) => ({ ...line, text: led(line.text, at) })) : lines;
  }

  function textAt(document: Document, index: number, isLive: boolean): Line {
    const { file, lines, firstLine, isCode } = document;
    const [written, line] = [lines[index] as string, firstLine + index];
    let text = usesVariable(written) ? values.fill(written, (at) => ({ file, line, column: at + 1 })) : written;
    if (follow && isLive && (document !== top || mayLeave?.(text)))
      text = redirectLinks(text, (link) => follow(link, document, () => isCode(index)));
    size += text.length + 1;
    return { text, file, line };
  }

  /** A branch that is not taken is walked too, so that its faults show in every profile. */
  function walk(within: Document[], isIncluded: boolean): (Line | typeof SEAM)[] {
    const document = within.at(-1) as Document;
    const { lines, directives } = document;
    if (!seen.has(document)) for (const finding of document.findings) findings.push(finding);
    const pieces: (Line | typeof SEAM)[] = [];
    const branches: { wasLive: boolean; holds: boolean }[] = [];
    let [isLive, isPadding] = [isIncluded, false];
    // The empty string after a final line break is no line.
    const end = lines.length - Number(lines.at(-1) === "");
    for (let index = 0; index < end && !isStopped && size <= LIMITS.textBytes; index++) {
      const directive = directives.get(index);
      if (!directive) {
        const line = textAt(document, index, isLive);
        isPadding &&= isBlank(line.text);
        if (isLive && !isPadding) pieces.push(line);
        continue;
      }
      isPadding = directive.kind === "if" || directive.kind === "else";
      pieces.push(SEAM);
      if (directive.kind === "include") {
        for (const line of include(directive, index, within, isLive)) pieces.push(line);
        pieces.push(SEAM);
        index = directive.end ?? index;
      } else if (directive.kind === "if") {
        const holds = values.holds(directive.condition, directive.place);
        branches.push({ wasLive: isLive, holds });
        isLive &&= holds;
      } else {
        const branch = directive.kind === "endif" ? branches.pop() : branches.at(-1);
        if (branch) isLive = branch.wasLive && (directive.kind === "endif" || !branch.holds);
      }
    }
    seen.add(document);
    return pieces;
  }

  const findingCount = findings.length;
  const pieces = walk([...trail, top], true);
  const lines = closeSeams(pieces);
  const endsLine = lines.length > 0 && (top.lines.at(-1) === "" || pieces.at(-1) === SEAM);
  const text = lines.map((line) => line.text).join("\n") + (endsLine ? "\n" : "");
  if (size > LIMITS.textBytes + 1 || exceeds(text, LIMITS.textBytes)) stopAtSize({ file: top.file });
  // Such a text would otherwise also be reported as empty.
  const isEmptiedByFault = text === "" && findings.length > findingCount;
  return {
    file: top.file,
    text: isStopped || isEmptiedByFault ? "<!-- -->" : text,
    spans: spansOf(lines),
    includes: [...includes],
    variables: [...values.used],
  };
}
