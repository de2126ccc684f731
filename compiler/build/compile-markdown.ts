import type { Stats } from "node:fs";
import { CODEX_SETTINGS } from "../../runtime/definition.js";
import type { FileEntry, SkillEntry } from "../../runtime/manifest.js";
import { type Disk, realDisk } from "../base/fs/disk.js";
import { sourceChanged } from "../base/fs/errors.js";
import { mix, mixText, type Stamp, stampOf } from "../base/fs/stamp.js";
import { type Finding, reportTo } from "../core/diagnostics/report.js";
import { type PlannedFile, plannedCopy } from "../core/model/plan.js";
import type { SkillSource } from "../core/model/skill.js";
import type { CachedSkill, Table } from "../core/project/cache.js";
import { type EmittedSkill, emitSkill } from "../stages/emit/skill.js";
import { parseSkill } from "../stages/parse/markdown.js";

function compileFresh(source: SkillSource, disk: Disk, findings: Finding[]): EmittedSkill | undefined {
  const skill = parseSkill(source, disk, reportTo(findings));
  return skill && emitSkill(skill, source);
}

/** Plans a SKILL.md that is generated again if it is read after it has been dropped from memory. */
function regenerable({ path, size, sha256 }: FileEntry, source: SkillSource, held?: Uint8Array): PlannedFile {
  function read(): Uint8Array {
    if (file.held) return file.held;
    const siblings = source.siblings.filter((sibling) => sibling.path === CODEX_SETTINGS);
    const regenerated = compileFresh({ ...source, siblings }, realDisk, [])?.files[0];
    if (regenerated?.sha256 === sha256) return regenerated.read();
    throw sourceChanged(source.file);
  }
  const file: PlannedFile = { path, size, sha256, executable: false, read, origin: source.file, held };
  return file;
}

function cachedFiles(entry: SkillEntry, source: SkillSource): PlannedFile[] {
  const siblings = new Map(source.siblings.map((sibling) => [sibling.path, sibling]));
  return entry.files.map((file, index) => {
    const sibling = index > 0 && siblings.get(file.path);
    return sibling ? plannedCopy(file, sibling) : regenerable(file, source);
  });
}

/** Parses and emits a Markdown skill, or reuses the cached result if none of its files has changed. */
export function compileMarkdown(
  source: SkillSource,
  inputDisk: Disk,
  cache: Table<CachedSkill>,
  findings: Finding[],
): EmittedSkill | undefined {
  // A pinned commit never changes, so its files are not recorded as inputs for watch mode or a baseline.
  const outer = source.pinned ? realDisk : inputDisk;
  // Stat each file once, before it is read, so that the next build notices an edit made in between.
  const statsByFile = new Map<string, Stats | undefined>();
  const disk: Disk = { list: outer.list, stat: (file) => statsByFile.get(file) };
  const addToStamp = (stamp: Stamp, name: string, real: string): Stamp => {
    const stats = outer.stat(real);
    statsByFile.set(real, stats);
    const own = stats && stampOf(stats);
    return stamp === undefined || own === undefined ? undefined : mix(mixText(stamp, name), own);
  };
  const { name, form, category, formerName, pinned, isUntrusted } = source;
  const identity = [source.source, name, formerName, form, category, pinned?.digest, isUntrusted].join(" ");
  let stamp = addToStamp(0, identity, source.real);
  for (const { path, real } of source.siblings) stamp = addToStamp(stamp, path, real);

  const cached = cache.before.get(source.file);
  if (cached && cached.stamp === stamp) {
    cache.after.set(source.file, cached);
    findings.push(...cached.findings);
    return { entry: cached.entry, files: cachedFiles(cached.entry, source) };
  }
  const own: Finding[] = [];
  const emitted = compileFresh(source, disk, own);
  for (const finding of own) findings.push(finding);
  if (!emitted) return undefined;
  if (stamp && !own.some(({ code }) => code === "unreadable")) {
    cache.after.set(source.file, { stamp, entry: emitted.entry, findings: own });
  }
  const [main, ...siblings] = emitted.files as [PlannedFile, ...PlannedFile[]];
  return { entry: emitted.entry, files: [regenerable(main, source, main.read()), ...siblings] };
}
