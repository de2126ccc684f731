import MarkdownIt from "markdown-it";
import { unixLines } from "../../../runtime/definition.js";
import { escapeRegExp, lineStartsOf } from "../../base/text/text.js";
import { type LocatedText, MOST_PER_FILE } from "../../core/diagnostics/locate.js";
import type { Report } from "../../core/diagnostics/report.js";
import type { HostTools } from "./host-tools.js";
import { problemWithReference, type Reference, referencesIn, type SkillFiles, type Token } from "./references.js";
import { type Block, checkSkillNames } from "./skill-names.js";
import { checkToolNames } from "./tool-names.js";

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

export interface Scope {
  /** The names of the agent's skills. Absent if a dynamic module could add any name. */
  skillNames?: ReadonlySet<string> | undefined;
  /** The host's tools, if the config names them. */
  tools?: HostTools | undefined;
  /** The skill's files, if the text belongs to a skill. */
  within?: SkillFiles;
}

/** Checks for unclosed code fences and, where the scope lists them, for unknown skills and tools, and missing files. */
export function checkMarkdown(located: LocatedText, { skillNames, tools, within }: Scope, report: Report): void {
  const { text, at } = located;
  if (text.length > LONGEST_PARSED) return;
  const lines = unixLines(text).trimEnd().split("\n");
  const starts = lineStartsOf(text);
  const blocks: Block[] = [];
  let [cursor, blockEnd, count] = [0, 0, 0];
  for (const token of parser.parse(`${lines.join("\n")}\n`, {})) {
    // A table's cells have no line of their own, only their row has.
    if (token.map) [cursor, blockEnd] = [starts[token.map[0]] ?? 0, starts[token.map[1]] ?? text.length];
    if (isUnclosed(token, lines.length)) report("unclosed-fence", at(cursor));
    if (token.map && (token.type === "fence" || token.type === "tr_open" || token.type === "inline"))
      blocks.push({ start: cursor, text: text.slice(cursor, blockEnd), isCode: token.type === "fence" });
    if (token.type !== "inline") continue;
    for (const reference of within ? referencesIn(token) : []) {
      const problem = count < MOST_PER_FILE && problemWithReference(reference, token.content, within as SkillFiles);
      if (!problem) continue;
      count++;
      const offset = offsetOf(reference, text, cursor, blockEnd);
      const edit =
        offset !== undefined && problem.corrected ? { from: reference.written, to: problem.corrected } : undefined;
      const place = { ...at(offset ?? cursor), edit, cause: problem.cause };
      if (problem.inLibrary) report("link-leaves-skill", place, problem.inLibrary);
      else report("missing-reference", place, reference.target, problem.meant, problem.isOutside);
      if (offset !== undefined && offset >= cursor && offset < blockEnd) cursor = offset + reference.written.length;
    }
  }
  if (skillNames) checkSkillNames(blocks, at, skillNames, report);
  if (tools) checkToolNames(blocks, at, tools, report);
}
