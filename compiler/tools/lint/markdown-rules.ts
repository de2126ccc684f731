import MarkdownIt from "markdown-it";
import { unixLines } from "../../../runtime/definition.js";
import { suggest } from "../../../runtime/nearest.js";
import { escapeRegExp, lineStartsOf } from "../../base/text/text.js";
import { type LocatedText, MOST_PER_FILE } from "../../core/diagnostics/locate.js";
import type { Report } from "../../core/diagnostics/report.js";
import { problemWithReference, type Reference, referencesIn, type SkillFiles, type Token } from "./references.js";

/** A longer text is not parsed, because its tree can take several hundred times as much memory. */
const LONGEST_PARSED = 500_000;

const parser = new MarkdownIt({ html: true });
// Leave links as written, so that they can be found in the text.
parser.normalizeLink = (url) => url;

function isUnclosed({ type, map, content }: Token, lineCount: number): boolean {
  if (type !== "fence" || !map || map[1] < lineCount) return false;
  // A closed block spans its content and two fences.
  return map[1] - map[0] < content.split("\n").length + 1;
}

/** Finds a reference's offset between `start` and `end`. A reference-style link may be defined anywhere in the text. */
function offsetOf({ kind, written }: Reference, text: string, start: number, end: number): number | undefined {
  const escaped = escapeRegExp(written);
  const after = (lead: string): RegExp => new RegExp(`(?<=${lead})${escaped}(?![\\w/])`, "m");
  const inBlock = text.slice(start, end).search(after(kind === "link" ? "\\]\\(\\s{0,9}<?" : "^|[^\\w./-]"));
  const found = inBlock !== -1 ? start + inBlock : kind === "link" ? text.search(after("\\]:\\s{0,9}<?")) : -1;
  return found === -1 ? undefined : found;
}

const INSTRUCTION_TO_LOAD = /\b(use|load|invoke|see|call|run|follow|read|consult|with|via|to)( the)?( skill)? $/i;
/** Matches prose that calls a skill optional or an example. The agent need not have such a skill. */
const OPTIONAL = /\b(if|when)\b[^.]*\b(available|installed|present|exists)\b|\b(e\.g\.|example|install)/i;
/** How many characters before a name are searched for `INSTRUCTION_TO_LOAD`. */
const LOOKBEHIND_LENGTH = 30;

/** The names that a text tells the model to load, as in "use the `refunds` skill". */
function skillsNamedIn({ children }: Token): string[] {
  const spans: { name: string; start: number }[] = [];
  let text = "";
  for (const { type, content } of children ?? []) {
    if (type === "code_inline" && /^[a-z][a-z0-9]*(-[a-z0-9]+)*$/.test(content))
      spans.push({ name: content, start: text.length });
    text += type === "softbreak" ? " " : content;
  }
  return spans.flatMap(({ name, start }) => {
    const [before, after] = [text.slice(0, start), text.slice(start + name.length)];
    const lead = before.slice(-LOOKBEHIND_LENGTH);
    const isNamed = /^ skill\b(?![-/])/i.test(after) || /\bskill $/i.test(lead);
    return isNamed && INSTRUCTION_TO_LOAD.test(lead) && !OPTIONAL.test(before + after) ? name : [];
  });
}

export interface Scope {
  /** The names of the agent's skills. Absent if a dynamic module could add any name. */
  skillNames?: string[] | undefined;
  /** The skill's files, if the text belongs to a skill. */
  within?: SkillFiles;
}

/** Checks for unclosed code fences and, where the scope lists them, for unknown skills and missing files. */
export function checkMarkdown({ text, at }: LocatedText, { skillNames, within }: Scope, report: Report): void {
  if (text.length > LONGEST_PARSED) return;
  const lines = unixLines(text).trimEnd().split("\n");
  const starts = lineStartsOf(text);
  let [cursor, blockEnd, count] = [0, 0, 0];
  for (const token of parser.parse(`${lines.join("\n")}\n`, {})) {
    // A table's cells have no line of their own, only their row has.
    if (token.map) [cursor, blockEnd] = [starts[token.map[0]] ?? 0, starts[token.map[1]] ?? text.length];
    if (isUnclosed(token, lines.length)) report("unclosed-fence", at(cursor));
    if (token.type !== "inline") continue;
    for (const name of skillNames ? skillsNamedIn(token) : []) {
      if (skillNames?.includes(name) || count++ >= MOST_PER_FILE) continue;
      const offset = Math.max(cursor, text.indexOf(`\`${name}\``, cursor));
      report("unknown-skill", at(offset), name, suggest(name, skillNames ?? [], 2));
    }
    for (const reference of within ? referencesIn(token) : []) {
      const problem = count < MOST_PER_FILE && problemWithReference(reference, token.content, within as SkillFiles);
      if (!problem) continue;
      count++;
      const offset = offsetOf(reference, text, cursor, blockEnd);
      const edit =
        offset !== undefined && problem.corrected ? { from: reference.written, to: problem.corrected } : undefined;
      report(
        "missing-reference",
        { ...at(offset ?? cursor), edit },
        reference.target,
        problem.meant,
        problem.isOutside,
      );
      if (offset !== undefined && offset >= cursor && offset < blockEnd) cursor = offset + reference.written.length;
    }
  }
}
