/** Reads the supporting files of a skill, and those that its links bring. */

import type { Stats } from "node:fs";
import { fs } from "../../../runtime/adapters/node-builtins.js";
import { type Disk, hashFile, isExecutable } from "../../base/fs/disk.js";
import { reasonOf } from "../../base/fs/errors.js";
import { LIMITS } from "../../base/text/limits.js";
import { checkCredentials, mayHaveCredential } from "../../core/diagnostics/credentials.js";
import type { Report } from "../../core/diagnostics/report.js";
import { readText } from "../../core/diagnostics/source-text.js";
import { checkBytes, isTextFile } from "../../core/model/damage.js";
import { admitSiblings, isPrivateKey } from "../../core/model/names.js";
import { type PlannedFile, plannedContent, plannedCopy } from "../../core/model/plan.js";
import type { SkillSource } from "../../core/model/skill.js";
import { isMarkdown } from "../discover/kinds.js";
import type { Expanding } from "../expand/expander.js";
import { mayHaveDirective, needsExpander } from "../expand/needs.js";

/** A larger text file is not checked, because the check holds the whole file in memory. */
const LARGEST_CHECKED = 4 * LIMITS.textBytes;
/** A file up to this size is kept in memory for a moment, so that a first build need not read it twice. */
const LARGEST_HELD = 16 << 10;
/** A large file is read in chunks. They are searched with this overlap, which is enough to recognise a credential. */
const OVERLAP = 256;

type Sibling = SkillSource["siblings"][number];

/** `peek` sees the file's content, in parts. */
function readSibling(
  sibling: Sibling,
  stats: Stats | undefined,
  report: Report,
  peek?: (latin1: string) => void,
): PlannedFile | undefined {
  const { path, real } = sibling;
  if (!stats) report("unreadable", sibling, "ENOENT");
  else if (stats.size > LIMITS.siblingBytes) report("too-large", sibling, "This file", LIMITS.siblingBytes);
  else {
    try {
      let isSecret = false;
      let held: Uint8Array | undefined;
      let tail: Buffer | undefined;
      const hashed = hashFile(real, stats.size, (chunk, offset) => {
        const isWhole = chunk.length === stats.size;
        isSecret ||= offset === 0 && isPrivateKey(path, chunk);
        const part = tail ? Buffer.concat([tail, chunk]) : chunk;
        const latin1 = part.toString("latin1");
        if (!isSecret && mayHaveCredential(latin1)) checkCredentials(part, sibling.file, report);
        peek?.(latin1);
        if (isWhole) {
          if (stats.size <= LARGEST_HELD) held = Buffer.from(chunk);
          checkBytes(path, chunk, sibling, report);
          return;
        }
        tail = Buffer.from(chunk.subarray(-OVERLAP));
        if (offset === 0 && isTextFile(path) && stats.size <= LARGEST_CHECKED)
          checkBytes(path, fs.readFileSync(real), sibling, report);
      });
      if (!isSecret) return plannedCopy({ path, ...hashed, executable: isExecutable(stats.mode) }, sibling, held);
      report("secret-file", sibling, path);
    } catch (error) {
      report("unreadable", sibling, reasonOf(error));
    }
  }
  return undefined;
}

/** A file as it is on disk. `expand` returns it as it is shipped, if that differs. */
export interface ReadSibling {
  file: PlannedFile;
  expand?(expanding: Expanding, report: Report): PlannedFile | undefined;
}

function expandable(file: PlannedFile, sibling: Sibling, hasDirective: boolean): ReadSibling {
  function expand(expanding: Expanding, report: Report): PlannedFile | undefined {
    // A file that is too large or not UTF-8 is shipped as it is, unless that would lose a directive.
    const whole = readText(sibling, hasDirective ? report : () => {}, file.size);
    const result = whole === undefined ? undefined : expanding.text(whole, whole, sibling);
    if (!result) return undefined;
    const { text, ...expansion } = result;
    checkCredentials(text, sibling.file, report, expansion.spans);
    return { ...plannedContent(sibling.path, text, sibling.file), executable: file.executable, expansion };
  }
  return { file, expand };
}

function read(
  sibling: Sibling,
  stats: Stats | undefined,
  source: SkillSource,
  report: Report,
  isCarried = false,
): ReadSibling | undefined {
  const mayExpand = isMarkdown(sibling.path);
  let isNeeded = isCarried && mayExpand;
  let hasDirective = false;
  const peek = (text: string): void => {
    isNeeded ||= needsExpander(text, source);
    hasDirective ||= isNeeded && mayHaveDirective(text);
  };
  const file = readSibling(sibling, stats, report, mayExpand ? peek : undefined);
  return file && (isNeeded ? expandable(file, sibling, hasDirective) : { file });
}

export const readSiblings = (source: SkillSource, disk: Disk, report: Report): ReadSibling[] =>
  admitSiblings(source, source.siblings, report)
    .map((each) => read(each, disk.stat(each.real), source, report))
    .filter((each) => each !== undefined);

/** Reads the files that links have brought. Their own links may bring more. */
export function readCarried(source: SkillSource, expanding: Expanding, report: Report): PlannedFile[] {
  const files = new Map<Sibling, PlannedFile>();
  for (const carried of expanding.carried) {
    const { pinned, stats, file: origin } = carried;
    const { file, expand } = read(carried, stats, source, report, true) ?? {};
    if (!file) continue;
    if (pinned && pinned.digest !== file.sha256) report("changed-cache", carried, pinned.label, pinned.cache);
    const shipped = expand?.(expanding, report) ?? file;
    // A link only makes a file readable, and its mode would differ between disks.
    shipped.executable = false;
    const { spans = [{ start: 1, file: origin, line: 1 }], includes = [], variables = [] } = shipped.expansion ?? {};
    files.set(
      carried,
      Object.assign(shipped, { expansion: { file: origin, spans, includes: [origin, ...includes], variables } }),
    );
  }
  if (files.size === 0) return [];
  return admitSiblings(source, [...source.siblings, ...files.keys()], report).flatMap((each) => files.get(each) ?? []);
}
