import type { Stats } from "node:fs";
import type { SkillEntry } from "../runtime/manifest.js";
import type { CachedSkill, Table } from "./cache.js";
import { type Finding, reportTo } from "./diagnostics/codes.js";
import { type Disk, stampOf } from "./disk.js";
import { type EmittedSkill, emitSkill } from "./emit/skill.js";
import { type Located, type SkillSource, UsageError } from "./model.js";
import { parseSkill } from "./parse/markdown.js";
import { plannedCopy } from "./planned.js";

function compileFresh(source: SkillSource, disk: Disk, findings: Finding[]): EmittedSkill | undefined {
  const skill = parseSkill(source, disk, reportTo(findings));
  return skill && emitSkill(skill, source);
}

/** A cached skill's files. Its SKILL.md is generated again only if the output turns out to need it. */
function filesOf(entry: SkillEntry, source: SkillSource, disk: Disk): EmittedSkill["files"] {
  const siblings = new Map(source.siblings.map((sibling) => [sibling.path, sibling]));
  return entry.files.map((file) => {
    const sibling = siblings.get(file.path);
    if (sibling) return plannedCopy(file, sibling, disk.stat(sibling.real) as Stats);
    const read = (): Uint8Array => {
      const again = compileFresh({ ...source, siblings: [] }, disk, [])?.files[0];
      if (again?.sha256 === file.sha256) return again.read();
      throw new UsageError("write-failed", `${source.source} changed during the build. Build again.`);
    };
    return { ...file, read, origin: source.file };
  });
}

/** Parses and emits a Markdown skill, unless none of its files has changed since the last build did. */
export function compileMarkdown(
  source: SkillSource,
  outer: Disk,
  cache: Table<CachedSkill>,
  findings: Finding[],
): EmittedSkill | undefined {
  // One look at each file, before it is read: an edit in between then shows in the next build.
  const looks = new Map<string, Stats | undefined>();
  const disk: Disk = { list: outer.list, stat: (file) => looks.get(file) };
  let stamp: string | undefined = `${source.source}\0${source.form}\0${source.category}`;
  for (const { file, real } of [source, ...source.siblings] as Located[]) {
    const stats = outer.stat(real);
    looks.set(real, stats);
    const own = stats && stampOf(stats);
    stamp = stamp && own && `${stamp}\0${file === source.file ? "" : file.slice(source.file.length - 8)}\0${own}`;
  }

  const cached = cache.before.get(source.file);
  if (cached && cached.stamp === stamp) {
    cache.after.set(source.file, cached);
    findings.push(...cached.findings);
    return { entry: cached.entry, files: filesOf(cached.entry, source, disk) };
  }
  const own: Finding[] = [];
  const emitted = compileFresh(source, disk, own);
  for (const finding of own) findings.push(finding);
  if (emitted && stamp && !own.some(({ code }) => code === "unreadable")) {
    cache.after.set(source.file, { stamp, entry: emitted.entry, findings: own });
  }
  return emitted;
}
