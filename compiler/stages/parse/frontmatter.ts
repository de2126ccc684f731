import { isRecord } from "../../../runtime/fields.js";
import { splitFrontmatter } from "../../base/text/frontmatter.js";
import { exceeds, LIMITS } from "../../base/text/limits.js";
import { mayHaveComment, withPlainBlanks } from "../../base/text/plain-yaml.js";
import { positionAt } from "../../base/text/text.js";
import { cutsByComment } from "../../base/text/yaml.js";
import { placeOfKeyIn } from "../../core/diagnostics/key-place.js";
import type { Place, Report } from "../../core/diagnostics/report.js";
import { checkConflict } from "../../core/model/merge-conflict.js";
import { parseLeniently } from "./repair-yaml.js";

export interface Document {
  data: Record<string, unknown>;
  body: string;
  /** Finds where a key is written. Falls back to the top of the file. */
  placeOf(key?: string): Place;
}

const LATE_FRONTMATTER = /^[ \t]*---[ \t]*\n(?:(?:[\w-]+:|[ \t]*- ).*\n){0,20}?(?:name|description):/m;

const ANY_FENCE = String.raw`[\u200b\\]?(?:[-–—*_+]{1,5}|${"`"}{3}(?:ya?ml)?)[ \t]*\n`;
/** Captures keys at the top of a file that have lost their first fence, or have one of another kind. */
const UNFENCED = new RegExp(
  String.raw`^\s*(?:${ANY_FENCE})?([a-z][\w-]*:.*\n(?:(?:[\w-]+:|[ \t]|- ).*\n){0,40}?)\n?${ANY_FENCE}`,
);

/** Detects frontmatter with a wrong fence, or below a title. Below prose it may be a quoted example, so that passes. */
function findMisplacedFrontmatter(text: string): { offset: number; cause: string } | undefined {
  const head = text.slice(0, 4096);
  if (/^\s*(?:[-–—]{2}|-{4,}|[–—]-*|\+{3})[ \t]*\n(?:name|description)[ \t]*[:=]/.test(head)) {
    return { offset: head.search(/\S/), cause: "its fence is not three hyphens" };
  }
  const unfenced = UNFENCED.exec(head)?.[1];
  if (unfenced && /^(description|disable-model-invocation|unlocks-tools):/m.test(unfenced))
    return { offset: head.search(/\S/), cause: "the file does not start with a line of exactly ---" };
  const offset = head.search(LATE_FRONTMATTER);
  const lead = head.slice(0, Math.max(0, offset)).trim();
  if (!lead) return undefined;
  if (/^(```|~~~).*$/.test(lead)) return { offset, cause: "the file is wrapped in a code fence" };
  if (/^(here|sure|below|certainly)\b.*:\s+(`{3,}|~~~)\w*$/i.test(lead))
    return { offset, cause: "a chat's reply and a code fence stand above it" };
  const rest = lead.replace(/<!--[\s\S]*?-->|^(#|\/\/).*/gm, "").trim();
  return rest ? undefined : { offset, cause: "a title or comment stands above it" };
}

/** Splits a Markdown file into frontmatter and body. If it cannot, it reports why and returns `undefined`. */
export function readDocument(text: string, file: string, report: Report): Document | undefined {
  const block = splitFrontmatter(text);
  const at = (offset: number): Place => ({ file, ...positionAt(text, offset) });
  checkConflict(text, file, report);
  if (!block) {
    const late = findMisplacedFrontmatter(text);
    if (late) report("misplaced-frontmatter", at(late.offset), late.cause);
    return late ? undefined : { data: {}, body: text, placeOf: () => ({ file, line: 1 }) };
  }
  const { language, fence, start, body } = block;
  const fail = (offset: number, problem: string, fix: string): undefined => {
    report("invalid-frontmatter", at(offset), problem, fix);
  };
  if (!/^(|ya?ml|json)$/i.test(language)) {
    return fail(fence, `Frontmatter in "${language}" is never evaluated.`, "Write YAML, or a defineSkill module.");
  }
  if (body === undefined && !text.includes("\n---", start + block.yaml.length)) {
    return fail(fence, "The frontmatter is never closed.", "End it with a line of ---, which must not be indented.");
  }
  const written = withPlainBlanks(block.yaml);
  if (body === undefined || exceeds(written, LIMITS.frontmatterBytes)) {
    report("too-large", at(fence), "The frontmatter", LIMITS.frontmatterBytes);
    return undefined;
  }

  const onLine = (index: number, column = 1): Place => ({ file, line: (at(start).line as number) + index, column });
  const within = (yaml: string, offset: number): Place => {
    const { line, column } = positionAt(yaml, Math.min(offset, yaml.trimEnd().length));
    return onLine(line - 1, column);
  };
  const parsed = parseLeniently(written);
  const lines = parsed.repaired.length > 0 ? block.yaml.split("\n") : [];
  for (const { index, end, indent, text: quoted } of parsed.repaired) {
    const from = lines.slice(index, end).join("\n").trimEnd();
    const edit = parsed.problem ? undefined : { from, to: indent + quoted };
    report("unquoted-value", { ...onLine(index), edit }, quoted);
  }
  if (parsed.problem) {
    const { reason, offset } = parsed.problem;
    const fix = "Indent with spaces, close every quote and bracket, and put a value that holds a colon in quotes.";
    report("invalid-frontmatter", within(parsed.yaml, offset), `The frontmatter is not valid YAML: ${reason}.`, fix);
    return undefined;
  }
  const data = parsed.data ?? {};
  if (!isRecord(data)) {
    const kind = Array.isArray(data) ? "a list" : "plain text";
    return fail(start, `The frontmatter is ${kind}, not a map.`, "Write `key: value`, with a space after the colon.");
  }
  // A hint such as [VERSION] is text for people, which YAML would take for a list.
  const hint = /^argument-hint:[ \t]+([[{].*[\]}])[ \t]*(?:#[^\]}\n]*)?$/m.exec(parsed.yaml)?.[1];
  if (hint && !hint.includes('"')) data["argument-hint"] = hint;
  for (const { offset, cut } of mayHaveComment(parsed.yaml) ? cutsByComment(parsed.yaml, "description") : [])
    report("cut-by-comment", within(parsed.yaml, offset), cut);
  // One blank line after the fence is layout, not text.
  return { data, body: body.replace(/^[ \t]*\n/, ""), placeOf: (key) => placeOfKeyIn(text, file, key) };
}
