/** Checks the copies that includes hold, for readers that do not compile. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { attempt } from "../../base/fs/errors.js";
import { relativeTo } from "../../base/fs/paths.js";
import { openRepository } from "../../base/git/git.js";
import type { Report } from "../../core/diagnostics/report.js";
import { sourceText } from "../../core/diagnostics/source-text.js";
import type { HeldCopy } from "../../core/model/expansion.js";
import { textDigest } from "../../core/model/file-list.js";
import { readDocument } from "../../stages/expand/syntax.js";

/** A copy that `--fix` wrote opens with this line. Its digest tells an edit of the copy from one of the included file. */
const markFor = (text: string): string =>
  `<!-- Copy ${digestOf(text)}: edit the included file, then run skillc lint --fix. -->`;
const MARK = /^[\s>]*<!-- Copy ([0-9a-f]{8}):.*-->\s*$/;

const LEAD = /^[\s>]*(?:(?:[-*+]|\d+[.)]|#+)\s)?/;

/** Leaves out what a formatter changes: white space, rules, and outside code the markers of blocks and emphasis. */
function essenceOf(text: string): string {
  const lines = text.split("\n").map((line) => (/^[-=|:>\s]*$/.test(line) ? "" : line.replace(LEAD, "")));
  const parts = lines.join("").replace(/\s/g, "").split("`");
  return parts.map((part, index) => (index % 2 ? part : part.replace(/[*_\\]/g, ""))).join("`");
}

const digestOf = (text: string): string => textDigest(essenceOf(text)).slice(0, 8);

const MOST_VERSIONS = 50;

/** Whether the included file had this text in one of its last commits, or has it in git's index. */
function wasCommitted(text: string, file: string): boolean {
  const repository = attempt(() => openRepository(path.dirname(file)));
  if (!repository) return false;
  const name = relativeTo(repository.top, file);
  const commits =
    repository.ask("log", `-${MOST_VERSIONS}`, "--format=%H", "--", `:(literal)${name}`)?.split("\n") ?? [];
  return ["", ...commits].some(
    (commit) => essenceOf(repository.ask("cat-file", "blob", `${commit}:${name}`) ?? "") === essenceOf(text),
  );
}

/** Whether refreshing the copy loses nothing that a person typed into it. */
function isReplaceable(lines: string[], digest: string | undefined, { expanded, included }: HeldCopy): boolean {
  const text = lines.join("\n");
  if (digest === digestOf(text)) return true;
  const kept = new Set(expanded.split("\n").map(essenceOf));
  const isPartOfText = digest === undefined && lines.every((line) => kept.has(essenceOf(line)));
  return essenceOf(text) === "" || isPartOfText || wasCommitted(text, included);
}

/** Whether the closing directive would still be read as one, after this text. */
function canBeHeld(text: string, { file }: HeldCopy): boolean {
  const { directives, findings } = readDocument(
    `<!-- skillc:include a -->\n\n${text}\n\n<!-- skillc:endinclude -->`,
    { file, real: file },
    1,
  );
  return directives.size === 2 && findings.length === 0;
}

export function checkCopy(copy: HeldCopy, report: Report): void {
  const { file, line, held, indent, included, written, expanded } = copy;
  const digest = held.map((each) => MARK.exec(each)?.[1]).find(Boolean);
  const lines = held.filter((each) => !MARK.test(each));
  if ([expanded, written].map(essenceOf).includes(essenceOf(lines.join("\n")))) return;
  const isSafe = isReplaceable(lines, digest, copy);
  const text = expanded.replace(/^\s*\n/, "").trimEnd();
  const directive = sourceText(file).split("\n")[line - 1] as string;
  const fresh = [markFor(text), "", ...text.split("\n"), ""].map((each) => (each ? indent + each : indent.trimEnd()));
  const [from, to] = [held, fresh].map((some) => [directive, ...some, ""].join("\n")) as [string, string];
  const edit = isSafe && canBeHeld(text, copy) ? { from, to } : undefined;
  report("stale-copy", { file, line, column: 1, edit }, path.basename(included), !isSafe);
}
