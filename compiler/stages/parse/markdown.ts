import { fs, sha256 } from "../../../runtime/adapters/node-builtins.js";
import { trimLines } from "../../../runtime/definition.js";
import type { InstructionsEntry } from "../../../runtime/manifest.js";
import { type Disk, hashFile, isExecutable } from "../../base/fs/disk.js";
import { reasonOf } from "../../base/fs/errors.js";
import { splitFrontmatter } from "../../base/text/frontmatter.js";
import { LIMITS } from "../../base/text/limits.js";
import { checkCredentials } from "../../core/diagnostics/credentials.js";
import type { Report } from "../../core/diagnostics/report.js";
import { readText } from "../../core/diagnostics/source-text.js";
import { withCodexPolicy } from "../../core/model/codex-settings.js";
import { checkBytes, checkStandIn, isTextFile } from "../../core/model/damage.js";
import { checkConflict } from "../../core/model/merge-conflict.js";
import { admitSiblings, isPrivateKey } from "../../core/model/names.js";
import { type PlannedFile, plannedCopy } from "../../core/model/plan.js";
import type { Skill, SkillSource, Source } from "../../core/model/skill.js";
import type { Pinned } from "../../core/model/source.js";
import { checkSkill } from "../../core/model/spec.js";
import { readDocument } from "./frontmatter.js";
import { readHeader } from "./header.js";

/** A larger text file is not checked, because the check holds the whole file in memory. */
const LARGEST_CHECKED = 4 * LIMITS.textBytes;
/** A file up to this size is kept in memory for a moment, so that a first build need not read it twice. */
const LARGEST_HELD = 16 << 10;
/** A large file is read in chunks. They are searched with this overlap, which is enough to recognise a credential. */
const OVERLAP = 256;

function readSibling(sibling: SkillSource["siblings"][number], disk: Disk, report: Report): PlannedFile | [] {
  const { path, real } = sibling;
  const stats = disk.stat(real);
  if (!stats) report("unreadable", sibling, "ENOENT");
  else if (stats.size > LIMITS.siblingBytes) report("too-large", sibling, "This file", LIMITS.siblingBytes);
  else {
    try {
      let isSecret = false;
      let held: Uint8Array | undefined;
      let tail = Buffer.alloc(0);
      const hashed = hashFile(real, stats.size, (chunk, offset) => {
        const isWhole = chunk.length === stats.size;
        isSecret ||= offset === 0 && isPrivateKey(path, chunk);
        if (!isSecret) checkCredentials(offset > 0 ? Buffer.concat([tail, chunk]) : chunk, sibling.file, report);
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
  return [];
}

/** Whether the files match the pinned commit. Also takes their executable bits from it, since some disks have none. */
function matchesCommit(markdown: Uint8Array, siblings: PlannedFile[], { files }: Pinned): boolean {
  for (const sibling of siblings) sibling.executable = files.get(sibling.path)?.executable === true;
  return [{ path: "", sha256: sha256(markdown) }, ...siblings].every(
    (file) => files.get(file.path)?.sha256 === file.sha256,
  );
}

export function parseSkill(source: SkillSource, disk: Disk, report: Report): Skill | undefined {
  const siblings = admitSiblings(source, source.siblings, report).flatMap((sibling) =>
    readSibling(sibling, disk, report),
  );
  const { pinned } = source;
  let isChanged = false;
  const text = readText(source, report, disk.stat(source.real)?.size, (bytes) => {
    isChanged = pinned !== undefined && !matchesCommit(bytes, siblings, pinned);
  });
  if (pinned && isChanged) {
    report("changed-cache", source, pinned.label, pinned.cache);
    return undefined;
  }
  if (text === undefined) return undefined;
  // A pointer file's header is not checked, because those findings would only hide the cause.
  const isPointer = checkStandIn(text, source, report);
  const document = readDocument(text, source.file, report);
  if (!document) return undefined;
  const skill = withCodexPolicy({
    header: readHeader(source, document, isPointer ? () => {} : report),
    body: document.body,
    siblings,
  });
  if (Buffer.byteLength(skill.header.description) > LIMITS.frontmatterBytes) {
    const what = "The first line, which serves as the description,";
    report("too-large", document.placeOf(), what, LIMITS.frontmatterBytes);
    return undefined;
  }
  checkSkill(skill, source.file, document.placeOf, report);
  return skill;
}

export function parseInstructions(source: Source, disk: Disk, report: Report): InstructionsEntry[] {
  const text = readText(source, report, disk.stat(source.real)?.size);
  if (text === undefined) return [];
  checkStandIn(text, source, report);
  checkConflict(text, source.file, report);
  checkCredentials(text, source.file, report);
  if (!/\S/.test(text)) report("empty-body", source);
  if (/^[\w-]+:/.test(splitFrontmatter(text)?.yaml ?? ""))
    report("instructions-frontmatter", { file: source.file, line: 1 });
  return [{ source: source.source, role: "system", lines: trimLines(text).split("\n") }];
}
