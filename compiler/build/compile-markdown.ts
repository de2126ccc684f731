import type { Stats } from "node:fs";
import { CODEX_SETTINGS } from "../../runtime/definition.js";
import type { FileEntry } from "../../runtime/manifest.js";
import { type Disk, realDisk } from "../base/fs/disk.js";
import { sourceChanged } from "../base/fs/errors.js";
import { mix, mixText, type Stamp, stampOf } from "../base/fs/stamp.js";
import type { Code } from "../core/diagnostics/codes.js";
import { type Finding, reportTo } from "../core/diagnostics/report.js";
import { type PlannedFile, plannedCopy } from "../core/model/plan.js";
import type { SkillSource } from "../core/model/skill.js";
import type { CachedSkill, Table } from "../core/project/cache.js";
import { type EmittedSkill, emitSkill } from "../stages/emit/skill.js";
import type { Expander } from "../stages/expand/expander.js";
import { mustExpand, readWritten, toSkill } from "../stages/parse/markdown.js";
import type { Read, Shared, Stamped } from "./find-sources.js";

/** The expander of one profile. Most builds never need it, so it is loaded on first use. */
export interface LazyExpander {
  loaded?: Expander;
  load(): Promise<Expander>;
}

export interface MarkdownContext {
  profile: string | undefined;
  disk: Disk;
  /** The profiles of one build share this. */
  cache: Table<CachedSkill>;
  findings: Finding[];
  expander: LazyExpander;
  shared: Shared | undefined;
}

function readSkill(source: SkillSource, disk: Disk): Read {
  const findings: Finding[] = [];
  return { written: readWritten(source, disk, reportTo(findings)), findings };
}

function compileRead(source: SkillSource, { written, findings: ofReading }: Read, expander: Expander | undefined) {
  const findings = [...ofReading];
  const expanding = expander?.for(source, findings);
  const skill = written && toSkill(source, written, reportTo(findings), expanding);
  return { emitted: skill && emitSkill(skill, source), findings, expanding };
}

/** The files of the skill that was last generated again. They are read one after the other. */
let regenerated: { source: SkillSource; files: PlannedFile[] | undefined } | undefined;

/** Plans a file that is generated again if it is read after it has been dropped from memory. */
function regenerable(
  { path, size, sha256, executable, expansion }: FileEntry & Partial<PlannedFile>,
  origin: string,
  source: SkillSource,
  expander: Expander | undefined,
): PlannedFile {
  function read(): Uint8Array {
    if (file.held) return file.held;
    const siblings = expander ? source.siblings : source.siblings.filter((sibling) => sibling.path === CODEX_SETTINGS);
    if (regenerated?.source !== source)
      regenerated = {
        source,
        files: compileRead(source, readSkill({ ...source, siblings }, realDisk), expander).emitted?.files,
      };
    const found = regenerated.files?.find((each) => each.path === path);
    if (found?.sha256 === sha256) return found.read();
    throw sourceChanged(origin);
  }
  const file: PlannedFile = { path, size, sha256, executable, read, origin, held: undefined };
  if (expansion) file.expansion = expansion;
  return file;
}

function cachedFiles(
  { entry, expanded }: CachedSkill,
  source: SkillSource,
  expander: Expander | undefined,
): PlannedFile[] {
  const siblings = new Map(source.siblings.map((sibling) => [sibling.path, sibling]));
  for (const each of expanded?.carried ?? []) siblings.set(each.path, each);
  return entry.files.map((file, index) => {
    const sibling = index > 0 ? siblings.get(file.path) : undefined;
    return sibling && !expanded?.generated.includes(file.path)
      ? plannedCopy(file, sibling)
      : regenerable(file, (sibling ?? source).file, source, expanded && expander);
  });
}

/** Stats each file once, before it is read, so that the next build notices an edit made in between. */
function stampFor(source: SkillSource, outer: Disk): Stamped {
  const statsByFile = new Map<string, Stats | undefined>();
  const addToStamp = (stamp: Stamp, name: string, real: string): Stamp => {
    const stats = outer.stat(real);
    statsByFile.set(real, stats);
    const own = stats && stampOf(stats);
    return stamp === undefined || own === undefined ? undefined : mix(mixText(stamp, name), own);
  };
  const { name, form, category, formerName, pinned, isUntrusted, home } = source;
  const identity = [source.source, name, formerName, form, category, pinned?.digest, isUntrusted, home?.prefix].join(
    " ",
  );
  let stamp = addToStamp(0, identity, source.real);
  for (const { path, real } of source.siblings) stamp = addToStamp(stamp, path, real);
  return { stamp, disk: { list: outer.list, stat: (file) => statsByFile.get(file) } };
}

/** These depend on more than the stamp and the lookups cover. */
const UNCACHED: Code[] = ["unreadable", "invalid-include"];

/** Parses and emits a Markdown skill, or reuses the cached result if none of its inputs has changed. */
export async function compileMarkdown(
  source: SkillSource,
  context: MarkdownContext,
): Promise<EmittedSkill | undefined> {
  const { profile, cache, findings, expander, shared } = context;
  // A pinned commit never changes, so its files are not recorded as inputs for watch mode or a baseline.
  const stamped = shared?.stamps.get(source) ?? stampFor(source, source.pinned ? realDisk : context.disk);
  shared?.stamps.set(source, stamped);
  const { stamp, disk } = stamped;
  // A profile has an entry of its own for a skill that it expands, or of which it ships other files.
  const ownKey = profile === undefined ? source.file : `${profile} ${source.file}`;
  for (const key of profile === undefined ? [ownKey] : [ownKey, source.file]) {
    const cached = cache.after.get(key) ?? cache.before.get(key);
    if (!cached || cached.stamp !== stamp) continue;
    // An entry of this same build lacks the `expansion` that lint and diff need.
    if (cached.expanded && (!cache.before.has(key) || !(await expander.load()).holds(cached.expanded.lookups, source)))
      continue;
    cache.after.set(key, cached);
    findings.push(...cached.findings);
    return { entry: cached.entry, files: cachedFiles(cached, source, expander.loaded) };
  }

  const asRead = shared?.reads.get(stamp) ?? readSkill(source, disk);
  const { written } = asRead;
  const isExpanded = written !== undefined && mustExpand(written);
  if (shared && stamp && isExpanded && shared.room > 0 && !shared.reads.has(stamp)) {
    shared.reads.set(stamp, asRead);
    shared.room -= written.own.reduce((size, { file }) => size + (file.held?.length ?? 0), written.text.length);
  }
  const {
    emitted,
    expanding,
    findings: own,
  } = compileRead(source, asRead, isExpanded ? await expander.load() : undefined);
  for (const finding of own) findings.push(finding);
  if (!emitted) return undefined;
  const { entry, files } = emitted;
  if (stamp && !own.some(({ code }) => UNCACHED.includes(code))) {
    const expanded = expanding && {
      lookups: expanding.lookups,
      carried: expanding.carried.map(({ path, file, real }) => ({ path, file, real })),
      generated: files.flatMap(({ path, copyOf }) => (copyOf ? [] : path)),
    };
    cache.after.set(expanded || cache.after.has(source.file) ? ownKey : source.file, {
      stamp,
      entry,
      findings: own,
      expanded,
    });
  }
  function droppable(file: PlannedFile): PlannedFile {
    if (file.copyOf) return file;
    const planned = regenerable(file, file.origin as string, source, expanding && expander.loaded);
    planned.held = file.read();
    return planned;
  }
  return { entry, files: files.map(droppable) };
}
